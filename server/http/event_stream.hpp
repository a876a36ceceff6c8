#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace galley::http {

/// Repairs JSON from a server that counts in UTF-16 and so can cut a character in two between
/// events, where neither half is valid. It moves the first half over to the second.
class SurrogateJoiner {
 public:
  /// A half that has no partner becomes U+FFFD, or is dropped if it ends a string.
  std::string repair(std::string_view event);

 private:
  /// The escape that an earlier event's string ended in.
  std::string held_;
};

enum class Framing : std::uint8_t { server_sent, lines };

/// Splits a response into events, wherever the network cuts it. It belongs to one thread.
class EventStream {
 public:
  EventStream(Framing framing, std::function<void(const std::string& data)> on_event)
      : framing_(framing), on_event_(std::move(on_event)) {}

  /// Throws once one event has grown past 32 MiB.
  void feed(std::string_view bytes);
  /// Delivers a last event that lacks its blank line.
  void finish();

 private:
  void take_line(std::string_view line);

  Framing framing_;
  std::function<void(const std::string&)> on_event_;
  std::string line_;
  std::string data_;
  SurrogateJoiner surrogates_;
};

}  // namespace galley::http
