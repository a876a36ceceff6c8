#pragma once

#include <thread>

#include "linux/call_filter.hpp"
#include "linux/report.hpp"
#include "linux/socket_calls.hpp"
#include "rights.hpp"

namespace galley::sandbox {

/// Judges the system calls of one command that neither Landlock nor a missing namespace can. It
/// makes a permitted call itself, on what it has checked, so the command cannot swap a path or an
/// address in between.
class Warden {
 public:
  /// `rights` is unset under bubblewrap, whose mounts guard the files.
  Warden(const Setting& setting, const std::optional<Rights>& rights);
  ~Warden();
  Warden(const Warden&) = delete;
  Warden& operator=(const Warden&) = delete;

  /// Runs between fork and exec. False leaves `errno` set.
  bool submit() const;
  /// Call once the command has started, with the process that all of its others descend from.
  void watch(int pid);

 private:
  void serve(const Fd& listener) const;
  void answer(const Fd& listener, const seccomp_notif& call) const;
  bool handle(const Caller& caller) const;
  void check_signal(int target) const;

  Rights rights_;
  ReportLine line_ = ReportLine::open();
  Pipe stop_ = Pipe::open();
  SocketCalls sockets_;
  CallFilter filter_;
  int ancestor_ = 0;
  std::jthread thread_;
};

}  // namespace galley::sandbox
