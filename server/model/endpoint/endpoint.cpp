#include "model/endpoint/endpoint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <iterator>

#include "base/text.hpp"
#include "config/settings/model_settings.hpp"
#include "model/model.hpp"
#include "secrets/variables.hpp"

namespace galley::model {
namespace {

bool is_azure(const std::string& host) {
  return host.ends_with(".openai.azure.com") || host.ends_with(".cognitiveservices.azure.com") ||
         host.ends_with(".services.ai.azure.com");
}

bool is_bedrock(const std::string& host) {
  return host.starts_with("bedrock-") &&
         (host.ends_with(".api.aws") || host.ends_with(".amazonaws.com"));
}

std::string key_header_of(const config::Model& model) {
  if (!model.api_key_header.empty()) return model.api_key_header;
  const std::string host = lower_case(http::host_of(model.base_url));
  // What a command prints is a short-lived token as a rule, which every service takes as a bearer.
  if (!model.api_key_command.empty() || is_bedrock(host) || is_on_vertex(model))
    return "authorization";
  if (model.api == config::Api::anthropic) return "x-api-key";
  return is_azure(host) ? "api-key" : "authorization";
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return std::iscntrl(byte) != 0; });
}

}  // namespace

bool is_on_vertex(const config::Model& model) {
  return model.api == config::Api::anthropic && model.base_url.ends_with("/publishers/anthropic");
}

http::Request request_to(const config::Model& model, std::string url, std::string body) {
  if (!model.query.empty()) url += (url.find('?') == std::string::npos ? "?" : "&") + model.query;
  http::Request request{.url = std::move(url), .body = std::move(body)};
  // An entry that is there already stays, so the user's headers win.
  config::Headers headers = model.headers;
  if (!request.body.empty()) {
    headers.emplace("content-type", "application/json");
    // An empty Expect stops libcurl from waiting for a 100 Continue.
    headers.emplace("expect", "");
  }
  if (model.api == config::Api::anthropic) headers.emplace("anthropic-version", anthropic_version);
  if (!model.api_key.empty()) {
    const std::string name = key_header_of(model);
    headers.emplace(name, (name == "authorization" ? "Bearer " : "") + model.api_key);
  }
  for (const auto& [name, value] : headers) {
    request.headers.push_back(fmt::format("{}:{}{}", name, value.empty() ? "" : " ", value));
  }
  return request;
}

http::Request prompt_request(const config::Model& model, std::string url, std::string body) {
  if (is_on_vertex(model))
    url =
        fmt::format("{}/models/{}:streamRawPredict", model.base_url, url_encoded(model.name, "@"));
  return request_to(model, std::move(url), std::move(body));
}

void check_credentials(const config::Model& model) {
  constexpr const char* fault = "has a line break or control character in it.";
  if (has_control_character(model.api_key)) {
    throw Unavailable(fmt::format("The API key in {} {}", model.api_key_source, fault),
                      fmt::format("The API key {}", fault));
  }
  const auto fail = [](const std::string& message) { throw Unavailable(message, message); };
  for (const auto& [name, value] : model.headers) {
    if (!config::is_custom_header_name(name))
      fail("Each line of ANTHROPIC_CUSTOM_HEADERS or OPENAI_CUSTOM_HEADERS must be `Name: value`.");
    if (has_control_character(value)) fail(fmt::format("The header {} {}", name, fault));
    if (value.empty() && model.headers_env.contains(name))
      fail(fmt::format("{}, for the header {}, is not set.", model.headers_env.at(name), name));
  }
}

secrets::Secrets credentials_of(const config::Model& model) {
  secrets::Secrets all = {
      {model.api_key_command.empty() ? model.api_key_source : "API_KEY", model.api_key}};
  secrets::Variables values;
  for (const auto& [name, value] : model.headers) {
    if (model.headers_env.contains(name)) all.push_back({model.headers_env.at(name), value});
    values.emplace_back(name, value);
  }
  for (const std::string& parameter : split(model.query, '&')) {
    const size_t equals = parameter.find('=');
    values.emplace_back(parameter.substr(0, equals), parameter.substr(equals + 1));
  }
  std::ranges::move(secrets::secrets_in_variables(values, secrets::Source::env_file),
                    std::back_inserter(all));
  return all;
}

}  // namespace galley::model
