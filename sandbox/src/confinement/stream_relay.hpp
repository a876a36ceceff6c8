#pragma once

#include <list>
#include <optional>
#include <stop_token>
#include <thread>

#include "confinement/relocation.hpp"
#include "galley/sandbox/fd.hpp"
#include "galley/sandbox/temporary_folder.hpp"

namespace galley::sandbox {

/// Translates the paths in those streams of a relocated command that bypass its sink: a `channel`,
/// and inherited output unless that is a terminal. Each stream has a thread while this lives.
class StreamRelay {
 public:
  /// `command` has been translated already. Commands can write `temp`. After `stop`, output that
  /// nobody takes is dropped.
  StreamRelay(const Relocation& relocation, Command command, const std::string& temp,
              std::stop_token stop);
  /// Passes on the rest of the output. The command must have ended.
  ~StreamRelay();
  StreamRelay(const StreamRelay&) = delete;
  StreamRelay& operator=(const StreamRelay&) = delete;

  /// Returns the command to run, which is connected to the relay.
  const Command& command() const { return command_; }

 private:
  void relay_channel();
  void relay_inherited_output(const std::string& temp);
  Fd open_fifo(const std::string& path);

  void pass_output(Fd source, int target) const;
  void pass_requests(int source, int target) const;
  void read_until_end(int source, const std::function<bool(std::string_view)>& take) const;
  bool send(int target, std::string_view bytes) const;

  const Relocation& relocation_;
  Command command_;
  std::stop_token stop_;
  /// Closing its writer tells the threads that the command has ended.
  Pipe ended_ = Pipe::open();
  std::optional<TemporaryFolder> fifo_folder_;
  Fd own_socket_;
  /// These are the command's ends of the streams.
  std::vector<Fd> command_ends_;
  std::list<std::jthread> threads_;
};

}  // namespace galley::sandbox
