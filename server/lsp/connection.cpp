#include "lsp/connection.hpp"

#include <nlohmann/json.hpp>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "process/ending_text.hpp"

namespace galley::lsp {
namespace {

constexpr size_t header_limit = 4096;
constexpr size_t frame_limit = size_t{16} << 20;
constexpr size_t unasked_message_limit = 100'000;
constexpr auto answer_timeout = std::chrono::seconds(120);
constexpr timeval send_timeout{.tv_sec = 30};
constexpr int method_not_found = -32601;

sandbox::Command with_channel(sandbox::Command command, const process::Channel& channel) {
  command.channel = channel.theirs.get();
  // Translating paths on the way would make each frame's length wrong.
  command.has_raw_channel = true;
  return command;
}

size_t content_length(std::string_view header) {
  constexpr std::string_view name = "content-length:";
  for (const std::string_view line : split_lines(header)) {
    if (!lower_case(line).starts_with(name)) continue;
    const auto length = parse_count(trim(line.substr(name.size())));
    if (length && *length <= frame_limit) return *length;
  }
  throw Error("sent a message without a Content-Length of at most 16 MiB");
}

/// Removes the first frame from `input` and returns its content, if all of it has come.
std::optional<std::string_view> take_frame(std::string_view& input) {
  constexpr std::string_view separator = "\r\n\r\n";
  const size_t header_size = input.substr(0, header_limit).find(separator);
  if (header_size == std::string_view::npos) {
    if (input.size() >= header_limit) throw Error("does not speak the Language Server Protocol");
    return std::nullopt;
  }
  const size_t length = content_length(input.substr(0, header_size));
  const std::string_view rest = input.substr(header_size + separator.size());
  if (rest.size() < length) return std::nullopt;
  input = rest.substr(length);
  return rest.substr(0, length);
}

}  // namespace

Connection::Connection(process::Launcher& launcher, sandbox::Command command, Listener listener,
                       const std::stop_token& stop)
    : listener_(std::move(listener)),
      on_stop_(stop, [this] { close("was stopped"); }),
      service_(launcher, with_channel(std::move(command), channel_),
               {.on_exit = [this](const process::Exit& exit) {
                 close(process::describe_exit(exit, trim(exit.output_tail)));
               }}) {
  ::setsockopt(channel_.ours.get(), SOL_SOCKET, SO_SNDTIMEO, &send_timeout, sizeof send_timeout);
  reader_ = std::jthread([this] {
    try {
      read();
    } catch (const std::exception& failure) {
      close(failure.what());
      service_.request_stop();
    }
  });
}

void Connection::notify(std::string_view method, const Json& params) {
  unasked_messages_ = 0;
  send({{"method", method}, {"params", params}});
}

Json Connection::request(std::string_view method, const Json& params) {
  auto held = lock();
  const std::int64_t id = ++awaited_id_;
  response_.reset();
  held.unlock();
  unasked_messages_ = 0;
  send({{"id", id}, {"method", method}, {"params", params}});
  wait_until([this] { return response_.has_value(); });
  held.lock();
  const Json response = parse_or_null(std::exchange(response_, std::nullopt).value_or(""));
  const Json& error = member(response, "error");
  if (error.is_null()) return member(response, "result");
  const Json& code = member(error, "code");
  throw Refused(code.is_number_integer() ? code.get<std::int64_t>() : 0, text_in(error, "message"));
}

void Connection::wait_until(const std::function<bool()>& is_met) {
  auto held = lock();
  if (!changed_.wait_for(held, answer_timeout, [&] { return is_met() || !close_reason_.empty(); }))
    throw Error("gave no answer in {} s", answer_timeout.count());
  if (!is_met()) throw Error("{}", close_reason_);
}

/// A failure closes the connection, which the next wait reports.
void Connection::send(Json message) {
  message["jsonrpc"] = "2.0";
  const std::string content = dump_json(message);
  const std::string frame = fmt::format("Content-Length: {}\r\n\r\n{}", content.size(), content);
  const std::lock_guard alone(sending_);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t size = ::send(channel_.ours.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return close("stopped reading its input");
    rest.remove_prefix(static_cast<size_t>(size));
  }
}

void Connection::read() {
  std::string buffer;
  std::vector<char> chunk(size_t{64} * 1024);
  for (;;) {
    const ssize_t size = ::recv(channel_.ours.get(), chunk.data(), chunk.size(), 0);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return;
    buffer.append(chunk.data(), static_cast<size_t>(size));
    std::string_view rest = buffer;
    while (const auto frame = take_frame(rest)) {
      if (++unasked_messages_ > unasked_message_limit) throw Error("sent a flood of messages");
      const Json message = parse_or_null(*frame);
      if (!message.is_object()) throw Error("sent a message that is no JSON object, or too large");
      receive(message);
    }
    buffer.erase(0, buffer.size() - rest.size());
  }
}

void Connection::receive(const Json& message) {
  const std::string method = text_in(message, "method");
  const Json& id = member(message, "id");
  auto held = lock();
  changed_.notify_all();
  if (method.empty()) {
    if (id == awaited_id_) response_ = dump_json(message);
    return;
  }
  const std::optional<Json> result = listener_(method, member(message, "params"));
  held.unlock();
  if (id.is_null()) return;
  if (result) return send({{"id", id}, {"result", *result}});
  send({{"id", id}, {"error", {{"code", method_not_found}, {"message", "Method not found"}}}});
}

void Connection::close(const std::string& reason) {
  const auto held = lock();
  if (close_reason_.empty()) close_reason_ = reason;
  ::shutdown(channel_.theirs.get(), SHUT_RDWR);
  changed_.notify_all();
}

}  // namespace galley::lsp
