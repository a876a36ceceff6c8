#pragma once

#include <CLI/CLI.hpp>

#include <memory>

#include "command_line/completion.hpp"

/// Shows CLI11's definitions to people and to shells.
namespace galley::command_line {

std::shared_ptr<CLI::FormatterBase> help_formatter();
/// Describes a command for the completions and the manual page.
CommandSyntax syntax_of(const CLI::App& app);

}  // namespace galley::command_line
