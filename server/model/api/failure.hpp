#pragma once

#include <optional>

#include "config/config.hpp"
#include "http/client.hpp"
#include "model/model.hpp"

/// Reads the errors that servers report, and explains them to the user.
namespace galley::model {

/// Whether the text holds any of these lower-case phrases, ignoring case.
bool mentions(std::string_view given, const std::vector<std::string_view>& phrases);

/// Returns the message in an error body, or else the start of the body.
std::string error_message(const std::string& body);
/// Looks at the body too, since some servers report an error with status 200.
bool reports_error(const http::Response& response);
/// Returns the HTTP status that an error event in a stream stands for, or 200 if it does not say.
long status_in(const std::string& event);
/// Returns what a model wrote for a call that Groq could not parse, or else an empty string.
std::string failed_generation(const std::string& body);
bool is_out_of_credit(const http::Response& failure);
/// Gemini asks for a wait of seconds even then.
bool is_daily_quota_spent(const http::Response& failure);
/// Whether the request has too many tokens.
bool is_overflow(const http::Response& failure);
/// Returns nothing if no message of the request can be to blame for the failure.
std::optional<Refused::Reason> refusal_in(const http::Response& failure);
/// Returns the positive number that follows one of the leads, or else 0.
std::int64_t number_after(const std::string& text, const std::vector<std::string_view>& leads);
/// Returns the context size that an overflow error names, or else 0.
std::int64_t context_in(const std::string& body);
/// Returns the limit that an error about `max_tokens` names, or else 0.
std::int64_t output_limit_in(const std::string& body);
/// Whether the server no longer accepts the reasoning that it signed or encrypted.
bool rejects_provider_state(const std::string& body);

/// Describes a failure in one short sentence, for when the request is tried again.
std::string summarize(const http::Response& failure, const config::Model& model);
/// Says what went wrong and what to do, without showing the key. `missing_api` names the API that
/// was asked for, if the answer was in no API's form.
Unavailable diagnose(const http::Response& failure, const config::Model& model,
                     std::string_view missing_api);

/// Masks the model's key, which a server may quote in an error.
std::string mask_key(std::string_view text, const config::Model& model);

}  // namespace galley::model
