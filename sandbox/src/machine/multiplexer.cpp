#include "machine/multiplexer.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox::wire {
namespace {

constexpr size_t read_size = size_t{64} * 1024;
/// A stream can have this many bytes under way.
constexpr size_t window_size = 4 * read_size;
constexpr size_t header_size = 3 * sizeof(std::uint64_t);
constexpr size_t unsent_size_limit = size_t{128} << 20U;

/// Returns the descriptor's flags.
int make_non_blocking(int fd) {
  const int flags = ::fcntl(fd, F_GETFL);
  ::fcntl(fd, F_SETFL, flags | O_NONBLOCK);
  return flags;
}

}  // namespace

ssize_t write_some(int fd, std::string_view bytes) {
  const ssize_t size = ::send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return size < 0 && errno == ENOTSOCK ? ::write(fd, bytes.data(), bytes.size()) : size;
}

bool is_transient_failure() {
  return errno == EAGAIN || errno == EINTR;
}

Multiplexer::Multiplexer(int input, int output, Handler handler)
    : input_(input), output_(output), handler_(std::move(handler)) {
  make_non_blocking(input_);
  make_non_blocking(output_);
}

void Multiplexer::send(Kind kind, Id id, std::string_view body) {
  unsent_ += Writer().number(static_cast<std::uint64_t>(kind)).number(id).text(body).bytes();
}

void Multiplexer::attach(Id id, Fd fd) {
  const int mode = make_non_blocking(fd.get()) & O_ACCMODE;
  if (mode == O_WRONLY) send(Kind::end_of_data, id);
  streams_[id] = {.fd = std::move(fd),
                  .is_reading = mode != O_WRONLY,
                  .is_writing = mode != O_RDONLY,
                  .credit = window_size};
}

void Multiplexer::end_when_empty(Id id) {
  if (const auto found = streams_.find(id); found != streams_.end())
    found->second.ends_when_empty = true;
}

void Multiplexer::abandon(Id id) {
  streams_.erase(id);
  send(Kind::end_of_data, id);
  send(Kind::refuse_data, id);
}

void Multiplexer::add_waits(std::vector<pollfd>& waits) const {
  waits.push_back({input_, POLLIN, 0});
  if (!unsent_.empty()) waits.push_back({output_, POLLOUT, 0});
  for (const auto& [id, stream] : streams_) {
    if (stream.is_reading && stream.credit > 0 && unsent_.size() < window_size)
      waits.push_back({stream.fd.get(), POLLIN, 0});
    if (!stream.unwritten.empty()) waits.push_back({stream.fd.get(), POLLOUT, 0});
  }
}

bool Multiplexer::step(std::span<const pollfd> waits) {
  std::set<int> readable;
  for (const pollfd& wait : waits) {
    // gVisor adds events of its own to those that were asked for.
    if ((wait.events & POLLIN) != 0 && wait.revents != 0) readable.insert(wait.fd);
  }
  if (readable.contains(input_) && !read_link()) return false;
  for (auto& [id, stream] : streams_) {
    if (stream.is_reading && readable.contains(stream.fd.get())) read_stream(id, stream);
    while (stream.ends_when_empty && stream.is_reading && stream.credit > 0) {
      read_stream(id, stream);
    }
    if (stream.is_writing) write_stream(id, stream);
  }
  std::erase_if(streams_, [](const auto& entry) {
    return !entry.second.is_reading && !entry.second.is_writing;
  });
  flush();
  if (unsent_.size() > unsent_size_limit) throw Error("the sandbox has stopped reading");
  return true;
}

void Multiplexer::flush() {
  if (unsent_.empty()) return;
  const ssize_t size = write_some(output_, unsent_);
  if (size > 0) unsent_.erase(0, static_cast<size_t>(size));
  // The end of the link is noticed when it is read.
  if (size < 0 && !is_transient_failure()) unsent_.clear();
}

bool Multiplexer::read_link() {
  std::array<char, read_size> chunk;
  const ssize_t size = ::read(input_, chunk.data(), chunk.size());
  if (size <= 0) return size < 0 && is_transient_failure();
  received_.append(chunk.data(), static_cast<size_t>(size));
  std::string_view rest = received_;
  while (rest.size() >= header_size) {
    Reader header(rest);
    const std::uint64_t kind = header.number();
    const Id id = header.number();
    const std::uint64_t length = header.number();
    if (kind > static_cast<std::uint64_t>(Kind::accepted) || length > message_size_limit)
      throw Error("the sandbox sent something that is no message");
    if (rest.size() < header_size + length) break;
    receive({static_cast<Kind>(kind), id, std::string(rest.substr(header_size, length))});
    rest.remove_prefix(header_size + length);
  }
  received_.erase(0, received_.size() - rest.size());
  return true;
}

void Multiplexer::receive(const Message& message) {
  if (message.kind > Kind::refuse_data) return handler_(message);
  const auto found = streams_.find(message.id);
  if (message.kind == Kind::data && (found == streams_.end() || !found->second.is_writing))
    return send(Kind::refuse_data, message.id);
  if (found == streams_.end()) return;
  Stream& stream = found->second;
  if (message.kind == Kind::data) stream.unwritten += message.body;
  if (stream.unwritten.size() > window_size) throw Error("the sandbox sent more than it may");
  if (message.kind == Kind::credit) stream.credit += Reader(message.body).number();
  if (message.kind == Kind::end_of_data) stream.has_peer_ended = true;
  if (message.kind == Kind::refuse_data && stream.is_reading) {
    stream.is_reading = false;
    ::shutdown(stream.fd.get(), SHUT_RD);
    send(Kind::end_of_data, message.id);
  }
}

void Multiplexer::read_stream(Id id, Stream& stream) {
  if (stream.credit == 0) return;
  std::array<char, read_size> chunk;
  const ssize_t size =
      ::read(stream.fd.get(), chunk.data(), std::min<std::uint64_t>(chunk.size(), stream.credit));
  if (size > 0) {
    stream.credit -= static_cast<std::uint64_t>(size);
    send(Kind::data, id, {chunk.data(), static_cast<size_t>(size)});
  } else if (size == 0 || stream.ends_when_empty || !is_transient_failure()) {
    stream.is_reading = false;
    send(Kind::end_of_data, id);
  }
}

void Multiplexer::write_stream(Id id, Stream& stream) {
  const ssize_t size = stream.unwritten.empty() ? 0 : write_some(stream.fd.get(), stream.unwritten);
  if (size > 0) {
    stream.unwritten.erase(0, static_cast<size_t>(size));
    send(Kind::credit, id, Writer().number(static_cast<std::uint64_t>(size)).bytes());
  } else if (size < 0 && !is_transient_failure()) {
    stream.unwritten.clear();
    stream.is_writing = false;
    send(Kind::refuse_data, id);
  }
  if (stream.has_peer_ended && stream.unwritten.empty()) {
    stream.is_writing = false;
    ::shutdown(stream.fd.get(), SHUT_WR);
  }
}

}  // namespace galley::sandbox::wire
