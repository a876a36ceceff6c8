#include "policy/command_match.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::policy {
namespace {

using Span = std::span<const std::string>;

constexpr size_t nesting_limit = 8;

/// Programs whose arguments are another command.
bool is_runner(std::string_view word) {
  static const std::set<std::string_view> runners = {
      "alias",   "bash", "builtin", "bundle", "busybox",  "chronic", "command", "dash",
      "doas",    "env",  "eval",    "exec",   "find",     "fish",    "flock",   "ionice",
      "ksh",     "nice", "nohup",   "npx",    "parallel", "pipenv",  "poetry",  "script",
      "setsid",  "sh",   "stdbuf",  "strace", "su",       "sudo",    "taskset", "time",
      "timeout", "trap", "unshare", "uv",     "uvx",      "watch",   "xargs",   "zsh"};
  return runners.contains(sandbox::name_of(word));
}

/// Programs that are harmless or not by their arguments alone.
bool needs_exact_shape(std::string_view word) {
  static const std::set<std::string_view> names = {"awk",  "chmod",  "chown", "curl", "dd",
                                                   "mv",   "node",   "perl",  "php",  "rm",
                                                   "ruby", "source", "wget",  "."};
  const std::string_view name = sandbox::name_of(word);
  return is_runner(name) || names.contains(name) || name.starts_with("python");
}

bool has_subcommands(std::string_view word) {
  static const std::set<std::string_view> names = {
      "apt", "brew", "bun",     "cargo", "deno", "docker", "dotnet", "gh",
      "git", "go",   "kubectl", "npm",   "pip",  "pip3",   "pnpm",   "yarn"};
  return names.contains(sandbox::name_of(word));
}

bool is_short_options(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && word[1] != '-';
}

/// Whether `wanted` is among the arguments in order, with short options in any order and grouping.
bool appears_in(Span wanted, Span arguments) {
  std::string letters;
  for (const std::string& argument : arguments) {
    if (is_short_options(argument)) letters += argument;
    if (argument.starts_with("--")) letters += argument.substr(2, 1);
  }
  auto next = arguments.begin();
  for (const std::string& word : wanted) {
    if (is_short_options(word)) {
      if (word.find_first_not_of(letters, 1) != std::string::npos) return false;
    } else if (word.starts_with("--")) {
      const auto is_it = [&](const std::string& argument) {
        return argument == word || argument.starts_with(word + "=");
      };
      if (std::ranges::none_of(arguments, is_it)) return false;
    } else {
      next = std::find(next, arguments.end(), word);
      if (next++ == arguments.end()) return false;
    }
  }
  return true;
}

/// Whether the words agree up to one that only bash can work out.
bool could_expand_to(Span wanted, Span command) {
  for (size_t at = 0; at < std::min(wanted.size(), command.size()); ++at) {
    if (command[at].find_first_of("$*?[{") != std::string::npos && command[at] != "[") return true;
    if (sandbox::name_of(command[at]) != sandbox::name_of(wanted[at])) break;
  }
  return false;
}

/// All words of a script, with those that are scripts themselves taken apart too.
void flatten(const ShellScript& script, size_t depth, Words& words) {
  std::vector<Words> groups = script.commands;
  groups.push_back(script.other_words);
  for (const Words& group : groups) {
    for (const std::string& word : group) {
      const bool may_be_script = word.find_first_of(" \t\n;|&(`'\"\\") != std::string::npos;
      if (may_be_script && depth < nesting_limit) {
        flatten(parse_shell(word), depth + 1, words);
      } else {
        words.push_back(word);
      }
    }
  }
}

bool may_be_hidden_in(Span wanted, const ShellScript& script) {
  const auto runs_another = [](const Words& command) { return is_runner(command.front()); };
  if (script.unsupported_syntax.empty() && std::ranges::none_of(script.commands, runs_another))
    return false;
  Words words;
  flatten(script, 0, words);
  const auto name = std::ranges::find(words, sandbox::name_of(wanted.front()), sandbox::name_of);
  return name != words.end() && appears_in(wanted.subspan(1), Span(std::next(name), words.end()));
}

Match match_command(const CommandPattern& pattern, Words command, bool is_in_doubt) {
  const Span wanted = pattern.words;
  if (is_in_doubt && could_expand_to(wanted, command)) return Match::maybe;
  if (sandbox::name_of(command.front()) != sandbox::name_of(wanted.front())) return Match::no;
  command.front() = wanted.front();
  if (pattern.covers(command)) return Match::yes;
  // An exact rule leaves the command with further arguments alone.
  if (!pattern.is_prefix && CommandPattern{pattern.words}.covers(command)) return Match::no;
  return appears_in(wanted.subspan(1), Span(command).subspan(1)) ? Match::maybe : Match::no;
}

}  // namespace

CommandPattern CommandPattern::parse(std::string_view text) {
  if (text.empty()) return {};
  const bool is_prefix = text.ends_with(":*");
  if (is_prefix) text.remove_suffix(2);
  const ShellScript script = parse_shell(text);
  if (!script.unsupported_syntax.empty())
    throw Error("has {}, which no rule can match", script.unsupported_syntax);
  if (script.has_redirection) throw Error("has a redirection, which no rule can match");
  if (script.commands.size() != 1) throw Error("must name exactly one command");
  if (text.ends_with('*')) throw Error("ends in *. To take any further words, end it in :*");
  return {script.commands.front(), is_prefix};
}

bool CommandPattern::covers(const Words& command) const {
  if (!is_prefix) return command == words;
  return command.size() >= words.size() && std::equal(words.begin(), words.end(), command.begin());
}

Match match(const CommandPattern& pattern, const ShellScript& script) {
  if (pattern.words.empty()) return Match::yes;
  Match result = may_be_hidden_in(pattern.words, script) ? Match::maybe : Match::no;
  for (const Words& command : script.commands) {
    result = std::max(result, match_command(pattern, command, !script.unsupported_syntax.empty()));
  }
  return result;
}

std::string pattern_for(const Words& command) {
  const std::string second = command.size() > 1 ? command[1] : "";
  size_t length = 1;
  if (has_subcommands(command.front())) length = second == "run" || second == "exec" ? 3 : 2;
  const bool is_module = sandbox::name_of(command.front()).starts_with("python") && second == "-m";
  if (needs_exact_shape(command.front())) length = is_module ? 3 : command.size() + 1;
  const bool ends_in_option =
      length > 1 && length <= command.size() && command[length - 1].starts_with('-');
  if (length > command.size() || ends_in_option) return quote_words(command);
  return quote_words(Span(command).first(length)) + ":*";
}

}  // namespace galley::policy
