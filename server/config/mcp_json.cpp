#include "config/mcp_json.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "config/config.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::config {
namespace {

constexpr size_t json_server_name_limit = 32;

/// Reads one member of `mcpServers`. An error completes the sentence "The server ...".
class JsonServerReader {
 public:
  JsonServerReader(const Json& entry, const sandbox::Environment& environment, McpServer server)
      : entry_(entry), environment_(environment), server_(std::move(server)) {}

  McpServer read() && {
    if (!entry_.is_object()) throw Error("must be an object");
    std::string type = text_in(entry_, "type");
    if (type.empty())
      type = entry_.contains("url") && !entry_.contains("command") ? "http" : "stdio";
    if (type == "stdio") {
      read_program();
    } else if (type == "http" || type == "streamable-http") {
      read_endpoint();
    } else {
      throw Error("uses the transport \"{}\", which Galley does not speak", shorten(type, 40));
    }
    if (const std::chrono::milliseconds timeout(count_in(entry_, "timeout"));
        timeout >= std::chrono::seconds(1))
      server_.timeout = std::chrono::ceil<std::chrono::seconds>(timeout);
    return std::move(server_);
  }

 private:
  void read_program() {
    server_.command = text("command");
    if (server_.command.empty()) throw Error("needs a command");
    const Json& args = member(entry_, "args");
    if (!args.is_null() && !args.is_array()) throw Error("needs a list for args");
    for (const Json& argument : args) {
      server_.args.push_back(expand(argument, "args"));
    }
    server_.env = table("env");
    server_.cwd = std::filesystem::path(server_.origin).parent_path() / text("cwd");
  }

  void read_endpoint() {
    if (entry_.contains("headersHelper"))
      throw Error("has a headersHelper, which Galley does not run");
    server_.url = text("url");
    if (!server_.url.starts_with("http://") && !server_.url.starts_with("https://"))
      throw Error("needs a url that starts with http:// or https://");
    for (const auto& [name, value] : table("headers")) {
      server_.headers[name] = trim(value);
    }
    read_oauth(member(entry_, "oauth"));
  }

  void read_oauth(const Json& given) {
    if (!given.is_null() && !given.is_object()) throw Error("needs an object for oauth");
    OAuthSettings& oauth = server_.oauth;
    if (const Json& id = member(given, "clientId"); !id.is_null())
      oauth.client_id = expand(id, "oauth.clientId");
    if (const Json& scopes = member(given, "scopes"); !scopes.is_null()) {
      oauth.scopes = split(expand(scopes, "oauth.scopes"), ' ');
      std::erase(oauth.scopes, "");
    }
    const Json& port = member(given, "callbackPort");
    if (port.is_null()) return;
    if (!port.is_number_integer() || port < 1 || port > 65535)
      throw Error("needs a number from 1 to 65535 for oauth.callbackPort");
    // Claude Code uses this address, so it is the one that the client is registered with.
    oauth.redirect_url = fmt::format("http://localhost:{}/callback", port.get<int>());
  }

  std::string text(const char* key) {
    const Json& value = member(entry_, key);
    return value.is_null() ? "" : expand(value, key);
  }

  std::map<std::string, std::string> table(const char* key) {
    const Json& given = member(entry_, key);
    if (!given.is_null() && !given.is_object()) throw Error("needs an object for {}", key);
    std::map<std::string, std::string> values;
    for (const auto& [name, value] : given.items()) {
      values[name] = expand(value, key);
    }
    return values;
  }

  /// Replaces each `${NAME}` and `${NAME:-default}`. What it puts in is not read again.
  std::string expand(const Json& value, const char* key) {
    if (!value.is_string()) throw Error("has a value in {} that is not a string", key);
    std::string_view rest = value.get_ref<const std::string&>();
    if (rest.find('\0') != std::string_view::npos) throw Error("has a NUL character in {}", key);
    std::string expanded;
    for (size_t start = rest.find("${"); start != std::string_view::npos; start = rest.find("${")) {
      const size_t end = rest.find('}', start);
      if (end == std::string_view::npos) break;
      expanded += rest.substr(0, start);
      expanded += value_of(rest.substr(start + 2, end - start - 2));
      rest.remove_prefix(end + 1);
    }
    return expanded.append(rest);
  }

  std::string value_of(std::string_view reference) {
    const size_t separator = reference.find(":-");
    const std::string name(reference.substr(0, separator));
    if (const auto found = environment_.find(name); found != environment_.end()) {
      server_.expanded_variables.emplace_back(name, found->second);
      return found->second;
    }
    if (separator == std::string_view::npos)
      throw Error("needs the variable {}, which is not set", shorten(name, 100));
    return std::string(reference.substr(separator + 2));
  }

  const Json& entry_;
  const sandbox::Environment& environment_;
  McpServer server_;
};

/// Returns the file's `mcpServers`.
Json parse_mcp_json(const std::string& text) {
  if (has_utf16_bom(text) || is_binary(text)) throw Error("it has to be saved as UTF-8");
  Json file;
  try {
    file = parse_json(without_bom(text));
  } catch (const JsonError& failure) {
    // The parser quotes the text, which may be a token or, through a link, a private file.
    const std::string_view message = failure.what();
    throw Error("{}", message.substr(0, message.find("; last read")));
  }
  if (file == Json::object()) return file;
  if (!member(file, "mcpServers").is_object()) throw Error("it has no object mcpServers");
  return member(file, "mcpServers");
}

McpServer read_json_server(const Json& entry, const Sources& sources, McpServer blank) {
  try {
    return JsonServerReader(entry, sources.environment, blank).read();
  } catch (const Error& failure) {
    blank.fault = fmt::format("its entry in .mcp.json {}", failure.what());
    return blank;
  }
}

void add_servers_in(const std::string& path, Config& config, const Sources& sources) {
  const std::optional<std::string> text = read_file(path);
  if (!text) return;
  const Json entries = parse_mcp_json(*text);
  if (entries.empty()) return;
  if (!sources.is_trusted(path, *text)) {
    config.warnings.push_back(
        fmt::format("{} is not trusted, so its MCP servers are not started. /trust or `galley "
                    "trust` trusts it.",
                    path));
    return;
  }
  std::set<std::string> taken = {""};
  for (const auto& [key, entry] : entries.items()) {
    if (member(entry, "disabled") == true) continue;
    const std::string name = plain_name(key).substr(0, json_server_name_limit);
    if (!taken.insert(name).second) {
      config.warnings.push_back(fmt::format(
          "{}: the server \"{}\" is left out, since its name is empty or too like another's.", path,
          visible_line(shorten(key, 60))));
    } else if (!config.mcp_servers.contains(name)) {
      config.mcp_servers[name] = read_json_server(entry, sources, {.name = name, .origin = path});
    }
  }
}

}  // namespace

std::vector<std::string> mcp_json_paths(const std::vector<std::string>& roots) {
  std::vector<std::string> folders = roots;
  for (const std::string& root : roots) {
    const auto repository = sandbox::repository_around(root);
    if (repository && std::ranges::count(folders, repository->worktree) == 0)
      folders.push_back(repository->worktree);
  }
  for (std::string& folder : folders) {
    folder = sandbox::join(folder, ".mcp.json");
  }
  return folders;
}

void add_mcp_json_servers(Config& config, const Sources& sources) {
  for (const std::string& path : mcp_json_paths(sources.roots)) {
    try {
      add_servers_in(path, config, sources);
    } catch (const std::runtime_error& failure) {
      config.warnings.push_back(fmt::format("{} is not used: {}", path, failure.what()));
    }
  }
}

}  // namespace galley::config
