#include <algorithm>

#include "base/text.hpp"
#include "session/commands/commands.hpp"
#include "session/commands/listings.hpp"

namespace galley::session {
namespace {

std::string list_guest_option(const acp::ConfigOption& option) {
  std::vector<model::Offer> values;
  for (const auto& [id, name, description] : option.choices) {
    const std::string title = name == id ? "" : name;
    values.push_back({id, title + (title.empty() || description.empty() ? "" : ": ") + description});
  }
  const std::string id = option.id.substr(guest::option_prefix.size());
  const std::string title = lower_case(option.name) == id ? "" : " (" + option.name + ")";
  return fmt::format("{}\n{}", visible_line(id + title), list_offers(values, option.current));
}

void show_guest_options(Invocation& call) {
  std::string text;
  for (const acp::ConfigOption& option : call.guest.options()) {
    text += list_guest_option(option) + "\n";
  }
  if (text.empty()) return call.frontend.on_notice("This agent has no options.");
  call.frontend.on_listing(text + "/agent OPTION VALUE sets one.\n");
}

}  // namespace

void agent_command(Invocation& call) {
  if (!call.guest.is_chosen())
    throw Error("This session uses Galley's own agent. /model lists the others.");
  call.guest.start(call.turn);
  if (call.argument.empty()) return show_guest_options(call);
  const auto [id, value] = split_first_word(call.argument);
  if (value.empty()) throw Error("Write /agent OPTION VALUE. /agent lists them.");
  call.guest.choose(fmt::format("{}{}", guest::option_prefix, id), std::string(value));
  call.frontend.emit(frontend::SettingsChanged{});
  call.frontend.on_notice(visible_line(fmt::format("The agent's {} is now {}.", id, value)));
}

}  // namespace galley::session
