#include "model/api/failure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/api/retries.hpp"
#include "model/endpoint/endpoint.hpp"
#include "secrets/masker.hpp"

namespace galley::model {
namespace {

constexpr size_t error_limit = 500;

std::string message_in(const Json& body) {
  if (body.is_array() && !body.empty()) return message_in(body.front());
  if (body.is_string()) return body.get<std::string>();
  // OpenRouter's own message then says only that the provider returned an error.
  if (const Json& raw = member(body, "metadata", "raw"); !raw.is_null()) {
    const Json parsed = raw.is_string() ? parse_or_null(raw.get<std::string>()) : Json();
    const std::string provider = text_in(body, "metadata", "provider_name");
    return (provider.empty() ? "" : provider + ": ") + message_in(parsed.is_null() ? raw : parsed);
  }
  for (const char* key : {"error", "message", "detail"}) {
    if (!member(body, key).is_null()) return message_in(member(body, key));
  }
  return dump_json(body);
}

/// Gemini answers a wrong key with 400.
bool is_key_refused(const http::Response& failure) {
  return failure.status == 401 || failure.status == 403 ||
         mentions(failure.excerpt, {"api_key_invalid", "api key not valid", "a valid api key"});
}

bool is_against_policy(const http::Response& failure) {
  return mentions(failure.excerpt,
                  {"invalid_prompt", "content_filter", "content_policy", "bio_policy",
                   "usage policy", "content management policy", "content filtering policy",
                   "requires moderation", "content exists risk", "prohibited_content"});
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
  if (is_out_of_credit(failure))
    return remedy_without_set_up("Check the account's credit and its spending limit.");
  if (is_daily_quota_spent(failure))
    return remedy_without_set_up(
        "The day's quota is spent. Use another model until it is renewed.");
  if (is_against_policy(failure)) {
    return remedy_without_set_up(
        "The provider objects to the content. Send another message: if this one is still refused "
        "then, it is left out. /rewind goes further back.");
  }
  if (failure.status == 413) {
    return remedy_without_set_up(
        "The request has more bytes than the server, or a proxy before it, takes. Send a shorter "
        "message, and put long text in a file for the model to read.");
  }
  if (is_key_refused(failure)) {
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
  if (const auto delay = requested_delay(failure))
    return remedy_without_set_up(fmt::format("Try again in {}.", delay_text(*delay)));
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
  const Json parsed = parse_or_null(event);
  const Json& data = parsed.is_array() && !parsed.empty() ? parsed.front() : parsed;
  const Json& error = member(data, "error").is_object() ? member(data, "error") : data;
  const std::int64_t code =
      std::max(count_in(error, "code"), number_after(text_in(error, "code"), {""}));
  if (code >= 400 && code < 600) return code;
  const std::string kind = text_in(error, "type") + " " + text_in(error, "code");
  if (mentions(kind, {"overloaded"})) return 529;
  if (mentions(kind, {"rate_limit", "insufficient_quota", "too_many_requests"})) return 429;
  if (mentions(kind, {"billing"})) return 402;
  if (mentions(kind, {"authentication"})) return 401;
  if (mentions(kind, {"timeout"})) return 504;
  if (mentions(kind, {"api_error", "server_error"})) return 500;
  return mentions(kind, {"invalid_request", "invalid_prompt", "image", "_policy"}) ? 400 : 200;
}

std::string failed_generation(const std::string& body) {
  return text_in(parse_or_null(body), "error", "failed_generation");
}

bool reports_error(const http::Response& response) {
  if (!response.is_success()) return response.status != 0;
  const Json body = parse_or_null(response.excerpt);
  return !member(body, "error").is_null() || text_in(body, "object") == "error";
}

bool is_out_of_credit(const http::Response& failure) {
  return failure.status == 402 ||
         mentions(failure.excerpt,
                  {"insufficient_quota", "enforced_spend_limit_reached", "billing_error",
                   "billing_hard_limit", "billing_not_active", "credit balance is too low",
                   "specified api usage limits", "insufficient balance", "insufficient credits",
                   "out of credit", "available credits", "budget_exceeded"});
}

bool is_daily_quota_spent(const http::Response& failure) {
  return failure.status == 429 && mentions(failure.excerpt, {"perdayperproject"});
}

bool is_overflow(const http::Response& failure) {
  // No wait helps a request that is by itself above the limit on tokens per minute.
  if (mentions(failure.excerpt, {"request too large for"})) return true;
  // Any other rate limit is no overflow, though it can be worded much like one.
  if (failure.status == 429) return false;
  return mentions(failure.excerpt,
                  {"context_length_exceeded", "exceeds the context window", "prompt is too long",
                   "maximum context length", "exceeds the available context size",
                   "greater than the context length", "reduce the length", "input token count",
                   "exceeds the context length", "longer than the context length",
                   "exceed context limit", "context size has been exceeded", "input is too long",
                   "maximum prompt length", "exceeded model token limit", "cannot truncate prompt",
                   "loaded with context length of only", "reached context length of"});
}

std::optional<Refused::Reason> refusal_in(const http::Response& failure) {
  if (is_out_of_credit(failure)) return std::nullopt;
  if (failure.status == 413) return Refused::Reason::size;
  const bool is_bad_request =
      (failure.status == 400 || failure.status == 422) && !is_key_refused(failure);
  if (is_bad_request && mentions(failure.excerpt, {"too many images", "too much media"}))
    return Refused::Reason::image_count;
  // Ollama and llama.cpp answer a damaged image with 500.
  const bool is_about_image = failure.status == 500 && mentions(failure.excerpt, {"image"});
  if (is_bad_request || is_about_image || is_against_policy(failure))
    return Refused::Reason::unknown;
  return std::nullopt;
}

std::int64_t number_after(const std::string& text, const std::vector<std::string_view>& leads) {
  for (const std::string_view lead : leads) {
    const size_t at = text.find(lead);
    if (at == std::string::npos) continue;
    std::int32_t number = 0;
    std::from_chars(text.data() + at + lead.size(), text.data() + text.size(), number);
    if (number > 0) return number;
  }
  return 0;
}

std::int64_t context_in(const std::string& body) {
  return number_after(body, {"available context size (", "maximum context length is ",
                             "maximum prompt length is ", " tokens > "});
}

std::int64_t output_limit_in(const std::string& body) {
  if (!mentions(body, {"maximum allowed number of output tokens"})) return 0;
  return number_after(error_message(body), {" > "});
}

bool rejects_provider_state(const std::string& body) {
  return mentions(body, {"bound to a different conversation", "invalid `signature`",
                         "invalid_encrypted_content", "item with id", "required 'reasoning' item",
                         "thought signature"});
}

std::string summarize(const http::Response& failure, const config::Model& model) {
  if (failure.status == 0) return "The model cannot be reached.";
  if (failure.is_success()) return "The model's reply broke off.";
  return fmt::format("The model's server answered {}: \"{}\".", failure.status,
                     shorten(error_message(mask_key(failure.excerpt, model)), 200));
}

Unavailable diagnose(const http::Response& failure, const config::Model& model,
                     std::string_view missing_api) {
  const auto [what, remedy] = describe(failure, model, missing_api);
  return {mask_key(what + " " + remedy.advice, model), mask_key(what + " " + remedy.hint, model),
          remedy.needs_set_up};
}

std::string mask_key(std::string_view text, const config::Model& model) {
  return secrets::Masker(credentials_of(model)).mask(text);
}

}  // namespace galley::model
