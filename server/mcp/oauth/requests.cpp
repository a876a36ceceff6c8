#include "mcp/oauth/requests.hpp"

#include <algorithm>
#include <utility>

#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"
#include "mcp/oauth/address.hpp"

namespace galley::mcp::oauth {
namespace {

constexpr auto reply_timeout = std::chrono::seconds(30);
constexpr size_t reply_limit = size_t{1} << 20;

}  // namespace

Reply send_for(const config::McpServer& server, http::Request request,
               const std::stop_token& stop) {
  check_address(request.url, server.url);
  const std::string origin = Address::parse(request.url).origin;
  request.timeout = reply_timeout;
  const auto is_accept = [](const std::string& line) { return line.starts_with("Accept:"); };
  if (std::ranges::none_of(request.headers, is_accept))
    request.headers.emplace_back("Accept: application/json");
  std::string body;
  const auto sink = [&](std::string_view bytes) {
    body += bytes;
    if (body.size() > reply_limit) throw Error("{} sent a reply larger than 1 MiB.", origin);
    return true;
  };
  http::Response head = http::Client().send(request, sink, stop);
  if (!head.transport_error.empty())
    throw Error("{} could not be reached: {}", origin, head.transport_error);
  Json parsed = parse_or_null(head.is_success() ? body : head.excerpt);
  if (parsed.is_null() && stop.stop_requested()) throw Error("The login was stopped.");
  return {std::move(head), std::move(parsed)};
}

std::string refusal_in(const Reply& reply, const config::McpServer& server) {
  std::string text = text_in(reply.body, "error");
  if (text.empty()) return fmt::format("status {}", reply.head.status);
  const std::string description = text_in(reply.body, "error_description");
  if (!description.empty()) text += fmt::format(" ({})", description);
  return shown(without_credentials(text, server));
}

}  // namespace galley::mcp::oauth
