#include "publish/programs.hpp"

#include "base/countdown.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::publish {
namespace {

/// Long enough for a pre-push hook that runs tests.
constexpr auto program_time_limit = std::chrono::minutes(15);

sandbox::Environment promptless_environment() {
  sandbox::Environment environment = sandbox::unattended(sandbox::current_environment());
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GPG_TTY", "GH_FORCE_TTY",
                           "CLICOLOR_FORCE"}) {
    environment.erase(name);
  }
  environment["GIT_ASKPASS"] = "";
  environment["SSH_ASKPASS_REQUIRE"] = "never";
  environment["GCM_INTERACTIVE"] = "never";
  environment["GH_PROMPT_DISABLED"] = "1";
  environment["GH_NO_UPDATE_NOTIFIER"] = "1";
  return environment;
}

}  // namespace

Programs::Programs(std::string folder, std::stop_token stop)
    : folder_(std::move(folder)), stop_(std::move(stop)), environment_(promptless_environment()) {}

bool Programs::has(const std::string& program) const {
  return sandbox::find_program(program, environment_).has_value();
}

sandbox::Command Programs::command(Strings words, sandbox::Environment variables) const {
  const auto program = sandbox::find_program(words.front(), environment_);
  if (!program) throw Error("Publishing needs {}, which is not on the PATH.", words.front());
  words.front() = *program;
  return {.arguments = std::move(words),
          .folder = folder_,
          .timeout = program_time_limit,
          .variables = std::move(variables)};
}

process::Git Programs::git(Strings options, sandbox::Environment variables) const {
  options.insert(options.begin(), "git");
  return {launcher_, command(std::move(options), std::move(variables)), stop_};
}

process::ProgramResult Programs::run(Strings words) const {
  return process::run_program(launcher_, command(std::move(words)), "", stop_);
}

void Programs::pause(std::chrono::milliseconds length) const {
  if (!sleep_for(length, stop_)) throw Stopped("Stopped.");
}

}  // namespace galley::publish
