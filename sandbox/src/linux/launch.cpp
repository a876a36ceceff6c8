#include "confinement/launch.hpp"

#include <linux/keyctl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "galley/sandbox/paths.hpp"
#include "linux/home_mounts.hpp"
#include "linux/host_folders.hpp"
#include "linux/landlock.hpp"
#include "linux/mount_plan.hpp"
#include "linux/namespaces.hpp"
#include "linux/overlay/overflow_advice.hpp"
#include "linux/seccomp/supervisor.hpp"
#include "process.hpp"

namespace galley::sandbox {
namespace {

/// Process 1 of each command. When it exits the kernel kills the rest, and bubblewrap returns only
/// after that. On descriptor 3 it reports that set-up worked, and whether anything was left.
/// `--die-with-parent` misses a death during set-up, so it then waits for Galley's word on 5.
constexpr const char* init_script =
    R"(exec 6<&-; printf started >&3; read -r _ <&5 || exit; "$@" 3>&- 5<&-; )"
    R"(status=$?; kill -0 -1 2>/dev/null && printf ' left' >&3; exit $status)";

/// Process 1 leads a new session, which gets the first terminal that it opens.
constexpr const char* take_terminal_script = "trap : INT QUIT; : <>/proc/self/fd/7; ";

constexpr size_t setup_message_limit = 2000;
constexpr const char* installing_filters = "install the system-call filter";

/// What a pipe holds, waiting at most `timeout` for the first of it.
std::string read_available(const Fd& pipe, std::chrono::milliseconds timeout) {
  pollfd request{.fd = pipe.get(), .events = POLLIN};
  if (::poll(&request, 1, static_cast<int>(timeout.count())) <= 0) return "";
  std::array<char, 512> bytes{};
  const ssize_t size = ::read(pipe.get(), bytes.data(), bytes.size());
  return {bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

/// Waits until process 1 has reported or ended. If it is late, it is about to be killed.
bool wait_for_init(const Fd& progress, std::chrono::milliseconds timeout,
                   const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  pollfd request{.fd = progress.get(), .events = POLLIN};
  while (::poll(&request, 1, 10) <= 0) {
    const bool is_late = timeout.count() > 0 && std::chrono::steady_clock::now() > deadline;
    if (is_late || stop.stop_requested()) return false;
  }
  return true;
}

/// Returns the id of the command's process 1, which bubblewrap writes to `info`, or else 0.
int read_init_pid(const Fd& info, std::chrono::milliseconds timeout) {
  constexpr std::string_view key = R"("child-pid":)";
  const std::string text = read_available(info, timeout);
  const size_t start = text.find(key);
  if (start == std::string::npos) return 0;
  return static_cast<int>(std::strtol(&text[start + key.size()], nullptr, 10));
}

void kill_command(int init_pid, const Fd& info, int bubblewrap_pid) {
  if (init_pid <= 0) init_pid = read_init_pid(info, std::chrono::seconds(2));
  ::kill(init_pid > 0 ? init_pid : bubblewrap_pid, SIGKILL);
}

/// Runs between fork and exec, as does `show_draft`.
bool join_session(const LaunchContext& context, SetupStep& step) {
  const bool is_confined = context.policy.isolation != Isolation::none;
  const Rules& rules = context.policy.rules;
  NamespaceFds namespaces = context.draft.namespaces();
  if (!is_confined || rules.network == Openness::open) namespaces.network = -1;
  // The session keyring holds credentials too. Failure means that there is none.
  if (is_confined) ::syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
  return step.begin("enter the draft's namespaces") && enter(namespaces) &&
         step.begin("set the command's limits") &&
         set_limits(rules.limits, context.has_namespaces());
}

bool bind_in_place(const char* source, const std::string& target, bool is_writable) {
  constexpr unsigned long read_only = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV;
  return ::mount(source, target.c_str(), nullptr, MS_BIND, nullptr) == 0 &&
         (is_writable || ::mount(nullptr, target.c_str(), nullptr, read_only, nullptr) == 0);
}

/// Without bubblewrap, the draft still takes the place of the real folders if it can.
bool show_draft(const MountPlan& plan, SetupStep& step) {
  step.begin("make a mount namespace for the draft");
  if (!plan.bindings.empty() && ::unshare(CLONE_NEWNS) != 0) return false;
  for (const auto& [source, target, writable] : plan.bindings) {
    step.begin("mount the draft at ", target.c_str());
    if (!bind_in_place(source.c_str(), target, writable)) return false;
  }
  for (const std::string& folder : plan.hidden_folders) {
    step.begin("hide ", folder.c_str());
    if (::mount("hidden", folder.c_str(), "tmpfs", MS_RDONLY, "mode=0") != 0) return false;
  }
  for (const std::string& file : plan.hidden_files) {
    step.begin("hide ", file.c_str());
    if (!bind_in_place("/dev/null", file, false)) return false;
  }
  step.begin("enter ", plan.working_folder.c_str());
  return ::chdir(plan.working_folder.c_str()) == 0;
}

void report_start(const LaunchContext& context, const MountPlan& plan, int pid) {
  std::vector<std::string> mounted = plan.hidden_folders;
  mounted.insert(mounted.end(), plan.hidden_files.begin(), plan.hidden_files.end());
  for (const Binding& binding : plan.bindings) {
    mounted.push_back(binding.target);
  }
  context.on_start(pid, std::move(mounted));
}

std::vector<std::string> command_line(const MountPlan& plan, const Command& command,
                                      const Environment& environment) {
  const auto bubblewrap = find_program("bwrap", environment);
  if (!bubblewrap) throw Error("there is no bwrap on PATH");
  std::vector<std::string> words = {*bubblewrap, "--info-fd", "4"};
  std::ranges::move(bubblewrap_options(plan), std::back_inserter(words));
  const std::string script =
      std::string(command.terminal ? take_terminal_script : "") + init_script;
  words.insert(words.end(), {"--", "/bin/sh", "-c", script, "sh"});
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  return words;
}

/// Runs bubblewrap, and throws if it ends before process 1 has reported on `progress`.
Outcome run_bubblewrap(const Launch& launch, const Fd& progress, const OutputSink& output,
                       const std::stop_token& stop) {
  std::string first_output;
  const auto pass_on = [&](std::string_view chunk) {
    first_output.append(chunk.substr(0, setup_message_limit - first_output.size()));
    output(chunk);
  };
  Outcome outcome = run_process(launch, pass_on, stop);

  const std::string report = read_available(progress, {});
  if (outcome.ending == Ending::exited && !report.starts_with("started")) {
    throw Error("The sandbox could not start, so nothing was run. {}", first_output);
  }
  outcome.left_processes = report.ends_with("left");
  return outcome;
}

Outcome launch_in_bubblewrap(const LaunchContext& context, const Command& command,
                             const OutputSink& output, const std::stop_token& stop) {
  const MountPlan plan = plan_mounts(context, command);
  Pipe progress = Pipe::open();
  const Pipe go_ahead = Pipe::open();
  const Pipe info = Pipe::open();
  const HostFolderOverlays overlays(context, command, plan);
  // With no network namespace to join, the proxy and other commands are on this machine's.
  const Guard guard = context.has_namespaces() ? Guard::unix_sockets : Guard::network;
  SeccompSupervisor supervisor(context, guard, FolderRenames(context.draft, plan));
  int init_pid = 0;
  const auto on_start = [&](int pid) {
    supervisor.watch(pid);
    report_start(context, plan, pid);
    progress.writer = Fd();
    if (!wait_for_init(progress.reader, command.timeout, stop)) return;
    init_pid = read_init_pid(info.reader, {});
    supervisor.reachable_sockets().record_mounts(init_pid, plan);
    go_ahead.writer.write("\n");
  };
  // If bubblewrap dies before it has woken its child, that waits for ever. So Galley's death must
  // not end it early: neither by a signal, nor by leaving `info` without a reader.
  const auto prepare = [&](SetupStep& step) {
    if (::prctl(PR_SET_PDEATHSIG, 0) != 0 || !join_session(context, step)) return false;
    const bool are_sockets_covered = overlays.mount();
    return mount_in_private_home(plan.home_mounts, step) && step.begin(installing_filters) &&
           supervisor.install_filters(are_sockets_covered);
  };
  const Launch launch{.command = command,
                      .arguments = command_line(plan, command, context.policy.environment),
                      .environment = context.policy.environment,
                      .extra_fds = {progress.writer.get(), info.writer.get(), go_ahead.reader.get(),
                                    info.reader.get()},
                      .prepare = prepare,
                      .kill = [&](int pid) { kill_command(init_pid, info.reader, pid); },
                      .on_start = on_start,
                      .starts_own_session = true};
  return run_bubblewrap(launch, progress.reader, output, stop);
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
  const Pipe leftovers = Pipe::open();
  Launch launch = plain_launch(command, context.policy.environment);
  launch.kills_group_on_exit = false;
  launch.kill = [](int pid) {
    ::kill(pid, SIGTERM);
    ::kill(pid, SIGCONT);
  };
  launch.prepare = [&](SetupStep& step) {
    if (!join_session(context, step) || !show_draft(plan, step)) return false;
    step.begin("make the command's process");
    if (!fork_under_reaper(leftovers.writer.get())) return false;
    step.begin("enter Landlock");
    if (is_confined && !enter_landlock(ruleset)) return false;
    step.begin(installing_filters);
    return supervisor.install_filters();
  };
  launch.on_start = [&](int pid) {
    supervisor.watch(pid);
    report_start(context, plan, pid);
  };
  Outcome outcome = run_process(launch, output, stop);
  outcome.left_processes =
      outcome.ending == Ending::exited && !read_available(leftovers.reader, {}).empty();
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
