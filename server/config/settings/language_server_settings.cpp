#include <nlohmann/json.hpp>

#include <utility>

#include "config/settings.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {
namespace {

constexpr std::int64_t longest_lsp_wait_ms = 60'000;

std::chrono::milliseconds lsp_wait_of(const Assignment& assignment) {
  return std::chrono::milliseconds(whole_number_of(assignment, 0, longest_lsp_wait_ms));
}

std::vector<std::string> extensions_of(const Assignment& assignment) {
  for (const std::string& extension : list_of(assignment)) {
    if (extension.size() < 2 || !extension.starts_with('.'))
      throw Error("must list endings that start with a dot, such as \".py\"");
  }
  return list_of(assignment);
}

void apply_lsp_setting(LanguageServer& server, std::string_view setting, const Assignment& given) {
  if (setting == "command") {
    server.command = command_of(given);
    server.runs_project_code = true;
  } else if (setting == "enabled") {
    server.is_enabled = flag_of(given);
  } else if (setting == "extensions") {
    server.extensions = extensions_of(given);
  } else if (setting == "language") {
    server.language = text_of(given);
  } else if (setting == "options") {
    server.options = text_of(given);
    if (!parse_or_null(server.options).is_object()) throw Error("must hold a JSON object");
  } else if (setting == "readable") {
    for (const std::string& path : list_of(given)) {
      server.readable.push_back(path_from(path, given));
    }
  } else {
    throw Error(
        "is not a setting. A language server has command, enabled, extensions, language, options "
        "and readable.");
  }
}

}  // namespace

bool assign_to_lsp(Config& config, std::string_view key, const Assignment& assignment) {
  LanguageServers& lsp = config.lsp;
  const size_t dot = key.find('.');
  const std::string_view setting = dot == std::string_view::npos ? key : key.substr(dot + 1);
  const bool turns_off = setting == "enabled" && !flag_of(assignment);
  if (!turns_off && !assignment.may_loosen) return false;
  if (key == "enabled") {
    lsp.is_enabled = !turns_off;
  } else if (key == "wait_ms") {
    lsp.wait = lsp_wait_of(assignment);
  } else if (dot == std::string_view::npos) {
    throw Error("is not a setting. [lsp] has enabled and wait_ms, and a server is [lsp.NAME].");
  } else {
    const std::string name(key.substr(0, dot));
    check_name(name);
    lsp.servers[name].name = name;
    apply_lsp_setting(lsp.servers[name], setting, assignment);
  }
  return true;
}

void check_language_servers(const Config& config) {
  for (const auto& [name, server] : config.lsp.servers) {
    if (server.is_enabled && (server.command.empty() || server.extensions.empty()))
      throw Error("[lsp.{}] needs a command and extensions.", name);
  }
}

}  // namespace galley::config
