#include "galley/protocol/rpc.hpp"

#include <nlohmann/json.hpp>

#include <thread>

#include "galley/protocol/json_fields.hpp"
#include "inbox.hpp"
#include "line_reader.hpp"

namespace galley::rpc {
namespace {

bool is_valid_id(const Json& id) {
  return id.is_string() || id.is_number_integer();
}

bool is_call(const Json& message) {
  return member(message, "method").is_string() && member(message, "jsonrpc") == "2.0";
}

/// Estimates what a parsed message takes besides its strings, which can be 30 times its text.
size_t overhead_of(const Json& value) {
  size_t bytes = 100;
  if (!value.is_structured()) return bytes;
  for (const Json& item : value) {
    bytes += overhead_of(item);
  }
  return bytes;
}

/// What the start of an unusable message reveals, so that its sender is not left waiting.
struct PartialMessage {
  Json id;
  bool is_response = false;
};

PartialMessage read_start_of(std::string_view line) {
  PartialMessage found;
  std::string key;
  const auto watch = [&](int depth, Json::parse_event_t event, Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key) {
      key = value.get<std::string>();
      found.is_response = found.is_response || key == "result" || key == "error";
    }
    const bool is_id = depth == 1 && event == Json::parse_event_t::value && key == "id";
    if (is_id && is_valid_id(value)) found.id = value;
    return true;
  };
  std::ignore = Json::parse(line.substr(0, 512), watch, false);
  return found;
}

/// The MCP SDK for TypeScript writes the id last. Only a key of the message itself, and not one
/// nested in it, is followed by exactly one closing brace.
Json id_at_end_of(std::string_view line) {
  const std::string_view end = line.substr(line.size() - std::min<size_t>(line.size(), 512));
  const size_t key = end.rfind(R"("id")");
  if (key == std::string_view::npos) return nullptr;
  const Json id = member(parse_or_null("{" + std::string(end.substr(key))), "id");
  return is_valid_id(id) ? id : Json();
}

}  // namespace

Reply::Reply(Connection& connection, const Json& id)
    : connection_(connection), id_(dump_json(id)) {}

void Reply::result(const Json& value) {
  send({{"result", value}});
}

void Reply::error(Code code, const std::string& message) {
  send({{"error", {{"code", static_cast<int>(code)}, {"message", message}}}});
}

void Reply::error(Code code, const std::string& message, const Json& data) {
  send({{"error", {{"code", static_cast<int>(code)}, {"message", message}, {"data", data}}}});
}

void Reply::send(Json message) {
  message["id"] = parse_json(id_);
  std::call_once(answered_, [&] { connection_.send(std::move(message)); });
}

Connection::Connection(int input, int output) : input_(input), output_(output) {}

void Connection::serve(const Handlers& handlers) {
  Inbox inbox;
  const std::jthread reader([&] {
    read(&inbox, handlers);
    inbox.put(nullptr);
  });
  while (const auto work = inbox.take()) {
    work();
  }
}

void Connection::serve_as_client(const Handlers& handlers) {
  is_client_ = true;
  read(nullptr, handlers);
}

void Connection::read(Inbox* inbox, const Handlers& handlers) {
  LineReader reader(input_, message_limit);
  while (const auto line = reader.next()) {
    if (line->is_too_long) {
      refuse(line->text, Code::invalid_request, "The message is larger than 32 MiB", handlers);
    } else if (line->text.find_first_not_of(" \t\r") != std::string::npos) {
      receive(line->text, inbox, handlers);
    }
  }
  if (handlers.end_of_input) handlers.end_of_input();
  const std::lock_guard lock(pending_mutex_);
  closed_ = true;
  answered_.notify_all();
}

