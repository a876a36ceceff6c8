#include "galley/sandbox/user_folders.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

constexpr std::array secrets_in_home = {
    // Keys, tokens and passwords
    ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", ".pki", ".pgpass",
    ".my.cnf", ".vault-token", ".terraformrc", ".terraform.d/credentials.tfrc.json", ".Xauthority",
    // Shell histories, browsers and keyrings
    ".bash_history", ".zsh_history", ".mozilla", ".thunderbird", ".local/share/keyrings",
    ".local/share/kwalletd",
    // Other agents
    ".claude.json", ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json",
    ".local/share/opencode/auth.json",
    // Snaps, Flatpaks and macOS
    "snap/firefox", "snap/chromium", "snap/thunderbird", ".var/app", "Library/Keychains",
    "Library/Cookies", "Library/Application Support/Google/Chrome",
    "Library/Application Support/Firefox"};

constexpr std::array secrets_in_config = {
    // Command-line tools
    "gh", "glab-cli", "hub", "gcloud", "op", "rclone", "sops", "git/credentials", "github-copilot",
    // Browsers and containers
    "google-chrome", "chromium", "BraveSoftware", "containers/auth.json"};

constexpr std::array secrets_of_system = {
    // Accounts and keys
    "/etc/gshadow", "/etc/gshadow-", "/etc/krb5.keytab", "/etc/security/opasswd", "/etc/shadow",
    "/etc/shadow-", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/letsencrypt",
    // Networks
    "/etc/NetworkManager/system-connections", "/etc/netplan", "/etc/openvpn", "/etc/ppp",
    "/etc/wireguard", "/etc/wpa_supplicant",
    // Services
    "/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/etc/docker", "/etc/kubernetes",
    "/etc/mysql/debian.cnf", "/etc/rancher", "/etc/sssd"};

constexpr std::array tool_credentials_in_home = {
    // Any tool
    ".git-credentials", ".netrc",
    // One tool
    ".cache/huggingface/token", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials",
    ".gradle/gradle.properties", ".m2/settings.xml", ".m2/settings-security.xml", ".npmrc",
    ".pypirc"};

std::vector<std::string> with_links_resolved(const std::set<std::string>& paths) {
  std::set<std::string> resolved;
  for (const std::string& path : paths) {
    resolved.insert(::access(path.c_str(), F_OK) == 0 ? resolve_links(path) : path);
  }
  return {resolved.begin(), resolved.end()};
}

std::string folder_from(const char* variable, const std::string& fallback) {
  const char* value = std::getenv(variable);
  const bool is_absolute = value != nullptr && value[0] == '/';
  return resolve_links(is_absolute ? value : fallback);
}

std::string home_of_account() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwuid_r(::getuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? resolve_links(found->pw_dir) : "";
}

}  // namespace

std::string resolve_links(const std::string& path) {
  if (system::is_surely_resolved(path)) return path;
  std::error_code unreadable;
  std::string resolved = std::filesystem::weakly_canonical(path, unreadable);
  if (unreadable) resolved = std::filesystem::path(path).lexically_normal();
  if (resolved.size() > 1 && resolved.ends_with('/')) resolved.pop_back();
  return resolved;
}

UserFolders UserFolders::from_environment() {
  UserFolders user;
  user.account_home = home_of_account();
  user.home = folder_from("HOME", user.account_home);
  if (user.home.empty()) throw Error("cannot find your home folder: set HOME");
  if (user.account_home.empty()) user.account_home = user.home;
  user.xdg_config = folder_from("XDG_CONFIG_HOME", join(user.home, ".config"));
  user.xdg_cache = folder_from("XDG_CACHE_HOME", join(user.home, ".cache"));
  const std::string xdg_state = folder_from("XDG_STATE_HOME", join(user.home, ".local/state"));
  user.galley_config = resolve_links(join(user.xdg_config, "galley"));
  user.galley_state = resolve_links(join(xdg_state, "galley"));
  return user;
}

std::vector<std::string> UserFolders::secrets() const {
  const std::vector<std::string> credentials = tool_credentials();
  std::set<std::string> paths(credentials.begin(), credentials.end());
  paths.insert({galley_config, galley_state});
  const std::string neovim_prompts = "nvim/galley-prompts.jsonl";
  paths.insert(join(folder_from("XDG_STATE_HOME", join(home, ".local/state")), neovim_prompts));
  for (const std::string& folder : {home, account_home}) {
    paths.insert(join(folder, ".config/galley"));
    paths.insert(join(folder, ".local/state/galley"));
    paths.insert(join(join(folder, ".local/state"), neovim_prompts));
    for (const char* name : secrets_in_home) {
      paths.insert(join(folder, name));
    }
  }
  for (const std::string& folder :
       {xdg_config, join(home, ".config"), join(account_home, ".config")}) {
    for (const char* name : secrets_in_config) {
      paths.insert(join(folder, name));
    }
  }
  // Hiding a path costs each command a mount, which is needless where its mode protects it.
  for (const char* path : secrets_of_system) {
    if (::access(path, R_OK) == 0) paths.insert(path);
  }
  if (::geteuid() == 0) paths.insert("/etc/ssh");
  return with_links_resolved(paths);
}

std::vector<std::string> UserFolders::tool_credentials() const {
  std::set<std::string> paths;
  for (const char* name : tool_credentials_in_home) {
    paths.insert({join(home, name), join(account_home, name)});
  }
  return with_links_resolved(paths);
}

}  // namespace galley::sandbox
