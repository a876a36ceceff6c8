#include "config/settings.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::config {

bool assign_to_guest(Config& config, std::string_view key, const Assignment& assignment) {
  if (!assignment.may_loosen) return false;
  const size_t dot = key.find('.');
  if (dot == std::string_view::npos) throw Error("is not a setting. An agent is [agents.NAME].");
  const std::string name(key.substr(0, dot));
  check_name(name);
  Guest& guest = config.guests.try_emplace(name, Guest{.name = name, .title = name}).first->second;
  const std::string_view setting = key.substr(dot + 1);
  if (setting == "command") {
    guest.command = list_of(assignment);
  } else if (setting == "terminal_command") {
    guest.terminal_command = list_of(assignment);
  } else if (setting == "mode") {
    guest.mode = text_of(assignment);
  } else if (setting.starts_with("env.")) {
    guest.env[std::string(setting.substr(4))] = text_of(assignment);
  } else {
    throw Error("is not a setting of an agent.");
  }
  return true;
}

std::optional<GuestChoice> find_guest(const std::map<std::string, Guest>& guests,
                                      std::string_view choice) {
  if (!choice.starts_with(guest_choice_prefix)) return std::nullopt;
  choice.remove_prefix(guest_choice_prefix.size());
  const size_t colon = choice.find(':');
  const auto found = guests.find(std::string(choice.substr(0, colon)));
  if (found == guests.end()) return std::nullopt;
  return GuestChoice{found->second,
                     colon == std::string_view::npos ? "" : std::string(choice.substr(colon + 1))};
}

}  // namespace galley::config
