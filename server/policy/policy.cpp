#include "policy/policy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/host_groups.hpp"

namespace galley::policy {
namespace {

using sandbox::Access;

std::string_view category_of(const Request& request, const Categories& values) {
  if (request.act == Act::execute || request.act == Act::manage_job) return "shell";
  if (request.act == Act::fetch) return "web";
  if (request.act != Act::call_mcp) return "filesystem";
  // Blocking `mcp` blocks the user's own categories too.
  if (values.mcp == Permission::blocked || !values.has(request.mcp.category)) return "mcp";
  return request.mcp.category;
}

std::string describe(const ExtraAccess& need) {
  switch (need.kind) {
    case ExtraAccess::Kind::host:
      return fmt::format("It wants to reach {}, which is not an allowed host.",
                         sandbox::HostGroup::of(need.value).text());
    case ExtraAccess::Kind::port:
      return fmt::format("It wants to reach port {} of this machine.", need.value);
    case ExtraAccess::Kind::readable_path:
      return fmt::format("It wants to read {}, and what it prints goes to the model.", need.value);
    case ExtraAccess::Kind::writable_path:
      return fmt::format("It wants to write {}, with no review and no undo.", need.value);
    case ExtraAccess::Kind::push:
      return "It wants to push with your credentials, which stay outside the sandbox. Undo cannot "
             "take a push back.";
    case ExtraAccess::Kind::no_sandbox:
      break;
  }
  return "It wants to run outside the sandbox: on your real files, with your full rights and no "
         "undo.";
}

/// Applies the policy to one request: first what refuses, then what always asks, then what allows.
class Evaluator {
 public:
  Evaluator(const Request& request, const Situation& situation)
      : request_(request),
        situation_(situation),
        category_(category_of(request, situation.categories)),
        permission_(situation.categories.get(category_)) {
    if (request.act == Act::execute)
      decision_.access = access_in(situation.mode, situation.categories);
    if (request.act == Act::execute && !request.leaves_sandbox())
      decision_.ssh_servers = ssh_servers_in(situation);
  }

  Decision decide() && {
    if (auto reason = reason_to_refuse())
      return {.verdict = Verdict::refuse, .reason = *std::move(reason)};
    if (auto reason = reason_to_always_ask()) return std::move(*this).ask(*std::move(reason));
    if (is_allowed(situation_.rules, request_, situation_.anchors) || runs_unasked()) {
      decision_.verdict = Verdict::allow;
      return std::move(decision_);
    }
    decision_.suggested_rules = suggest_rules(situation_.rules, request_, situation_.anchors);
    if (request_.act == Act::execute && is_sandboxed()) {
      decision_.all_commands =
          is_read_only(situation_.mode) ? AllCommands::shell_auto : AllCommands::draft_mode;
    }
    return std::move(*this).ask(usual_reason());
  }

 private:
  bool is_sandboxed() const { return situation_.protection == Protection::sandbox; }

  const Rule* find_rule(Verdict verdict, Match least) const {
    for (const Rule& rule : situation_.rules) {
      if (rule.verdict == verdict && match(rule, request_, situation_.anchors) >= least)
        return &rule;
    }
    return nullptr;
  }

  std::optional<std::string> reason_to_refuse() const {
    if (situation_.is_side_chat && (request_.in_background || request_.act == Act::manage_job))
      return "A side chat does no work in the background.";
    if (request_.act == Act::manage_job || request_.act == Act::internal) return std::nullopt;
    if (const Rule* rule = find_rule(Verdict::refuse, Match::yes)) {
      return fmt::format("The user's rule {} denies this ({}).\nDo not try it another way.",
                         rule->text, rule->origin);
    }
    if (permission_ == Permission::blocked)
      return fmt::format("The user has blocked {} access.", category_);
    const bool uses_outside_files = request_.leaves_sandbox() ||
                                    request_.asks_for(ExtraAccess::Kind::readable_path) ||
                                    request_.asks_for(ExtraAccess::Kind::writable_path);
    if (uses_outside_files && situation_.categories.filesystem == Permission::blocked)
      return "The user has blocked filesystem access.";
    if ((request_.asks_for(ExtraAccess::Kind::host) || request_.pushes()) &&
        situation_.categories.web == Permission::blocked)
      return "The user has blocked web access.";
    return is_read_only(situation_.mode) ? reason_in_read_only_mode() : std::nullopt;
  }

  std::optional<std::string> reason_in_read_only_mode() const {
    const std::string_view mode = info_of(situation_.mode).id;
    if (request_.act == Act::write)
      return fmt::format("Nothing can be changed in {} mode. Describe the change instead.", mode);
    if (request_.act == Act::call_mcp && !request_.mcp.is_read_only)
      return fmt::format("Only MCP tools that the user has marked read-only run in {} mode.", mode);
    if (request_.mcp.may_write_draft && situation_.servers_write)
      return "That MCP server can write the workspace just now, and you may not.";
    if (request_.act != Act::execute) return std::nullopt;
    if (request_.pushes()) return fmt::format("Nothing is pushed in {} mode.", mode);
    if (request_.extra_access && !request_.asks_for(ExtraAccess::Kind::readable_path))
      return fmt::format("Commands get no extra access in {} mode, except to read.", mode);
    if (!is_sandboxed())
      return fmt::format("Without a sandbox, no command runs in {} mode. Use the file tools.",
                         mode);
    return std::nullopt;
  }

