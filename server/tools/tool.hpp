#pragma once

#include <functional>
#include <map>
#include <optional>

#include "changes/draft.hpp"
#include "galley/sandbox/jail.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "model/model.hpp"
#include "policy/policy.hpp"
#include "process/jobs.hpp"
#include "tools/arguments.hpp"
#include "tools/editor.hpp"
#include "tools/outcome.hpp"
#include "tools/skills.hpp"
#include "tools/team.hpp"

namespace galley::tools {

/// What one session's tools work on.
struct ToolContext {
  changes::Draft& draft;
  const sandbox::Jail& jail;
  sandbox::Sandbox& sandbox;
  const sandbox::UserFolders& user;
  process::Launcher& launcher;
  process::Jobs& jobs;
  /// Hosts that the user has allowed for `web_fetch` alone.
  sandbox::Reach& fetch_reach;
  /// May be null.
  Editor* editor = nullptr;
  /// Null for a sub-agent.
  Team* team = nullptr;
  const std::vector<Finding>& findings;
  std::vector<Skill> skills;
  /// By absolute path, the hash of each file as the model last saw it.
  std::map<std::string, std::string> seen;
  /// If set, findings are in this commit's files.
  std::string reviewed_commit;
};

/// What the policy has granted a call.
struct Grant {
  sandbox::Access access = sandbox::Access::read_only;
  sandbox::OutputSink output;
  std::stop_token stop;
  /// Whether a listing or a search may show a file that it has found.
  std::function<bool(policy::Act act, const std::string& path)> may_show;
  /// Takes a further step of the call through the policy, and returns the refusal if there is one.
  std::function<std::optional<std::string>(const Card&, const policy::Request&)> authorize;
};

/// A call that has been understood, and has done nothing yet.
struct Action {
  Card card;
  policy::Request request;
  std::function<Result(const Grant&)> run;
  /// For an edit: what it would do.
  std::function<Edit()> preview;
};

/// Both steps throw an `Error` that tells the model what to do instead.
struct Tool {
  model::ToolSpec spec;
  Action (*prepare)(const Arguments&, ToolContext&);
};

Tool file_read_tool();
Tool file_write_tool();
Tool file_edit_tool();
Tool file_list_tool();
Tool file_search_tool();
Tool shell_execute_tool();
Tool shell_output_tool();
Tool shell_stop_tool();
Tool web_fetch_tool();
Tool todo_write_tool();
Tool report_finding_tool();
Tool skill_load_tool();
Tool editor_diagnostics_tool();
Tool agent_start_tool();
Tool agent_wait_tool();

inline constexpr std::int64_t default_timeout_s = 120;

/// What `work` returns, or what it throws as a failure.
Result catching(const std::function<Result()>& work);

/// Runs what the user typed after `!`, as the user. No tool leads here.
Result run_for_user(const std::string& script, ToolContext& context, const Grant& grant);

/// The same in every mode, since a change would void the provider's cache.
std::vector<model::ToolSpec> specs_for(const ToolContext& context);
Action prepare(const model::ToolCall& call, ToolContext& context);

}  // namespace galley::tools
