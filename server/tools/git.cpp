#include "tools/git.hpp"

#include "changes/diff/blobs.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {
namespace {

/// Keeps warnings out of output that is going to be parsed.
constexpr const char* script =
    R"(printf '\0'; exec 3>&1; )"
    R"(errors=$(git "$@" 2>&1 >&3) || { status=$?; printf %s "$errors"; exit $status; })";

/// Takes the number of paths, the paths, and git's arguments.
constexpr const char* script_for_each =
    R"(printf '\0'; for path in "${@:2:$1}"; do git "${@:$1+2}" "$path"; done 2>/dev/null)";

GitAnswer run_git_script(sandbox::Sandbox& sandbox, sandbox::Command command,
                         const std::vector<std::string>& arguments, const std::stop_token& stop) {
  command.arguments.insert(command.arguments.end(),
                           {"--no-optional-locks", "--literal-pathspecs", "-c",
                            "core.fsmonitor=false", "-c", "core.quotePath=false"});
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  GitAnswer answer;
  const auto collect = [&](std::string_view chunk) {
    answer.output += chunk.substr(0, changes::text_limit - answer.output.size());
  };
  const sandbox::Outcome outcome = sandbox.run(command, collect, stop);
  if (outcome.ending != sandbox::Ending::exited) throw Error("git was stopped.");
  // Before the NUL that each script starts with, the loader may have warned of a stale LD_PRELOAD.
  answer.output.erase(0, answer.output.find('\0') + 1);
  answer.status = outcome.status;
  return answer;
}

}  // namespace

GitAnswer ask_git(sandbox::Sandbox& sandbox, const std::string& folder,
                  const std::vector<std::string>& arguments, const std::stop_token& stop) {
  return run_git_script(sandbox, {.arguments = {"/bin/sh", "-c", script, "sh"}, .folder = folder},
                        arguments, stop);
}

std::string ask_git_about_each(sandbox::Sandbox& sandbox, const std::string& folder,
                               const std::vector<std::string>& arguments,
                               const std::vector<std::string>& paths, const std::stop_token& stop) {
  sandbox::Command command{
      .arguments = {"bash", "-c", script_for_each, "bash", std::to_string(paths.size())},
      .folder = folder};
  command.arguments.insert(command.arguments.end(), paths.begin(), paths.end());
  return run_git_script(sandbox, std::move(command), arguments, stop).output;
}

}  // namespace galley::tools
