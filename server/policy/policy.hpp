#pragma once

#include <span>

#include "galley/sandbox/sandbox.hpp"
#include "policy/landing.hpp"
#include "policy/rule.hpp"

namespace galley::policy {

/// Whether there is a sandbox, and if not, whether the user chose that.
enum class Protection : std::uint8_t { sandbox, turned_off, missing };

/// All that `decide` needs to know of a session.
struct Situation {
  Mode mode = Mode::ask;
  Categories categories;
  std::vector<Rule> rules;
  Anchors anchors;
  Protection protection = Protection::sandbox;
  /// The user has asked to approve every edit.
  bool approves_edits = false;
  /// The draft and its background commands belong to another session.
  bool is_side_chat = false;
  /// Sandboxed MCP servers can write the draft just now, on behalf of another agent.
  bool servers_write = false;
  /// The SSH servers that the user has turned on.
  std::vector<sandbox::SshServer> ssh_servers;
};

struct Decision {
  Verdict verdict = Verdict::refuse;
  /// The reason is written for the user if the verdict is to ask, and for the model if it is to
  /// refuse.
  std::string reason;
  /// How much of the draft a command may write.
  sandbox::Access access = sandbox::Access::read_only;
  /// The `allow` rules that would spare the user this question from now on.
  std::vector<std::string> suggested_rules;
  /// What would spare them this question along with those for all other sandboxed commands.
  AllCommands all_commands = AllCommands::not_offered;
  /// Where a command may log in.
  std::vector<sandbox::SshServer> ssh_servers;
};

/// The one decision that every tool call passes.
Decision decide(const Request& request, const Situation& situation);
/// For a call that writes several files: the strictest verdict, with the reasons for it.
Decision decide_all(std::span<const Request> requests, const Situation& situation);

/// Whether a call must not overlap other agents' edits and commands.
bool needs_draft_alone(const Request& request, Mode mode);
/// How much of the draft a command or an MCP server may write.
sandbox::Access access_in(Mode mode, const Categories& categories);
/// Returns the SSH servers that are turned on and at which a command may log in just now.
std::vector<sandbox::SshServer> ssh_servers_in(const Situation& situation);

inline constexpr std::string_view ssh_server_warning =
    "What happens there has no review and no undo.";

}  // namespace galley::policy
