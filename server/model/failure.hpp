#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "http/client.hpp"

/// Reads the errors that servers report, in their many shapes and wordings.
namespace galley::model {

/// Whether the text has any of these lower-case wordings, in whatever case.
bool mentions(std::string_view given, const std::vector<std::string_view>& wordings);

/// The message in an error body, or else the start of the body.
std::string error_message(const std::string& body);
/// Some servers report an error with status 200, and others give the model's words with no stream.
bool tells_of_error(const http::Response& response);
/// The HTTP status that an error in a stream stands for. 200 if it does not say.
long status_in(const std::string& event);
/// What a model wrote for a call that Groq could not parse. Empty for any other error.
std::string failed_generation(const std::string& body);

bool is_overflow(const http::Response& failure);
/// The size of the context, if an overflow's body gives it. Else 0.
std::int64_t context_in(const std::string& body);

bool is_out_of_credit(const http::Response& failure);
/// Whether the server no longer accepts the reasoning that it signed or encrypted.
bool rejects_echo(const std::string& body);

}  // namespace galley::model
