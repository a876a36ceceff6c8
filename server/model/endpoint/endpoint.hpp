#pragma once

#include <string>

#include "config/config.hpp"
#include "http/client.hpp"
#include "secrets/secret.hpp"

/// Addresses a request to a model's server, and gives it the key and the headers.
namespace galley::model {

inline constexpr const char* anthropic_version = "2026-10-21";

/// Whether this is Claude on Vertex AI, which takes the model's name in the URL and the API's
/// version in the body.
bool is_on_vertex(const config::Model& model);

/// Makes a request to `url`, which is on the model's server, with the base URL's query.
http::Request request_to(const config::Model& model, std::string url, std::string body = "");
/// Like `request_to`, for a prompt. `url` is where the model's API takes one as a rule.
http::Request prompt_request(const config::Model& model, std::string url, std::string body);

/// Throws if the key or a header is missing or cannot be sent. The message never shows a value.
void check_credentials(const config::Model& model);
/// Returns the key, and what looks secret in the headers and the query.
secrets::Secrets credentials_of(const config::Model& model);

}  // namespace galley::model