  std::optional<std::string> reason_to_always_ask() const {
    std::string reason;
    if (const auto& need = request_.extra_access) {
      reason = describe(*need);
      if (!need->reason.empty())
        reason += fmt::format(" The agent says: \"{}\"", visible_line(shorten(need->reason, 300)));
    }
    if (const Rule* rule = find_rule(Verdict::refuse, Match::maybe)) {
      reason += fmt::format(" It may be what {} denies ({}).", rule->text, rule->origin);
    } else if (const Rule* asking = find_rule(Verdict::ask, Match::maybe)) {
      reason += fmt::format(" The rule {} asks ({}).", asking->text, asking->origin);
    }
    if (reason.empty()) return std::nullopt;
    return std::string(trim(reason));
  }

  bool runs_unasked() const {
    // An edit needs no question, since the user reviews it before it lands.
    if (request_.act == Act::write) return !situation_.approves_edits;
    if (request_.act == Act::fetch || request_.act == Act::call_mcp) {
      return situation_.mode == Mode::bypass || permission_ == Permission::automatic;
    }
    if (request_.act != Act::execute) return true;
    if (situation_.mode == Mode::bypass) return situation_.protection != Protection::missing;
    return is_sandboxed() &&
           (situation_.mode == Mode::draft || permission_ == Permission::automatic);
  }

  std::string usual_reason() const {
    if (request_.act == Act::write) return "You approve each edit, since /approve is on.";
    if (request_.act != Act::execute) return fmt::format("{} is set to ask.", category_);
    const std::string unsupported_syntax = parse_shell(request_.subject).unsupported_syntax;
    return unsupported_syntax.empty()
               ? "No rule allows it."
               : fmt::format("No rule can allow it, since it has {}.", unsupported_syntax);
  }

  const char* effect() const {
    if (!is_sandboxed()) return "There is no sandbox: it runs with your full rights.";
    if (decision_.access == Access::read_only)
      return "It is sandboxed, and cannot change the workspace.";
    if (request_.asks_for(ExtraAccess::Kind::writable_path)) return "It is otherwise sandboxed.";
    return lands_at_once(situation_.mode, situation_.categories)
               ? "It is sandboxed, and its changes land at once."
               : "It is sandboxed, and its changes wait for your review.";
  }

  Decision ask(std::string reason) && {
    decision_.verdict = Verdict::ask;
    decision_.reason = std::move(reason);
    if (request_.act == Act::execute && !request_.leaves_sandbox())
      decision_.reason += fmt::format("\n{}", effect());
    for (const sandbox::SshServer& server : decision_.ssh_servers) {
      decision_.reason += fmt::format("\nIt can log in to {} ({}). {}", server.name,
                                      server.target(), ssh_server_warning);
    }
    if (request_.act == Act::call_mcp) decision_.reason += "\n" + request_.mcp.effect;
    if (request_.in_background) decision_.reason += "\nIt keeps running in the background.";
    return std::move(decision_);
  }

  const Request& request_;
  const Situation& situation_;
  std::string_view category_;
  Permission permission_;
  Decision decision_;
};

}  // namespace

Decision decide(const Request& request, const Situation& situation) {
  return Evaluator(request, situation).decide();
}

Decision decide_all(std::span<const Request> requests, const Situation& situation) {
  if (requests.size() == 1) return decide(requests.front(), situation);
  Decision all{.verdict = Verdict::allow};
  for (const Request& request : requests) {
    const Decision one = decide(request, situation);
    if (one.verdict == Verdict::refuse)
      return {.reason =
                  fmt::format("Nothing changed, because of {}. {}", request.subject, one.reason)};
    if (one.verdict == Verdict::allow) continue;
    all.verdict = Verdict::ask;
    if (all.reason.find(one.reason) == std::string::npos)
      all.reason += (all.reason.empty() ? "" : "\n") + one.reason;
    all.suggested_rules.insert(all.suggested_rules.end(), one.suggested_rules.begin(),
                               one.suggested_rules.end());
  }
  return all;
}

Access access_in(Mode mode, const Categories& categories) {
  const bool only_reads = is_read_only(mode) || categories.filesystem == Permission::blocked;
  return only_reads ? Access::read_only : Access::read_write;
}

std::vector<sandbox::SshServer> ssh_servers_in(const Situation& situation) {
  // Nothing could keep a login from writing.
  if (access_in(situation.mode, situation.categories) == Access::read_only) return {};
  if (situation.categories.web == Permission::blocked) return {};
  return situation.ssh_servers;
}

bool needs_draft_alone(const Request& request, Mode mode) {
  // A command that has already read the file would write over the edit.
  if (request.act == Act::write) return true;
  if (request.act != Act::execute || request.in_background || is_read_only(mode)) return false;
  // The real files must already have all that the draft has when such a command starts.
  if (request.leaves_sandbox()) return true;
  const ShellScript script = parse_shell(request.subject);
  // Two git commands in one repository would fail on each other's locks.
  return std::ranges::any_of(
      script.commands, [](const Words& words) { return !words.empty() && words.front() == "git"; });
}

}  // namespace galley::policy
