#include "policy/rule.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/hosts.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::policy {
namespace {

using Names = std::span<const std::string_view>;

Act parse_tool(std::string_view name) {
  static const std::map<std::string_view, Act> acts = {
      {"bash", Act::execute},    {"shell_execute", Act::execute}, {"file_read", Act::read},
      {"file_list", Act::list},  {"file_search", Act::search},    {"file_write", Act::write},
      {"file_edit", Act::write}, {"apply_patch", Act::write},     {"web_fetch", Act::fetch},
      {"mcp", Act::call_mcp}};
  const auto found = acts.find(name);
  if (found != acts.end()) return found->second;
  throw Error(
      "names no tool. Use bash, file_read, file_list, file_search, file_write, file_edit, "
      "apply_patch, web_fetch or mcp");
}

void check_pattern(Rule& rule) {
  if (rule.act == Act::execute) rule.command = CommandPattern::parse(rule.pattern);
  if (rule.pattern.empty() || rule.act == Act::execute || rule.act == Act::call_mcp) return;
  if (rule.act == Act::fetch) {
    sandbox::HostPattern::parse(rule.pattern);
    return;
  }
  if (rule.pattern.ends_with(":*"))
    throw Error("has :*, which is for commands. Write a path such as src/**");
  if (std::ranges::count(sandbox::components(rule.pattern), "..") > 0)
    throw Error("has .. in its path");
}

bool matches_name(std::string_view pattern, std::string_view name) {
  return ::fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

/// A pattern that matches a folder covers all that is in it.
bool matches_start(Names pattern, Names path) {
  // Only the last `**` ever has to take more names. Trying each would take exponential time.
  std::optional<Names> after_stars;
  Names untaken;
  while (!pattern.empty()) {
    const std::string_view next = pattern.front();
    pattern = pattern.subspan(1);
    if (next == ".") continue;
    if (next == "**") {
      after_stars = pattern;
      untaken = path;
    } else if (!path.empty() && matches_name(next, path.front())) {
      path = path.subspan(1);
    } else if (after_stars && !untaken.empty()) {
      pattern = *after_stars;
      path = untaken = untaken.subspan(1);
    } else {
      return false;
    }
  }
  return true;
}

/// As in `.gitignore`, a bare name matches at any depth.
bool matches_path(std::string pattern, const std::string& path, const Anchors& anchors) {
  std::vector<std::string> starts = anchors.roots;
  if (pattern.starts_with('/')) {
    starts = {"/"};
  } else if (pattern.starts_with("~/")) {
    starts = {anchors.home};
    pattern.erase(0, 1);
  } else if (matches_at_any_depth(pattern)) {
    pattern.insert(0, "**/");
    // `file_read` reaches beyond the roots, where `*.pem` must hold too.
    if (!sandbox::is_within_any(path, anchors.roots)) starts = {"/"};
  }
  return std::ranges::any_of(starts, [&](const std::string& start) {
    return sandbox::is_within(path, start) &&
           matches_start(sandbox::components(pattern),
                         sandbox::components(sandbox::relative_to(path, start)));
  });
}

bool concerns(const Rule& rule, Act act) {
  if (rule.act != Act::read) return rule.act == act;
  // A failed edit quotes the file, so what may not be read may not be edited either.
  if (act == Act::write) return rule.verdict == Verdict::refuse;
  return act == Act::read || act == Act::list || act == Act::search;
}

bool matches_subject(const Rule& rule, const Request& request, const Anchors& anchors) {
  if (!concerns(rule, request.act)) return false;
  if (rule.pattern.empty()) return true;
  if (rule.act == Act::fetch) {
    return sandbox::HostPattern::parse(rule.pattern)
        .matches(sandbox::Destination::parse(request.subject));
  }
  if (rule.act == Act::call_mcp) {
    return matches_name(
        rule.pattern.find(':') == std::string::npos ? rule.pattern + ":*" : rule.pattern,
        request.subject);
  }
  return matches_path(rule.pattern, request.subject, anchors);
}

std::string escape_glob(std::string_view path) {
  std::string escaped;
  for (const char character : path) {
    if (std::string_view("*?[\\").find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  // A rule is read without the white space around its pattern.
  if (escaped.find_last_of(" \t\r\n") == escaped.size() - 1)
    escaped.insert(escaped.size() - 1, "[").append("]");
  return escaped;
}

bool allows_command(std::span<const Rule> rules, const Words& command) {
  return std::ranges::any_of(rules, [&](const Rule& rule) {
    return rule.verdict == Verdict::allow && rule.act == Act::execute &&
           rule.command.covers(command);
  });
}

std::vector<std::string> suggest_command_rules(std::span<const Rule> rules,
                                               const ShellScript& script, const Anchors& anchors) {
  if (!script.unsupported_syntax.empty()) return {};
  std::vector<std::string> suggested;
  for (const Words& command : commands_needing_rules(script, anchors.stays_in_roots)) {
    if (allows_command(rules, command)) continue;
    std::string text = fmt::format("bash({})", pattern_for(command));
    if (std::ranges::count(suggested, text) == 0) suggested.push_back(std::move(text));
  }
  return suggested;
}

}  // namespace

Rule Rule::parse(Verdict verdict, std::string text, std::string origin) {
  Rule rule{.verdict = verdict, .text = std::move(text), .origin = std::move(origin)};
  const std::string_view whole = trim(rule.text);
  const size_t open = whole.find('(');
  if (open != std::string_view::npos) {
    if (!whole.ends_with(')')) throw Error("does not end in )");
    rule.pattern = trim(whole.substr(open + 1, whole.size() - open - 2));
    if (rule.pattern.empty()) throw Error("has nothing in its parentheses");
    if (rule.pattern == "*") rule.pattern.clear();
  }
  rule.act = parse_tool(whole.substr(0, open));
  check_pattern(rule);
  return rule;
}

bool matches_at_any_depth(std::string_view pattern) {
  if (pattern.starts_with('/') || pattern.starts_with("~/")) return false;
  return pattern.starts_with("**/") || pattern.find('/') >= pattern.size() - 1;
}

Match match(const Rule& rule, const Request& request, const Anchors& anchors) {
  if (rule.act == Act::execute && request.act == Act::execute)
    return match(rule.command, parse_shell(request.subject));
  return matches_subject(rule, request, anchors) ? Match::yes : Match::no;
}

bool is_allowed(std::span<const Rule> rules, const Request& request, const Anchors& anchors) {
  if (request.act != Act::execute) {
    return std::ranges::any_of(rules, [&](const Rule& rule) {
      return rule.verdict == Verdict::allow && matches_subject(rule, request, anchors);
    });
  }
  const ShellScript script = parse_shell(request.subject);
  const auto is_covered = [&](const Words& command) { return allows_command(rules, command); };
  return script.unsupported_syntax.empty() && !script.commands.empty() &&
         std::ranges::all_of(commands_needing_rules(script, anchors.stays_in_roots), is_covered);
}

std::vector<std::string> suggest_rules(std::span<const Rule> rules, const Request& request,
                                       const Anchors& anchors) {
  if (request.act == Act::execute)
    return suggest_command_rules(rules, parse_shell(request.subject), anchors);
  if (request.act == Act::fetch)
    return {fmt::format("web_fetch({})", sandbox::Destination::parse(request.subject).host)};
  if (request.act == Act::call_mcp) return {fmt::format("mcp({})", escape_glob(request.subject))};
  if (request.act != Act::write) return {};
  const std::string& root = anchors.roots.front();
  const bool is_in_first = sandbox::is_within(request.subject, root);
  const std::string path = is_in_first
                               ? sandbox::join(".", sandbox::relative_to(request.subject, root))
                               : request.subject;
  return {fmt::format("file_edit({})", escape_glob(path))};
}

}  // namespace galley::policy
