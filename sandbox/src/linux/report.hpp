#pragma once

#include "galley/sandbox/fd.hpp"

/// How a forked process hands descriptors to its parent.
namespace galley::sandbox {

struct ReportLine {
  Fd ours;
  Fd theirs;

  static ReportLine open();
};

/// A descriptor, or the `errno` of the failure to get it.
struct Report {
  int failure = 0;
  Fd fd;
};

/// Sends `errno` in place of an invalid descriptor. It makes system calls only.
void send_report(int socket, const Fd& result);
Report receive_report(const Fd& socket);

}  // namespace galley::sandbox
