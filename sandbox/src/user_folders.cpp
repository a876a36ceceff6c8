#include "galley/sandbox/user_folders.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

constexpr std::array secrets_in_home = {
    // Keys, tokens and passwords
    ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", ".pki", ".netrc",
    ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".vault-token", ".terraformrc",
    ".terraform.d/credentials.tfrc.json", ".Xauthority",
    // Shell histories, browsers and keyrings
    ".bash_history", ".zsh_history", ".mozilla", ".thunderbird", ".local/share/keyrings",
    ".local/share/kwalletd",
    // Package managers
    ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml",
    ".m2/settings-security.xml", ".gradle/gradle.properties", ".cache/huggingface/token",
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

// Only root could read these.
constexpr std::array secrets_of_root = {"/etc/shadow",   "/etc/shadow-", "/etc/gshadow",
                                        "/etc/gshadow-", "/etc/ssh",     "/etc/ssl/private"};

constexpr std::array usual_caches = {".cache", ".npm", ".cargo", "go", ".m2", ".gradle"};
constexpr std::array other_caches = {".ccache",          ".yarn", ".bun", ".nuget", ".ivy2", ".gem",
                                     ".local/share/pnpm"};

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
  std::set<std::string> paths = {galley_config, galley_state};
  for (const std::string& folder : {home, account_home}) {
    paths.insert(join(folder, ".config/galley"));
    paths.insert(join(folder, ".local/state/galley"));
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
  if (::geteuid() == 0) paths.insert(secrets_of_root.begin(), secrets_of_root.end());
  std::set<std::string> resolved;
  for (const std::string& path : paths) {
    resolved.insert(::access(path.c_str(), F_OK) == 0 ? resolve_links(path) : path);
  }
  return {resolved.begin(), resolved.end()};
}

std::vector<std::string> UserFolders::caches() const {
  std::set<std::string> paths;
  for (const char* name : usual_caches) {
    paths.insert(resolve_links(join(home, name)));
  }
  std::vector<std::string> candidates = {xdg_cache};
  for (const char* name : other_caches) {
    candidates.push_back(join(home, name));
  }
  for (const std::string& path : candidates) {
    if (::access(path.c_str(), F_OK) == 0) paths.insert(resolve_links(path));
  }
  return {paths.begin(), paths.end()};
}

}  // namespace galley::sandbox
