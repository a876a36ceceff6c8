#pragma once

#include <functional>
#include <string>
#include <vector>

#include "galley/sandbox/environment.hpp"

namespace galley::sandbox {

/// Names what a child is doing between fork and exec, for the message if that fails. It holds only
/// pointers, since the child may not allocate.
struct SetupStep {
  const char* action = "";
  const char* subject = "";

  /// Returns true, so that it can stand in a chain of steps.
  bool begin(const char* next_action, const char* next_subject = "") {
    *this = {next_action, next_subject};
    return true;
  }
};

struct ProgramStart {
  /// The first argument is the program's absolute path.
  std::vector<std::string> arguments;
  Environment environment;
  /// These become descriptors 0, 1 and so on. The process inherits no others.
  std::vector<int> descriptors;
  /// Runs between fork and exec, so it may only make system calls. False leaves `errno` set.
  std::function<bool(SetupStep&)> prepare;
};

/// Forks and executes a program in a session of its own, and returns its process id. It is killed
/// when the calling thread ends, unless `prepare` undoes that.
int start_program(const ProgramStart& program);

}  // namespace galley::sandbox
