#include <atomic>
#include <mutex>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/protocol/rpc.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"
#include "http/event_stream.hpp"
#include "mcp/credentials.hpp"
#include "mcp/transport.hpp"

namespace galley::mcp {
namespace {

/// For messages that nothing depends on, which the user may be kept waiting for.
constexpr auto best_effort_timeout = std::chrono::seconds(2);
constexpr long not_found = 404;
constexpr long method_not_allowed = 405;

using MessageSink = std::function<void(const Json&)>;

void check_host(const std::string& url, const sandbox::Rules& rules) {
  const sandbox::Destination host = http::destination_of(url);
  if (permit_for(host, rules.network, rules.reach) != sandbox::Permit::none) return;
  throw Error(
      "is at {0}, which is not an allowed host. Add it to sandbox.allow_hosts, or /allow {0}",
      host.short_text());
}

std::vector<std::string> header_lines(const config::McpServer& server) {
  std::vector<std::string> lines = {"Accept: application/json, text/event-stream"};
  for (const auto& [name, value] : server.headers) {
    lines.push_back(fmt::format("{}: {}", name, value));
    if (lines.back().find_first_of("\r\n") != std::string::npos)
      throw Error("has a line break in its header {}", name);
  }
  return lines;
}

class HttpTransport final : public Transport {
 public:
  HttpTransport(const config::McpServer& server, const Host& host, ChangeListener on_change)
      : server_(server),
        sandbox_(host.sandbox),
        on_change_(std::move(on_change)),
        headers_(header_lines(server)) {
    check_host(server.url, sandbox_.rules());
  }

  ~HttpTransport() override {
    if (session_.id.empty()) return;
    http::Request request = start_request();
    request.method = "DELETE";
    send_best_effort(std::move(request));
  }

  Json request(const std::string& method, const Json& params,
               const std::vector<std::string>& headers, const std::stop_token& stop) override {
    const std::int64_t id = next_id_++;
    http::Request post = start_post({{"id", id}, {"method", method}, {"params", params}});
    post.headers.insert(post.headers.end(), headers.begin(), headers.end());
    Json answer;
    const auto take = [&](const Json& message) {
      if (member(message, "id") == id) answer = message;
    };
    const http::Response response = send(post, take, [&] { return answer.is_null(); }, stop);
    if (method == "initialize") {
      const std::lock_guard lock(mutex_);
      session_.id = response.header("mcp-session-id");
    }
    if (!answer.is_null()) return answer;
    if (!stop.stop_requested()) return error_in(response);
    // Without sessions, closing the stream is the cancellation.
    if (can_be_cancelled(method) && session().version != stateless_version) {
      send_best_effort(
          start_post({{"method", "notifications/cancelled"}, {"params", {{"requestId", id}}}}));
    }
    return nullptr;
  }

  void notify(const std::string& method, const std::stop_token& stop) override {
    http::Client().send(
        start_post({{"method", method}}), [](std::string_view) { return false; }, stop);
  }

  void set_version(const std::string& version) override {
    const std::lock_guard lock(mutex_);
    session_ = {version, version.empty() ? "" : session_.id};
  }

  bool listen(const std::stop_token& stop) override {
    const auto ignore = [](const Json&) {};
    return send(start_request(), ignore, [] { return true; }, stop).status != method_not_allowed;
  }

 private:
  struct Session {
    std::string version;
    std::string id;
  };

  Session session() {
    const std::lock_guard lock(mutex_);
    return session_;
  }

  /// Requests go through the session's proxy, so that the host list is enforced in one place.
  http::Request start_request() {
    http::Request request{.url = server_.url, .headers = headers_, .connect_to_proxy = [this] {
                            return sandbox_.connect_to_proxy({});
                          }};
    const auto [version, id] = session();
    if (!version.empty()) request.headers.push_back("MCP-Protocol-Version: " + version);
    if (!id.empty()) request.headers.push_back("Mcp-Session-Id: " + id);
    return request;
  }

  http::Request start_post(Json message) {
    http::Request post = start_request();
    message["jsonrpc"] = "2.0";
    post.body = dump_json(message);
    post.headers.emplace_back("Content-Type: application/json");
    return post;
  }

  void send_best_effort(http::Request request) noexcept {
    request.timeout = best_effort_timeout;
    try {
      http::Client().send(request, [](std::string_view) { return false; }, {});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing depends on it.
    }
  }

  /// The reply is one message or a stream of them. Responses go to `take`.
  http::Response send(http::Request request, const MessageSink& take,
                      const std::function<bool()>& wants_more, const std::stop_token& stop) {
    const auto receive = [&](const std::string& text) { route(parse_or_null(text), take); };
    http::EventStream events(http::Framing::server_sent, receive);
    bool is_stream = false;
    request.on_head = [&](const http::Response& head) {
      is_stream = head.header("content-type").starts_with("text/event-stream");
    };
    std::string body;
    const auto sink = [&](std::string_view bytes) {
      if (is_stream) events.feed(bytes);
      if (!is_stream) body += bytes;
      if (body.size() > rpc::message_limit) throw Error("sent a message larger than 32 MiB");
      return wants_more();
    };
    http::Response response = http::Client().send(request, sink, stop);
    events.finish();
    if (!body.empty()) receive(http::SurrogateJoiner().repair(body));
    return response;
  }

  void route(const Json& message, const MessageSink& take) {
    const std::string method = text_in(message, "method");
    if (method.empty()) return take(message);
    if (announces_list_change(method)) on_change_();
    if (!message.contains("id")) return;
    Json reply = {{"id", message["id"]}};
    if (method == "ping") {
      reply["result"] = Json::object();
    } else {
      reply["error"] = {{"code", static_cast<int>(rpc::Code::method_not_found)},
                        {"message", "Method not found"}};
    }
    send_best_effort(start_post(std::move(reply)));
  }

  /// Returns a response of JSON-RPC's own, and throws any other failure.
  Json error_in(const http::Response& response) {
    if (!response.transport_error.empty())
      throw Error("could not be reached: {}", response.transport_error);
    if (response.status == not_found && !session().id.empty())
      throw SessionExpired("has ended its session");
    if (!response.redirect_url.empty())
      throw ErrorResponse(fmt::format("redirects to {}, which is not followed",
                                      http::printable_url(response.redirect_url)));
    if (response.status == 401 || response.status == 403)
      throw ErrorResponse(
          fmt::format("answered {}. Check its token_env or headers", response.status));
    if (response.is_success()) throw ErrorResponse("ended its reply without an answer");
    Json message = parse_or_null(response.excerpt);
    if (member(message, "error").is_object()) return message;
    const std::string excerpt = without_credentials(response.excerpt, server_);
    throw ErrorResponse(
        fmt::format("answered {}: {}", response.status, shorten(trim(excerpt), 200)));
  }

  const config::McpServer& server_;
  sandbox::Sandbox& sandbox_;
  ChangeListener on_change_;
  const std::vector<std::string> headers_;
  std::atomic<std::int64_t> next_id_ = 1;
  std::mutex mutex_;
  Session session_;
};

}  // namespace

std::unique_ptr<Transport> open_http(const config::McpServer& server, const Host& host,
                                     ChangeListener on_change) {
  return std::make_unique<HttpTransport>(server, host, std::move(on_change));
}

}  // namespace galley::mcp
