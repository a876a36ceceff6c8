#include "ssh/user_config.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <iomanip>
#include <set>
#include <span>
#include <sstream>

#include "ascii.hpp"
#include "galley/sandbox/fd.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox::ssh {
namespace {

constexpr size_t config_size_limit = size_t{1} << 20U;
/// This also ends a file that includes itself.
constexpr size_t config_file_limit = 64;

/// Whether a setting says only where and how to connect: it names no program, file or secret.
bool is_harmless(const std::string& keyword) {
  static const std::set<std::string> harmless = {"host",
                                                 "match",
                                                 "hostname",
                                                 "user",
                                                 "port",
                                                 "proxyjump",
                                                 "hostkeyalias",
                                                 "identitiesonly",
                                                 "stricthostkeychecking",
                                                 "hostkeyalgorithms",
                                                 "pubkeyacceptedalgorithms",
                                                 "pubkeyacceptedkeytypes",
                                                 "kexalgorithms",
                                                 "ciphers",
                                                 "macs",
                                                 "compression",
                                                 "serveraliveinterval",
                                                 "serveralivecountmax"};
  return harmless.contains(keyword);
}

struct Setting {
  /// This is in lower case.
  std::string keyword;
  std::vector<std::string> values;

  static Setting parse(std::string line) {
    const size_t start = line.find_first_not_of(" \t");
    const size_t separator = line.find_first_not_of(" \t", line.find_first_of(" \t=", start));
    if (separator != std::string::npos && line[separator] == '=') line[separator] = ' ';
    std::istringstream words(line);
    Setting setting;
    words >> setting.keyword;
    setting.keyword = ascii_lower(setting.keyword);
    for (std::string word; words >> std::quoted(word) && !word.starts_with('#');) {
      setting.values.push_back(word);
    }
    return setting;
  }

  bool runs_a_program() const {
    const auto is_exec = [](const std::string& word) {
      const std::string criterion = ascii_lower(word.substr(0, word.find('=')));
      return criterion == "exec" || criterion == "!exec";
    };
    return keyword == "match" && std::ranges::any_of(values, is_exec);
  }

  std::string text() const {
    std::ostringstream line;
    line << keyword;
    for (const std::string& value : values) {
      line << ' ';
      value.find(' ') == std::string::npos ? line << value : line << std::quoted(value);
    }
    return line.str() + '\n';
  }
};

std::vector<std::string> paths_matching(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), 0, nullptr, &found);
  const std::span<char*> matches(found.gl_pathv, found.gl_pathc);
  std::vector<std::string> paths(matches.begin(), matches.end());
  ::globfree(&found);
  return paths;
}

class ConfigReader {
 public:
  ConfigReader(std::string home, std::string folder)
      : home_(std::move(home)), folder_(std::move(folder)) {}

  UserConfig read(const Environment& environment, const std::vector<SshServer>& servers) && {
    const std::string own = join(home_, ".ssh");
    if (environment.contains("SSH_AUTH_SOCK"))
      result_.agent_sockets.push_back(environment.at("SSH_AUTH_SOCK"));
    result_.known_hosts_files = {join(own, "known_hosts"), join(own, "known_hosts2"),
                                 "/etc/ssh/ssh_known_hosts"};
    for (const char* name : {"id_rsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"}) {
      if (is_key(join(own, name))) add_key(join(own, name));
    }
    std::string text = settings_for(servers);
    text += include("config", own);
    text += include("ssh_config", "/etc/ssh");
    result_.files["config"] = text;
    // `ssh -i` can name any of these.
    for (const std::string& path : paths_matching(join(own, "*"))) {
      if (is_key(path)) add_key(path);
    }
    return std::move(result_);
  }

 private:
  static bool is_key(const std::string& path) {
    const std::string start = read_if_readable(path, 64);
    return start.starts_with("-----BEGIN ") && start.find("PRIVATE KEY") != std::string::npos;
  }

  std::string expand_home(const std::string& path) const {
    for (const std::string_view prefix : {"~/", "%d/", "${HOME}/"}) {
      if (path.starts_with(prefix)) return join(home_, path.substr(prefix.size()));
    }
    return path;
  }

  /// Returns the key's name.
  std::string add_key(const std::string& path) {
    std::string name(name_of(path));
    for (const auto& [known_name, known_path] : result_.key_files) {
      if (known_path == path) return known_name;
      if (known_name == name) name += fmt::format("-{}", result_.key_files.size());
    }
    result_.key_files.emplace_back(name, path);
    return name;
  }

  /// Each included file stays a file of its own, since a `Host` block ends where its file does.
  std::string include(const std::string& pattern, const std::string& base) {
    const std::string expanded = expand_home(pattern);
    std::string lines;
    for (const std::string& path :
         paths_matching(expanded.starts_with('/') ? expanded : join(base, expanded))) {
      if (++included_ > config_file_limit) break;
      const std::string name = fmt::format("config-{}", included_);
      std::istringstream source(read_if_readable(path, config_size_limit));
      std::string text;
      for (std::string line; std::getline(source, line);) {
        text += translate(Setting::parse(line), base);
      }
      result_.files[name] = text;
      lines += Setting{"include", {join(folder_, name)}}.text();
    }
    return lines;
  }

  /// Returns what commands get in place of a setting.
  std::string translate(const Setting& setting, const std::string& base) {
    if (setting.runs_a_program()) return "host !*\n";
    if (setting.keyword == "hostkeyalias")
      std::ranges::copy(setting.values, std::back_inserter(result_.host_key_aliases));
    if (is_harmless(setting.keyword)) return setting.text();
    std::string lines;
    for (const std::string& value : setting.values) {
      std::string path = expand_home(value);
      if (setting.keyword == "include") lines += include(value, base);
      if (!path.starts_with('/')) continue;
      if (setting.keyword == "userknownhostsfile") result_.known_hosts_files.push_back(path);
      if (setting.keyword == "identityagent") result_.agent_sockets.push_back(path);
      if (setting.keyword != "identityfile") continue;
      if (path.ends_with(".pub")) path.resize(path.size() - 4);
      lines += setting_for_key(path);
    }
    return lines;
  }

  std::string setting_for_key(const std::string& path) {
    return Setting{"identityfile", {fmt::format("{}/keys/{}.pub", folder_, add_key(path))}}.text();
  }

  /// The servers' settings go first, since ssh uses the first value that it finds for a setting.
  std::string settings_for(const std::vector<SshServer>& servers) {
    std::string text;
    for (const SshServer& server : servers) {
      text += Setting{"host", {server.name}}.text();
      text += Setting{"hostname", {server.address.host}}.text();
      text += Setting{"port", {std::to_string(server.address.port)}}.text();
      text += Setting{"user", {server.account}}.text();
      text += Setting{"hostkeyalias", {server.known_as}}.text();
      text += "stricthostkeychecking yes\n";
      if (server.has_own_key) text += "identitiesonly yes\n";
      for (const std::string& path : server.key_files) {
        text += setting_for_key(path);
      }
    }
    return text + "host *\n";
  }

  const std::string home_;
  const std::string folder_;
  size_t included_ = 0;
  UserConfig result_;
};

}  // namespace

UserConfig UserConfig::read(const std::string& home, const Environment& environment,
                            const std::string& folder, const std::vector<SshServer>& servers) {
  return ConfigReader(home, folder).read(environment, servers);
}

std::string read_if_readable(const std::string& path, size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat info{};
  const bool is_regular = file && ::fstat(file.get(), &info) == 0 && S_ISREG(info.st_mode);
  return is_regular ? file.read(limit) : "";
}

}  // namespace galley::sandbox::ssh
