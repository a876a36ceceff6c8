#pragma once

#include <poll.h>

#include <functional>
#include <map>
#include <span>

#include "galley/sandbox/fd.hpp"
#include "machine/wire.hpp"

namespace galley::sandbox::wire {

/// Carries messages and any number of byte streams over one link. Each stream has its own flow
/// control, so one that nobody reads holds up no other. It never blocks, and has no lock.
class Multiplexer {
 public:
  using Handler = std::function<void(const Message&)>;

  /// The link is read from `input` and written to `output`, which must outlive this object.
  Multiplexer(int input, int output, Handler handler);

  void send(Kind kind, Id id, std::string_view body = "");
  /// Joins a stream to a socket, a pipe or a terminal, which it makes non-blocking. The peer's data
  /// for a stream that is not attached is refused.
  void attach(Id id, Fd fd);
  /// Ends a stream once its descriptor has nothing more to read.
  void end_when_empty(Id id);
  /// Tells the peer that a stream is over in both directions.
  void abandon(Id id);
  void close_streams() { streams_.clear(); }
  size_t stream_count() const { return streams_.size(); }

  /// Adds what to wait for before the next `step`.
  void add_waits(std::vector<pollfd>& waits) const;
  /// Moves what data it can, and gives each message to the handler. Returns false once the link has
  /// closed, and throws if the peer breaks the rules.
  bool step(std::span<const pollfd> waits);
  /// Writes as much to the link as it takes now.
  void flush();

 private:
  struct Stream {
    Fd fd;
    bool is_reading = true;
    bool is_writing = true;
    bool has_peer_ended = false;
    bool ends_when_empty = false;
    /// The peer has room for this many more bytes.
    std::uint64_t credit = 0;
    std::string unwritten;
  };

  bool read_link();
  void receive(const Message& message);
  void read_stream(Id id, Stream& stream);
  void write_stream(Id id, Stream& stream);

  int input_;
  int output_;
  Handler handler_;
  std::string received_;
  std::string unsent_;
  std::map<Id, Stream> streams_;
};

/// Like `write`, but a socket neither blocks nor raises SIGPIPE.
ssize_t write_some(int fd, std::string_view bytes);
/// Whether the last read or write has failed only for now.
bool is_transient_failure();

}  // namespace galley::sandbox::wire
