#include "policy/shell_script.hpp"

#include "support.hpp"

using namespace galley::policy;

TEST_CASE("a chain is split into unquoted words") {
  const ShellScript script =
      parse_shell("a 'b c' \"d\\\"\"e\\ f && t\\\nouch ''|g;h&i # j; k\nl||m");
  CHECK(script.unsupported_syntax.empty());
  CHECK(
      script.commands ==
      std::vector<Words>{{"a", "b c", "d\"e f"}, {"touch", ""}, {"g"}, {"h"}, {"i"}, {"l"}, {"m"}});
}

TEST_CASE("a redirection that opens no file is left out of the words") {
  const ShellScript script =
      parse_shell("a 2>&1 b >/dev/null|c&>/dev/null d && e 2> /dev/null </dev/null >&2 ||\nf *");
  CHECK(script.unsupported_syntax.empty());
  CHECK(script.commands == std::vector<Words>{{"a", "b"}, {"c", "d"}, {"e"}, {"f", "*"}});
  CHECK(script.syntax.at(1).joined_by == "|");
  CHECK(script.syntax.at(3).joined_by == "||");
  CHECK(script.syntax.at(3).has_pattern);
  CHECK(parse_shell("a2>/dev/null").commands == std::vector<Words>{{"a2"}});
  for (const std::string text :
       {"a >/dev/null2", "a >/dev/null/../x", "a >/dev/null''x", "a >/dev/null\\\nx", "a 2>&1x",
        "a >&b", "a 3>/dev/null", "a '2'>/dev/null", "a <>/dev/null", "a <</dev/null",
        "a > >/dev/null", "git &\\\n>/dev/null push", ">/dev/null a", "a 2>&1 >log"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_shell(text).unsupported_syntax.empty());
  }
}

TEST_CASE("whatever makes bash do more than the words say is unsupported syntax") {
  for (const std::string text :
       {"ls $(x)", "ls `x`", "ls \"$x\"", "ls > m", "ls <(x)", "ls \"unclosed", "ls 'unclosed",
        "PATH=. ls", "(ls)", "l? a", "ls {a,b}", "if ls; then x; fi", "ls \\", "a[ ; b ]",
        "a[ '$(x)' ]=1", "git pu{},sh}"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_shell(text).unsupported_syntax.empty());
  }
  CHECK(parse_shell("echo '$(x) > `y`' \\$z *.c").unsupported_syntax.empty());
  CHECK(parse_shell("[ -f a ] && find . -exec mv {} {}.old \\;").unsupported_syntax.empty());
}
