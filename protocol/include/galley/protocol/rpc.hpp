#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "galley/protocol/json.hpp"
#include "galley/protocol/line_writer.hpp"

/// JSON-RPC 2.0 with one message per line.
namespace galley::rpc {

inline constexpr size_t message_limit = size_t{32} << 20;

enum class Code : std::int16_t {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  auth_required = -32000,
  not_found = -32002,
  edit_overlaps = -32010,
};

/// Thrown by a handler to answer with a particular code.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

class Connection;
class Inbox;

/// Answers one request, from any thread. Only the first answer is sent.
class Reply {
 public:
  Reply(Connection& connection, const Json& id);

  void result(const Json& value);
  void error(Code code, const std::string& message);
  void error(Code code, const std::string& message, const Json& data);

 private:
  void send(Json message);

  Connection& connection_;
  std::string id_;
  std::once_flag answered_;
};

struct Handlers {
  /// An exception becomes the error response.
  std::function<void(const std::string& method, const Json& params, std::shared_ptr<Reply>)>
      request;
  std::function<void(const std::string& method, const Json& params)> notification;
  /// If set, it repairs each message before that is parsed.
  std::function<std::string(std::string_view)> repair;
  /// If set, the reading thread also calls it for each notification, before that is queued for
  /// `notification`. It must not block or throw.
  std::function<void(const std::string& method, const Json& params)> early_notification;
  /// If set, the reading thread calls it when the input ends, before our own requests give up. It
  /// must not block or throw.
  std::function<void()> end_of_input;
  /// If set, the reading thread calls it for each line that is no JSON object, or is too long.
  std::function<void(std::string_view line, std::string_view reason)> unusable_line;
};

/// A request of ours, and what came back.
struct Exchange {
  std::int64_t id = 0;
  /// The whole message. Unset if none came.
  std::optional<std::string> response;
};

/// One end of a JSON-RPC connection. One thread calls `serve`, and any may call the rest.
class Connection {
 public:
  /// Borrows the descriptors.
  Connection(int input, int output);

  /// Handles messages in order until the input ends. No message can make it return earlier. Another
  /// thread reads them, so a handler may wait for the answer to a request.
  void serve(const Handlers& handlers);
  /// The same for a program that we have started. Handlers run before the next message is read, so
  /// they may not wait for one. Lines that are no message are taken for its logging.
  void serve_as_client(const Handlers& handlers);

  void notify(std::string_view method, Json params, const std::stop_token& stop = {});
  /// Waits for the result. Null if the peer sends an error, leaves or takes too long, or on `stop`.
  Json request(std::string_view method, Json params, const std::stop_token& stop,
               std::chrono::seconds timeout = std::chrono::years(1));
  /// Like `request`, for a caller that needs the error, or the id to cancel by.
  Exchange exchange(std::string_view method, Json params, const std::stop_token& stop,
                    std::chrono::seconds timeout = std::chrono::years(1));
  /// Blocks while the peer is not reading, so that nothing piles up in memory. Returns whether all
  /// of it was written. `LineWriter` says when `stop` counts.
  bool send(Json message, const std::stop_token& stop = {});

 private:
  /// With no inbox, messages are handled at once.
  void read(Inbox* inbox, const Handlers& handlers);
  void receive(std::string_view line, Inbox* inbox, const Handlers& handlers);
  void dispatch(const Json& message, const Handlers& handlers);
  void refuse(std::string_view line, Code code, const std::string& reason,
              const Handlers& handlers);
  void settle(const Json& id, const Json& response);

  int input_;
  LineWriter output_;
  bool is_client_ = false;

  std::mutex pending_mutex_;
  std::condition_variable_any answered_;
  /// Our requests by id, with the text of each response once it has come.
  std::map<std::int64_t, std::optional<std::string>> pending_;
  std::int64_t next_id_ = 1;
  bool closed_ = false;
};

}  // namespace galley::rpc
