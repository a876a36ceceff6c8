#include "base/text.hpp"
#include "model/offers.hpp"
#include "session/commands/commands.hpp"
#include "session/commands/listings.hpp"

namespace galley::session {
namespace {

std::string list_guest_option(const acp::ConfigOption& option) {
  std::vector<model::Offer> offers;
  offers.reserve(option.choices.size());
  for (const auto& [id, name, description] : option.choices) {
    const std::string title = name == id ? "" : name;
    const char* separator = title.empty() || description.empty() ? "" : ": ";
    offers.push_back({id, fmt::format("{}{}{}", title, separator, description)});
  }
  return fmt::format("{} (/agent {} VALUE):\n{}", option.name,
                     visible_line(option.id.substr(guest::option_prefix.size())),
                     list_offers(offers, option.current));
}

}  // namespace

void agent_command(Invocation& call) {
  if (!call.guest.is_chosen())
    throw Error(
        "/agent sets another agent's options. Choose one first, as in /model agent:claude.");
  call.guest.start(call.turn);
  const auto [name, value] = split_first_word(call.argument);
  const std::string id = name.starts_with(guest::option_prefix)
                             ? std::string(name)
                             : fmt::format("{}{}", guest::option_prefix, name);
  if (!value.empty()) {
    call.guest.choose(id, std::string(value));
    call.frontend.emit(frontend::SettingsChanged{});
    return call.frontend.on_notice(fmt::format("The agent's {} is now {}.", name, value));
  }
  std::string text;
  for (const acp::ConfigOption& option : call.guest.options()) {
    if (name.empty() || option.id == id) text += list_guest_option(option);
  }
  if (text.empty() && !name.empty())
    throw Error("The agent has no option {}. /agent lists them.", visible_line(shorten(name, 64)));
  call.frontend.on_listing(text.empty() ? "The agent has no options.\n" : text);
}

}  // namespace galley::session
