#include <random>
#include <set>
#include <sstream>

#include "galley/sandbox/sandbox.hpp"
#include "policy/implied_commands.hpp"
#include "support.hpp"

namespace {

using galley::policy::Words;

/// Makes scripts that name no real program: their only slashes are in redirections, and their only
/// builtin is `[`.
class ScriptMaker {
 public:
  explicit ScriptMaker(unsigned seed) : random_(seed) {}

  std::string script() {
    std::string text = command();
    while (one_in(2)) {
      text += pick({";", " ; ", "\n", " && ", "&&\n", "||", " | ", "|&", " & ", "&\\\n&", ";\n\n"});
      text += command();
    }
    return text;
  }

  std::string filter() {
    std::string text = pick({"head", "tail", "wc", "grep", "grep"});
    while (!one_in(3)) {
      text += " " + pick({"a",
                          "a",
                          "3",
                          "3",
                          "+3",
                          "-3",
                          "-3c",
                          "-n",
                          "-n3",
                          "-c",
                          "-l",
                          "-e",
                          "-ie",
                          "-ea",
                          "-f",
                          "-r",
                          "-v",
                          "-A",
                          "-m3",
                          "-q",
                          "--",
                          "-",
                          "*",
                          "'*'",
                          "?",
                          "--lines=3",
                          "--color",
                          "--file=a",
                          "--max-count=3",
                          "2>&1"});
    }
    return text;
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }

  std::string pick(std::initializer_list<const char*> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  std::string command() {
    std::string text = word();
    while (!one_in(3)) {
      text += pick({" ", " ", " ", "\t", " \\\n"});
      text += one_in(4) ? redirection() : word();
    }
    return one_in(8) ? text + redirection() : text;
  }

  std::string redirection() {
    if (one_in(2)) return pick({"2>&1", "1>&2", ">&2"});
    return pick({">", "2>", "&>", ">>", "&>>", "<", "> ", "&\\\n>", "'2'>", "3>", "2\\\n>"}) +
           "/dev/null";
  }

  std::string word() {
    std::string text = part();
    while (one_in(2)) {
      text += part();
    }
    return text;
  }

  std::string part() {
    if (one_in(2)) return pick({"a", "b", "x", "1"});
    if (one_in(3)) return one_in(2) ? "'" + oddities() + "'" : '"' + oddities() + '"';
    return one_in(4) ? "\\" + oddity() : oddity();
  }

  std::string oddities() { return one_in(3) ? "" : oddity() + oddities(); }

  std::string oddity() {
    if (one_in(16)) return pick({"{},", "{},a}", "a[ x ]", "a[ ; x ]"});
    if (one_in(8)) {
      return pick(
          {"$(x)", "`x`",  "$a",    "${a:-x}",          "$'\\''",  "$((1))", "<(x)",   "(x)",
           ">b",   "2>&1", "&>b",   "<<b\nx\nb\n",      "<<<x",    "{a,b}",  "{1..2}", "{ x; }",
           "a=",   "a+=",  "time ", "if x; then b; fi", "[[ a ]]", "a() "});
    }
    return pick({"#", "#", "\\\n", "\\", "'", "\"", " ", "\n", "\r", "\v", ";", "&", "|", "!", "{}",
                 "}", ",", "[",    "[ ", "]", " ]", "=", "*",  "?",  "-",  "+", "^", "@", "é"});
  }

  std::mt19937 random_;
};

/// With only an empty folder in PATH, each command comes to the handler. It prints its words as one
/// write, and succeeds or fails by their number, so that both sides of `&&` and `||` get to run.
/// The substitution waits for what runs in the background.
constexpr const char* recorder = R"bash(
  command_not_found_handle() {
    local IFS=$'\1' words
    words="$*"
    printf '%s\1\2' "${words//$'\n'/$'\4'}" >&3
    return $(($# % 2))
  }
  export -f command_not_found_handle
  cd "$PATH" || exit
  for script; do printf '%s\3' "$("$BASH" -c -- "$script" 3>&1 >/dev/null 2>&1)"; done)bash";

std::vector<std::string> pieces_of(const std::string& text, char end) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, end);) {
    std::ranges::replace(piece, '\4', '\n');
    pieces.push_back(piece);
  }
  return pieces;
}

