#pragma once

#include <termios.h>

#include "galley/sandbox/command.hpp"
#include "machine/connection.hpp"

namespace galley::sandbox {

/// Copies a machine's command's streams to and from where its `Command` wants them.
class CommandStreams {
 public:
  /// Opens the streams, and describes them in `request`.
  CommandStreams(MachineConnection& connection, wire::Id id, const Command& command,
                 wire::Request& request, const OutputSink& sink);
  ~CommandStreams();
  CommandStreams(const CommandStreams&) = delete;
  CommandStreams& operator=(const CommandStreams&) = delete;

  /// Waits until a stream or `wakeup` is ready, or for `timeout`, and copies what it can.
  void copy(int wakeup, std::chrono::milliseconds timeout);
  /// Whether all that the command has written has been passed on.
  bool is_drained() const;

 private:
  struct Copy {
    int from = -1;
    /// This is -1 if the bytes go to the output sink, not to a descriptor.
    int to = -1;
    bool is_from_command = false;
    bool has_ended = false;
    std::string pending;
  };

  int open(wire::Slot slot);
  void join_both_ways(wire::Slot slot, int own);
  void join_stdio(wire::Request& request);
  void join_terminal(const CommandTerminal& terminal, wire::Request& request);
  void pass_on_terminal_size();
  void advance(Copy& copy) const;

  MachineConnection& connection_;
  wire::Id id_;
  const OutputSink& sink_;
  std::map<wire::Slot, Fd> sockets_;
  std::vector<Copy> copies_;
  int terminal_ = -1;
  termios terminal_settings_{};
  std::string terminal_size_;
};

}  // namespace galley::sandbox