void Connection::receive(std::string_view line, Inbox* inbox, const Handlers& handlers) {
  try {
    Json message = handlers.repair ? parse_json(handlers.repair(line)) : parse_json(line);
    if (handlers.unusable_line && !message.is_object()) handlers.unusable_line(line, "");
    if (!message.contains("method") && (message.contains("result") || message.contains("error"))) {
      settle(message.value("id", Json()), message);
      return;
    }
    if (handlers.early_notification && is_call(message) && !message.contains("id"))
      handlers.early_notification(message["method"], member(message, "params"));
    if (inbox == nullptr) return dispatch(message, handlers);
    const size_t bytes = line.size() + overhead_of(message);
    inbox->put([this, &handlers, message = std::move(message)] { dispatch(message, handlers); },
               bytes);
  } catch (const JsonError& failure) {
    refuse(line, Code::parse_error,
           std::string("The message is not usable JSON: ") + failure.what(), handlers);
  }
}

void Connection::refuse(std::string_view line, Code code, const std::string& reason,
                        const Handlers& handlers) {
  if (handlers.unusable_line) handlers.unusable_line(line, reason);
  PartialMessage found = read_start_of(line);
  if (found.id.is_null()) found.id = id_at_end_of(line);
  if (found.is_response) settle(found.id, {{"error", {{"message", reason}}}});
  if (is_client_) return;
  Reply(*this, found.is_response ? Json() : found.id).error(code, reason);
}

void Connection::dispatch(const Json& message, const Handlers& handlers) {
  const bool has_id = message.contains("id");
  const Json id = has_id && is_valid_id(message["id"]) ? message["id"] : Json();
  const auto reply = std::make_shared<Reply>(*this, id);
  if (!is_call(message) || (has_id && id.is_null())) {
    if (is_client_) return;
    reply->error(
        Code::invalid_request,
        R"(A request is one object with "jsonrpc": "2.0", a method and a string or integer id)");
    return;
  }
  const auto& method = message["method"].get_ref<const std::string&>();
  const Json no_params = Json::object();
  const Json& params = message.contains("params") ? message["params"] : no_params;
  try {
    if (has_id) handlers.request(method, params, reply);
    if (!has_id) handlers.notification(method, params);
  } catch (const Error& failure) {
    if (has_id) reply->error(failure.code(), failure.what());
  } catch (const std::exception& failure) {
    if (has_id) reply->error(Code::internal_error, failure.what());
  }
}

void Connection::settle(const Json& id, const Json& response) {
  if (!id.is_number_integer()) return;
  const std::lock_guard lock(pending_mutex_);
  const auto waiting = pending_.find(id.get<std::int64_t>());
  if (waiting == pending_.end() || waiting->second) return;
  waiting->second = dump_json(response);
  answered_.notify_all();
}

void Connection::notify(std::string_view method, Json params, const std::stop_token& stop) {
  send({{"method", method}, {"params", std::move(params)}}, stop);
}

Json Connection::request(std::string_view method, Json params, const std::stop_token& stop,
                         std::chrono::seconds timeout) {
  if (stop.stop_requested()) return nullptr;
  const auto response = exchange(method, std::move(params), stop, timeout).response;
  return response ? parse_json(*response).value("result", Json()) : Json();
}

Exchange Connection::exchange(std::string_view method, Json params, const std::stop_token& stop,
                              std::chrono::seconds timeout) {
  std::unique_lock lock(pending_mutex_);
  const std::int64_t id = next_id_++;
  std::optional<std::string>& response = pending_[id];
  lock.unlock();
  const bool is_sent = send({{"id", id}, {"method", method}, {"params", std::move(params)}}, stop);
  lock.lock();
  if (is_sent) answered_.wait_for(lock, stop, timeout, [&] { return response || closed_; });
  Exchange finished{id, std::move(response)};
  pending_.erase(id);
  return finished;
}

bool Connection::send(Json message, const std::stop_token& stop) {
  message["jsonrpc"] = "2.0";
  return output_.write(dump_json(message) + "\n", stop);
}

}  // namespace galley::rpc
