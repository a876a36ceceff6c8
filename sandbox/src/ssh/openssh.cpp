#include "ssh/openssh.hpp"

#include <future>
#include <map>
#include <mutex>
#include <sstream>

#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "galley/sandbox/tree.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "ssh/agent_protocol.hpp"
#include "ssh/user_config.hpp"

namespace galley::sandbox::ssh {
namespace {

constexpr size_t public_key_limit = size_t{16} * 1024;

Command openssh_command(std::vector<std::string> words, const Environment& environment) {
  const auto program = find_program(words.front(), environment);
  if (!program) throw Error("there is no {} on PATH", words.front());
  words.front() = *program;
  return {.arguments = std::move(words), .folder = "/"};
}

/// Returns nothing if the program fails.
std::optional<std::string> output_of(std::vector<std::string> words, const Environment& environment,
                                     const std::stop_token& stop = {}) {
  std::string output;
  const auto collect = [&](std::string_view chunk) { output += chunk; };
  const Command command = openssh_command(std::move(words), environment);
  if (run_outside(command, environment, collect, stop).status != 0) return std::nullopt;
  return output;
}

/// Every command needs the public keys, so `ssh-keygen` runs only once for each version of a file.
std::string derived_public_key(const std::string& key_file, const Environment& environment) {
  struct Derived {
    Stat version;
    std::string line;
  };
  static std::mutex mutex;
  static std::map<std::string, Derived> known;
  const std::string path = resolve_links(key_file);
  const Stat version = ReadOnlyTree(std::string(parent_of(path))).stat(name_of(path));
  const std::lock_guard lock(mutex);
  Derived& derived = known[path];
  if (derived.version != version) {
    const auto line = output_of({"ssh-keygen", "-y", "-P", "", "-f", path}, environment);
    derived = {version, line.value_or("")};
  }
  return derived.line;
}

}  // namespace

std::string ask_agent(const std::string& socket, const std::string& binding,
                      const std::string& request, const std::stop_token& stop) {
  const Fd agent = connect_to_agent(socket);
  if (!agent) return "";
  if (!binding.empty() && send_message(agent, binding)) receive_message(agent, stop);
  return send_message(agent, request) ? receive_message(agent, stop).value_or("") : "";
}

std::string public_key_of(const std::string& key_file, const Environment& environment) {
  std::string line = read_if_readable(key_file + ".pub", public_key_limit);
  if (!line.empty() || read_if_readable(key_file, 1).empty()) return line;
  return find_program("ssh-keygen", environment) ? derived_public_key(key_file, environment) : "";
}

std::string fingerprint_of(const std::string& key, const Environment& environment) {
  const TemporaryFolder folder;
  const std::string line = fmt::format("{} {}\n", FieldReader(key).string(), to_base64(key));
  Tree(folder.path()).create_file("key.pub").write(line);
  const std::string output =
      output_of({"ssh-keygen", "-l", "-f", join(folder.path(), "key.pub")}, environment)
          .value_or("");
  const size_t start = output.find("SHA256:");
  if (start == std::string::npos) throw Error("ssh-keygen does not know a key's type");
  return output.substr(start, output.find(' ', start) - start);
}

bool is_known_host(const std::string& host, const std::string& fingerprint,
                   const std::string& known_hosts_file, const Environment& environment) {
  if (read_if_readable(known_hosts_file, 1).empty()) return false;
  const auto found =
      output_of({"ssh-keygen", "-l", "-F", host, "-f", known_hosts_file}, environment);
  // The output repeats the name, which a command chose.
  if (!found || host.find("SHA256:") != std::string::npos) return false;
  return found->find(fingerprint) != std::string::npos &&
         found->find("REVOKED") == std::string::npos;
}

bool has_host_key(const std::string& host, const std::string& known_hosts_file,
                  const Environment& environment) {
  if (read_if_readable(known_hosts_file, 1).empty()) return false;
  std::istringstream lines(
      output_of({"ssh-keygen", "-F", host, "-f", known_hosts_file}, environment).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#') && !line.starts_with('@')) return true;
  }
  return false;
}

std::string effective_settings(std::vector<std::string> arguments, const Environment& environment) {
  arguments.insert(arguments.begin(), {"ssh", "-GT"});
  std::string output;
  const auto collect = [&](std::string_view chunk) { output += chunk; };
  const Command command = openssh_command(std::move(arguments), environment);
  if (run_outside(command, environment, collect, {}).status == 0) return output;
  throw Error("ssh says: {}", output.substr(0, output.find_first_of("\r\n")));
}

PrivateAgent::PrivateAgent(Environment environment)
    : environment_(std::move(environment)), socket_(join(folder_.path(), "agent")) {
  environment_["SSH_AUTH_SOCK"] = socket_;
  Command command = openssh_command({"ssh-agent", "-D", "-a", socket_}, environment_);
  command.timeout = {};
  std::packaged_task run([this, command](const std::stop_token& stop) {
    run_outside(command, environment_, [](std::string_view) {}, stop);
  });
  const std::future<void> ended = run.get_future();
  thread_ = std::jthread(std::move(run));
  while (!connect_to_agent(socket_)) {
    if (ended.wait_for(std::chrono::milliseconds(2)) == std::future_status::ready)
      throw Error("ssh-agent did not start");
  }
}

void PrivateAgent::add(const std::string& key_file, const std::stop_token& stop) const {
  if (output_of({"ssh-add", key_file}, environment_, stop)) return;
  throw Error("{} cannot be loaded. If it has a passphrase, the user must first run ssh-add on it",
              key_file);
}

}  // namespace galley::sandbox::ssh
