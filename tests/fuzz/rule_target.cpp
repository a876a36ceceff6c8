// An input is a rule, and then a command, path or host.
#include <set>

#include "galley/sandbox/hosts.hpp"
#include "galley/sandbox/paths.hpp"
#include "policy/rule.hpp"
#include "target.hpp"

namespace galley::fuzz {
namespace {

using policy::Act;
using policy::Rule;

policy::Anchors anchors() {
  return {{"/project", "/other"}, "/home/user", [](const std::string& folder) {
            return !folder.starts_with('/');
          }};
}

Rule allow_rule(const std::string& text) {
  return Rule::parse(policy::Verdict::allow, text, "");
}

/// Subjects in the form that the tools give them.
std::vector<policy::Request> requests_for(const std::string& subject) {
  std::vector<policy::Request> requests = {{Act::execute, subject}};
  if (has_nul(subject)) return requests;
  requests.push_back({Act::call_mcp, "server:" + subject + "x"});
  std::string path = subject.starts_with('/') ? "/" : "/project";
  for (const std::string_view name : sandbox::components(subject)) {
    if (name != "." && name != "..") path = sandbox::join(path, name);
  }
  requests.push_back({Act::read, path});
  if (path != "/" && path != "/project") requests.push_back({Act::write, path});
  if (const auto host = unless_refused([&] { return sandbox::Destination::parse(subject); }))
    requests.push_back({Act::fetch, sandbox::Destination{host->host, 443}.text()});
  return requests;
}

void check_text_of(const Rule& rule) {
  if (rule.act != Act::execute || rule.command.words.empty()) return;
  const Rule again = allow_rule(fmt::format("bash({}{})", policy::quote_words(rule.command.words),
                                            rule.command.is_prefix ? ":*" : ""));
  require(again.command.words == rule.command.words &&
              again.command.is_prefix == rule.command.is_prefix,
          "a command's rule can be written out and read back");
}

/// What "always allow" stores.
void check_shapes_of(const policy::Request& request) {
  std::vector<Rule> rules;
  std::ranges::transform(policy::suggest_rules({}, request, anchors()), std::back_inserter(rules),
                         allow_rule);
  if (rules.empty()) return;
  require(policy::is_allowed(rules, request, anchors()), "a request's suggested rules allow it");
  policy::Request other = request;
  if (request.act == Act::fetch) other.subject = "www." + std::string(70, 'x') + ".org:443";
  if (request.act == Act::execute)
    other.subject += "\n" + std::string(other.subject.size(), 'x') + "x";
  if (request.act == Act::write || request.act == Act::call_mcp) other.subject += "x";
  require(!policy::is_allowed(rules, other, anchors()),
          "a request's suggested rules allow no stranger");
}

/// The parts that need no rule must not carry a command that does.
void check_implied_commands(const policy::Request& request) {
  require(!policy::is_allowed({}, request, anchors()), "with no rule, no command is allowed");
  const policy::ShellScript script = policy::parse_shell(request.subject);
  if (!script.unsupported_syntax.empty() || script.commands.empty()) return;
  const auto needing = policy::commands_needing_rules(script, anchors().stays_in_roots);
  for (const policy::Words& command : script.commands) {
    if (std::ranges::count(needing, command) > 0) continue;
    require(std::set<std::string>{"cd", "grep", "head", "tail", "wc"}.contains(command.front()),
            "only cd and the filters can do without a rule");
    const Rule denial = Rule::parse(policy::Verdict::refuse, "bash(" + command.front() + ":*)", "");
    require(policy::match(denial, request, anchors()) == policy::Match::yes,
            "a part that needs no rule can still be denied");
  }
  const policy::ShellScript with_file = policy::parse_shell(request.subject + " -- -- x file");
  const policy::Words& last = with_file.commands.back();
  if (last.size() < 5 || last.back() != "file") return;
  require(policy::commands_needing_rules(with_file, anchors().stays_in_roots).back() == last,
          "a command that names a file needs a rule");
}

void check_rule(std::string_view input) {
  const auto fields = fields_of<2>(input);
  const auto rule = unless_refused([&] { return allow_rule(fields[0]); });
  if (rule) check_text_of(*rule);
  check_implied_commands({Act::execute, fields[1]});
  for (const policy::Request& request : requests_for(fields[1])) {
    check_shapes_of(request);
    if (!rule) continue;
    const policy::Match match = policy::match(*rule, request, anchors());
    require(match == policy::Match::yes || !policy::is_allowed({&*rule, 1}, request, anchors()),
            "what a rule would allow, it would also deny");
  }
}

}  // namespace

Target rule_target() {
  return {"rule",
          check_rule,
          {"bash(git commit:*)\fgit commit -m 'a b' && npm run test",
           "bash(make:*)\fcd src && make 2>&1 | grep -A3 -e error | tail -n 5",
           "bash(rm -rf:*)\fsudo sh -c 'rm -f -r $x'", "bash(python3 -m pytest)\fpython3 -m pytest",
           "file_edit(src/**/*.c)\fsrc/a/[b].c", "file_read(~/.ssh)\f/home/user/.ssh/id",
           "web_fetch(*.example.com)\fdocs.example.com", "mcp(server:get_*)\fget_issue"}};
}

}  // namespace galley::fuzz
