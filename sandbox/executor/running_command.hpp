#pragma once

#include <optional>

#include "command_process.hpp"
#include "galley/sandbox/limits.hpp"
#include "machine/multiplexer.hpp"

namespace galley::sandbox::executor {

/// The executor's side of one command, from its start until Galley has been told of its end.
class RunningCommand {
 public:
  /// Starts the command and attaches its streams. Throws if there is no process.
  RunningCommand(wire::Multiplexer& link, wire::Id id, const wire::Request& request,
                 const User& user, unsigned first_cpu);

  int pid() const { return pid_; }
  const std::string& root() const { return root_.path(); }
  /// Call `read_report` when this descriptor is readable.
  int report() const { return report_.get(); }
  /// Returns -1 unless the command has started, and has an agent's socket.
  int agent_socket() const { return has_started_ ? agent_socket_.get() : -1; }
  bool is_killed() const { return is_killed_; }

  /// Passes news on to Galley. Returns false once the command and all that it started are gone.
  bool read_report();
  void kill(std::optional<Overrun> overrun = std::nullopt);
  void hang_up() const;
  void resize(std::string_view size) const;

 private:
  CommandFds open_streams(const wire::Request& request, const User& user);
  Fd open_pipe(wire::Slot slot, const User& user);
  Fd open_socket(wire::Slot slot);
  Fd open_terminal(const wire::Request& request, const User& user);
  void report_end();

  wire::Multiplexer& link_;
  wire::Id id_;
  RootFolder root_;
  Fd report_;
  Fd terminal_master_;
  Fd agent_socket_;
  int pid_ = 0;
  std::string reported_;
  bool has_started_ = false;
  bool is_killed_ = false;
  std::optional<Overrun> overrun_;
};

}  // namespace galley::sandbox::executor
