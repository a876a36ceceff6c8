#pragma once

#include <optional>

#include "config/config.hpp"
#include "http/client.hpp"
#include "model/model.hpp"

/// Reads the errors that servers report, decides whether to retry, and explains them to the user.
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
bool is_overflow(const http::Response& failure);
/// Returns the context size that an overflow error names, or else 0.
std::int64_t context_in(const std::string& body);
/// Whether the server no longer accepts the reasoning that it signed or encrypted.
bool rejects_provider_state(const std::string& body);

/// Describes a failure in one short sentence, for when the request is tried again.
std::string summarize(const http::Response& failure);
/// Says what went wrong and what to do, without showing the key. `missing_api` names the API that
/// was asked for, if the answer was in no API's form.
Unavailable diagnose(const http::Response& failure, const config::Model& model,
                     std::string_view missing_api);

/// Counts the failures of one request.
class Retries {
 public:
  /// Returns how long to wait before trying again, or nothing if that would not help.
  std::optional<std::chrono::milliseconds> delay_after(const http::Response& failure);

 private:
  int broken_ = 0;
  int busy_ = 0;
};

/// Masks the model's key, which a server may quote in an error.
std::string mask_key(std::string_view text, const config::Model& model);

}  // namespace galley::model
