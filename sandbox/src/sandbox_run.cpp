// The methods of `Sandbox` that run one command.
#include <algorithm>
#include <random>
#include <ranges>
#include <utility>

#include "confinement/home/command_home.hpp"
#include "confinement/launch.hpp"
#include "confinement/relocation.hpp"
#include "confinement/stream_relay.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/listening_ports.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "job_control.hpp"
#include "limits/watchdog.hpp"
#include "machine/machine_host.hpp"
#include "mirror/translation/git_objects.hpp"
#include "ssh/command_ssh.hpp"

namespace galley::sandbox {
namespace {

std::string random_proxy_login() {
  std::random_device source;
  return fmt::format("galley:{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

std::vector<std::string> neighbours_in(const HostView& view) {
  std::vector<std::string> paths = view.readable;
  std::ranges::copy(std::views::keys(view.links), std::back_inserter(paths));
  return paths;
}

constexpr std::string_view refused_git_objects_message =
    "galley: Git's new data cannot land, since a file or message in it holds the path of the "
    "draft's copy, where this command ran. The user has to drop it in their review. Then use a "
    "relative path, or write the file in one command and commit it in the next.\n";

}  // namespace

/// Lists a command as running while it lives, which keeps the command's hosts and ports open.
class Sandbox::Registration {
 public:
  Registration(Sandbox& sandbox, const Command& command, const std::stop_token& stop)
      : sandbox_(sandbox) {
    const std::lock_guard lock(sandbox_.mutex_);
    entry_ = sandbox_.running_.insert(sandbox_.running_.end(), {.reach = command.reach});
    entry_->exclusive_hosts = command.exclusive.hosts;
    entry_->ssh_servers = std::make_shared<ssh::ServerAccess>(command.ssh_servers, stop);
    if (!command.exclusive.hosts.empty() || !command.ssh_servers.empty())
      entry_->proxy_login = random_proxy_login();
    if (command.access != Access::read_only && (command.channel < 0 || command.acts_unasked))
      entry_->writing_since = std::chrono::system_clock::now();
  }
  ~Registration() {
    const std::lock_guard lock(sandbox_.mutex_);
    sandbox_.running_.erase(entry_);
    try {
      sandbox_.update_network();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next command reports it.
    }
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  /// The proxy variables have the login only if more than SSH needs it.
  std::string proxy_login() const {
    return entry_->exclusive_hosts.empty() ? "" : entry_->proxy_login;
  }
  ssh::GrantedServers ssh_servers() const { return {entry_->ssh_servers, entry_->proxy_login}; }

  void started(int pid, std::vector<std::string> mounted) const {
    const std::lock_guard lock(sandbox_.mutex_);
    entry_->pid = pid;
    entry_->mounted = std::move(mounted);
  }

 private:
  Sandbox& sandbox_;
  std::list<Running>::iterator entry_;
};

Outcome Sandbox::run(const Command& command, const OutputSink& output,
                     const std::stop_token& stop) {
  if (command.arguments.empty()) throw Error("there is no command to run");
  if (!draft_.is_prepared()) throw Error("the draft has not been prepared");
  const Registration registration(*this, command, stop);
  const ssh::GrantedServers servers = registration.ssh_servers();
  const WatchedCommand watched(*watchdog_, servers.access->stop_token());
  if (machine_) watched.runs_in_machine();
  const auto on_start = [&](int pid, std::vector<std::string> mounted) {
    watched.started(pid);
    registration.started(pid, std::move(mounted));
    if (command.on_start) command.on_start(pid);
    if (command.watch_ports) command.watch_ports([pid] { return listening_ports_of(pid); });
  };
  Policy policy = policy_for(command, registration.proxy_login());
  const auto ssh =
      ssh::CommandSsh::offer(current_policy(), policy.environment, access_requests_, servers);
  Command prepared = command;
  if (ssh) prepared.variables.insert(ssh->variables().begin(), ssh->variables().end());
  prepared.uncounted_time = [this, before = access_requests_.time_spent_asking()] {
    return access_requests_.time_spent_asking() - before;
  };
  const Outcome outcome =
      is_in_place()
          ? start(prepared, std::move(policy), on_start, output, watched.stop_token())
          : run_relocated(prepared, std::move(policy), on_start, output, watched.stop_token());
  return watched.finish(outcome, command, output);
}

Outcome Sandbox::run_relocated(const Command& command, Policy policy, const StartListener& on_start,
                               const OutputSink& output, const std::stop_token& stop) {
  // No sandbox hides a file's time, so Make would find its targets newer than the real sources.
  if (draft_.has_untranslated_makefile()) policy.environment["MAKEFLAGS"] += " -B";

  const Time started = std::chrono::system_clock::now();
  Outcome outcome = start(command, std::move(policy), on_start, output, stop);
  if (command.access != Access::read_write || !has_refused_git_objects(draft_, started))
    return outcome;
  if (command.inherits_stdio) {
    fmt::print(stderr, "{}", refused_git_objects_message);
  } else {
    output(refused_git_objects_message);
  }
  outcome.status = std::max(outcome.status, 1);
  return outcome;
}

void Sandbox::probe() {
  Policy policy = policy_;
  // Under Landlock a change of mode needs the supervisor, and so shows that it works.
  const char* script =
      policy.confiner == Confiner::landlock ? R"(command -p chmod u+w "$TMPDIR")" : ":";
  const Command command{.arguments = {"/bin/sh", "-c", script}, .folder = policy.roots.front()};
  policy.environment = environment_for(command, policy);
  std::string output;
  const auto collect = [&](std::string_view chunk) { output += chunk; };
  if (start(command, policy, [](int, const auto&) {}, collect, {}).status != 0)
    throw Error("a trial command failed: {}", output);
}

Outcome Sandbox::start(const Command& command, Policy policy, const StartListener& on_start,
                       const OutputSink& output, const std::stop_token& stop) {
  HostView view = view_for(policy, command.access);
  const auto lease = home_ ? home_->prepare(view) : nullptr;
  if (home_) policy.environment = home_->with_home(policy.environment, view, policy);
  if (!is_in_place() && draft_.is_prepared())
    draft_.link_outside(is_confined() ? neighbours_in(view) : std::vector<std::string>{"/"});
  const bool reads_real_files =
      command.prefers_real_files && command.has_raw_channel && command.access == Access::read_only;
  const LaunchContext context{draft_,           std::move(policy), std::move(view),
                              *loopback_,       !is_in_place(),    on_start,
                              reads_real_files, launchers_.get()};
  if (machine_) return machine_->run(context, command, output, stop);
  if (is_in_place()) return launch(context, with_job_control(command), output, stop);
  RealPathFilter filter(*relocation_, output);
  const auto pass_on = [&](std::string_view chunk) { filter.write(chunk); };
  const StreamRelay relay(*relocation_, relocation_->into_mirror(command), context.policy.temp,
                          stop);
  const Outcome outcome = launch(context, with_job_control(relay.command()), pass_on, stop);
  filter.finish();
  return outcome;
}

}  // namespace galley::sandbox
