#pragma once

/// The terminal's mode for a conversation: single keys without echo, bracketed paste and reports of
/// focus. The process has one terminal, so this state is global.
namespace galley::cli {

/// Also has every fatal signal leave the mode.
void enter_raw_mode();
/// Does nothing unless the mode has been entered. A signal handler may call it.
void leave_raw_mode();
/// Enters the mode again if a shell has reset it, as one does when a job is stopped from outside.
/// Returns whether it had.
bool repair_raw_mode();

}  // namespace galley::cli
