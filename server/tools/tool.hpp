#pragma once

#include <functional>
#include <map>
#include <optional>

#include "model/model.hpp"
#include "policy/policy.hpp"
#include "tools/arguments.hpp"
#include "tools/editor.hpp"
#include "tools/outcome.hpp"
#include "tools/subagent_control.hpp"
#include "workspace/runtime.hpp"

namespace galley::tools {

/// A folder with a SKILL.md. The model is told of it, and loads it if a task calls for it.
struct Skill {
  std::string name;
  std::string description;
  /// These two are absolute, with links resolved. `file` is the SKILL.md, however that is spelled.
  std::string folder;
  std::string file;
};

/// Returns the roots' skills, and then the user's. Of two with one name, the first counts.
/// `notices` gets the reason for each file that looks like a skill but cannot be used.
std::vector<Skill> find_skills(const sandbox::Jail& jail, const sandbox::UserFolders& user,
                               const std::function<bool(const std::string&)>& may_read,
                               std::vector<std::string>& notices);

/// A part of a call that needs a policy decision of its own.
struct Step {
  Card card;
  policy::Request request;
};

/// What one agent's tools work on. Only that agent's thread uses it.
struct ToolContext {
  workspace::Workspace& workspace;
  workspace::Runtime& runtime;
  /// Returns the hosts that the user has allowed for `web_fetch` alone.
  std::function<sandbox::Reach()> fetch_reach;
  /// Null unless an editor shares its diagnostics.
  Editor* editor = nullptr;
  /// Null for a sub-agent, which starts none of its own.
  SubagentControl* subagents = nullptr;
  /// By absolute path, each file as the model last saw it, in the stored form of `SeenFile`.
  std::map<std::string, std::string> seen;
  /// A longer result does not reach the model whole.
  size_t result_limit = std::string::npos;
  /// If set, a code review's findings refer to this commit's files.
  std::string reviewed_commit;
  std::vector<Skill> skills;
  std::string model_name;
  /// `authorize` and `stop` belong to the present call. A tool needs them if it must ask a server
  /// before it has an action.
  std::function<void(const Step&)> authorize;
  std::stop_token stop;
  const sandbox::Jail& jail = workspace.jail();
  secrets::KnownSecrets& secrets = *workspace.secrets().known();
};

/// What the policy has granted a call, and what the call may use while it runs.
struct Grant {
  sandbox::Access access = sandbox::Access::read_only;
  sandbox::OutputSink output;
  std::stop_token stop;
  /// Whether a listing or a search may show the model a file that it has found.
  std::function<bool(policy::Act act, const std::string& path)> may_show;
  /// Takes a further step, such as a redirect, through the policy. Throws if it is refused.
  std::function<void(const Step&)> authorize;
  std::function<Result(const std::string& question, const std::vector<std::string>& choices)>
      ask_user;
  std::vector<sandbox::SshServer> ssh_servers;
};

/// What a call does to one file, as the call of a tool for one file that would do the same.
struct CallPart {
  policy::Request request;
  model::ToolCall call;
};

/// A call that has been parsed and checked, and has done nothing yet.
struct Action {
  Card card;
  policy::Request request;
  std::function<Result(const Grant&)> run;
  /// For an edit: what it would do.
  std::function<std::vector<Edit>()> preview;
  /// These steps must be allowed before `preview` or `run` is called.
  std::vector<Step> prerequisites;
  /// For a patch: one for each path that it writes, the subject of `request` among them.
  std::vector<CallPart> parts;
  /// If set, the question starts with what this returns. It throws if the call cannot run.
  std::function<std::string()> describe;

  /// Returns the requests of `parts`, or else `request`. The call runs only if all are allowed.
  std::vector<policy::Request> requests() const;
};

/// `prepare`, and the action's `run`, throw an `Error` that tells the model what to do instead.
struct Tool {
  model::ToolSpec spec;
  Action (*prepare)(const Arguments&, ToolContext&);
};

Tool file_read_tool();
Tool file_write_tool();
Tool file_edit_tool();
Tool apply_patch_tool();
Tool file_list_tool();
Tool file_search_tool();
Tool shell_execute_tool();
Tool shell_output_tool();
Tool shell_stop_tool();
Tool web_fetch_tool();
Tool todo_write_tool();
Tool ask_user_tool();
Tool report_finding_tool();
Tool skill_load_tool();
Tool editor_diagnostics_tool();
Tool code_symbol_tool();
Tool agent_start_tool();
Tool agent_wait_tool();
Tool git_push_tool();

bool has_git_remote(const std::string& root);

/// Returns the finding with its path as it is shown, and with its anchor. Throws if the reviewed
/// code has no such lines.
Finding anchored(Finding finding, const ToolContext& context, const std::stop_token& stop);

inline constexpr std::int64_t default_timeout_s = 120;

/// Returns what `work` returns, or what it throws as a failed result.
Result result_or_failure(const std::function<Result()>& work);

/// Runs what the user typed after `!`, unconfined and in `folder`. No tool leads here.
Result run_for_user(const std::string& script, const std::string& folder,
                    workspace::ProjectSecrets& secrets, const Grant& grant);

/// Galley's own tools. They are the same in every mode, to keep the provider's prompt cache valid.
/// The model's name decides which tools for editing it is offered. Any model may call the others,
/// as it may after a change of model, when it finds them in the history.
std::vector<model::ToolSpec> specs_for(const ToolContext& context);
Action prepare(const model::ToolCall& call, ToolContext& context);

}  // namespace galley::tools
