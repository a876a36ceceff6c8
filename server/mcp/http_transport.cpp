#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/protocol/rpc.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"
#include "http/event_stream.hpp"
#include "mcp/credentials.hpp"
#include "mcp/oauth/authorizer.hpp"
#include "mcp/stream_position.hpp"
#include "mcp/transport.hpp"

namespace galley::mcp {
namespace {

/// This limit is for messages that nothing depends on, which could otherwise keep the user waiting.
constexpr auto best_effort_timeout = std::chrono::seconds(2);
/// A stream is resumed after this pause, unless the server names another.
constexpr std::chrono::milliseconds resume_pause(1000);
constexpr std::chrono::milliseconds least_resume_pause(50);
/// How often in a row resuming may fail.
constexpr int resume_failure_limit = 3;
constexpr long not_found = 404;
constexpr long method_not_allowed = 405;

void check_host(const std::string& url, const sandbox::Rules& rules) {
  const sandbox::Destination host = http::destination_of(url);
  if (permit_for(host, rules.network, rules.reach) != sandbox::Permit::none) return;
  throw Error(
      "is at {0}, which is not an allowed host. Add it to sandbox.allow_hosts, or /allow {0}",
      host.short_text());
}

bool is_event_stream(const http::Response& head) {
  return lower_case(head.header("content-type")).starts_with("text/event-stream");
}

/// Returns false for an outage, an expired token or a busy server, which all pass.
bool refuses_stream(const http::Response& response) {
  if (response.is_success()) return !is_event_stream(response);
  constexpr std::array<long, 9> passing = {0, 401, 408, 409, 429, 500, 502, 503, 504};
  return std::ranges::count(passing, response.status) == 0;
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
    http::Request request = start_request(session_);
    request.method = "DELETE";
    send_best_effort(std::move(request));
  }

  Json request(const std::string& method, const Json& params,
               const std::vector<std::string>& headers, const std::stop_token& stop) override {
    const std::int64_t id = next_id_++;
    Exchange exchange{.session = session(), .id = id, .opens_session = method == "initialize"};
    http::Request post =
        start_post(exchange.session, {{"id", id}, {"method", method}, {"params", params}});
    post.headers.insert(post.headers.end(), headers.begin(), headers.end());
    const http::Response response = send(post, exchange, stop);
    if (response.is_success() && exchange.session.version != stateless_version)
      resume(exchange, stop);
    if (!exchange.answer.is_null()) return exchange.answer;
    if (!stop.stop_requested()) return error_in(response, exchange.session, stop);
    // Without sessions, closing the stream is the cancellation.
    if (can_be_cancelled(method) && exchange.session.version != stateless_version) {
      send_best_effort(start_post(exchange.session, {{"method", "notifications/cancelled"},
                                                     {"params", {{"requestId", id}}}}));
    }
    return nullptr;
  }

  void notify(const std::string& method, const std::stop_token& stop) override {
    const Session current = session();
    const auto sender = [&](const http::Request& post) {
      return http::Client().send(post, [](std::string_view) { return false; }, stop);
    };
    const http::Response response =
        authorizer_.send(start_post(current, {{"method", method}}), sender, stop);
    if (response.is_success() || stop.stop_requested()) return;
    const std::string cause = text_in(error_in(response, current, stop), "error", "message");
    throw ErrorResponse(
        fmt::format("refused {}: {}", method, shorten(without_credentials(cause, server_), 200)));
  }

  void set_version(const std::string& version) override {
    const std::lock_guard lock(mutex_);
    session_ = {version, version.empty() ? "" : session_.id};
  }

  /// Listening renews no token. The client lists the tools after each break, and that request does.
  bool listen(const std::stop_token& stop) override {
    Exchange exchange{.session = session()};
    const http::Request get = authorizer_.with_stored_token(start_request(exchange.session));
    const http::Response response = transfer(get, exchange, stop);
    if (const auto pause = exchange.position.pause()) sleep_for(*pause, stop);
    if (response.status == method_not_allowed) return false;
    // A server with no route for GET gives the same answers as one that has lost the session.
    return !refuses_stream(response) || !is_alive(exchange.session, stop);
  }

 private:
  struct Session {
    std::string version;
    std::string id;
  };

  /// A request and what has come of it, over as many connections as that takes.
  struct Exchange {
    /// The session that it belongs to, which another thread may replace meanwhile.
    Session session;
    /// The stream of notifications has no id.
    std::optional<std::int64_t> id;
    bool opens_session = false;
    Json answer;
    StreamPosition position;
  };

  Session session() {
    const std::lock_guard lock(mutex_);
    return session_;
  }

  bool is_alive(const Session& used, const std::stop_token& stop) {
    // There is no version while a handshake is under way.
    if (used.version.empty()) return false;
    const Json answer = request("ping", Json::object(), {}, stop);
    const bool lacks_ping =
        member(answer, "error", "code") == static_cast<int>(rpc::Code::method_not_found);
    return (answer.contains("result") || lacks_ping) && session().id == used.id;
  }

