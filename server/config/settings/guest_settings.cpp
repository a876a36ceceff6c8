#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/roots.hpp"

namespace galley::config {
namespace {

std::string guest_variable(std::string_view name) {
  const auto is_allowed = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
  // The text is not quoted, since people paste the key itself here.
  if (name.empty() || !std::ranges::all_of(name, is_allowed))
    throw Error("needs the name of a variable, in letters, digits and _");
  return std::string(name);
}

/// The settings adjust a preset's only key. A preset with several gets one more.
GuestKey& adjustable_key(Guest& guest) {
  const bool has_one =
      guest.keys.size() == 1 || (!guest.keys.empty() && guest.keys.back().default_base_url.empty());
  return has_one ? guest.keys.back() : guest.keys.emplace_back();
}

void set_key_variable(Guest& guest, const Assignment& assignment) {
  GuestKey& key = adjustable_key(guest);
  const std::string header = key.variables.empty() ? "" : key.variables.back().header;
  key.variables = {KeyVariable{guest_variable(text_of(assignment)), header}};
  key.variable_setting.clear();
  key.value_setting.clear();
}

void set_guest_base_url(Guest& guest, const Assignment& assignment) {
  const std::string& url = text_of(assignment);
  if (!url.starts_with("https://") && !url.starts_with("http://"))
    throw Error("must start with https:// or http://");
  adjustable_key(guest).base_url = url;
}

void add_guest_hosts(Guest& guest, const Assignment& assignment) {
  for (const std::string& text : list_of(assignment)) {
    try {
      guest.hosts.push_back(sandbox::HostPattern::parse(text));
    } catch (const Error& failure) {
      throw Error("has \"{}\", which {}", text, failure.what());
    }
  }
}

void add_guest_readable(Guest& guest, const Assignment& assignment) {
  const sandbox::UserFolders& user = assignment.sources->user;
  for (const std::string& text : list_of(assignment)) {
    guest.readable.push_back(path_from(text, assignment));
    try {
      sandbox::check_readable(guest.readable.back(), user.secrets(), user);
    } catch (const Error& failure) {
      throw Error("is refused: {}", failure.what());
    }
  }
}

void add_state_variables(Guest& guest, const Assignment& assignment) {
  for (const std::string& name : list_of(assignment)) {
    guest.env[guest_variable(name)] = "{home}";
  }
}

using GuestSetter = void (*)(Guest&, const Assignment&);

const std::map<std::string_view, GuestSetter>& guest_setters() {
  using Given = const Assignment&;
  static const std::map<std::string_view, GuestSetter> setters = {
      {"base_url", set_guest_base_url},
      {"base_url_env",
       [](Guest& guest, Given given) {
         adjustable_key(guest).base_url_variable = guest_variable(text_of(given));
       }},
      {"command",
       [](Guest& guest, Given given) {
         guest.command = command_of(given);
         guest.install_command.clear();
       }},
      {"hosts", add_guest_hosts},
      {"import", [](Guest& guest, Given given) { guest.imports_files = flag_of(given); }},
      {"key_env", set_key_variable},
      {"mode", [](Guest& guest, Given given) { guest.mode = text_of(given); }},
      {"readable", add_guest_readable},
      {"state", add_state_variables},
      {"terminal_command",
       [](Guest& guest, Given given) {
         guest.terminal_command = command_of(given);
         guest.terminal_install_command.clear();
       }},
      {"title", [](Guest& guest, Given given) { guest.title = visible_line(text_of(given)); }},
      {"use_key", [](Guest& guest, Given given) { guest.uses_keys = flag_of(given); }}};
  return setters;
}

void apply_guest_setting(Guest& guest, std::string_view setting, const Assignment& assignment) {
  constexpr std::string_view env_table = "env.";
  if (setting.starts_with(env_table)) {
    guest.env[guest_variable(setting.substr(env_table.size()))] = text_of(assignment);
    return;
  }
  const auto setter = guest_setters().find(setting);
  if (setter == guest_setters().end()) {
    throw Error("is not a setting of an agent. Those are {} and env.",
                fmt::join(std::views::keys(guest_setters()), ", "));
  }
  setter->second(guest, assignment);
}

/// Completes a key that only the user's settings describe.
void finish_own_key(const std::string& guest_name, GuestKey& key) {
  if (key.variables.empty() || key.base_url_variable.empty()) {
    throw Error(
        "[agents.{}] needs both key_env and base_url_env, the variables in which the agent "
        "looks for its key and for its provider's address.",
        guest_name);
  }
  key.env = {{key.variables.front().name, "{token}"}, {key.base_url_variable, "{url}"}};
}

}  // namespace

bool assign_to_guest(Config& config, std::string_view key, const Assignment& assignment) {
  const size_t dot = key.find('.');
  if (dot == std::string_view::npos) throw Error("is not a setting. An agent is [agents.NAME].");
  const std::string name(key.substr(0, dot));
  check_name(name);
  const std::string_view setting = key.substr(dot + 1);
  // An agent's home holds a login for all projects, so not even a trusted one may say what runs
  // with it, or where its key goes.
  if (!assignment.folder.empty()) {
    const bool tightens = (setting == "use_key" || setting == "import") && !flag_of(assignment);
    if (!tightens) {
      config.warnings.push_back(fmt::format("{}: agents.{} is ignored. Only {} can set it.",
                                            assignment.origin, visible_line(key), config.path));
    }
    if (!tightens || !config.guests.contains(name)) return true;
  }
  Guest& guest = config.guests.try_emplace(name, Guest{.name = name, .title = name}).first->second;
  apply_guest_setting(guest, setting, assignment);
  return true;
}

void finish_guests(Config& config, const sandbox::Environment& environment) {
  for (auto& [name, guest] : config.guests) {
    if (guest.command.empty() && guest.terminal_command.empty())
      throw Error("[agents.{}] needs a command or a terminal_command.", name);
    for (GuestKey& key : guest.keys) {
      if (key.env.empty()) finish_own_key(name, key);
    }
    if (!config.origins.contains(fmt::format("agents.{}.key_env", name))) continue;
    const auto found = environment.find(guest.keys.back().variables.front().name);
    if (found != environment.end() && !trim(found->second).empty())
      config.secret_variables[found->first] = trim(found->second);
  }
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
