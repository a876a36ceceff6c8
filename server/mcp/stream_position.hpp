#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace galley::mcp {

/// Follows the `id` and `retry` fields of server-sent events, which say where and when a stream
/// that breaks off can be resumed. It belongs to one thread.
class StreamPosition {
 public:
  void feed(std::string_view bytes);
  /// Forgets an event that was cut short, as a new connection begins.
  void reconnect();

  /// The id of the last whole event. It is empty if the stream cannot be resumed.
  const std::string& last_id() const { return last_id_; }
  /// How long the server wants the client to wait before it connects again.
  std::optional<std::chrono::milliseconds> pause() const { return pause_; }

 private:
  void take_line(std::string_view line);

  std::string line_;
  std::string next_id_;
  std::string last_id_;
  std::optional<std::chrono::milliseconds> pause_;
};

}  // namespace galley::mcp