  /// Requests go through the session's proxy, so that the host list is enforced in one place.
  http::Request start_request(const Session& session) {
    http::Request request{.url = server_.url, .headers = headers_, .connect_to_proxy = [this] {
                            return sandbox_.connect_to_proxy({});
                          }};
    const auto& [version, id] = session;
    if (!version.empty()) request.headers.push_back("MCP-Protocol-Version: " + version);
    if (!id.empty()) request.headers.push_back("Mcp-Session-Id: " + id);
    return request;
  }

  http::Request start_post(const Session& session, Json message) {
    http::Request post = start_request(session);
    message["jsonrpc"] = "2.0";
    post.body = dump_json(message);
    post.headers.emplace_back("Content-Type: application/json");
    return post;
  }

  void send_best_effort(http::Request request) noexcept {
    request.timeout = best_effort_timeout;
    try {
      const auto ignore = [](std::string_view) { return false; };
      http::Client().send(authorizer_.with_stored_token(std::move(request)), ignore, {});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nothing depends on it.
    }
  }

  http::Response send(const http::Request& request, Exchange& exchange,
                      const std::stop_token& stop) {
    const auto sender = [&](const http::Request& each) { return transfer(each, exchange, stop); };
    return authorizer_.send(request, sender, stop);
  }

  /// The reply is one message or a stream of them.
  http::Response transfer(http::Request request, Exchange& exchange, const std::stop_token& stop) {
    const auto receive = [&](const std::string& text) {
      const Json parsed = parse_or_null(text);
      if (!parsed.is_array()) return route(parsed, exchange);
      // Version 2025-03-26 allows batches.
      for (const Json& message : parsed) {
        route(message, exchange);
      }
    };
    http::EventStream events(http::Framing::server_sent, receive);
    exchange.position.reconnect();
    bool is_stream = false;
    request.on_head = [&](const http::Response& head) {
      is_stream = is_event_stream(head);
      if (!std::exchange(exchange.opens_session, false)) return;
      // The stream may need the id before it brings the answer, for a ping or to be resumed.
      const std::lock_guard lock(mutex_);
      session_.id = exchange.session.id = head.header("mcp-session-id");
    };
    std::string body;
    const auto sink = [&](std::string_view bytes) {
      if (is_stream) {
        events.feed(bytes);
        exchange.position.feed(bytes);
      } else {
        body += bytes;
      }
      if (body.size() > rpc::message_limit) throw Error("sent a message larger than 32 MiB");
      return exchange.answer.is_null();
    };
    http::Response response = http::Client().send(request, sink, stop);
    events.finish();
    if (!body.empty()) receive(http::SurrogateJoiner().repair(body));
    return response;
  }

  /// A server may close a stream whose events have ids, and send the rest when it is asked to.
  void resume(Exchange& exchange, const std::stop_token& stop) {
    const StreamPosition& position = exchange.position;
    for (int failures = 0; failures < resume_failure_limit;) {
      if (!exchange.answer.is_null() || position.last_id().empty()) return;
      const auto pause = std::max(position.pause().value_or(resume_pause), least_resume_pause);
      if (!sleep_for(pause, stop)) return;
      http::Request get = start_request(exchange.session);
      get.headers.push_back("Last-Event-ID: " + position.last_id());
      const http::Response response = send(get, exchange, stop);
      if (response.status == not_found || response.status == method_not_allowed) return;
      failures = response.is_success() ? 0 : failures + 1;
    }
  }

  void route(const Json& message, Exchange& exchange) {
    const std::string method = text_in(message, "method");
    if (method.empty()) {
      // An error has no id if the server could not read the request.
      const Json& id = member(message, "id");
      const bool is_bare_error = id.is_null() && member(message, "error").is_object();
      if (exchange.id && (id == *exchange.id || is_bare_error)) exchange.answer = message;
      return;
    }
    if (announces_list_change(method)) on_change_();
    // The stateless version forbids a client to send responses.
    if (!message.contains("id") || session().version == stateless_version) return;
    Json reply = {{"id", message["id"]}};
    if (method == "ping") {
      reply["result"] = Json::object();
    } else {
      reply["error"] = {{"code", static_cast<int>(rpc::Code::method_not_found)},
                        {"message", "Method not found"}};
    }
    send_best_effort(start_post(session(), std::move(reply)));
  }

  /// Returns a response of JSON-RPC's own, and throws any other failure.
  Json error_in(const http::Response& response, const Session& used, const std::stop_token& stop) {
    if (!response.transport_error.empty() && response.is_success()) {
      throw Error("broke off its reply, and may have carried out the request: {}",
                  response.transport_error);
    }
    if (!response.transport_error.empty())
      throw Error("could not be reached: {}", response.transport_error);
    if (response.status == not_found && !used.id.empty())
      throw SessionExpired("has ended its session");
    if (!response.redirect_url.empty())
      throw ErrorResponse(fmt::format("redirects to {}, which is not followed",
                                      http::printable_url(response.redirect_url)));
    if (response.status == 401 || response.status == 403)
      throw ErrorResponse(authorizer_.explain_refusal(response, stop));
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
  oauth::Authorizer authorizer_{server_};
};

}  // namespace

std::unique_ptr<Transport> open_http(const config::McpServer& server, const Host& host,
                                     ChangeListener on_change) {
  return std::make_unique<HttpTransport>(server, host, std::move(on_change));
}

}  // namespace galley::mcp
