#include "model/failure.hpp"

#include <charconv>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"

namespace galley::model {
namespace {

constexpr size_t error_limit = 500;

std::string message_in(const Json& body) {
  if (body.is_array() && !body.empty()) return message_in(body.front());
  if (body.is_string()) return body.get<std::string>();
  for (const char* key : {"error", "message", "detail"}) {
    if (!member(body, key).is_null()) return message_in(member(body, key));
  }
  return dump_json(body);
}

}  // namespace

bool mentions(std::string_view given, const std::vector<std::string_view>& wordings) {
  const std::string text = lower_case(given);
  return std::ranges::any_of(
      wordings, [&](std::string_view wording) { return text.find(wording) != std::string::npos; });
}

std::string error_message(const std::string& body) {
  const Json parsed = parse_or_null(body);
  return shorten(trim(parsed.is_null() ? body : message_in(parsed)), error_limit);
}

long status_in(const std::string& event) {
  const Json data = parse_or_null(event);
  const Json& error = member(data, "error").is_object() ? member(data, "error") : data;
  const std::int64_t code = count_in(error, "code");
  if (code >= 400 && code < 600) return code;
  const std::string kind = text_in(error, "type") + " " + text_in(error, "code");
  if (mentions(kind, {"overloaded"})) return 529;
  if (mentions(kind, {"rate_limit", "insufficient_quota"})) return 429;
  if (mentions(kind, {"api_error", "server_error"})) return 500;
  return mentions(kind, {"invalid_request"}) ? 400 : 200;
}

std::string failed_generation(const std::string& body) {
  return text_in(parse_or_null(body), "error", "failed_generation");
}

bool tells_of_error(const http::Response& response) {
  if (!response.is_success()) return response.status != 0;
  const Json body = parse_or_null(response.excerpt);
  return !member(body, "error").is_null() || text_in(body, "object") == "error";
}

bool is_overflow(const http::Response& failure) {
  // A limit on tokens per minute can be worded much the same.
  if (failure.status == 429) return false;
  return failure.status == 413 ||
         mentions(failure.excerpt,
                  {"context_length_exceeded", "exceeds the context window", "prompt is too long",
                   "maximum context length", "exceeds the available context size",
                   "greater than the context length", "reduce the length", "input token count",
                   "exceeds the context length", "longer than the context length",
                   "exceed context limit", "context size has been exceeded"});
}

std::int64_t context_in(const std::string& body) {
  for (const std::string_view lead :
       {"available context size (", "maximum context length is ", " tokens > "}) {
    const size_t at = body.find(lead);
    if (at == std::string::npos) continue;
    std::int32_t size = 0;
    std::from_chars(body.data() + at + lead.size(), body.data() + body.size(), size);
    if (size > 0) return size;
  }
  return 0;
}

bool is_out_of_credit(const http::Response& failure) {
  return failure.status == 402 ||
         mentions(failure.excerpt, {"insufficient_quota", "enforced_spend_limit_reached"});
}

bool rejects_echo(const std::string& body) {
  return mentions(body, {"bound to a different conversation", "invalid `signature`",
                         "invalid_encrypted_content", "item with id", "required 'reasoning' item",
                         "thought signature"});
}

}  // namespace galley::model
