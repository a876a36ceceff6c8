#pragma once

#include <CLI/CLI.hpp>

#include "command_line/arguments.hpp"

/// Each function adds commands to `program`, with their help and their options. `arguments` must
/// outlive `program`.
namespace galley::command_line {

// These commands give a model a task.
void define_run(CLI::App& program, Arguments& arguments);
void define_attempts(CLI::App& program, Arguments& arguments);
void define_review(CLI::App& program, Arguments& arguments);

// These run another program in a draft.
void define_sandbox(CLI::App& program, Arguments& arguments);
void define_guest(CLI::App& program, Arguments& arguments);

// These act on a stored session's draft, or on the session itself.
void define_draft_commands(CLI::App& program, Arguments& arguments);
void define_publish(CLI::App& program, Arguments& arguments);
void define_sessions(CLI::App& program, Arguments& arguments);

// These set Galley up, or serve an editor.
void define_models_and_setup(CLI::App& program, Arguments& arguments);
void define_mcp(CLI::App& program, Arguments& arguments);
void define_trust(CLI::App& program, Arguments& arguments);
void define_doctor(CLI::App& program, Arguments& arguments);
void define_build_vm(CLI::App& program, Arguments& arguments);
void define_acp(CLI::App& program, Arguments& arguments);

}  // namespace galley::command_line
