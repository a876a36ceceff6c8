#include <nlohmann/json.hpp>

#include "acp_codec.hpp"
#include "fields.hpp"

namespace galley::acp {
namespace {

using rpc::optional_array;
using rpc::refuse_params;
using rpc::string_in;

/// These are the types that models take. Any other binary resource is only named to the model.
bool is_picture_type(const std::string& type) {
  return type == "image/png" || type == "image/jpeg" || type == "image/gif" || type == "image/webp";
}

PromptBlock decode_block(const Json& block) {
  const std::string type = string_in(block, "type");
  if (type == "text") return TextBlock{string_in(block, "text")};
  if (type == "resource_link") return ResourceBlock{.uri = string_in(block, "uri")};
  if (type == "image") return ImageBlock{string_in(block, "mimeType"), string_in(block, "data")};
  if (type != "resource") refuse_params("Galley does not take " + type + " content in a prompt");
  const Json& resource = member(block, "resource");
  const std::string mime_type = text_in(resource, "mimeType");
  if (member(resource, "blob").is_string() && is_picture_type(mime_type))
    return ImageBlock{mime_type, string_in(resource, "blob")};
  ResourceBlock result{.uri = string_in(resource, "uri")};
  if (member(resource, "text").is_string()) result.text = string_in(resource, "text");
  return result;
}

std::map<std::string, std::string> named_values_in(const Json& object, const char* key) {
  std::map<std::string, std::string> values;
  for (const Json& item : optional_array(object, key)) {
    values[string_in(item, "name")] = string_in(item, "value");
  }
  return values;
}

McpServer decode_mcp_server(const Json& given) {
  McpServer server{.name = string_in(given, "name"),
                   .type = rpc::optional_string_in(given, "type")};
  if (server.type.empty()) server.type = "stdio";
  if (server.type == "stdio") {
    server.command = string_in(given, "command");
    server.args = rpc::strings_in(given, "args");
    server.env = named_values_in(given, "env");
  } else if (server.type == "http") {
    server.url = string_in(given, "url");
    server.headers = named_values_in(given, "headers");
  }
  return server;
}

extension::OpenFile decode_open_file(const Json& given) {
  const auto line_in = [](const Json& object, const char* key) {
    const std::uint64_t line = rpc::count_in(object, key);
    if (line == 0 || line > INT32_MAX) refuse_params(std::string(key) + " must count from 1");
    return static_cast<std::int64_t>(line);
  };
  extension::OpenFile file{.path = string_in(given, "path")};
  if (!file.path.starts_with('/')) refuse_params("the path of openFile must be absolute");
  if (!member(given, "line").is_null()) file.line = line_in(given, "line");
  if (const Json& selection = member(given, "selection"); !selection.is_null()) {
    file.selection = {line_in(selection, "firstLine"), line_in(selection, "lastLine"),
                      string_in(selection, "text")};
  }
  return file;
}

}  // namespace

ClientInfo decode_initialize(const Json& params) {
  rpc::count_in(params, "protocolVersion");
  const Json& capabilities = member(params, "clientCapabilities");
  const Json& meta = member(capabilities, "_meta", "galley");
  return {.is_extended = member(meta, "version").is_number_unsigned(),
          .tells_encodings = member(meta, "encoding") == true,
          .shows_forms = member(capabilities, "elicitation", "form").is_object(),
          .has_terminal_auth = member(capabilities, "auth", "terminal") == true,
          .has_meta_terminal_auth = member(capabilities, "_meta", "terminal-auth") == true};
}

std::string decode_listed_folder(const Json& params) {
  if (!member(params, "cursor").is_null())
    refuse_params("the list has only one page, so there is no such cursor");
  return rpc::optional_string_in(params, "cwd");
}

OpenSession decode_open_session(Opening opening, const Json& params) {
  OpenSession request{.opening = opening, .cwd = string_in(params, "cwd")};
  if (opening != Opening::create) request.session_id = string_in(params, "sessionId");
  request.additional_directories = rpc::strings_in(params, "additionalDirectories");
  for (const Json& server : optional_array(params, "mcpServers")) {
    request.mcp_servers.push_back(decode_mcp_server(server));
  }
  const Json& meta = member(params, "_meta", "galley");
  request.scratch = opening == Opening::create && member(meta, "scratch") == true;
  request.side_chat = member(meta, "sideChat") == true;
  request.own_draft = member(meta, "ownDraft") == true;
  request.may_be_unstored = opening == Opening::resume && member(meta, "mayBeUnstored") == true;
  return request;
}

Prompt decode_prompt(const Json& params) {
  Prompt request{.session_id = string_in(params, "sessionId")};
  for (const Json& block : optional_array(params, "prompt")) {
    request.blocks.push_back(decode_block(block));
  }
  if (request.blocks.empty()) refuse_params("prompt must hold at least one content block");
  if (const Json& file = member(params, "_meta", "galley", "openFile"); !file.is_null())
    request.open_file = decode_open_file(file);
  request.message_id = text_in(params, "_meta", "galley", "messageId");
  return request;
}

ModelCheck decode_model_check(const Json& params) {
  ModelCheck request{.cwd = rpc::optional_string_in(params, "cwd"),
                     .model = rpc::optional_string_in(params, "model"),
                     .sends_prompt = member(params, "ask") == true};
  if (!request.cwd.empty() && !request.cwd.starts_with('/'))
    refuse_params("cwd must be an absolute path");
  if (request.model.empty()) request.model = "default";
  return request;
}

std::string decode_form_answer(const Json& result) {
  if (text_in(result, "action") != "accept") return "";
  const std::string choice = text_in(result, "content", "choice");
  const std::string text = text_in(result, "content", "text");
  return choice.empty() || text.empty() ? choice + text : choice + "\n" + text;
}

}  // namespace galley::acp
