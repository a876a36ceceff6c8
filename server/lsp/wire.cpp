#include "lsp/wire.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/paths.hpp"
#include "lsp/connection.hpp"

namespace galley::lsp {
namespace {

constexpr size_t problem_limit = 1000;
constexpr std::int64_t error_severity = 1;

/// Without `relatedInformation`, clangd adds notes with line numbers to its messages.
constexpr std::string_view client_capabilities = R"({
  "experimental": {"serverStatusNotification": true},
  "general": {"positionEncodings": ["utf-16"]},
  "workspace": {
    "configuration": true, "workspaceFolders": true, "symbol": {},
    "didChangeWatchedFiles": {"dynamicRegistration": true},
    "workspaceEdit": {"documentChanges": true}},
  "textDocument": {
    "synchronization": {}, "definition": {}, "references": {}, "rename": {},
    "publishDiagnostics": {"versionSupport": true, "relatedInformation": true},
    "diagnostic": {"dynamicRegistration": true},
    "hover": {"contentFormat": ["markdown", "plaintext"]},
    "documentSymbol": {"hierarchicalDocumentSymbolSupport": true}}})";

size_t size_in(const Json& object, std::string_view key) {
  return static_cast<size_t>(count_in(object, key));
}

Position decode_position(const Json& position) {
  return {size_in(position, "line"), size_in(position, "character")};
}

/// TypeScript counts from 1.
Position decode_typescript_position(const Json& position) {
  return {std::max<size_t>(size_in(position, "line"), 1) - 1,
          std::max<size_t>(size_in(position, "offset"), 1) - 1};
}

/// The protocol often allows one item in place of a list.
Json as_list(const Json& value) {
  if (value.is_array()) return value;
  return value.is_null() ? Json::array() : Json::array({value});
}

std::string_view symbol_kind(size_t number) {
  constexpr auto kinds = std::to_array<std::string_view>(
      {"symbol",   "file",     "module",        "namespace",   "package",     "class",
       "method",   "property", "field",         "constructor", "enum",        "interface",
       "function", "variable", "constant",      "string",      "number",      "boolean",
       "array",    "object",   "key",           "null",        "enum member", "struct",
       "event",    "operator", "type parameter"});
  return kinds[number < kinds.size() ? number : 0];
}

Location decode_location(const Json& location, const Uris& uris) {
  if (location.contains("targetUri")) {
    return {uris.path_of(text_in(location, "targetUri")),
            decode_range(member(location, "targetSelectionRange"))};
  }
  return {uris.path_of(text_in(location, "uri")), decode_range(member(location, "range"))};
}

void add_symbols(Answer& answer, const Json& symbols, const std::string& path,
                 const std::string& scope, const Uris& uris) {
  for (const Json& symbol : symbols) {
    Location location = symbol.contains("location")
                            ? decode_location(member(symbol, "location"), uris)
                            : Location{path, decode_range(member(symbol, "selectionRange"))};
    const std::string name = scope + text_in(symbol, "name");
    const std::string_view kind = symbol_kind(size_in(symbol, "kind"));
    location.text = fmt::format("{} {}", kind, name);
    answer.locations.push_back(std::move(location));
    // Local variables would crowd out the outline.
    if (kind != "function" && kind != "method")
      add_symbols(answer, list_in(symbol, "children"), path, name + ".", uris);
  }
}

void add_text_edits(Answer& answer, const std::string& path, const Json& edits) {
  for (const Json& edit : edits) {
    if (!member(edit, "range").is_object() || !member(edit, "newText").is_string())
      throw Refused(0, "it sent an edit without a range or a text");
    answer.locations.push_back(
        {path, decode_range(member(edit, "range")), text_in(edit, "newText")});
  }
}

void add_workspace_edit(Answer& answer, const Json& edit, const Uris& uris) {
  for (const Json& change : list_in(edit, "documentChanges")) {
    if (change.contains("kind")) throw Refused(0, "it would create, move or delete files");
    add_text_edits(answer, uris.path_of(text_in(change, "textDocument", "uri")),
                   list_in(change, "edits"));
  }
  if (!answer.locations.empty()) return;
  for (const auto& change : member(edit, "changes").items()) {
    add_text_edits(answer, uris.path_of(change.key()), change.value());
  }
}

std::string markdown_of(const Json& part) {
  if (part.is_string()) return part.get<std::string>();
  if (text_in(part, "kind") == "markdown") return text_in(part, "value");
  return fmt::format("````{}\n{}\n````", text_in(part, "language"), text_in(part, "value"));
}

}  // namespace

std::string Uris::of(const std::string& path) const {
  return "file://" + url_encoded(side_ == Side::user ? path : sandbox_.path_inside(path), "/");
}

