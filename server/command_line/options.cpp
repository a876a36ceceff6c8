#include "command_line/options.hpp"

#include <fmt/ranges.h>

#include "galley/sandbox/error.hpp"
#include "remote/address.hpp"

namespace galley::command_line {
namespace {

/// Returns "" for a valid address, as CLI11's validators do.
std::string error_in_address(const std::string& text) {
  try {
    remote::Address::parse(text);
    return "";
  } catch (const Error& failure) {
    return failure.what();
  }
}

}  // namespace

CLI::App* add_command(CLI::App& parent, Arguments& arguments, const char* name,
                      const char* description, const std::function<int()>& action) {
  // A subcommand's callback runs before its parent's, so the innermost command wins.
  return parent.add_subcommand(name, description)->callback([&arguments, action] {
    if (!arguments.action) arguments.action = action;
  });
}

CLI::Option* one_of(CLI::Option* option, const std::vector<std::string>& choices) {
  return option->check(CLI::IsMember(choices).description(""))
      ->type_name(fmt::to_string(fmt::join(choices, "|")));
}

void add_mode(CLI::App& app, std::string& mode, const char* description) {
  one_of(app.add_option("--mode", mode, description), {"plan", "ask", "draft", "bypass", "review"});
}

void add_model(CLI::App& app, std::optional<std::string>& model) {
  app.add_option("--model", model, "One that galley models lists. local downloads one")
      ->type_name("NAME");
}

void add_agent(CLI::App& app, std::optional<std::string>& agent) {
  app.add_option("--agent", agent, "Use another agent, such as claude. --model is then its own")
      ->type_name("AGENT");
}

CLI::Option* add_session_id(CLI::App& app, std::string& id) {
  return app.add_option("--session", id, "Use this session, not the folder's latest")
      ->type_name("ID");
}

CLI::Option* add_roots(CLI::App& app, std::vector<std::string>& roots) {
  return app.add_option("--add-dir", roots, "Work in this folder too")
      ->type_name("DIR")
      ->allow_extra_args(false);
}

void add_environment(CLI::App& app, std::string& environment) {
  app.add_option("--environment", environment, "Use this [environments.NAME], or none")
      ->type_name("NAME");
}

void add_overrides(CLI::App& app, std::vector<std::string>& overrides) {
  app.add_option("--set", overrides, "Override a setting, as in permissions.shell=auto")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

CLI::Option* add_ssh_servers(CLI::App& app, std::vector<std::string>& names) {
  return app.add_option("--ssh", names, "Let commands log in to [ssh.SERVER], with no undo")
      ->type_name("SERVER")
      ->allow_extra_args(false);
}

void add_network(CLI::App& app, cli::WorkspaceOptions& workspace) {
  app.add_option("--allow-host", workspace.hosts, "Let it reach this host")
      ->type_name("HOST")
      ->allow_extra_args(false);
  app.add_option("--forward", workspace.forwarded_ports,
                 "Open this port of the sandbox on this machine")
      ->type_name("PORT")
      ->allow_extra_args(false);
}

void add_session_options(CLI::App& app, Arguments& arguments, const char* about_mode) {
  cli::RunOptions& run = arguments.run;
  add_mode(app, run.mode, about_mode);
  add_model(app, run.model);
  add_agent(app, arguments.agent);
  app.add_flag("--approve", run.approves_edits, "Ask before every edit too");
  CLI::Option* scratch =
      app.add_flag("--scratch", run.scratch, "Work in a new folder below ~/agent-workspace");
  add_roots(app, run.workspace.more_roots)->excludes(scratch);
  add_environment(app, run.workspace.environment);
  add_overrides(app, run.workspace.overrides);
  add_ssh_servers(app, run.workspace.ssh_servers);
  app.add_flag("-c,--continue", run.continues, "Go on with this folder's latest session")
      ->excludes(scratch);
  app.add_option("--session", run.session_id, "Go on with this session")
      ->type_name("ID")
      ->excludes(scratch);
  app.add_flag("--fork", run.forks, "Go on in a copy of the session, in the same draft")
      ->excludes(scratch);
  app.add_flag("--side", run.is_side_chat, "Go on in a copy that can only read")->excludes(scratch);
  app.add_flag("--own-draft", run.copies_draft, "Go on in a copy of the session and its draft")
      ->excludes(scratch)
      ->excludes("--side");
}

void add_remote(CLI::App& app, std::optional<std::string>& address) {
  if (app.get_name() == "sandbox" || app.get_name() == "mcp") return;
  app.add_option_function<std::string>(
         "--remote", [&address](const std::string& text) { address = text; },
         "Work on this project of another machine, over ssh")
      ->type_name("HOST:PATH")
      ->check(CLI::Validator(error_in_address, ""));
  if (CLI::Option* scratch = app.get_option_no_throw("--scratch")) scratch->excludes("--remote");
  for (CLI::App* command : app.get_subcommands({})) {
    add_remote(*command, address);
  }
}

}  // namespace galley::command_line
