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
