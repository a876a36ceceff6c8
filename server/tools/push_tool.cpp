#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "policy/shell_script.hpp"
#include "publish/branch_push.hpp"
#include "secrets/masks.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

std::string push_argument(const Arguments& arguments, const char* name) {
  std::string text(trim(arguments.optional_text(name).value_or("")));
  if (text.find('\0') != std::string::npos || !secrets::masks_in(text).empty())
    throw Error("The argument {} cannot hold a NUL character or a secret's mask.", name);
  return text;
}

/// The push is made from the user's repository, so it can send only what they have accepted.
void require_commits_landed(workspace::Workspace& workspace) {
  const auto is_git_data = [](const changes::Change& change) {
    return change.kind == changes::ChangeKind::git && change.needs_review();
  };
  if (std::ranges::none_of(workspace.changes(), is_git_data)) return;
  throw Error("Not pushed: your commits still wait for the user's review, which comes first.");
}

std::vector<std::string> keys_not_to_push(const workspace::Runtime& runtime) {
  std::vector<std::string> keys;
  for (const secrets::Secret& secret : runtime.secrets()) {
    keys.push_back(secret.value);
  }
  return keys;
}

Action prepare_push(const Arguments& arguments, ToolContext& context) {
  const publish::PushRequest request{.branch = push_argument(arguments, "branch"),
                                     .title = push_argument(arguments, "title"),
                                     .body = push_argument(arguments, "body"),
                                     .base = push_argument(arguments, "base")};
  if (request.branch.empty()) throw Error("Name the branch to push.");
  if (request.title.empty() && !request.body.empty()) throw Error("A body needs a title.");
  const auto repository = sandbox::repository_around(context.jail.roots().front());
  if (!repository) throw Error("The workspace is not in a git repository.");
  const std::string top = repository->worktree;
  const std::vector<std::string> words = {
      "git", "push", publish::remote_for_push(top, context.stop), request.branch};
  const std::string line = policy::quote_words(words);
  // The user's answer is about the commits that they were shown, so only those are sent.
  const auto shown = std::make_shared<std::optional<publish::BranchPush>>();
  const auto describe = [=, &context] {
    require_commits_landed(context.workspace);
    return shown->emplace(top, request, keys_not_to_push(context.runtime), context.stop).describe();
  };
  const auto run = [shown](const Grant& /*grant*/) {
    if (!*shown) throw Error("Not pushed: the user has not been asked.");
    const std::string text = (*shown)->send();
    return Result{.text = text, .summary = std::string(first_line_of(text))};
  };
  // The policy sees the push as a command, so the user's rules for `git push` apply too.
  return {.card = {Kind::other, line, top},
          .request = {.act = policy::Act::execute,
                      .subject = line,
                      .extra_access = policy::ExtraAccess{policy::ExtraAccess::Kind::push}},
          .run = run,
          .describe = describe};
}

}  // namespace

bool has_git_remote(const std::string& root) {
  const auto repository = sandbox::repository_around(root);
  if (!repository) return false;
  try {
    const auto settings = config::read_file(sandbox::join(repository->common_folder, "config"));
    return settings && settings->find("[remote ") != std::string::npos;
  } catch (const std::runtime_error&) {
    return false;
  }
}

Tool git_push_tool() {
  return {{"git_push",
           "Push a branch that you have committed on, with the user's credentials, which commands "
           "lack. With a title, it also opens a draft pull request. Use it only when the user asks "
           "you to push or to open a pull request. It never forces.",
           R"({
    "type": "object", "required": ["branch"], "properties": {
      "branch": {"type": "string"},
      "title": {"type": "string", "description": "Of the pull request"},
      "body": {"type": "string"},
      "base": {"type": "string", "description": "Default: the remote's default branch"}}})"},
          prepare_push};
}

}  // namespace galley::tools