std::string Uris::path_of(std::string_view uri) const {
  if (!uri.starts_with("file:/")) return "";
  uri.remove_prefix(std::string_view(uri.starts_with("file:///") ? "file://" : "file:").size());
  return sandbox_.with_real_paths(
      std::filesystem::path(url_decoded(uri)).lexically_normal().string());
}

Json encode_folders(const std::vector<std::string>& roots, const Uris& uris) {
  Json folders = Json::array();
  for (const std::string& root : roots) {
    folders.push_back({{"uri", uris.of(root)}, {"name", sandbox::name_of(root)}});
  }
  return folders;
}

Json initialize_params(const std::vector<std::string>& roots, const std::string& options,
                       const Uris& uris) {
  // A server would look for our process id in its own namespace, and exit.
  return {{"processId", nullptr},
          {"clientInfo", {{"name", "galley"}, {"version", GALLEY_VERSION}}},
          {"rootUri", uris.of(roots.front())},
          {"workspaceFolders", encode_folders(roots, uris)},
          {"initializationOptions", parse_json(options)},
          {"capabilities", parse_json(client_capabilities)}};
}

std::string language_of(std::string_view path) {
  static const std::map<std::string_view, std::string_view> languages = {
      {"h", "c"},
      {"cc", "cpp"},
      {"cxx", "cpp"},
      {"hh", "cpp"},
      {"hpp", "cpp"},
      {"hxx", "cpp"},
      {"py", "python"},
      {"pyi", "python"},
      {"rs", "rust"},
      {"ts", "typescript"},
      {"mts", "typescript"},
      {"cts", "typescript"},
      {"tsx", "typescriptreact"},
      {"js", "javascript"},
      {"mjs", "javascript"},
      {"cjs", "javascript"},
      {"jsx", "javascriptreact"}};
  const std::string_view extension = path.substr(path.rfind('.') + 1);
  const auto found = languages.find(extension);
  return std::string(found != languages.end() ? found->second : extension);
}

Range decode_range(const Json& range) {
  return {decode_position(member(range, "start")), decode_position(member(range, "end"))};
}

Json encode_position(Position position) {
  return {{"line", position.line}, {"character", position.character}};
}

Json encode_range(const Range& range) {
  return {{"start", encode_position(range.start)}, {"end", encode_position(range.end)}};
}

std::vector<Problem> decode_diagnostics(const Json& diagnostics) {
  std::vector<Problem> problems;
  for (const Json& item : diagnostics) {
    if (count_in(item, "severity") > error_severity || problems.size() == problem_limit) continue;
    problems.push_back({decode_range(member(item, "range")), text_in(item, "message")});
  }
  return problems;
}

std::vector<Problem> decode_typescript_diagnostics(const Json& diagnostics) {
  std::vector<Problem> problems;
  for (const Json& item : diagnostics) {
    if (text_in(item, "category") != "error" || problems.size() == problem_limit) continue;
    const Range range{decode_typescript_position(member(item, "start")),
                      decode_typescript_position(member(item, "end"))};
    problems.push_back({range, text_in(item, "text")});
  }
  return problems;
}

std::string_view method_of(const Query& query) {
  switch (query.ask) {
    case Ask::definition:
      return "textDocument/definition";
    case Ask::references:
      return "textDocument/references";
    case Ask::symbols:
      return query.symbol.empty() ? "textDocument/documentSymbol" : "workspace/symbol";
    case Ask::rename:
      return "textDocument/rename";
    case Ask::hover:
      break;
  }
  return "textDocument/hover";
}

Json params_of(const Query& query, const Uris& uris) {
  if (query.ask == Ask::symbols && !query.symbol.empty()) return {{"query", query.symbol}};
  Json params = {{"textDocument", {{"uri", uris.of(query.path)}}}};
  if (query.ask != Ask::symbols) params["position"] = encode_position(query.position);
  if (query.ask == Ask::references) params["context"] = {{"includeDeclaration", true}};
  if (query.ask == Ask::rename) params["newName"] = query.new_name;
  return params;
}

Answer decode_answer(const Query& query, const Json& result, const Uris& uris) {
  Answer answer;
  if (query.ask == Ask::hover) {
    for (const Json& part : as_list(member(result, "contents"))) {
      answer.text += (answer.text.empty() ? "" : "\n\n") + markdown_of(part);
    }
  } else if (query.ask == Ask::rename) {
    add_workspace_edit(answer, result, uris);
  } else if (query.ask == Ask::symbols) {
    add_symbols(answer, as_list(result), query.path, "", uris);
  } else {
    for (const Json& location : as_list(result)) {
      answer.locations.push_back(decode_location(location, uris));
    }
  }
  return answer;
}

}  // namespace galley::lsp
