#pragma once

#include <thread>

#include "confinement/rights.hpp"
#include "linux/descriptors.hpp"
#include "linux/seccomp/filter.hpp"
#include "linux/seccomp/guarded_calls.hpp"
#include "linux/seccomp/move_calls.hpp"
#include "linux/seccomp/open_calls.hpp"
#include "linux/seccomp/rename_calls.hpp"

namespace galley::sandbox {

/// Chooses one command's seccomp filters, and owns the thread that answers their notifications,
/// for the calls that neither mounts nor Landlock restrict. It makes a permitted call itself, on a
/// checked copy of the arguments, so the command cannot swap a path or an address. It also hears of
/// renames, links and opens, if `FolderRenames`, `WritableFolderMoves` or `OpensAboveMirror` needs
/// them. Only the thread that runs the command calls it.
class SeccompSupervisor {
 public:
  /// Only `Guard::network_and_host` needs `rights`. Under bubblewrap, mounts guard the files.
  SeccompSupervisor(const LaunchContext& context, Guard guard, FolderRenames renames,
                    Rights rights = {});
  ~SeccompSupervisor();

  /// Runs between fork and exec. False leaves `errno` set.
  bool install_base_filter() const;
  /// If `are_sockets_covered`, the command sees no socket of the host, which makes
  /// `Guard::unix_sockets` needless. It may run between fork and exec.
  CommandFilters filters(bool are_sockets_covered) const;
  ReachableSockets& reachable_sockets() { return reachable_; }
  /// Call once the command has started, with the process that all of its others descend from.
  /// Without a valid `listener`, each call that needs the supervisor fails.
  void watch(int pid, Fd listener);

 private:
  void serve(const Fd& listener) const;
  void answer(const Fd& listener, const seccomp_notif& call) const;
  std::optional<std::int64_t> handle(const Fd& listener, const seccomp_notif& call) const;
  std::optional<std::int64_t> handle_move(const Fd& listener, const seccomp_notif& call,
                                          const std::string& name) const;
  std::optional<std::int64_t> handle_open(const Fd& listener, const seccomp_notif& call) const;
  void check_signal(int target) const;

  const DraftBackend& draft_;
  Guard guard_;
  SharedLoopback& loopback_;
  FolderRenames renames_;
  Rights rights_;
  WritableFolderMoves moves_;
  OpensAboveMirror opens_;
  Pipe stop_ = Pipe::open();
  ReachableSockets reachable_;
  SocketCalls sockets_;
  /// Each of these is null if the command cannot need it.
  const SeccompProgram* base_filter_ = nullptr;
  const SeccompProgram* guarding_filter_ = nullptr;
  const SeccompProgram* renames_filter_ = nullptr;
  const SeccompProgram* socketless_filter_ = nullptr;
  int ancestor_ = 0;
  /// Only `thread_` uses it.
  mutable bool has_linked_ = false;
  std::jthread thread_;
};

}  // namespace galley::sandbox
