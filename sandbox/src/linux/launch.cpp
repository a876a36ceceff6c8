#include "confinement/launch.hpp"

#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "galley/sandbox/paths.hpp"
#include "linux/landlock.hpp"
#include "linux/launch_steps.hpp"
#include "linux/launcher/bubblewrap_launch.hpp"
#include "linux/namespaces.hpp"
#include "linux/overlay/overflow_advice.hpp"
#include "linux/seccomp/supervisor.hpp"

namespace galley::sandbox {
namespace {

bool has_input(const Fd& source) {
  pollfd request{.fd = source.get(), .events = POLLIN};
  return ::poll(&request, 1, 0) > 0;
}

bool bind_in_place(const char* source, const std::string& target, bool is_writable) {
  constexpr unsigned long read_only = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV;
  return ::mount(source, target.c_str(), nullptr, MS_BIND, nullptr) == 0 &&
         (is_writable || ::mount(nullptr, target.c_str(), nullptr, read_only, nullptr) == 0);
}

/// Without bubblewrap, the draft still takes the place of the real folders if it can.
bool show_draft(const MountPlan& plan, const std::string& working_folder, SetupStep& step) {
  step.begin("make a mount namespace for the draft");
  if (!plan.bindings.empty() && ::unshare(CLONE_NEWNS) != 0) return false;
  for (const Binding& binding : plan.bindings) {
    step.begin("mount the draft at ", binding.target.c_str());
    if (!bind_in_place(binding.source.c_str(), binding.target, binding.writable)) return false;
  }
  for (const std::string& folder : plan.hidden_folders) {
    step.begin("hide ", folder.c_str());
    if (::mount("hidden", folder.c_str(), "tmpfs", MS_RDONLY, "mode=0") != 0) return false;
  }
  for (const std::string& file : plan.hidden_files) {
    step.begin("hide ", file.c_str());
    if (!bind_in_place("/dev/null", file, false)) return false;
  }
  step.begin("enter ", working_folder.c_str());
  return ::chdir(working_folder.c_str()) == 0;
}

/// Runs between fork and exec, and sends the supervisor's descriptor, if any, to `socket`.
bool install_filters(const SeccompSupervisor& supervisor, const Fd& socket) {
  if (!supervisor.install_base_filter()) return false;
  const std::optional<Fd> listener = supervisor.filters(false).install();
  if (listener && *listener) send_fd(socket.get(), *listener);
  return listener.has_value();
}

/// Runs a command under Landlock, or unconfined if the policy says so.
Outcome launch_under_reaper(const LaunchContext& context, const Command& command,
                            const OutputSink& output, const std::stop_token& stop) {
  const MountPlan plan = plan_layer_mounts(context, command);
  const bool is_confined = context.policy.isolation != Isolation::none;
  Rights rights = is_confined ? landlock_rights(context, command.access) : Rights();
  if (is_confined && command.terminal)
    rights["/dev/tty"] = rights[command.terminal->path] = Right::write;
  const Fd ruleset = is_confined ? landlock_ruleset(context, rights) : Fd();
  const Guard guard = is_confined ? Guard::network_and_host : Guard::nothing;
  SeccompSupervisor supervisor(context, guard, FolderRenames(context.draft, plan), rights);
  const FdChannel listener = FdChannel::open();
  const Pipe leftovers = Pipe::open();
  Launch launch = plain_launch(command, context.policy.environment);
  launch.kills_group_on_exit = false;
  launch.kill = [](int pid) {
    ::kill(pid, SIGTERM);
    ::kill(pid, SIGCONT);
  };
  launch.prepare = [&](SetupStep& step) {
    if (!join_session(context, context.policy.rules.limits, step) ||
        !show_draft(plan, command.folder, step))
      return false;
    step.begin("make the command's process");
    if (!fork_under_reaper(leftovers.writer.get())) return false;
    step.begin("enter Landlock");
    if (is_confined && !enter_landlock(ruleset)) return false;
    return step.begin(installing_filters) && install_filters(supervisor, listener.theirs);
  };
  launch.on_start = [&](int pid) {
    supervisor.watch(pid, has_input(listener.ours) ? receive_fd(listener.ours).fd : Fd());
    report_start(context, plan, pid);
  };
  Outcome outcome = run_process(launch, output, stop);
  outcome.left_processes = outcome.ending == Ending::exited && has_input(leftovers.reader);
  return outcome;
}

}  // namespace

std::vector<Confiner> confiners() {
  return {Confiner::bubblewrap, Confiner::landlock};
}

std::string probe_cache_key(const DraftBackend& draft, const Environment& environment) {
  const auto bubblewrap = find_program("bwrap", environment);
  // Without namespaces of ours, bubblewrap depends on a permission that can be revoked at any time.
  if (!bubblewrap || draft.namespaces().user < 0) return "";
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  return fmt::format(
      "{} {} {} {} {}", boot, ::geteuid(),
      std::filesystem::read_symlink("/proc/self/ns/mnt", unknown).native(), *bubblewrap,
      std::filesystem::last_write_time(*bubblewrap, unknown).time_since_epoch().count());
}

Outcome launch(const LaunchContext& context, const Command& command, const OutputSink& output,
               const std::stop_token& stop) {
  const Policy& policy = context.policy;
  const bool has_reaper =
      policy.isolation == Isolation::none || policy.confiner == Confiner::landlock;
  if (!has_reaper && policy.confiner == Confiner::seatbelt) throw Error("only macOS has Seatbelt");
  const ForeignFiles* foreign = ForeignFiles::of(context.draft);
  if (foreign != nullptr && command.access != Access::read_only && !foreign->has_searched())
    foreign->make_all_changeable();

  OverflowAdvice advice;
  const auto pass_on = [&](std::string_view chunk) {
    advice.read(chunk);
    output(chunk);
  };
  const Outcome outcome = has_reaper ? launch_under_reaper(context, command, pass_on, stop)
                                     : launch_in_bubblewrap(context, command, pass_on, stop);
  if (const std::string text = advice.finish(context.draft, outcome); !text.empty()) output(text);
  return outcome;
}

}  // namespace galley::sandbox
