#pragma once

#include "galley/sandbox/command.hpp"

namespace galley::sandbox {

/// The first process of a command with a `terminal` gets its two descriptors under these numbers.
inline constexpr int terminal_device_fd = 7;
inline constexpr int terminal_stops_fd = 8;

/// Makes a command that has a `terminal` the foreground job of a shell. The kernel suspends a
/// process on Ctrl-Z only if it has such a parent, and only a parent learns that it has.
Command with_job_control(Command command);

}  // namespace galley::sandbox
