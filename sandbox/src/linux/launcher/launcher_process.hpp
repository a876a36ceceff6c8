#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <stop_token>

#include "linux/launcher/view_recipe.hpp"
#include "linux/launcher/view_stamp.hpp"
#include "linux/seccomp/supervisor.hpp"

namespace galley::sandbox {

/// A command's process 1, which waits in its namespaces for the `launcher::Request`.
struct WaitingProcess {
  int pid = 0;
  Fd pidfd;
  /// The process ends, with all that it has started, when this is closed.
  Fd socket;
  /// This is invalid if the command needs no supervisor, or cannot have one.
  Fd seccomp_listener;

  void kill() const;
};

/// Says for how long a command's process 1 is worth waiting.
struct Patience {
  std::chrono::steady_clock::time_point deadline;
  std::stop_token stop;
};

/// One bubblewrap, and the executor inside it. It serves one command at a time, since an overlay
/// cannot forget a file that another command has open. It ends when Galley's sockets close, however
/// Galley ends. One thread at a time may use it.
class LauncherProcess {
 public:
  /// If `command_output` is a terminal, commands find it at /dev/console.
  LauncherProcess(const LaunchContext& context, ViewRecipe recipe,
                  const SeccompSupervisor& supervisor, int command_output);
  /// Returns once all of its processes, and so its mounts, are gone.
  ~LauncherProcess();
  LauncherProcess(const LauncherProcess&) = delete;
  LauncherProcess& operator=(const LauncherProcess&) = delete;

  bool suits(const ViewRecipe& recipe, const SeccompSupervisor& supervisor) const;
  bool is_resident() const { return recipe_.is_resident; }
  /// Whether the supervisor has to judge the sockets that a command connects to.
  bool guards_sockets() const { return filters_.is_required; }

  /// Returns nothing if patience runs out first, and throws if the process cannot be made.
  std::optional<WaitingProcess> take_process(const Patience& patience);
  /// Gets a resident launcher ready for another command, in the background. Call it once nothing of
  /// the last command is left.
  void prepare_for_reuse();
  /// Waits for that, and returns whether the view then shows what a new one would.
  bool is_reusable();

 private:
  void announce_command();
  void start_bubblewrap(const LaunchContext& context, const SeccompSupervisor& supervisor,
                        int command_output);
  std::optional<WaitingProcess> await_report(Fd& socket, const Patience& patience);

  ViewRecipe recipe_;
  ViewStamp stamp_;
  int bubblewrap_ = 0;
  /// This carries the messages of bubblewrap and of the launcher.
  Fd errors_;
  /// This leads to bubblewrap's program until that has reported, which `program_` then describes.
  Fd program_socket_;
  WaitingProcess program_;
  /// This leads to the next command's process 1.
  Fd next_socket_;
  std::vector<Fd> overlay_controls_;
  bool are_sockets_covered_ = false;
  CommandFilters filters_;
  /// Its thread sets `next_socket_`.
  std::future<bool> preparation_;
};

/// Throws the error for a command that was not run because of `reason`.
[[noreturn]] void refuse_to_start(std::string_view reason);

}  // namespace galley::sandbox
