#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>

#include "galley/protocol/json.hpp"
#include "process/program.hpp"
#include "process/service.hpp"

namespace galley::lsp {

/// A server has answered a request with an error, and goes on running.
class Refused : public std::runtime_error {
 public:
  Refused(std::int64_t error_code, const std::string& message)
      : std::runtime_error(message), code(error_code) {}

  std::int64_t code;
};

/// A server's process, and JSON-RPC with it in `Content-Length` frames. One thread calls it. Any
/// failure but `Refused` is final, and its message goes on from the server's name.
class Connection {
 public:
  /// Gets the server's notifications and requests, on the reading thread and with `lock` held. It
  /// returns the result for a request, or nothing for a method that it does not know.
  using Listener =
      std::function<std::optional<Json>(const std::string& method, const Json& params)>;

  /// `stop` ends the process, and with it every wait.
  Connection(process::Launcher& launcher, sandbox::Command command, Listener listener,
             const std::stop_token& stop);

  void notify(std::string_view method, const Json& params);
  Json request(std::string_view method, const Json& params);
  /// Waits until the listener has made `is_met` true. That is called with `lock` held.
  void wait_until(const std::function<bool()>& is_met);
  std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

 private:
  void send(Json message);
  void read();
  void receive(const Json& message);
  void close(const std::string& reason);

  Listener listener_;
  process::Channel channel_;
  std::mutex sending_;
  std::atomic<size_t> unasked_messages_ = 0;
  /// Guards the three members below, and whatever the listener writes.
  std::mutex mutex_;
  std::int64_t awaited_id_ = 0;
  std::optional<std::string> response_;
  std::string close_reason_;
  std::condition_variable changed_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread reader_;
  /// Destroyed first, since the process's exit is what ends `reader_`.
  process::Service service_;
};

}  // namespace galley::lsp
