#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "http/surrogates.hpp"

namespace galley::http {

enum class Framing : std::uint8_t { server_sent, lines };

/// Splits a stream into events, wherever the network cuts it.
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
