// An input is a script.
#include "policy/shell_script.hpp"
#include "target.hpp"

namespace galley::fuzz {
namespace {

void require_quoting_keeps(const policy::Words& words) {
  const policy::ShellScript again = policy::parse_shell(policy::quote_words(words));
  require(again.unsupported_syntax.empty(), "quoted words are supported syntax");
  require(again.commands == std::vector<policy::Words>{words},
          "quoted words are read back as they were");
}

void check_shell(std::string_view input) {
  const std::string text(input);
  const policy::ShellScript script = policy::parse_shell(text);
  for (const policy::Words& command : script.commands) {
    require(!command.empty(), "a command has a name");
  }
  require(script.syntax.size() == script.commands.size(), "each command has its syntax");
  require_quoting_keeps({"echo", text});
  if (!script.unsupported_syntax.empty()) return;

  require(script.other_words.empty(), "a supported script is nothing but commands");
  std::ranges::for_each(script.commands, require_quoting_keeps);
  std::vector<policy::Words> longer = script.commands;
  longer.push_back({"next"});
  require(policy::parse_shell(text + "\nnext").commands == longer,
          "a supported script cannot swallow the next line");
  const policy::ShellScript silenced = policy::parse_shell(text + "\nnext 2>&1 >/dev/null");
  require(silenced.unsupported_syntax.empty() && silenced.commands == longer,
          "a redirection that opens no file changes no command");
}

}  // namespace

Target shell_target() {
  return {"shell",
          check_shell,
          {"a 'b c' \"d\\\"\"e\\ f && t\\\nouch ''|g;h&i # j; k\nl||m",
           "git -C sub add . && git commit -m 'a; $b'", "X=1 ls $(a `b`) 2>&1 >out <<EOF\nc\nEOF",
           "if [ -f a ]; then rm {a,b} *.c; fi", "find . -exec rm {} \\;",
           "cd a && b 2>&1 &>/dev/null c |& tail -n 3"}};
}

}  // namespace galley::fuzz
