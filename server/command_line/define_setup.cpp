#include "acp/server.hpp"
#include "command_line/definitions.hpp"
#include "command_line/options.hpp"

namespace galley::command_line {

void define_models_and_setup(CLI::App& program, Arguments& arguments) {
  add_command(program, arguments, "models", "List the models and other agents in reach",
              cli::print_models)
      ->footer(
          "Galley uses ANTHROPIC_API_KEY or OPENAI_API_KEY, or a running Ollama, llama.cpp or\n"
          "LM Studio. Name others in ~/.config/galley/config.toml, and pick one with --model.\n"
          "Each agent:NAME is another coding agent, which --agent NAME runs in the draft.");
  add_command(program, arguments, "setup", "Choose a model, try it and save it", cli::set_up_model)
      ->footer("It asks for an API key, a server or a local model, and needs a terminal.");
}

void define_mcp(CLI::App& program, Arguments& arguments) {
  cli::LoginOptions& options = arguments.login;
  CLI::App* mcp = program.add_subcommand("mcp", "Log in to a remote MCP server, or out of it");
  mcp->require_subcommand(1);
  const auto add_verb = [&](const char* verb, const char* about, auto command) {
    CLI::App* app =
        add_command(*mcp, arguments, verb, about, [&options, command] { return command(options); });
    app->add_option("name", options.name, "The server's name in your settings")->required();
    return app;
  };
  add_verb("login", "Log in with your browser", cli::log_in_to_server)
      ->add_flag("--no-browser", options.without_browser, "Only print the address to open");
  add_verb("logout", "Delete and revoke the server's tokens", cli::log_out_of_server);
}

void define_trust(CLI::App& program, Arguments& arguments) {
  cli::TrustOptions& options = arguments.trust;
  CLI::App* app = add_command(program, arguments, "trust",
                              "Trust the project's settings, .mcp.json and devcontainer",
                              [&options] { return cli::trust_project(options); });
  app->footer(
      "Until you trust it, a project's file can only tighten them. An edit ends the trust.");
  CLI::Option* yes = app->add_flag("-y,--yes", options.without_asking, "Do not ask");
  app->add_flag("--revoke", options.revokes, "End the trust")->excludes(yes);
}

void define_doctor(CLI::App& program, Arguments& arguments) {
  cli::DoctorOptions& options = arguments.doctor;
  CLI::App* doctor =
      add_command(program, arguments, "doctor", "Check this machine, and name each fix",
                  [&options] { return cli::run_doctor(options); });
  CLI::Option* json = doctor->add_flag("--json", options.as_json, "Print JSON lines");
  doctor
      ->add_flag("--fix", options.applies_fix, "Offer to apply the fix that allows user namespaces")
      ->excludes(json);
}

void define_build_vm(CLI::App& program, Arguments& arguments) {
  add_command(program, arguments, "build-vm",
              "Build the system that sandbox.runtime = \"vm\" boots",
              [&arguments] { return cli::build_vm_system(arguments.vm_packages); })
      ->footer("It downloads Debian's packages, and needs mmdebstrap but not root.")
      ->add_option("package", arguments.vm_packages, "A further Debian package, such as python3");
}

void define_acp(CLI::App& program, Arguments& arguments) {
  CLI::App* app = add_command(program, arguments, "acp",
                              "Serve an editor, by the Agent Client Protocol", [&arguments] {
                                if (arguments.sets_up_instead_of_acp) return cli::set_up_model();
                                acp::serve_stdio(arguments.run.model);
                                return 0;
                              });
  app->footer("An editor starts this, and talks to it on standard input and output.");
  add_model(*app, arguments.run.model);
  add_agent(*app, arguments.agent);
  app->add_flag("--setup", arguments.sets_up_instead_of_acp,
                "Run galley setup instead, as editors do to log in");
}

}  // namespace galley::command_line
