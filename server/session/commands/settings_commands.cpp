#include "agent/approvals/remembered_approval.hpp"
#include "agent/mcp_servers.hpp"
#include "agent/modes.hpp"
#include "base/text.hpp"
#include "model/offers.hpp"
#include "session/choices.hpp"
#include "session/commands/commands.hpp"
#include "session/commands/listings.hpp"
#include "session/commands/mcp_login.hpp"
#include "session/trust_question.hpp"

namespace galley::session {

void mode_command(Invocation& call) {
  agent::Settings& settings = call.context.settings;
  if (call.argument.empty()) return call.frontend.on_listing(list_modes(settings.mode()));
  const auto mode = policy::parse_mode(lower_case(call.argument));
  if (!mode)
    throw Error("There is no mode {}. /mode lists them.", visible_line(shorten(call.argument, 64)));
  // A script may be passing on somebody else's text.
  if (!call.is_from_keyboard && (mode == policy::Mode::draft || mode == policy::Mode::bypass)) {
    throw Error(
        "/mode {0} works only in a prompt that you have typed, with nothing attached. In a script, "
        "use --mode {0}.",
        policy::info_of(*mode).id);
  }
  agent::switch_mode(settings, call.frontend, *mode);
  const policy::ModeInfo& info = policy::info_of(*mode);
  call.frontend.on_notice(fmt::format("The mode is now {}. {}.", info.id, info.description));
}

void approve_command(Invocation& call) {
  if (!call.argument.empty() && call.argument != "on" && call.argument != "off")
    throw Error("Write /approve, /approve on or /approve off.");
  agent::Settings& settings = call.context.settings;
  const bool is_on = call.argument.empty() ? !settings.get().approves_edits : call.argument == "on";
  settings.update([&](agent::Settings::Values& values) { values.approves_edits = is_on; });
  call.frontend.on_notice(is_on ? "Each edit now waits for your yes. /approve off ends that."
                                : "Edits no longer wait for a yes.");
}

void permissions_command(Invocation& call) {
  if (call.argument.empty()) return call.frontend.on_listing(list_permissions(call.context));
  if (call.argument == "reset") {
    agent::reset_session_permissions(call.context);
    call.frontend.emit(frontend::SettingsChanged{});
    return call.frontend.on_notice("All that you allowed or set for this session has ended.");
  }
  const auto [name, value] = split_first_word(call.argument);
  if (value.empty() && call.context.settings.get().categories.has(name))
    throw Error("Write /permissions {} and then blocked, ask or auto.", name);
  call.context.settings.set_permission(name, value);
  call.frontend.emit(frontend::SettingsChanged{});
  call.frontend.on_notice(fmt::format("{} is {} for this session.", name, value));
}

void tools_command(Invocation& call) {
  call.frontend.on_listing(list_tools(call.agent) + list_servers(call.context));
}

void mcp_command(Invocation& call) {
  const auto [verb, name] = split_first_word(call.argument);
  if (verb == "login") return mcp_login_command(call, name);
  if (verb == "logout") return mcp_logout_command(call, name);
  if (!verb.empty() && (verb != "restart" || name.empty()))
    throw Error("Write /mcp, or /mcp restart, login or logout and a server's name.");
  if (!verb.empty()) {
    const auto server = call.context.runtime.servers().reset(std::string(name));
    agent::start_servers(call.context);
    server->wait_while_starting(call.turn.stop);
  }
  const std::string listing = list_servers(call.context);
  if (!listing.empty()) return call.frontend.on_listing(listing);
  call.frontend.on_notice(fmt::format("There is no MCP server. Add one as [mcp.NAME] in {}.",
                                      call.context.runtime.config()->path));
}

void allow_command(Invocation& call) {
  if (call.argument.empty()) throw Error("Name a host, as in /allow example.com.");
  sandbox::HostPattern pattern;
  try {
    pattern = sandbox::HostPattern::parse(call.argument);
  } catch (const Error& failure) {
    throw Error("\"{}\" {}.", shorten(call.argument, 80), failure.what());
  }
  // A name that came from a command may point wherever its owner likes, so it gets less trust.
  using Kind = agent::SessionApproval::Kind;
  const bool is_requested = call.context.settings.get().refused_hosts.contains(pattern.text());
  agent::allow_for_session(
      call.context, {is_requested ? Kind::requested_host : Kind::listed_host, pattern.text()});
  call.context.conversation.tell_model(
      fmt::format("The user has allowed the host {}.", pattern.text()));
  call.frontend.on_notice(fmt::format("{} is allowed for this session.", pattern.text()));
}

void forward_command(Invocation& call) {
  const size_t port = parse_count(call.argument).value_or(0);
  if (port == 0 || port > 65535) throw Error("Name a port from 1 to 65535, as in /forward 3000.");
  forward_port(call.context.runtime, call.frontend, static_cast<sandbox::Port>(port));
}

void forward_port(workspace::Runtime& runtime, frontend::Frontend& frontend, sandbox::Port port) {
  frontend.on_notice(fmt::format("The sandbox's port {} is at http://localhost:{}", port,
                                 runtime.sandbox().forward(port)));
}

void reload_command(Invocation& call) {
  call.context.reload_config();
  if (!call.guest.is_chosen()) agent::start_servers(call.context);
  call.agent.model().disconnect();
  call.frontend.emit(frontend::SettingsChanged{});
  call.frontend.on_notice(
      "The settings hold from now on, but the sandbox's mode, runtime, image, hide and "
      "forward_ports only from the next session.");
}

void trust_command(Invocation& call) {
  if (ask_for_trust(call.context.workspace.jail().roots(), call.turn)) reload_command(call);
}

void model_command(Invocation& call) {
  agent::Settings& settings = call.context.settings;
  if (call.argument.empty()) {
    const auto config = call.context.runtime.config();
    const auto offers =
        with_guests(model::list_models(*config, call.turn.stop, model::KeyCommands::run), *config);
    return call.frontend.on_listing(list_offers(offers, settings.get().model));
  }
  const std::string choice =
      usable_choice(*call.context.runtime.config(), std::string(call.argument));
  const bool is_guest = choice.starts_with(config::guest_choice_prefix);
  if (is_guest) call.guest.start(call.turn, choice);
  if (!is_guest) call.agent.model().connect(choice, call.turn);
  settings.update([&](agent::Settings::Values& values) { values.model = choice; });
  call.frontend.emit(frontend::SettingsChanged{});
  call.frontend.on_notice(
      fmt::format("The model is now {}.", is_guest ? choice : call.agent.model().model().name()));
}

}  // namespace galley::session
