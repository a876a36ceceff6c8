#include "command_line/manual_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"

namespace galley::command_line {
namespace {

constexpr const char* manual_start = R"(.TH GALLEY 1 "" "Galley )" GALLEY_VERSION R"("
.SH NAME
galley \- coding agent that changes nothing until you accept it
.SH SYNOPSIS
.B galley
.RI [ OPTIONS ]
.br
.B galley
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
)";

constexpr const char* manual_end = R"(.SH EXIT STATUS
.B galley sandbox
and
.B galley guest
pass on their command's status, unless Galley itself fails or is stopped.
.TP
.B 0
Done.
.TP
.B 1
An error, a conflict, a refusal, a failed check, or nothing to take back or publish.
.TP
.B 2
Wrong usage.
.TP
.B 3
The turn ended early: a limit, a loop, or the provider refused.
.TP
.B 4
galley review found something that fails it.
.TP
.B 130
Stopped by you.
.TP
.B 255
\-\-remote lost its connection.
.SH ENVIRONMENT
.TP
.B GALLEY_API, GALLEY_BASE_URL, GALLEY_MODEL
These set model.api, model.base_url and model.name.
.TP
.B GALLEY_API_KEY
The model's key. It overrides model.api_key_env.
.TP
.B ANTHROPIC_API_KEY, OPENAI_API_KEY
The keys of these providers.
.TP
.B GALLEY_SANDBOX, GALLEY_DRAFT
These set sandbox.mode and sandbox.draft.
.TP
.B GALLEY_ENV_PASS
Names to add to sandbox.env_pass, with commas between them.
.TP
.B GALLEY_LSP_PRESETS
The value off leaves out the built-in language servers.
.TP
.B XDG_CONFIG_HOME, XDG_STATE_HOME, XDG_CACHE_HOME
Where Galley keeps its folders.
.TP
.B NO_COLOR
Turns colours off.
.TP
.B VISUAL, EDITOR
Your editor.
.TP
.B BROWSER
The program that opens a login page.
.TP
.B SSL_CERT_FILE
The TLS roots.
.SH FILES
.TP
.I ~/.config/galley/config.toml
Your settings.
.TP
.I .galley/config.toml
The project's settings.
.TP
.I ~/.local/state/galley
Sessions, drafts and the history of your messages.
.SH SEE ALSO
The whole manual is in
.IR share/doc/galley/docs ,
below the prefix where Galley is installed.
)";

/// Makes one line plain text for roff, in which a leading full stop would start a request.
std::string roff_line(std::string_view text) {
  std::string escaped = "\\&";
  for (const char character : text) {
    if (character == '\\') {
      escaped += "\\e";
    } else {
      escaped += character == '-' ? std::string("\\-") : std::string(1, character);
    }
  }
  return escaped;
}

/// The help's lines stay as they are, since some are laid out in columns.
void print_roff_lines(std::string_view text) {
  if (trim(text).empty()) return;
  fmt::print(".PP\n.nf\n");
  for (const std::string_view line : split_lines(trim(text))) {
    fmt::print("{}\n", roff_line(without_ending(line)));
  }
  fmt::print(".fi\n");
}

void print_roff_options(const CommandSyntax& command) {
  for (const OptionSyntax& option : command.options) {
    const std::string names = fmt::to_string(fmt::join(option.names, ", "));
    if (names == "-h, --help") continue;
    const std::string usage = names.empty() ? option.argument : names + " " + option.value;
    fmt::print(".TP\n\\fB{}\\fR\n{}\n", roff_line(trim(usage)), roff_line(option.description));
  }
}

void print_roff_commands(const CommandSyntax& parent, const std::string& words) {
  for (const CommandSyntax& command : parent.commands) {
    const std::string name = words + " " + command.name;
    fmt::print(".SS {}\n{}.\n", name, roff_line(command.description));
    print_roff_options(command);
    if (command.footer != parent.footer) print_roff_lines(command.footer);
    print_roff_commands(command, name);
  }
}

}  // namespace

void print_manual_page(const CommandSyntax& program) {
  fmt::print("{}", manual_start);
  print_roff_lines(program.description);
  print_roff_lines(program.footer);
  fmt::print(".SH OPTIONS\n");
  print_roff_options(program);
  fmt::print(".SH COMMANDS\n");
  print_roff_commands(program, program.name);
  fmt::print("{}", manual_end);
}

}  // namespace galley::command_line
