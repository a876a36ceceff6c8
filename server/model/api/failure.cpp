#include "model/api/failure.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <random>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/endpoint/endpoint.hpp"
#include "secrets/masker.hpp"

namespace galley::model {
namespace {

using std::chrono::milliseconds;

constexpr size_t error_limit = 500;
constexpr int retries_when_busy = 6;
constexpr int retries_when_broken = 2;
constexpr auto longest_wait = std::chrono::seconds(60);

std::string message_in(const Json& body) {
  if (body.is_array() && !body.empty()) return message_in(body.front());
  if (body.is_string()) return body.get<std::string>();
  for (const char* key : {"error", "message", "detail"}) {
    if (!member(body, key).is_null()) return message_in(member(body, key));
  }
  return dump_json(body);
}

bool is_out_of_credit(const http::Response& failure) {
  return failure.status == 402 ||
         mentions(failure.excerpt, {"insufficient_quota", "enforced_spend_limit_reached"});
}

/// What follows the description of a failure.
struct Remedy {
  /// For a user in a terminal.
  std::string advice;
  /// For a user in an editor, which has its own way to set up a model.
  std::string hint;
  bool needs_set_up = true;
};

Remedy remedy_without_set_up(const std::string& advice) {
  return {advice, advice, false};
}

std::string key_advice(const config::Model& model) {
  if (!model.api_key.empty())
    return fmt::format("The API key was refused: check {}.", model.api_key_source);
  if (!model.api_key_env.empty())
    return fmt::format("No API key was sent: set {}.", model.api_key_env);
  if (model.section == "model") return "No API key was sent: set GALLEY_API_KEY.";
  return fmt::format("No API key was sent: name its variable in {}.api_key_env.", model.section);
}

Remedy remedy_for_status(const http::Response& failure, const config::Model& model) {
  if (failure.status == 401 || failure.status == 403) {
    return {key_advice(model),
            model.api_key.empty() ? "No API key was sent." : "The API key was refused."};
  }
  if (failure.status == 404 || failure.status < 400) {
    return {
        fmt::format(
            "Check {0}.name and {0}.api, and that {0}.base_url goes up to and includes /v1.",
            model.section),
        fmt::format("It has no model named {}, or the address or the API is wrong.", model.name)};
  }
  if (is_out_of_credit(failure)) return remedy_without_set_up("Check the account's credit.");
  if (failure.headers.contains("retry-after")) {
    return remedy_without_set_up(
        fmt::format("Try again later (Retry-After: {}).", failure.header("retry-after")));
  }
  if (failure.status == 429 || failure.status >= 500)
    return remedy_without_set_up("Try again later.");
  return {
      fmt::format("Check that the model can call tools, and the settings in [{}].", model.section),
      "The model may be one that cannot call tools."};
}

std::pair<std::string, Remedy> describe(const http::Response& failure, const config::Model& model,
                                        std::string_view missing_api) {
  const std::string address = http::printable_url(model.base_url);
  // The key is masked before the message is cut short, which could leave half of it.
  const std::string message = error_message(mask_key(failure.excerpt, model));
  if (failure.status == 0) {
    return {fmt::format("Cannot reach the model at {}: {}.", address, failure.transport_error),
            {fmt::format("Start its server, or correct {}.base_url.", model.section),
             "Start its server, or correct the address."}};
  }
  if (!failure.is_success()) {
    return {fmt::format("The model's server at {} answered {}: \"{}\".", address, failure.status,
                        message),
            remedy_for_status(failure, model)};
  }
  if (!missing_api.empty()) {
    const std::string rest =
        fmt::format("names a server of the {} API, up to and including /v1.", missing_api);
    return {fmt::format("{} did not answer with a stream: \"{}\".", address, message),
            {fmt::format("Check that {}.base_url {}", model.section, rest),
             "Check that the address " + rest}};
  }
  return {fmt::format("The model's reply broke off: {}.",
                      failure.transport_error.empty() ? "it ended early" : failure.transport_error),
          remedy_without_set_up(
              fmt::format("Ask again, or check the log of the server at {}.", address))};
}

std::optional<double> number_in(const std::string& text) {
  // libc++ has no std::from_chars for a double.
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size() || !(number >= 0)) return std::nullopt;
  return std::min(number, 1e9);
}

std::optional<milliseconds> requested_delay(const http::Response& response) {
  if (const auto count = number_in(response.header("retry-after-ms"))) {
    return milliseconds(static_cast<long>(*count));
  }
  const std::string after = response.header("retry-after");
  if (const auto seconds = number_in(after))
    return milliseconds(static_cast<long>(*seconds * 1000));
  const time_t date = curl_getdate(after.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::chrono::seconds(std::max<time_t>(date - std::time(nullptr), 0));
}

milliseconds backoff(int failures) {
  std::random_device source;
  const double jitter = std::uniform_real_distribution(0.75, 1.0)(source);
  return milliseconds(static_cast<long>(std::min(250 << failures, 8000) * jitter));
}

bool is_transient(const http::Response& response) {
  const std::string verdict = response.header("x-should-retry");
  if (verdict == "true" || verdict == "false") return verdict == "true";
  if (is_out_of_credit(response)) return false;
  const long status = response.status;
  return status == 408 || status == 409 || status == 429 || status >= 500;
}

}  // namespace

bool mentions(std::string_view given, const std::vector<std::string_view>& phrases) {
  const std::string text = lower_case(given);
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return text.find(phrase) != std::string::npos; });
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

bool reports_error(const http::Response& response) {
  if (!response.is_success()) return response.status != 0;
  const Json body = parse_or_null(response.excerpt);
  return !member(body, "error").is_null() || text_in(body, "object") == "error";
}

bool is_overflow(const http::Response& failure) {
  // A limit on tokens per minute can be worded much the same.
  if (failure.status == 429) return false;
  return failure.status == 413 ||
         mentions(
             failure.excerpt,
             {"context_length_exceeded", "exceeds the context window", "prompt is too long",
              "maximum context length", "exceeds the available context size",
              "greater than the context length", "reduce the length", "input token count",
              "exceeds the context length", "longer than the context length",
              "exceed context limit", "context size has been exceeded", "cannot truncate prompt",
              "loaded with context length of only", "reached context length of"});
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

bool rejects_provider_state(const std::string& body) {
  return mentions(body, {"bound to a different conversation", "invalid `signature`",
                         "invalid_encrypted_content", "item with id", "required 'reasoning' item",
                         "thought signature"});
}

std::string summarize(const http::Response& failure) {
  if (failure.status == 0) return "The model cannot be reached.";
  if (failure.is_success()) return "The model's reply broke off.";
  return fmt::format("The model's server answered {}.", failure.status);
}

Unavailable diagnose(const http::Response& failure, const config::Model& model,
                     std::string_view missing_api) {
  const auto [what, remedy] = describe(failure, model, missing_api);
  return {mask_key(what + " " + remedy.advice, model), mask_key(what + " " + remedy.hint, model),
          remedy.needs_set_up};
}

std::optional<milliseconds> Retries::delay_after(const http::Response& failure) {
  if (failure.status == 0 || failure.is_success()) {
    if (++broken_ > retries_when_broken) return std::nullopt;
    return backoff(broken_);
  }
  if (++busy_ > retries_when_busy || !is_transient(failure)) return std::nullopt;
  const milliseconds delay = requested_delay(failure).value_or(backoff(busy_));
  return delay <= longest_wait ? std::optional(delay) : std::nullopt;
}

std::string mask_key(std::string_view text, const config::Model& model) {
  return secrets::Masker(credentials_of(model)).mask(text);
}

}  // namespace galley::model
