#include "galley/sandbox/ssh_server.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "ssh/openssh.hpp"
#include "ssh/user_config.hpp"

namespace galley::sandbox {
namespace {

/// What `ssh -G` prints: the settings that OpenSSH would use for a host.
class EffectiveSettings {
 public:
  EffectiveSettings(const SshServerSettings& settings, const std::string& home,
                    const Environment& environment) {
    const std::string file = join(home, ".ssh/config");
    std::vector<std::string> words = {"-F", ::access(file.c_str(), F_OK) == 0 ? file : "/dev/null"};
    if (settings.port != 0) words.insert(words.end(), {"-p", std::to_string(settings.port)});
    if (!settings.user.empty()) words.insert(words.end(), {"-l", settings.user});
    words.insert(words.end(), {"--", settings.host});
    std::istringstream lines(ssh::effective_settings(words, environment));
    for (std::string keyword, value; lines >> keyword && std::getline(lines, value);) {
      values_[keyword].push_back(value.empty() ? value : value.substr(1));
    }
  }

  const std::vector<std::string>& all(const std::string& keyword) { return values_[keyword]; }
  std::string first(const std::string& keyword) {
    return all(keyword).empty() ? "" : all(keyword).front();
  }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

Destination address_in(EffectiveSettings& effective) {
  const std::string host = effective.first("hostname");
  const bool is_ipv6 = host.find(':') != std::string::npos;
  try {
    return Destination::parse((is_ipv6 ? "[" + host + "]" : host) + ":" + effective.first("port"));
  } catch (const Error&) {
    throw Error("\"{}\" is not a host's name or address.", host);
  }
}

std::string name_in_known_hosts(EffectiveSettings& effective) {
  if (std::string alias = effective.first("hostkeyalias"); !alias.empty()) return alias;
  const std::string host = effective.first("hostname");
  const std::string port = effective.first("port");
  return port == "22" ? host : fmt::format("[{}]:{}", host, port);
}

/// A key is named by its private file, even if only its public half is on disk.
std::string private_half_of(std::string path, const std::string& home) {
  if (path.starts_with("~/")) path = join(home, path.substr(2));
  if (path.ends_with(".pub")) path.resize(path.size() - 4);
  return path;
}

void require_known_host(const SshServer& server, const std::string& typed_host,
                        const std::string& home, const Environment& environment) {
  const auto lists_it = [&](const std::string& file) {
    return ssh::has_host_key(server.known_as, file, environment);
  };
  if (std::ranges::any_of(ssh::UserConfig::read(home, environment, "").known_hosts_files, lists_it))
    return;
  throw Error(
      "your known_hosts has no key for {}, so Galley could not tell it from another server. Log in "
      "once yourself, and check its fingerprint: ssh -p {} {}@{}",
      server.known_as, server.address.port, server.account, typed_host);
}

}  // namespace

SshServer SshServer::resolve(const std::string& name, const SshServerSettings& settings,
                             const std::string& home, const Environment& environment) {
  EffectiveSettings effective(settings, home, environment);
  if (!effective.first("proxyjump").empty() || !effective.first("proxycommand").empty()) {
    throw Error(
        "your ~/.ssh/config has a ProxyJump or a ProxyCommand for {}, and commands connect only "
        "directly. Forward a port to it with ssh -L, and give that as its host and port.",
        settings.host);
  }
  SshServer server{.name = name,
                   .address = address_in(effective),
                   .account = effective.first("user"),
                   .known_as = name_in_known_hosts(effective),
                   .has_own_key = !settings.key.empty()};
  for (const std::string& path :
       server.has_own_key ? std::vector{settings.key} : effective.all("identityfile")) {
    std::string file = private_half_of(path, home);
    if (!ssh::public_key_of(file, environment).empty()) server.key_files.push_back(std::move(file));
  }
  if (server.has_own_key && server.key_files.empty()) {
    throw Error("{} is missing, is no key, or has a passphrase and no .pub file beside it.",
                settings.key);
  }
  require_known_host(server, settings.host, home, environment);
  return server;
}

std::string SshServer::target() const {
  return fmt::format("{}@{}", account, address.text());
}

}  // namespace galley::sandbox
