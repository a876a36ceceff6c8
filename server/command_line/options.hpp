#pragma once

#include <CLI/CLI.hpp>

#include "command_line/arguments.hpp"

/// The options that several commands have.
namespace galley::command_line {

/// Adds a command which, if it is named, makes `action` the `arguments.action`.
CLI::App* add_command(CLI::App& parent, Arguments& arguments, const char* name,
                      const char* description, const std::function<int()>& action);

CLI::Option* one_of(CLI::Option* option, const std::vector<std::string>& choices);

void add_mode(CLI::App& app, std::string& mode, const char* description);
void add_model(CLI::App& app, std::optional<std::string>& model);
void add_agent(CLI::App& app, std::optional<std::string>& agent);
CLI::Option* add_session_id(CLI::App& app, std::string& id);
CLI::Option* add_roots(CLI::App& app, std::vector<std::string>& roots);
void add_environment(CLI::App& app, std::string& environment);
void add_overrides(CLI::App& app, std::vector<std::string>& overrides);
CLI::Option* add_ssh_servers(CLI::App& app, std::vector<std::string>& names);
void add_network(CLI::App& app, cli::WorkspaceOptions& workspace);
/// Adds what a conversation and `galley run` have in common.
void add_session_options(CLI::App& app, Arguments& arguments, const char* about_mode);
/// Adds `--remote` to `app`, and to each command below it that can run on another machine.
void add_remote(CLI::App& app, std::optional<std::string>& address);

}  // namespace galley::command_line
