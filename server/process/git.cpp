#include "process/git.hpp"

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::process {

Git::Git(Launcher& launcher, std::string folder, std::stop_token stop)
    : launcher_(launcher),
      base_{.arguments = {"git", "--no-optional-locks", "--literal-pathspecs", "-c",
                          "core.fsmonitor=false", "-c", "core.quotePath=false"},
            .folder = std::move(folder)},
      stop_(std::move(stop)),
      output_limit_(read_limit) {}

Git::Git(Launcher& launcher, sandbox::Command base, std::stop_token stop)
    : launcher_(launcher), base_(std::move(base)), stop_(std::move(stop)) {}

sandbox::Command Git::command_for(const Arguments& arguments) const {
  sandbox::Command command = base_;
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

ProgramResult Git::try_run(const Arguments& arguments, std::string_view input,
                           Streams streams) const {
  return run_program(launcher_, command_for(arguments), input, stop_, output_limit_, streams);
}

std::string Git::run(const Arguments& arguments, std::string_view input) const {
  ProgramResult result = try_run(arguments, input);
  if (result.status == 0) return std::move(result.output);
  // The subcommand follows any `-c name=value`.
  const std::string& subcommand = arguments.at(arguments.front() == "-c" ? 2 : 0);
  throw Error("git {} failed: {}", subcommand, result.error_text());
}

std::string Git::line(const Arguments& arguments, std::string_view input) const {
  return std::string(without_ending(run(arguments, input)));
}

std::string Git::line_or_empty(const Arguments& arguments) const {
  const ProgramResult result = try_run(arguments);
  return result.status == 0 ? std::string(without_ending(result.output)) : "";
}

std::string Git::run_for_each(const Arguments& arguments, const Arguments& paths) const {
  constexpr const char* script =
      R"(while IFS= read -r -d '' path; do "$@" "$path" </dev/null; done)";
  sandbox::Command command = command_for(arguments);
  // With a socket as its input, bash would otherwise read ~/.bashrc.
  command.arguments.insert(command.arguments.begin(), {"bash", "--norc", "-c", script, "bash"});
  std::string input;
  for (const std::string& path : paths) {
    input += path + '\0';
  }
  return run_program(launcher_, std::move(command), input, stop_, output_limit_).output;
}

}  // namespace galley::process
