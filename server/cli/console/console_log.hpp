#pragma once

namespace galley::cli {

/// Has the log's lines printed above the prompt while a console is open, where a write to standard
/// error would tear the screen. Call it before any other thread runs.
void send_log_through_console();

}  // namespace galley::cli
