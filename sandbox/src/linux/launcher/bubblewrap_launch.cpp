#include "linux/launcher/bubblewrap_launch.hpp"

#include <fcntl.h>

#include <csignal>
#include <stdexcept>
#include <system_error>

#include "galley/sandbox/error.hpp"
#include "linux/launch_steps.hpp"
#include "linux/launcher/launcher_process.hpp"
#include "linux/launcher/messages.hpp"

namespace galley::sandbox {
namespace {

constexpr int status_when_killed = 128 + SIGKILL;

Patience patience_for(const Command& command, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  const bool has_timeout = command.timeout.count() > 0;
  return {has_timeout ? Clock::now() + command.timeout : Clock::time_point::max(), stop};
}

/// One command's run, from finding a launcher to handing that back.
class BubblewrapLaunch {
 public:
  /// `reusable` gets the launcher, if that can serve another command.
  BubblewrapLaunch(const LaunchContext& context, const Command& command,
                   const std::stop_token& stop, LauncherPool::Launcher& reusable)
      : context_(context),
        reusable_(reusable),
        command_(command),
        patience_(patience_for(command, stop)),
        plan_(plan_mounts(context, command)),
        descriptors_(command),
        // With no network namespace to join, the proxy and other commands are on this machine's.
        supervisor_(context, context.has_namespaces() ? Guard::unix_sockets : Guard::network,
                    FolderRenames(context.draft, plan_)) {}

  Outcome run(const OutputSink& output) && {
    find_process();
    const bool is_stopped = patience_.stop.stop_requested();
    if (!process_ || is_stopped)
      return {is_stopped ? Ending::stopped : Ending::timed_out, status_when_killed};
    WaitingProcess& process = *process_;
    Fd exit_signal(::fcntl(process.pidfd.get(), F_DUPFD_CLOEXEC, 0));
    if (!exit_signal) throw_errno("cannot prepare a command's descriptors");
    start(process);
    const Ending ending = follow_command({.command = command_,
                                          .output = std::move(descriptors_.output.reader),
                                          .exit_signal = std::move(exit_signal),
                                          .kill = [&] { process.kill(); }},
                                         output, patience_.stop);
    const std::optional<launcher::Packet> last = launcher::receive_packet(process.socket);
    if (launcher_->is_resident()) reusable_ = std::move(launcher_);
    if (!last) return {ending, status_when_killed};
    const launcher::Report report = launcher::Report::decode(last->bytes);
    if (!report.failure.empty()) refuse_to_start(report.failure);
    return {ending, report.status, report.left_processes};
  }

 private:
  /// Leaves `process_` empty if patience has run out.
  void find_process() {
    DividedPlan single = plan_for_single_command(context_, command_, plan_);
    if (!suits_resident_launcher(context_, command_, single.recipe))
      return start_launcher(std::move(single));
    DividedPlan resident = plan_for_resident_launcher(context_, single.recipe);
    if (reuse_launcher(resident)) return;
    try {
      start_launcher(std::move(resident));
      if (process_) context_.launchers->note_start(true);
    } catch (const std::runtime_error&) {
      // If bubblewrap alone fails too, its error is the one to show.
      start_launcher(std::move(single));
      if (process_) context_.launchers->note_start(false);
    }
  }

  bool reuse_launcher(const DividedPlan& divided) {
    const auto suits = [&](const auto& idle) { return idle->suits(divided.recipe, supervisor_); };
    while ((launcher_ = context_.launchers->take(suits))) {
      try {
        if (!launcher_->is_reusable()) continue;
        process_ = launcher_->take_process(patience_);
        covers_ = divided.covers;
        return true;
      } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a new one is started.
      }
    }
    return false;
  }

  void start_launcher(DividedPlan divided) {
    launcher_.reset();
    launcher_ = std::make_shared<LauncherProcess>(context_, std::move(divided.recipe), supervisor_,
                                                  descriptors_.in_order[1]);
    process_ = launcher_->take_process(patience_);
    covers_ = std::move(divided.covers);
  }

  void start(WaitingProcess& process) {
    report_start(context_, plan_, process.pid);
    if (launcher_->guards_sockets())
      supervisor_.reachable_sockets().record_mounts(process.pid, plan_);
    launcher::Request request{.arguments = command_.arguments,
                              .variables = variables_of(command_, context_.policy.environment),
                              .folder = command_.folder,
                              .covers = std::move(covers_),
                              .cpu_seconds = context_.policy.rules.limits.cpu_seconds};
    request.variables["PWD"] = command_.folder;
    if (!launcher::send_packet(process.socket, request.encode(), descriptors_.in_order))
      refuse_to_start(std::generic_category().message(errno));
    descriptors_.output.writer = Fd();
    supervisor_.watch(process.pid, std::move(process.seccomp_listener));
  }

  const LaunchContext& context_;
  LauncherPool::Launcher& reusable_;
  const Command& command_;
  const Patience patience_;
  const MountPlan plan_;
  CommandDescriptors descriptors_;
  SeccompSupervisor supervisor_;
  LauncherPool::Launcher launcher_;
  std::optional<WaitingProcess> process_;
  std::vector<Binding> covers_;
};

}  // namespace

Outcome launch_in_bubblewrap(const LaunchContext& context, const Command& command,
                             const OutputSink& output, const std::stop_token& stop) {
  LauncherPool::Launcher reusable;
  const Outcome outcome = BubblewrapLaunch(context, command, stop, reusable).run(output);
  // The command's supervisor has ended by now, and so holds no file of the view.
  if (reusable) {
    reusable->prepare_for_reuse();
    context.launchers->put(std::move(reusable));
  }
  return outcome;
}

}  // namespace galley::sandbox
