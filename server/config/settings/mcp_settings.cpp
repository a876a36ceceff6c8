#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

std::pair<std::string, std::string> split_at_dot(std::string_view key) {
  const size_t dot = key.find('.');
  if (dot == std::string_view::npos) return {std::string(key), ""};
  return {std::string(key.substr(0, dot)), std::string(key.substr(dot + 1))};
}

std::string expand_home(const Assignment& assignment) {
  const std::string& text = text_of(assignment);
  return text.starts_with("~/") ? assignment.sources->user.home + text.substr(1) : text;
}

std::vector<std::string> read_only_of(const Assignment& assignment) {
  if (assignment.value == Value(true)) return {"*"};
  if (assignment.value == Value(false)) return {};
  if (const auto* list = std::get_if<std::vector<std::string>>(&assignment.value)) return *list;
  throw Error("must be true, false or a list of tools");
}

std::string category_in(const Assignment& assignment) {
  return text_of(assignment) == "mcp" ? "" : text_of(assignment);
}

using Setter = std::function<void(McpServer&, const std::string& entry, const Assignment&)>;

template <typename T, typename Parse>
Setter field_setter(T McpServer::* field, Parse parse) {
  return [=](McpServer& server, const std::string& entry, const Assignment& assignment) {
    if (!entry.empty()) throw Error("is not a setting");
    server.*field = parse(assignment);
  };
}

template <typename Parse>
Setter table_setter(std::map<std::string, std::string> McpServer::* field, Parse parse) {
  return [=](McpServer& server, const std::string& entry, const Assignment& assignment) {
    if (entry.empty()) throw Error("must be a table of strings");
    (server.*field)[entry] = parse(assignment);
  };
}

void set_oauth(McpServer& server, const std::string& entry, const Assignment& assignment) {
  server.oauth.assign(entry, assignment);
}

const Setter& find_setter(const std::string& key) {
  static const std::map<std::string, Setter> setters = {
      {"command", field_setter(&McpServer::command, expand_home)},
      {"args", field_setter(&McpServer::args, list_of)},
      {"cwd", field_setter(&McpServer::cwd, expand_home)},
      {"env", table_setter(&McpServer::env, text_of)},
      {"env_pass", field_setter(&McpServer::env_pass, list_of)},
      {"sandbox", field_setter(&McpServer::is_sandboxed, flag_of)},
      {"url", field_setter(&McpServer::url, text_of)},
      {"headers", table_setter(&McpServer::headers, text_of)},
      {"token_env", field_setter(&McpServer::token_env, text_of)},
      {"oauth", set_oauth},
      {"timeout_s", field_setter(&McpServer::timeout, seconds_of)},
      {"category", field_setter(&McpServer::category, category_in)},
      {"categories", table_setter(&McpServer::tool_categories, category_in)},
      {"read_only", field_setter(&McpServer::read_only, read_only_of)}};
  const auto distance = [&](const auto& setter) { return edit_distance(setter.first, key); };
  const auto& nearest = *std::ranges::min_element(setters, {}, distance);
  if (nearest.first == key) return nearest.second;
  if (distance(nearest) > 3) throw Error("is not a setting");
  throw Error("is not a setting. Did you mean {}?", nearest.first);
}

void check_transport(const McpServer& server) {
  if (server.command.empty() == server.url.empty()) throw Error("needs either a command or a url");
  const bool has_program_keys = !server.args.empty() || !server.env.empty() ||
                                !server.cwd.empty() || !server.env_pass.empty() ||
                                server.is_sandboxed;
  if (server.url.empty()) {
    if (!server.headers.empty() || !server.token_env.empty())
      throw Error("has a command, so it takes no headers or token_env");
  } else if (has_program_keys) {
    throw Error("has a url, so it takes no args, cwd, env, env_pass or sandbox");
  } else if (!server.url.starts_with("http://") && !server.url.starts_with("https://")) {
    throw Error("has a url that does not start with http:// or https://");
  }
}

std::set<std::string> checked_categories(const McpServer& server, const Config& config) {
  std::set<std::string> names = {server.category};
  for (const auto& [tool, category] : server.tool_categories) {
    names.insert(category);
  }
  for (const std::string& name : names) {
    if (!name.empty() && !config.categories.named.contains(name))
      throw Error(R"(has the category "{}", which is not under [categories])", name);
  }
  return names;
}

/// Every program gets these anyway, and commands cannot do without them.
bool is_always_passed(std::string_view variable) {
  constexpr std::array names = {"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TERM", "USER"};
  return std::ranges::count(names, variable) > 0;
}

void read_variables(McpServer& server, Config& config, const sandbox::Environment& environment) {
  for (const std::string& name : server.env_pass) {
    const auto found = environment.find(name);
    if (found == environment.end() || is_always_passed(name)) continue;
    config.secret_variables[name] = server.env[name] = found->second;
  }
  if (const auto secret = environment.find(server.oauth.client_secret_env);
      secret != environment.end())
    config.secret_variables[secret->first] = server.oauth.client_secret = trim(secret->second);
  if (server.token_env.empty()) return;
  const auto found = environment.find(server.token_env);
  const std::string token(found != environment.end() ? trim(found->second) : "");
  if (token.empty()) {
    server.fault = fmt::format("{}, which token_env names, is not set", server.token_env);
    return;
  }
  config.secret_variables[server.token_env] = token;
  server.headers["Authorization"] = "Bearer " + token;
}

}  // namespace

bool assign_to_server(Config& config, std::string_view key, const Assignment& assignment) {
  // Any MCP setting could start a program, redirect a token or loosen a permission.
  if (!assignment.may_loosen) return false;
  const auto [name, rest] = split_at_dot(key);
  if (rest.empty()) throw Error("is not a setting. A server is [mcp.NAME].");
  check_name(name);
  const auto [setting, entry] = split_at_dot(rest);
  const McpServer blank{.name = name, .origin = assignment.origin};
  McpServer& server = config.mcp_servers.try_emplace(name, blank).first->second;
  find_setter(setting)(server, entry, assignment);
  // What a project's file names is that project's.
  const bool is_path = setting == "command" || setting == "cwd";
  if (is_path && !assignment.folder.empty() && !server.cwd.starts_with('/'))
    server.cwd = fmt::format("{}/{}", assignment.folder, server.cwd);
  return true;
}

bool assign_category(Config& config, const std::string& name, const Assignment& assignment) {
  check_name(name);
  // A category's name becomes the id of an editor's option, and these ids are taken.
  if (name == "mode" || name == "model" || policy::Categories().has(name))
    throw Error("has a name that Galley uses itself");
  const policy::Permission wanted = permission_of(assignment);
  auto& named = config.categories.named;
  if (!assignment.may_loosen && (!named.contains(name) || wanted > named[name])) return false;
  named[name] = wanted;
  return true;
}

void finish_servers(Config& config, const sandbox::Environment& environment) {
  std::set<std::string> used;
  for (auto& [name, server] : config.mcp_servers) {
    try {
      check_transport(server);
      used.merge(checked_categories(server, config));
    } catch (const Error& failure) {
      throw Error("{}: mcp.{} {}", server.origin, name, failure.what());
    }
    read_variables(server, config, environment);
  }
  for (const auto& [name, permission] : config.categories.named) {
    if (used.contains(name)) continue;
    config.warnings.push_back(fmt::format("{}: no MCP server or tool is in the category {}.",
                                          config.origins.at("categories." + name), name));
  }
}

}  // namespace galley::config
