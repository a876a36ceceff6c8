#include "galley/protocol/acp_client.hpp"

#include "client_codec.hpp"
#include "galley/protocol/json_fields.hpp"

namespace galley::acp::client {
namespace {

std::optional<std::string> option_of_kind(const Json& params, const char* kind) {
  for (const Json& option : list_in(params, "options")) {
    if (text_in(option, "kind") == kind) return text_in(option, "optionId");
  }
  return std::nullopt;
}

PermissionRequest permission_request(const Json& params, const std::shared_ptr<rpc::Reply>& reply) {
  using Answer = PermissionRequest::Answer;
  const auto allow = option_of_kind(params, "allow_once");
  const auto reject = option_of_kind(params, "reject_once");
  const auto send = [=](Answer answer) {
    const std::optional<std::string>& chosen = answer == Answer::allow_once ? allow : reject;
    Json outcome = {{"outcome", "cancelled"}};
    if (answer != Answer::cancelled && chosen)
      outcome = {{"outcome", "selected"}, {"optionId", *chosen}};
    reply->result({{"outcome", outcome}});
  };
  return {decode_call(member(params, "toolCall")), allow.has_value(), send};
}

FormRequest form_request(const Json& params, const std::shared_ptr<rpc::Reply>& reply) {
  if (text_in(params, "mode") != "form")
    throw rpc::Error(rpc::Code::invalid_params, "Only a form can be shown");
  const std::vector<FormField> fields = decode_form_fields(member(params, "requestedSchema"));
  const auto send = [=](const std::optional<FormRequest::Values>& values) {
    if (!values) return reply->result({{"action", "decline"}});
    reply->result({{"action", "accept"}, {"content", encode_form_values(fields, *values)}});
  };
  return {text_in(params, "message"), fields, send};
}

/// The SDKs answer "Internal error", and put the cause in the data.
rpc::Error error_in(const Json& error) {
  std::string message = text_in(error, "message");
  const Json& data = member(error, "data");
  std::string detail = text_in(data, "details") + text_in(data, "message");
  if (data.is_string()) detail = data.get<std::string>();
  if (message.find(detail) == std::string::npos) message += ": " + detail;
  const bool needs_login = member(error, "code") == static_cast<int>(rpc::Code::auth_required);
  return {needs_login ? rpc::Code::auth_required : rpc::Code::internal_error, message};
}

}  // namespace

void Connection::serve(const Listener& listener) {
  rpc::Handlers handlers;
  handlers.request = [&](const std::string& method, const Json& params,
                         const std::shared_ptr<rpc::Reply>& reply) {
    if (method == "session/request_permission")
      return listener.on_permission(permission_request(params, reply));
    if (method == "elicitation/create") return listener.on_form(form_request(params, reply));
    throw rpc::Error(rpc::Code::method_not_found, "This client does not offer that method");
  };
  handlers.notification = [&](const std::string& method, const Json& params) {
    if (method != "session/update") return;
    if (auto update = decode_update(member(params, "update")))
      listener.on_update(*std::move(update));
  };
  handlers.repair = listener.repair;
  handlers.unusable_line = [&](std::string_view line, std::string_view reason) {
    const bool is_meant = line.starts_with("{\"") || line.size() > rpc::message_limit;
    listener.on_stray_line(line, is_meant ? reason : "");
  };
  rpc_.serve_as_client(handlers);
}

Json Connection::request(std::string_view method, Json params, const Deadline& deadline) {
  const auto response =
      rpc_.exchange(method, std::move(params), deadline.stop, deadline.timeout).response;
  if (!response) throw NoAnswer("did not answer " + std::string(method));
  const Json message = parse_json(*response);
  if (!member(message, "error").is_null()) throw error_in(message["error"]);
  return member(message, "result");
}

Capabilities Connection::initialize(const std::string& client_version, const Deadline& deadline) {
  const Json offered = {{"fs", {{"readTextFile", false}, {"writeTextFile", false}}},
                        {"terminal", false},
                        {"elicitation", {{"form", Json::object()}}}};
  const Json result = request("initialize",
                              {{"protocolVersion", protocol_version},
                               {"clientCapabilities", offered},
                               {"clientInfo", {{"name", "galley"}, {"version", client_version}}}},
                              deadline);
  if (member(result, "protocolVersion") != protocol_version)
    throw rpc::Error(rpc::Code::internal_error, "It does not speak version 1 of ACP");
  return decode_capabilities(result);
}

OpenedSession Connection::open(const OpenSession& wanted, const Deadline& deadline) {
  Json params = {{"cwd", wanted.cwd}, {"mcpServers", Json::array()}};
  if (!wanted.additional_directories.empty())
    params["additionalDirectories"] = wanted.additional_directories;
  if (wanted.opening != Opening::create) {
    params["sessionId"] = wanted.session_id;
    const char* method = wanted.opening == Opening::load ? "session/load" : "session/resume";
    return {wanted.session_id, decode_options(request(method, std::move(params), deadline))};
  }
  const Json result = request("session/new", std::move(params), deadline);
  if (text_in(result, "sessionId").empty())
    throw rpc::Error(rpc::Code::internal_error, "Its new session has no id");
  return {text_in(result, "sessionId"), decode_options(result)};
}

std::vector<Option> Connection::set_option(const std::string& session_id, const Option& option,
                                           const std::string& value, const Deadline& deadline) {
  Json params = {{"sessionId", session_id}};
  const char* method = "session/set_config_option";
  if (option.method == Option::Method::set_mode) {
    method = "session/set_mode";
    params["modeId"] = value;
  } else if (option.method == Option::Method::set_model) {
    method = "session/set_model";
    params["modelId"] = value;
  } else {
    params["configId"] = option.shown.id;
    params["value"] = value;
  }
  return decode_options(request(method, std::move(params), deadline));
}

PromptResult Connection::prompt(const std::string& session_id, const std::string& text,
                                const std::vector<ImageBlock>& images,
                                const std::stop_token& stop) {
  Json blocks = Json::array();
  blocks.push_back({{"type", "text"}, {"text", text}});
  for (const ImageBlock& image : images) {
    blocks.push_back({{"type", "image"}, {"mimeType", image.mime_type}, {"data", image.base64}});
  }
  return decode_prompt_result(request(
      "session/prompt", {{"sessionId", session_id}, {"prompt", std::move(blocks)}}, {stop}));
}

void Connection::cancel(const std::string& session_id) {
  // NOLINTNEXTLINE(misc-const-correctness): only libstdc++ lets a const source request a stop.
  std::stop_source at_once;
  at_once.request_stop();
  rpc_.notify("session/cancel", {{"sessionId", session_id}}, at_once.get_token());
}

}  // namespace galley::acp::client
