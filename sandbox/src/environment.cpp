#include "galley/sandbox/environment.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "system.hpp"

namespace galley::sandbox {
namespace {

Environment without(Environment environment, std::initializer_list<const char*> patterns,
                    const std::vector<std::string>& pass) {
  std::erase_if(environment, [&](const auto& variable) {
    const auto matches = [&](const char* pattern) {
      return ::fnmatch(pattern, variable.first.c_str(), FNM_CASEFOLD) == 0;
    };
    return std::ranges::any_of(patterns, matches) && std::ranges::count(pass, variable.first) == 0;
  });
  return environment;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = system::environment(); *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

Environment without_secrets(Environment environment, const std::vector<std::string>& pass) {
  // Git takes GIT_CONFIG_COUNT without its GIT_CONFIG_KEY_n as an error.
  return without(std::move(environment),
                 {"*KEY*", "*PASSWORD*", "*SECRET*", "*TOKEN*", "*CREDENTIAL*", "GALLEY_*",
                  "GIT_CONFIG_COUNT", "GIT_CONFIG_VALUE_*"},
                 pass);
}

Environment unattended(Environment environment) {
  Environment quiet = {
      {"TERM", "dumb"},
      {"NO_COLOR", "1"},
      {"PAGER", "cat"},
      {"GIT_PAGER", "cat"},
      {"EDITOR", "false"},
      {"VISUAL", "false"},
      {"GIT_EDITOR", "true"},
      {"GIT_SEQUENCE_EDITOR", "true"},
      {"GIT_TERMINAL_PROMPT", "0"},
      {"GIT_OPTIONAL_LOCKS", "0"},
  };
  quiet.merge(environment);
  return quiet;
}

Environment with_git_setting(Environment environment, const std::string& key,
                             const std::string& value) {
  std::string& count = environment["GIT_CONFIG_COUNT"];
  const unsigned long index = std::strtoul(count.c_str(), nullptr, 10);
  count = std::to_string(index + 1);
  environment["GIT_CONFIG_KEY_" + std::to_string(index)] = key;
  environment["GIT_CONFIG_VALUE_" + std::to_string(index)] = value;
  return environment;
}

Environment confined(Environment environment, const std::vector<std::string>& pass) {
  environment["TMPDIR"] = "/tmp";
  return without(std::move(environment),
                 {"SSH_AUTH_SOCK", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY",
                  "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "TMUX", "NVIM", "VSCODE_*", "TMP", "TEMP"},
                 pass);
}

Environment proxied(Environment environment, unsigned port, bool for_localhost_too,
                    const std::string& login) {
  environment = without(std::move(environment), {"*_PROXY"}, {});
  for (const char* name :
       {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}) {
    environment[name] =
        "http://" + (login.empty() ? "" : login + "@") + "127.0.0.1:" + std::to_string(port);
  }
  if (!for_localhost_too)
    environment["NO_PROXY"] = environment["no_proxy"] = "localhost,127.0.0.1,::1";
  environment["NODE_USE_ENV_PROXY"] = "1";
  return environment;
}

std::vector<std::string> search_path(const Environment& environment) {
  const auto path = environment.find("PATH");
  std::istringstream list(path != environment.end() ? path->second : "/usr/bin:/bin");
  std::vector<std::string> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (folder.starts_with('/')) folders.push_back(folder);
  }
  return folders;
}

std::optional<std::string> find_program(const std::string& name, const Environment& environment) {
  for (const std::string& folder : search_path(environment)) {
    std::string path = join(folder, name);
    if (::access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path)) return path;
  }
  return std::nullopt;
}

}  // namespace galley::sandbox
