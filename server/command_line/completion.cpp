#include "command_line/completion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "workspace/trust.hpp"

namespace galley::command_line {
namespace {

constexpr int path_status = 1;

/// Where the words before the last one lead.
struct Cursor {
  const CommandSyntax* command;
  /// The option whose value comes next.
  const OptionSyntax* option = nullptr;
  bool is_past_dashes = false;
};

const OptionSyntax* option_with_value(const CommandSyntax& command, std::string_view name) {
  const auto found = std::ranges::find_if(command.options, [&](const OptionSyntax& option) {
    return !option.value.empty() && std::ranges::count(option.names, name) > 0;
  });
  return found == command.options.end() ? nullptr : &*found;
}

Cursor advance_cursor(const Cursor& cursor, std::string_view word) {
  if (cursor.is_past_dashes) return cursor;
  if (cursor.option != nullptr) return {cursor.command};
  if (word == "--") return {.command = cursor.command, .is_past_dashes = true};
  const auto named = std::ranges::find(cursor.command->commands, word, &CommandSyntax::name);
  if (named != cursor.command->commands.end()) return {&*named};
  return {cursor.command, option_with_value(*cursor.command, word)};
}

void print_if_begun(std::string_view begun, std::string_view word, std::string_view description) {
  if (word.starts_with(begun)) fmt::print("{}\t{}\n", word, description);
}

/// Completes the name of an agent or of an SSH server, as `kind` says.
void complete_configured(const std::string& kind, std::string_view begun,
                         const std::string& prefix) {
  try {
    const config::Config config = workspace::load_config({});
    for (const auto& [name, guest] : config.guests) {
      if (kind == "AGENT") print_if_begun(begun, prefix + name, visible_line(guest.title));
    }
    for (const auto& [name, server] : config.ssh_servers) {
      if (kind == "SERVER") print_if_begun(begun, prefix + name, server.settings.host);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the command reports faulty settings.
  }
}

/// `prefix` is the part of the word before the value.
int complete_value(const OptionSyntax& option, std::string_view begun, const std::string& prefix) {
  if (option.value == "FILE" || option.value == "DIR" || option.value == "PATH") return path_status;
  if (option.value == "AGENT" || option.value == "SERVER")
    complete_configured(option.value, begun, prefix);
  if (option.value.find('|') == std::string::npos) return 0;
  std::istringstream choices(option.value);
  for (std::string choice; std::getline(choices, choice, '|');) {
    print_if_begun(begun, prefix + choice, "");
  }
  return 0;
}

int complete_option(const CommandSyntax& command, const std::string& begun) {
  if (const size_t equals = begun.find('='); equals != std::string::npos) {
    const OptionSyntax* option = option_with_value(command, begun.substr(0, equals));
    return option != nullptr ? complete_value(*option, begun, begun.substr(0, equals + 1)) : 0;
  }
  for (const OptionSyntax& option : command.options) {
    for (const std::string& name : option.names) {
      print_if_begun(begun, name, option.description);
    }
  }
  return 0;
}

}  // namespace

int print_completions(const CommandSyntax& program, std::span<char* const> words) {
  Cursor cursor{&program};
  for (size_t at = 0; at + 1 < words.size(); ++at) {
    cursor = advance_cursor(cursor, words[at]);
  }
  const std::string begun = words.empty() ? "" : words.back();
  if (cursor.is_past_dashes) return path_status;
  if (cursor.option != nullptr) return complete_value(*cursor.option, begun, "");
  if (begun.starts_with('-')) return complete_option(*cursor.command, begun);
  for (const CommandSyntax& command : cursor.command->commands) {
    print_if_begun(begun, command.name, command.description);
  }
  for (const OptionSyntax& option : cursor.command->options) {
    if (option.names.empty()) return complete_value(option, begun, "");
  }
  return 0;
}

}  // namespace galley::command_line
