#include "tools/patch/shell_patch.hpp"

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "policy/shell_script.hpp"

namespace galley::tools {
namespace {

/// Returns the folder of the `cd`, which is empty if there is none. Unset for any other command.
std::optional<std::string> folder_of_patch_command(std::string_view command) {
  const policy::ShellScript script = policy::parse_shell(std::string(command));
  const auto& commands = script.commands;
  if (!script.unsupported_syntax.empty() || commands.empty()) return std::nullopt;
  const auto& last = commands.back();
  if (last.size() != 1 || (last[0] != "apply_patch" && last[0] != "applypatch"))
    return std::nullopt;
  if (commands.size() == 1) return "";
  const bool is_cd = commands.size() == 2 && commands[0].size() == 2 && commands[0][0] == "cd";
  return is_cd ? std::optional<std::string>(commands[0][1]) : std::nullopt;
}

/// `text` starts after the `<<`. Commands after the document stay in, so that the patch is refused.
std::string here_document_in(std::string_view text) {
  const std::string_view first_line = first_line_of(text);
  std::string delimiter(trim(first_line));
  std::erase_if(delimiter, [](char each) { return each == '\'' || each == '"' || each == '\\'; });
  const size_t blank = delimiter.find_first_of(" \t;&|");
  std::string document;
  for (const std::string_view line : split_lines(text.substr(first_line.size()))) {
    if (without_ending(line) != delimiter.substr(0, blank)) document += line;
  }
  return blank == std::string::npos ? document : document + "\n" + delimiter.substr(blank);
}

}  // namespace

std::optional<model::ToolCall> as_patch_call(const model::ToolCall& call) {
  if (call.name != "shell_execute" || call.arguments.find("*** Begin Patch") == std::string::npos)
    return std::nullopt;
  const Json arguments = parse_or_null(call.arguments);
  const Json& command = member(arguments, "command");
  if (!command.is_string()) return std::nullopt;
  const std::string_view script = command.get_ref<const std::string&>();
  const size_t redirect = script.find("<<");
  if (redirect == std::string_view::npos) return std::nullopt;
  const auto folder = folder_of_patch_command(script.substr(0, redirect));
  if (!folder) return std::nullopt;
  Json patch_arguments = {{"input", here_document_in(script.substr(redirect + 2))}};
  if (!folder->empty()) patch_arguments["folder"] = *folder;
  model::ToolCall patch_call = call;
  patch_call.name = "apply_patch";
  patch_call.arguments = dump_json(patch_arguments);
  return patch_call;
}

}  // namespace galley::tools
