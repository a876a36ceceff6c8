#pragma once

#include "galley/sandbox/machine.hpp"

namespace galley::sandbox {

std::string new_container_name();
/// Returns the option that shows this computer's path `source` at `target` in a container.
std::string bind_option(const std::string& source, const std::string& target, bool is_writable);

/// Podman or Docker, run as a program.
class ContainerEngine {
 public:
  struct Result {
    int status = 0;
    std::string output;
    std::string errors;
  };

  /// `command` is the program and the options that come before each of its subcommands.
  ContainerEngine(std::vector<std::string> command, Environment environment)
      : command_(std::move(command)), environment_(std::move(environment)) {}
  static ContainerEngine choose(const ContainerOptions& options);

  const std::vector<std::string>& command() const { return command_; }
  bool is_podman() const;
  /// Returns the options for a container that runs this program, with no network or capabilities.
  std::vector<std::string> executor_options(const std::string& executor) const;

  Result attempt(const std::vector<std::string>& arguments, const std::stop_token& stop) const;
  /// Returns the output, and throws the engine's own words and some advice if it fails.
  std::string run(const std::vector<std::string>& arguments, const std::stop_token& stop) const;
  /// Like `run`, with `stream` as the engine's standard input and output.
  void run_on(int stream, const std::vector<std::string>& arguments,
              const std::stop_token& stop) const;

 private:
  Result execute(int stream, const std::vector<std::string>& arguments,
                 const std::stop_token& stop) const;
  void require_success(const Result& result, const std::string& subcommand) const;

  std::vector<std::string> command_;
  Environment environment_;
};

}  // namespace galley::sandbox
