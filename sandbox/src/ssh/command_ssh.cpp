#include "ssh/command_ssh.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>

#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "ssh/agent_protocol.hpp"
#include "ssh/openssh.hpp"
#include "ssh/scripts.hpp"

namespace galley::sandbox::ssh {
namespace {

constexpr size_t settings_size_limit = size_t{8} << 20U;
constexpr size_t claimed_hosts_limit = 8;
constexpr const char* wrapper_folder_name = ".ssh-bin";

std::string value_in(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

/// Whether the usual files of git's settings have a `core.sshCommand` that starts with a path.
bool has_ssh_command_with_path(const Policy& policy) {
  std::vector<std::string> files = {join(policy.user.home, ".gitconfig"),
                                    join(policy.user.xdg_config, "git/config")};
  for (const std::string& root : policy.roots) {
    files.push_back(join(root, ".git/config"));
  }
  for (const std::string& file : files) {
    std::istringstream lines(read_if_readable(file, settings_size_limit));
    for (std::string line; std::getline(lines, line);) {
      std::erase_if(line, [](char letter) { return std::strchr(" \t\"'\\", letter) != nullptr; });
      if (same_name(line.substr(0, 12), "sshCommand=/")) return true;
    }
  }
  return false;
}

}  // namespace

CommandSsh::Folder::Folder(const std::string& temp)
    : parent(temp), name(fmt::format(".ssh-{:08x}", std::random_device()())) {
  parent.make_folders(name);
}

CommandSsh::Folder::~Folder() {
  try {
    parent.remove_all(name);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it goes with the temp folder.
  }
}

void CommandSsh::Folder::write(const std::string& file, std::string_view text, mode_t mode) const {
  const std::string path = join(name, file);
  parent.make_folders(parent_of(path));
  const Fd created = parent.create_file(path);
  created.write(text);
  ::fchmod(created.get(), mode);
}

std::unique_ptr<CommandSsh> CommandSsh::offer(const Policy& policy, const Environment& inside,
                                              AccessRequests& requests,
                                              const GrantedServers& granted) {
  const bool uses_ssh = !granted.access->servers().empty() ||
                        policy.environment.contains("SSH_AUTH_SOCK") ||
                        ::access(join(policy.user.home, ".ssh").c_str(), F_OK) == 0;
  if (policy.isolation == Isolation::none || !policy.home || !uses_ssh) return nullptr;
  if (!find_program("ssh", policy.environment)) return nullptr;
  try {
    return std::make_unique<CommandSsh>(policy, inside, requests, granted);
  } catch (const std::exception& failure) {
    // The command may be the very one that makes room on a full disk.
    requests.report_ssh_failure(fmt::format("it was not set up: {}", failure.what()));
    return nullptr;
  }
}

CommandSsh::CommandSsh(const Policy& policy, const Environment& inside, AccessRequests& requests,
                       const GrantedServers& granted)
    : folder_(policy.temp), path_(join(value_in(inside, "TMPDIR"), folder_.name)) {
  const UserConfig config =
      UserConfig::read(policy.user.home, policy.environment, path_, granted.access->servers());
  const bool has_proxy = policy.rules.network != Openness::open || policy.machine;
  write_settings(config, has_proxy ? value_in(inside, "HTTP_PROXY") : "");
  set_variables(policy, inside);
  if (!granted.proxy_login.empty())
    variables_["SANDBOX_SSH_LOGIN"] = to_base64(granted.proxy_login);
  AgentSources sources{
      .agent_sockets = config.agent_sockets,
      .key_files = write_public_keys(config, policy.environment),
      .known_hosts_files = config.known_hosts_files,
      .claimed_hosts = [this, aliases = config.host_key_aliases] { return claimed_hosts(aliases); },
      .environment = policy.environment,
      .servers = granted.access};
  const Fd folder = folder_.parent.open_folder(folder_.name);
  agent_.emplace(listen_in(folder, join(policy.temp, folder_.name), "agent"), std::move(sources),
                 requests);
}

void CommandSsh::write_settings(const UserConfig& config, const std::string& proxy) const {
  // The first value of a setting counts, so the user's ProxyJump goes before the ProxyCommand.
  std::string own =
      fmt::format("UserKnownHostsFile \"{}/known_hosts\"\nUpdateHostKeys no\n", path_);
  if (!proxy.empty()) {
    own += fmt::format("ProxyCommand bash \"$SANDBOX_SSH/connect\" {} '%h' %p\n",
                       proxy.substr(proxy.rfind(':') + 1));
  }
  own += "Match exec \"/bin/sh '" + path_ + "/note-host' '%h' %p\"\n";
  for (const auto& [name, text] : config.files) {
    folder_.write(name, name == "config" ? text + own : text);
  }
  std::string known_hosts;
  for (const std::string& file :
       std::set(config.known_hosts_files.begin(), config.known_hosts_files.end())) {
    known_hosts += read_if_readable(file, settings_size_limit) + '\n';
  }
  folder_.write("known_hosts", known_hosts);
  folder_.write("connect", connect_script);
  folder_.write("note-host", note_host_script);
  write_wrapper("ssh", ssh_script);
  write_wrapper("scp", copy_script);
  write_wrapper("sftp", copy_script);
}

/// All commands share it, since build tools take a change of PATH for a reason to rebuild.
void CommandSsh::write_wrapper(const std::string& program, std::string_view script) const {
  const std::string wrapper = join(wrapper_folder_name, program);
  if (folder_.parent.stat(wrapper).kind == Kind::file) return;
  std::error_code exists;
  std::filesystem::create_directory(join(folder_.parent.path(), wrapper_folder_name), exists);
  folder_.write("wrapper", script, 0700);
  folder_.parent.move(join(folder_.name, "wrapper"), folder_.parent, wrapper);
}

std::vector<KeyFile> CommandSsh::write_public_keys(const UserConfig& config,
                                                   const Environment& user) const {
  std::vector<KeyFile> keys;
  for (const auto& [name, path] : config.key_files) {
    std::string public_key = public_key_of(path, user);
    if (public_key.empty()) continue;
    folder_.write(fmt::format("keys/{}.pub", name), public_key);
    keys.push_back({path, std::move(public_key)});
  }
  return keys;
}

void CommandSsh::set_variables(const Policy& policy, const Environment& inside) {
  const Environment& user = policy.environment;
  const std::string search = user.contains("PATH") ? user.at("PATH") : "/usr/bin:/bin";
  variables_ = {{"PATH", fmt::format("{}/{}:{}", parent_of(path_), wrapper_folder_name, search)},
                {"SSH_AUTH_SOCK", join(path_, "agent")},
                {"SANDBOX_SSH", path_}};
  if (name_of(value_in(inside, "GIT_SSH")) == "ssh") variables_["GIT_SSH"] = "ssh";
  const std::string own = value_in(inside, "GIT_SSH_COMMAND");
  if (own.empty() ? !has_ssh_command_with_path(policy) : !own.starts_with('/')) return;
  // Git passes OpenSSH's options only to a program of this name.
  folder_.write("git/ssh", git_ssh_script, 0700);
  variables_["GIT_SSH_COMMAND"] = R"("$SANDBOX_SSH"/git/ssh)";
  variables_["SANDBOX_SSH_COMMAND"] = own;
}

/// The latest come first, and `aliases` last.
std::vector<std::string> CommandSsh::claimed_hosts(const std::vector<std::string>& aliases) const {
  const std::string file = join(folder_.name, "hosts");
  if (folder_.parent.stat(file).kind != Kind::file) return aliases;
  std::istringstream words(folder_.parent.open_file(file).read(settings_size_limit));
  std::vector<std::string> hosts;
  for (std::string host; words >> host;) {
    std::erase(hosts, host);
    hosts.insert(hosts.begin(), host);
    if (hosts.size() > claimed_hosts_limit) hosts.pop_back();
  }
  hosts.insert(hosts.end(), aliases.begin(), aliases.end());
  return hosts;
}

}  // namespace galley::sandbox::ssh
