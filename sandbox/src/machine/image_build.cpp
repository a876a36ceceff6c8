// A build's steps join the network of a relay container, which has only a loopback. There the
// executor passes connections on to Galley's proxy, as it does for commands.
#include "galley/sandbox/image_build.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "galley/sandbox/tree.hpp"
#include "machine/connection.hpp"
#include "machine/container_engine.hpp"
#include "machine/executor_program.hpp"
#include "network/network.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* empty_image = "localhost/galley-empty";
/// A tar archive without any file is two blocks of zeros.
constexpr size_t empty_archive_size = 1024;

class RelayDriver final : public MachineDriver {
 public:
  explicit RelayDriver(const ContainerEngine& engine) : engine_(engine) {}

  Confiner kind() const override { return Confiner::container; }
  std::string describe() const override { return "container for the network of a build"; }

  void run(const MachineSpec& spec, int stream, const std::stop_token& stop) override {
    if (engine_.attempt({"image", "inspect", "--format={{.Id}}", empty_image}, stop).status != 0) {
      Tree(spec.state_folder).create_exclusive("empty.tar", std::string(empty_archive_size, '\0'));
      engine_.run({"import", join(spec.state_folder, "empty.tar"), empty_image}, stop);
    }
    // The engine removes the container once the stream closes, even if Galley is killed.
    std::vector<std::string> words = {"run", "--rm", "--detach-keys=", "--name=" + name_};
    std::ranges::move(engine_.executor_options(spec.executor), std::back_inserter(words));
    words.insert(words.end(), {empty_image, wire::relay_mode});
    engine_.run_on(stream, words, stop);
  }

  const std::string& name() const { return name_; }

 private:
  const ContainerEngine& engine_;
  std::string name_ = new_container_name();
};

class RelayLoopback final : public RemoteLoopback {
 public:
  explicit RelayLoopback(MachineConnection& connection) : connection_(connection) {}

  bool listen(Port port, Acceptor acceptor) override {
    const std::optional<wire::Id> id = connection_.listen(port, std::move(acceptor));
    if (id) listeners_[port] = *id;
    return id.has_value();
  }
  void stop_listening(Port port) override {
    if (const auto listener = listeners_.extract(port))
      connection_.stop_listening(listener.mapped());
  }
  Fd connect(Port port) override { return connection_.dial(port); }

 private:
  MachineConnection& connection_;
  std::map<Port, wire::Id> listeners_;
};

/// Kills what is left in the relay's network once this is destroyed or Galley dies, since a step
/// outlives a `podman build` that is killed.
class StepKiller {
 public:
  StepKiller(const std::string& relay_process, const std::string& executor)
      : thread_([this, relay_process, executor] { watch(relay_process, executor); }) {}
  ~StepKiller() { ::shutdown(tether_.near.get(), SHUT_RDWR); }

 private:
  void watch(const std::string& relay_process, const std::string& executor) const {
    // The script acts only on a process that runs this build's own copy of the executor. Its
    // subshell survives Galley, which takes only the first process along.
    constexpr const char* script = R"(exec 3<"$1/ns/net" && [ "$1/exe" -ef "$2" ] || exit
      [ /proc/self/ns/net -ef /proc/self/fd/3 ] && exit
      (read -r nothing
       for process in /proc/[0-9]*; do
         [ "$process/ns/net" -ef /proc/self/fd/3 ] && kill -9 "${process#/proc/}"
       done)
      exit 0)";
    const Command command{.arguments = {"/bin/sh", "-c", script, "sh", relay_process, executor},
                          .folder = "/",
                          .timeout = {},
                          .channel = tether_.far.get()};
    try {
      run_outside(command, {}, [](std::string_view /*errors*/) {}, {});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a stray step has no network.
    }
  }

  SocketPair tether_ = SocketPair::open();
  std::jthread thread_;
};

/// An engine gives these arguments to each step without an `ARG`, and keeps them out of the image.
/// All of them are set, since it would otherwise pass on the user's proxy with its password.
std::vector<std::string> proxy_options(const ContainerEngine& engine, Port port,
                                       const Reach& reach) {
  const bool for_localhost =
      std::ranges::any_of(reach.hosts, &Destination::is_localhost, &HostPattern::base);
  Environment variables = proxied({}, port, for_localhost, "");
  std::vector<std::string> names = {"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy",
                                    "NO_PROXY",   "no_proxy",   "FTP_PROXY",   "ftp_proxy"};
  std::vector<std::string> options;
  if (engine.is_podman()) {
    options.emplace_back("--http-proxy=false");
  } else {
    names.insert(names.end(), {"ALL_PROXY", "all_proxy"});
  }
  for (const std::string& name : names) {
    options.push_back(fmt::format("--build-arg={}={}", name, variables[name]));
  }
  return options;
}

}  // namespace

BuildResult build_image(const BuildSpec& spec, const OutputSink& output,
                        const std::stop_token& stop) {
  Environment environment = spec.container.environment;
  // BuildKit cannot join a container's network, and Docker's classic builder can.
  environment["DOCKER_BUILDKIT"] = "0";
  const ContainerEngine engine({find_container_engine(spec.container)}, environment);
  const TemporaryFolder folder(Tree::create(spec.state_folder).path());
  RelayDriver relay(engine);
  // It acts last, so that the relay has ended by itself.
  std::optional<StepKiller> step_killer;
  MachineConnection connection(
      relay, {.executor = write_executor(folder.path()), .state_folder = folder.path()});
  if (!connection.wait_until_ready(stop))
    return {{.ending = Ending::stopped, .status = 128 + SIGKILL}};

  RelayLoopback loopback(connection);
  AccessRequests unanswered;
  const BuildAccess& access = spec.access;
  const std::unique_ptr<Network> network =
      start_network({.remote = &loopback}, environment, access.rules,
                    access.requests != nullptr ? *access.requests : unanswered);

  Command command{.arguments = engine.command(), .folder = "/", .timeout = {}};
  std::vector<std::string>& words = command.arguments;
  words.insert(words.end(), {"build", "--force-rm", "--tag=" + spec.container.image});
  words.insert(words.end(), spec.options.begin(), spec.options.end());
  std::ranges::move(proxy_options(engine, network->proxy_port(), access.rules.reach),
                    std::back_inserter(words));
  if (engine.is_podman()) {
    // Podman 4 would take `container:NAME` for the name of a network.
    const std::string pid = engine.run({"inspect", "--format={{.State.Pid}}", relay.name()}, stop);
    const std::string process = fmt::format("/proc/{}", std::stoi(pid));
    step_killer.emplace(process, connection.spec().executor);
    words.push_back(fmt::format("--network=ns:{}/ns/net", process));
  } else {
    words.push_back("--network=container:" + relay.name());
  }
  words.push_back(spec.context);
  const Outcome outcome =
      run_outside(command, environment, output, stop, KillOnCrash::process_group);
  return {outcome, network->take_refusals()};
}

}  // namespace galley::sandbox
