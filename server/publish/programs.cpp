#include "publish/programs.hpp"

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::publish {
namespace {

/// Long enough for a pre-push hook that runs tests.
constexpr auto program_time_limit = std::chrono::minutes(15);
constexpr size_t complaint_limit = 2000;

/// The sandbox library gives a command no input, and mixes its two outputs.
constexpr const char* with_own_streams = R"(exec "$@" <"$0/input" >"$0/output" 2>"$0/errors")";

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

std::string Ran::complaint() const {
  const std::string_view text = trim(errors);
  if (text.empty()) return fmt::format("exit status {}", status);
  return to_utf8(text.substr(text.size() - std::min(text.size(), complaint_limit)));
}

Programs::Programs(std::string folder, std::stop_token stop)
    : folder_(std::move(folder)), stop_(std::move(stop)), environment_(promptless_environment()) {}

bool Programs::has(const std::string& program) const {
  return sandbox::find_program(program, environment_).has_value();
}

std::string Programs::variable(const std::string& name) const {
  const auto found = environment_.find(name);
  return found != environment_.end() ? found->second : "";
}

Ran Programs::run(Words words, std::string_view input, sandbox::Environment variables) const {
  if (stop_.stop_requested()) throw Stopped();
  const std::string name = words.front();
  const auto program = sandbox::find_program(name, environment_);
  if (!program) throw Error("Publishing needs {}, which is not on the PATH.", name);
  words.front() = *program;
  words.insert(words.begin(), {"/bin/sh", "-c", with_own_streams, scratch()});
  variables.insert(environment_.begin(), environment_.end());

  const sandbox::Tree streams(scratch());
  streams.write_file("input", [&](const sandbox::Fd& file) { file.write(input); });
  const sandbox::Outcome outcome = sandbox::run_outside(
      {.arguments = std::move(words), .folder = folder_, .timeout = program_time_limit}, variables,
      [](std::string_view /*bytes*/) {}, stop_);
  if (outcome.ending == sandbox::Ending::stopped) throw Stopped();
  if (outcome.ending == sandbox::Ending::timed_out)
    throw Error("{} was stopped after {} minutes.", name, program_time_limit.count());
  Ran ran{outcome.status, streams.open_file("output").read(), streams.open_file("errors").read()};
  // A daemon that it has started, such as ssh's, may keep them open.
  streams.remove("output");
  streams.remove("errors");
  return ran;
}

void Programs::pause(std::chrono::milliseconds length) const {
  if (!sleep_for(length, stop_)) throw Stopped();
}

Words split(std::string_view text, char separator) {
  Words pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

}  // namespace galley::publish
