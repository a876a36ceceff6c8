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

#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "linux/home_mounts.hpp"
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

constexpr size_t setup_message_limit = 2000;

/// What a pipe holds, waiting at most `timeout` for the first of it.
std::string read_available(const Fd& pipe, std::chrono::milliseconds timeout) {
  pollfd request{.fd = pipe.get(), .events = POLLIN};
  if (::poll(&request, 1, static_cast<int>(timeout.count())) <= 0) return "";
  std::array<char, 512> bytes{};
  const ssize_t size = ::read(pipe.get(), bytes.data(), bytes.size());
  return {bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

/// Lets process 1 go on once it has reported. If it is late, it is about to be killed.
void release_init(const Fd& progress, const Fd& go_ahead, std::chrono::milliseconds timeout,
                  const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  pollfd request{.fd = progress.get(), .events = POLLIN};
  while (::poll(&request, 1, 10) <= 0) {
    const bool is_late = timeout.count() > 0 && std::chrono::steady_clock::now() > deadline;
    if (is_late || stop.stop_requested()) return;
  }
  go_ahead.write("\n");
}

/// Kills process 1 of the command, whose id bubblewrap has written to `info`.
void kill_command(const Fd& info, int bubblewrap_pid) {
  constexpr std::string_view key = R"("child-pid":)";
  const std::string text = read_available(info, std::chrono::seconds(2));
  const size_t start = text.find(key);
  const long pid =
      start == std::string::npos ? 0 : std::strtol(&text[start + key.size()], nullptr, 10);
  ::kill(pid > 0 ? static_cast<pid_t>(pid) : bubblewrap_pid, SIGKILL);
}

/// Runs between fork and exec, as does `show_draft`.
bool join_session(const LaunchContext& context) {
  const bool is_confined = context.policy.isolation != Isolation::none;
  const Rules& rules = context.policy.rules;
  NamespaceFds namespaces = context.draft.namespaces();
  if (!is_confined || rules.network == Openness::open) namespaces.network = -1;
  // The session keyring holds credentials too. Failure means that there is none.
  if (is_confined) ::syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
  return enter(namespaces) && set_limits(rules.limits, context.has_namespaces());
}

bool bind_in_place(const char* source, const std::string& target, bool is_writable) {
  constexpr unsigned long read_only = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV;
  return ::mount(source, target.c_str(), nullptr, MS_BIND, nullptr) == 0 &&
         (is_writable || ::mount(nullptr, target.c_str(), nullptr, read_only, nullptr) == 0);
}

/// Without bubblewrap, the draft still takes the place of the real folders if it can.
bool show_draft(const MountPlan& plan) {
  if (!plan.bindings.empty() && ::unshare(CLONE_NEWNS) != 0) return false;
  for (const auto& [source, target, writable] : plan.bindings) {
    if (!bind_in_place(source.c_str(), target, writable)) return false;
  }
  for (const std::string& folder : plan.hidden_folders) {
    if (::mount("hidden", folder.c_str(), "tmpfs", MS_RDONLY, "mode=0") != 0) return false;
  }
  for (const std::string& file : plan.hidden_files) {
    if (!bind_in_place("/dev/null", file, false)) return false;
  }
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
  words.insert(words.end(), {"--", "/bin/sh", "-c", init_script, "sh"});
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  return words;
}

/// Returns null if the command needs no filter.
std::unique_ptr<SeccompSupervisor> supervisor_for(const LaunchContext& context,
                                                  const MountPlan& plan, Guard guard,
                                                  const Rights& rights = {}) {
  FolderRenames renames(context.draft, plan);
  if (guard == Guard::nothing && !renames.is_needed()) return nullptr;
  return std::make_unique<SeccompSupervisor>(context, guard, std::move(renames), rights);
}

Outcome launch_in_bubblewrap(const LaunchContext& context, const Command& command,
                             const OutputSink& output, const std::stop_token& stop) {
  const MountPlan plan = plan_mounts(context, command);
  Pipe progress = Pipe::open();
  const Pipe go_ahead = Pipe::open();
  const Pipe info = Pipe::open();
  // With no network namespace to join, the proxy and other commands are on this machine's.
  const auto supervisor =
      supervisor_for(context, plan, context.has_namespaces() ? Guard::nothing : Guard::network);
  const auto on_start = [&](int pid) {
    if (supervisor) supervisor->watch(pid);
    report_start(context, plan, pid);
    progress.writer = Fd();
    release_init(progress.reader, go_ahead.writer, command.timeout, stop);
  };
  // If bubblewrap dies before it has woken its child, that waits for ever. So Galley's death must
  // not end it early: neither by a signal, nor by leaving `info` without a reader.
  const auto prepare = [&] {
    return ::prctl(PR_SET_PDEATHSIG, 0) == 0 && join_session(context) &&
           mount_in_private_home(plan.home_mounts) && (!supervisor || supervisor->install_filter());
  };
  const Launch launch{.command = command,
                      .arguments = command_line(plan, command, context.policy.environment),
                      .environment = context.policy.environment,
                      .extra_fds = {progress.writer.get(), info.writer.get(), go_ahead.reader.get(),
                                    info.reader.get()},
                      .prepare = prepare,
                      .kill = [&](int pid) { kill_command(info.reader, pid); },
                      .on_start = on_start};

  std::string first_output;
  const auto pass_on = [&](std::string_view chunk) {
    first_output.append(chunk.substr(0, setup_message_limit - first_output.size()));
    output(chunk);
  };
  Outcome outcome = run_process(launch, pass_on, stop);

  const std::string report = read_available(progress.reader, {});
  if (outcome.ending == Ending::exited && !report.starts_with("started")) {
    throw Error("The sandbox could not start, so nothing was run. {}", first_output);
  }
  outcome.left_processes = report.ends_with("left");
  return outcome;
}

/// Runs a command under Landlock, or unconfined if the policy says so.
Outcome launch_under_reaper(const LaunchContext& context, const Command& command,
                            const OutputSink& output, const std::stop_token& stop) {
  const MountPlan plan = plan_layer_mounts(context, command);
  const bool is_confined = context.policy.isolation != Isolation::none;
  const Rights rights = is_confined ? landlock_rights(context, command.access) : Rights();
  const Fd ruleset = is_confined ? landlock_ruleset(context, rights) : Fd();
  const auto supervisor =
      supervisor_for(context, plan, is_confined ? Guard::network_and_host : Guard::nothing, rights);
  const Pipe leftovers = Pipe::open();
  Launch launch = plain_launch(command, context.policy.environment);
  launch.kills_group_on_exit = false;
  launch.kill = [](int pid) {
    ::kill(pid, SIGTERM);
    ::kill(pid, SIGCONT);
  };
  launch.prepare = [&] {
    return join_session(context) && show_draft(plan) && fork_under_reaper(leftovers.writer.get()) &&
           (!is_confined || enter_landlock(ruleset)) &&
           (!supervisor || supervisor->install_filter());
  };
  launch.on_start = [&](int pid) {
    if (supervisor) supervisor->watch(pid);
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

std::vector<std::string> needed_from_host(const Policy& policy) {
  std::vector<std::string> folders = search_path(policy.environment);
  for (const std::string& root : policy.roots) {
    if (const auto repository = repository_around(root)) folders.push_back(repository->worktree);
  }
  std::erase_if(folders, [&](const std::string& folder) {
    const std::string_view replaced = replaced_folder_of(folder);
    return replaced.empty() || replaced == resolve_links(folder) ||
           !std::filesystem::exists(folder) || is_within(policy.user.home, folder) ||
           is_within_any(folder, policy.roots) ||
           is_within_any(resolve_links(folder), policy.hidden);
  });
  std::ranges::sort(folders);
  return folders;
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
