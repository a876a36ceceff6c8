#pragma once

#include "linux/launcher/messages.hpp"

/// The executor's two jobs under bubblewrap.
namespace galley::sandbox::executor {

/// Makes a process 1 for each command that Galley announces, until Galley has gone. This process
/// is process 1 of the namespace above theirs, so they all end with it.
void run_launcher();

/// Becomes the process 1 of one command, which bubblewrap has already confined.
[[noreturn]] void run_single_command();

}  // namespace galley::sandbox::executor
