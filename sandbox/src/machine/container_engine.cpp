#include "machine/container_engine.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "machine/connection.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t engine_errors_limit = 2000;
constexpr const char* executor_in_container = "/.galley/executor";

/// Podman warns of the same few things at each call, whether or not they are the cause.
std::string without_log_lines(const std::string& errors) {
  std::istringstream lines(errors);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with("time=")) continue;
    kept += (kept.empty() ? "" : "\n") + line;
  }
  return kept.empty() ? errors : kept;
}

std::string_view advice_after(const std::string& subcommand) {
  if (subcommand == "pull")
    return "Check sandbox.image, and that you can pull that image, or else build it.";
  if (subcommand == "start")
    return "Check sandbox.oci_runtime, and that the engine can run this image by itself.";
  return "Check sandbox.engine and sandbox.oci_runtime, and that the engine works for your user.";
}

}  // namespace

std::string find_container_engine(const ContainerOptions& options) {
  for (const std::string name : {"podman", "docker"}) {
    if (!options.engine.empty() && options.engine != name) continue;
    if (auto path = find_program(name, options.environment)) return *path;
  }
  throw Error(
      "sandbox.runtime is \"container\", and {} on PATH. Nothing was run. Install {}, or set "
      "sandbox.runtime to \"native\".",
      options.engine.empty() ? "neither podman nor docker is" : options.engine + " is not",
      options.engine.empty() ? "Podman" : "it");
}

/// Podman and Docker both read the option's value as a line of CSV.
std::string bind_option(const std::string& source, const std::string& target, bool is_writable) {
  std::string quoted;
  for (const char letter : source) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return fmt::format("--mount=type=bind,\"source={}\",target={}{}", quoted, target,
                     is_writable ? "" : ",readonly");
}

std::string new_container_name() {
  std::random_device source;
  return fmt::format("galley-{:08x}{:08x}", source(), source());
}

ContainerEngine ContainerEngine::choose(const ContainerOptions& options) {
  ContainerEngine engine({find_container_engine(options)}, options.environment);
  if (!engine.is_podman() || options.oci_runtime.empty()) return engine;
  engine.command_.push_back("--runtime=" + options.oci_runtime);
  if (name_of(options.oci_runtime) != "runsc") return engine;
  // gVisor otherwise looks for the network that Podman has not made, and for cgroups of its own.
  engine.command_.emplace_back("--runtime-flag=network=none");
  if (::geteuid() != 0) engine.command_.emplace_back("--runtime-flag=ignore-cgroups");
  return engine;
}

bool ContainerEngine::is_podman() const {
  return name_of(command_.front()) == "podman";
}

std::vector<std::string> ContainerEngine::executor_options(const std::string& executor) const {
  std::vector<std::string> options = {
      "--interactive", "--network=none", "--cap-drop=all", "--security-opt=no-new-privileges",
      // AppArmor and SELinux would refuse the executor's mounts, or access to the user's own files.
      "--security-opt=apparmor=unconfined", "--security-opt=label=disable",
      // A log would store all that commands print, before any secret is masked.
      "--log-driver=none", "--no-healthcheck", "--user=0:0", "--workdir=/", "--hostname=galley",
      std::string("--entrypoint=") + executor_in_container,
      bind_option(executor, executor_in_container, false)};
  if (!is_podman()) return options;
  // The user's containers.conf may ask for what a sandbox must not have.
  options.insert(options.end(),
                 {"--http-proxy=false", "--env-host=false", "--image-volume=ignore",
                  "--userns=host", "--pid=private", "--ipc=private", "--init=false"});
  return options;
}

ContainerEngine::Result ContainerEngine::execute(int stream,
                                                 const std::vector<std::string>& arguments,
                                                 const std::stop_token& stop) const {
  Command command{.arguments = command_, .folder = "/", .timeout = {}, .channel = stream};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  Result result;
  const auto keep_last = [&](std::string_view chunk) {
    result.errors += chunk;
    result.errors.erase(0,
                        result.errors.size() - std::min(result.errors.size(), engine_errors_limit));
  };
  result.status = run_outside(command, environment_, keep_last, stop).status;
  return result;
}

ContainerEngine::Result ContainerEngine::attempt(const std::vector<std::string>& arguments,
                                                 const std::stop_token& stop) const {
  const SocketPair ends = SocketPair::open();
  ::shutdown(ends.near.get(), SHUT_WR);
  // The engine is only asked for a line or two, which the socket holds until they are read.
  Result result = execute(ends.far.get(), arguments, stop);
  ::shutdown(ends.far.get(), SHUT_WR);
  result.output = ends.near.read();
  return result;
}

void ContainerEngine::require_success(const Result& result, const std::string& subcommand) const {
  if (result.status == 0) return;
  throw Error("{} {} failed with status {}: {}\n{}", name_of(command_.front()), subcommand,
              result.status, without_log_lines(result.errors), advice_after(subcommand));
}

std::string ContainerEngine::run(const std::vector<std::string>& arguments,
                                 const std::stop_token& stop) const {
  const Result result = attempt(arguments, stop);
  require_success(result, arguments.front());
  return result.output;
}

void ContainerEngine::run_on(int stream, const std::vector<std::string>& arguments,
                             const std::stop_token& stop) const {
  const Result result = execute(stream, arguments, stop);
  if (!stop.stop_requested()) require_success(result, arguments.front());
}

}  // namespace galley::sandbox
