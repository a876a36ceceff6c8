#include "launch.hpp"

#include <fcntl.h>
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

#include "galley/sandbox/error.hpp"
#include "linux/landlock.hpp"
#include "linux/namespaces.hpp"
#include "linux/reaper.hpp"
#include "linux/survey.hpp"
#include "linux/warden.hpp"

namespace galley::sandbox {
namespace {

/// Process 1 of each command. When it exits the kernel kills the rest, and bubblewrap returns only
/// after that. On descriptor 3 it reports that set-up worked, and whether anything was left.
/// `--die-with-parent` misses a death during set-up, so it then waits for Galley's word on 5.
constexpr const char* init_script =
    R"(exec 6<&-; printf started >&3; read -r _ <&5 || exit; "$@" 3>&- 5<&-; )"
    R"(status=$?; kill -0 -1 2>/dev/null && printf ' left' >&3; exit $status)";

constexpr size_t setup_message_limit = 2000;

/// What a pipe holds, waiting at most `patience` for the first of it.
std::string read_available(const Fd& pipe, std::chrono::milliseconds patience) {
  pollfd request{.fd = pipe.get(), .events = POLLIN};
  if (::poll(&request, 1, static_cast<int>(patience.count())) <= 0) return "";
  std::array<char, 512> bytes{};
  const ssize_t size = ::read(pipe.get(), bytes.data(), bytes.size());
  return {bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

/// Lets process 1 go on once it has reported. If it is late, it is about to be killed.
void answer_init(const Fd& progress, const Fd& word, std::chrono::milliseconds timeout,
                 const std::stop_token& stop) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  pollfd request{.fd = progress.get(), .events = POLLIN};
  while (::poll(&request, 1, 10) <= 0) {
    const bool is_late = timeout.count() > 0 && std::chrono::steady_clock::now() > deadline;
    if (is_late || stop.stop_requested()) return;
  }
  word.write("\n");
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
bool join_session(const Setting& setting) {
  const bool is_confined = setting.policy.isolation != Isolation::none;
  const Rules& rules = setting.policy.rules;
  NamespaceFds namespaces = setting.draft.namespaces();
  if (!is_confined || rules.network == Openness::open) namespaces.network = -1;
  // The session keyring holds credentials too. Failure means that there is none.
  if (is_confined) ::syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr);
  return enter(namespaces) && set_limits(rules.limits, setting.has_namespaces());
}

bool bind_in_place(const char* source, const std::string& target, bool is_writable) {
  constexpr unsigned long read_only = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV;
  return ::mount(source, target.c_str(), nullptr, MS_BIND, nullptr) == 0 &&
         (is_writable || ::mount(nullptr, target.c_str(), nullptr, read_only, nullptr) == 0);
}

/// Without bubblewrap, the draft still takes the place of the real folders if it can.
bool show_draft(const Confinement& confinement) {
  if (!confinement.bindings.empty() && ::unshare(CLONE_NEWNS) != 0) return false;
  for (const auto& [source, target, writable] : confinement.bindings) {
    if (!bind_in_place(source.c_str(), target, writable)) return false;
  }
  for (const std::string& folder : confinement.hidden_folders) {
    if (::mount("hidden", folder.c_str(), "tmpfs", MS_RDONLY, "mode=0") != 0) return false;
  }
  for (const std::string& file : confinement.hidden_files) {
    if (!bind_in_place("/dev/null", file, false)) return false;
  }
  return ::chdir(confinement.working_folder.c_str()) == 0;
}

void report_start(const Setting& setting, const Confinement& confinement, int pid) {
  std::vector<std::string> mounted = confinement.hidden_folders;
  mounted.insert(mounted.end(), confinement.hidden_files.begin(), confinement.hidden_files.end());
  for (const Binding& binding : confinement.bindings) {
    mounted.push_back(binding.target);
  }
  setting.on_start(pid, std::move(mounted));
}

std::vector<std::string> command_line(const Confinement& confinement, const Command& command,
                                      const Environment& environment) {
  const auto bubblewrap = find_program("bwrap", environment);
  if (!bubblewrap) throw Error("there is no bwrap on PATH");
  std::vector<std::string> words = {*bubblewrap, "--info-fd", "4"};
  std::ranges::move(bubblewrap_options(confinement), std::back_inserter(words));
  words.insert(words.end(), {"--", "/bin/sh", "-c", init_script, "sh"});
  words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  return words;
}

Outcome launch_in_bubblewrap(const Setting& setting, const Command& command,
                             const OutputSink& output, const std::stop_token& stop) {
  const Confinement confinement = survey(setting, command);
  Pipe progress = Pipe::open();
  const Pipe word = Pipe::open();
  const Pipe info = Pipe::open();
  // With no network namespace to join, the proxy and other commands are on this machine's.
  std::optional<Warden> warden;
  if (!setting.has_namespaces()) warden.emplace(setting, std::nullopt);
  const auto on_start = [&](int pid) {
    if (warden) warden->watch(pid);
    report_start(setting, confinement, pid);
    progress.writer = Fd();
    answer_init(progress.reader, word.writer, command.timeout, stop);
  };
  // If bubblewrap dies before it has woken its child, that waits for ever. So Galley's death must
  // not end it early: neither by a signal, nor by leaving `info` without a reader.
  const auto prepare = [&] {
    return ::prctl(PR_SET_PDEATHSIG, 0) == 0 && join_session(setting) &&
           (!warden || warden->submit());
  };
  const Launch launch{
      .arguments = command_line(confinement, command, setting.policy.environment),
      .environment = setting.policy.environment,
      .extra_fds = {progress.writer.get(), info.writer.get(), word.reader.get(), info.reader.get()},
      .prepare = prepare,
      .kill = [&](int pid) { kill_command(info.reader, pid); },
      .on_start = on_start,
      .timeout = command.timeout,
      .inherits_stdio = command.inherits_stdio,
      .channel = command.channel,
      .variables = command.variables};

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

/// Under Landlock, or else unconfined.
Outcome launch_under_reaper(const Setting& setting, const Command& command,
                            const OutputSink& output, const std::stop_token& stop) {
  const Confinement confinement = survey_layers(setting, command);
  Fd ruleset;
  std::optional<Warden> warden;
  if (setting.policy.isolation != Isolation::none) {
    const Rights rights = landlock_rights(setting, command.access);
    ruleset = landlock_ruleset(setting, rights);
    warden.emplace(setting, rights);
  }
  const Pipe leftovers = Pipe::open();
  Launch launch = plain_launch(command, setting.policy.environment);
  launch.sweeps_group = false;
  launch.kill = [](int pid) {
    ::kill(pid, SIGTERM);
    ::kill(pid, SIGCONT);
  };
  launch.prepare = [&] {
    return join_session(setting) && show_draft(confinement) &&
           fork_under_reaper(leftovers.writer.get()) &&
           (!warden || (enter_landlock(ruleset) && warden->submit()));
  };
  launch.on_start = [&](int pid) {
    if (warden) warden->watch(pid);
    report_start(setting, confinement, pid);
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

std::string circumstances(const DraftBackend& draft, const Environment& environment) {
  const auto bubblewrap = find_program("bwrap", environment);
  // Bubblewrap may have a leave of its own to make namespaces, which can end at any time.
  if (!bubblewrap || draft.namespaces().user < 0) return "";
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  return fmt::format(
      "{} {} {} {} {}", boot, ::geteuid(),
      std::filesystem::read_symlink("/proc/self/ns/mnt", unknown).native(), *bubblewrap,
      std::filesystem::last_write_time(*bubblewrap, unknown).time_since_epoch().count());
}

Outcome launch(const Setting& setting, const Command& command, const OutputSink& output,
               const std::stop_token& stop) {
  const Policy& policy = setting.policy;
  if (policy.isolation == Isolation::none || policy.confiner == Confiner::landlock)
    return launch_under_reaper(setting, command, output, stop);
  if (policy.confiner == Confiner::seatbelt) throw Error("only macOS has Seatbelt");
  return launch_in_bubblewrap(setting, command, output, stop);
}

}  // namespace galley::sandbox