/// One record for each script.
std::vector<std::string> record_in_bash(const std::vector<std::string>& scripts) {
  const TempFolder empty;
  Words arguments = {"/bin/bash", "--norc", "-c", recorder, "bash"};
  arguments.insert(arguments.end(), scripts.begin(), scripts.end());
  std::string output;
  galley::sandbox::run_outside({.arguments = arguments, .folder = ".", .timeout = {}},
                               {{"PATH", empty / ""}},
                               [&](std::string_view bytes) { output += bytes; }, {});
  CHECK(std::filesystem::is_empty(empty / ""));
  return pieces_of(output, '\3');
}

/// Runs each script twice, among files that each argument could name and then with none, and prints
/// the scripts whose output differs.
constexpr const char* file_detector = R"bash(
  mkdir full empty
  for name in a 3 +3 -3 -3c -n -n3 -c -l -e -ie -ea -f -r -v -A -m3 -q -- '*'; do
    printf 'a 3 +3 * -3c -n\n' >"full/$name"
  done
  for script; do
    [ "$(cd full && eval "$script" 2>&1)" = "$(cd empty && eval "$script" 2>&1)" ] || echo "$script"
  done)bash";

std::string scripts_that_read_files(const std::vector<std::string>& scripts) {
  const TempFolder folder;
  Words arguments = {"/bin/bash", "--norc", "-c", file_detector, "bash"};
  arguments.insert(arguments.end(), scripts.begin(), scripts.end());
  std::string output;
  galley::sandbox::run_outside({.arguments = arguments, .folder = folder / "", .timeout = {}},
                               {{"PATH", "/usr/bin:/bin"}},
                               [&](std::string_view bytes) { output += bytes; }, {});
  return output;
}

/// Returns how many commands bash ran.
size_t compare_with_record(const std::string& script, const std::string& record) {
  const std::vector<Words> listed = galley::policy::parse_shell(script).commands;
  std::multiset<Words> left(listed.begin(), listed.end());
  for (const std::string& command : pieces_of(record, '\2')) {
    const Words ran = pieces_of(command, '\1');
    CAPTURE(script);
    CAPTURE(galley::policy::quote_words(ran));
    CHECK(left.extract(ran));
  }
  return listed.size() - left.size();
}

/// The one that macOS has is too old for the handler.
bool has_bash_4() {
  const Words arguments = {"/bin/bash", "-c", "((BASH_VERSINFO >= 4))"};
  return galley::sandbox::run_outside({.arguments = arguments, .folder = "."}, {},
                                      [](std::string_view) {}, {})
             .status == 0;
}

unsigned number_in_variable(const char* name, unsigned fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : fallback;
}

}  // namespace

TEST_CASE("bash runs only the listed commands of a supported script") {
  if (!has_bash_4()) {
    MESSAGE("SKIPPED: /bin/bash is older than version 4.");
    return;
  }
  constexpr size_t scripts_per_seed = 100;
  const unsigned first = number_in_variable("GALLEY_FIRST_SEED", 1);
  for (unsigned seed = first; seed < first + number_in_variable("GALLEY_SEEDS", 3); ++seed) {
    CAPTURE(seed);
    ScriptMaker maker(seed);
    std::vector<std::string> scripts;
    while (scripts.size() < scripts_per_seed) {
      std::string script = maker.script();
      if (galley::policy::parse_shell(script).unsupported_syntax.empty())
        scripts.push_back(std::move(script));
    }
    const std::vector<std::string> records = record_in_bash(scripts);
    REQUIRE(records.size() == scripts.size());
    size_t commands = 0;
    for (size_t at = 0; at < scripts.size(); ++at) {
      commands += compare_with_record(scripts[at], records[at]);
    }
    CHECK(commands > scripts.size() / 2);
  }
}

TEST_CASE("bash runs no filter that opens a file, unless it needs a rule") {
  CHECK(scripts_that_read_files({"echo b | grep b", "echo b | tail a"}) == "echo b | tail a\n");
  const unsigned first = number_in_variable("GALLEY_FIRST_SEED", 1);
  for (unsigned seed = first; seed < first + number_in_variable("GALLEY_SEEDS", 1); ++seed) {
    ScriptMaker maker(seed);
    std::set<std::string> scripts;
    while (scripts.size() < 100) {
      const std::string script = "echo b | " + maker.filter();
      const auto parsed = galley::policy::parse_shell(script);
      if (galley::policy::commands_needing_rules(parsed, {}).size() == 1) scripts.insert(script);
    }
    CAPTURE(seed);
    CHECK(scripts_that_read_files({scripts.begin(), scripts.end()}) == "");
  }
}
