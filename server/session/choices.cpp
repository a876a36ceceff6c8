#include "session/choices.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "guest/launch/launch.hpp"
#include "model/choice.hpp"
#include "model/offers.hpp"

namespace galley::session {
namespace {

bool is_guest_choice(std::string_view choice) {
  return choice.starts_with(config::guest_choice_prefix);
}

std::string how_to_install(const config::Guest& guest) {
  if (!guest.install_command.empty()) return "Install it with: " + guest.install_command;
  return fmt::format("Check agents.{}.command in your settings.", guest.name);
}

Error unknown_guest(const config::Config& config, std::string_view choice) {
  choice.remove_prefix(config::guest_choice_prefix.size());
  std::vector<std::string> names;
  std::ranges::transform(guest_offers(config), std::back_inserter(names), &GuestOffer::name);
  return Error("There is no agent \"{}\". Use one of {}, or add it as [agents.NAME] in {}.",
               visible_line(shorten(choice.substr(0, choice.find(':')), 64)),
               fmt::join(names, ", "), config.path);
}

template <typename Check>
std::string check_guest_or(const config::Config& config, const std::string& choice,
                           const Check& check_model) {
  const std::string usable = usable_choice(config, choice);
  if (is_guest_choice(usable)) return title_of_choice(config, usable);
  try {
    return check_model();
  } catch (const model::Unavailable& failure) {
    throw with_guest_advice(failure, config);
  }
}

}  // namespace

std::vector<GuestOffer> guest_offers(const config::Config& config) {
  std::vector<GuestOffer> offers;
  for (const auto& [name, known] : config.guests) {
    if (known.command.empty()) continue;
    const bool is_installed = guest::is_installed(known, guest::Interface::acp);
    offers.push_back({std::string(config::guest_choice_prefix) + name, name, known.title,
                      is_installed,
                      is_installed ? "Installed" : "Not installed. " + how_to_install(known)});
  }
  std::ranges::stable_partition(offers, &GuestOffer::is_installed);
  return offers;
}

std::vector<model::Offer> with_guests(std::vector<model::Offer> models,
                                      const config::Config& config) {
  for (const GuestOffer& offer : guest_offers(config)) {
    models.push_back({offer.choice, offer.title + (offer.is_installed ? "" : ". " + offer.state)});
  }
  return models;
}

std::string resolved_choice(const config::Config& config, const std::string& choice) {
  return choice == "default" && is_guest_choice(config.model.name) ? config.model.name : choice;
}

std::string usable_choice(const config::Config& config, const std::string& choice) {
  std::string resolved = resolved_choice(config, choice);
  if (!is_guest_choice(resolved)) return resolved;
  const auto found = config::find_guest(config.guests, resolved);
  if (!found) throw unknown_guest(config, resolved);
  const config::Guest& known = found->guest;
  if (known.command.empty()) {
    throw Error("{0} has no agents.{1}.command, so it runs only as `galley guest {1}`.",
                known.title, known.name);
  }
  if (!guest::is_installed(known, guest::Interface::acp))
    throw Error("{} is not installed. {}", known.title, how_to_install(known));
  return resolved;
}

std::string title_of_choice(const config::Config& config, const std::string& choice) {
  const auto found = config::find_guest(config.guests, choice);
  if (!found) return choice;
  if (found->model.empty()) return found->guest.title;
  return fmt::format("{} ({})", found->guest.title, found->model);
}

std::string check_choice(const config::Config& config, const std::string& choice, bool sends_prompt,
                         const std::stop_token& stop) {
  return check_guest_or(config, choice,
                        [&] { return model::check_choice(config, choice, sends_prompt, stop); });
}

std::string check_default(const config::Config& config, const std::stop_token& stop) {
  return check_guest_or(config, "default", [&] { return model::check_default(config, stop); });
}

bool names_some_model(const config::Config& config) {
  const config::Model& model = config.model;
  return !config.profiles.empty() || !model.name.empty() || !model.base_url.empty() ||
         !model.gguf.empty();
}

model::Unavailable with_guest_advice(const model::Unavailable& failure,
                                     const config::Config& config) {
  if (!failure.needs_set_up() || names_some_model(config)) return failure;
  std::vector<std::string> titles;
  std::string commands;
  for (const GuestOffer& offer : guest_offers(config)) {
    if (!offer.is_installed) continue;
    titles.push_back(offer.title);
    commands += fmt::format("\n- {}: `galley --agent {}`", offer.title, offer.name);
  }
  if (titles.empty()) return failure;
  return {
      fmt::format("{}\n\nOr use an agent that you have installed:\n{}", failure.what(), commands),
      fmt::format("{} You can use {} instead, which you have installed.", failure.cause(),
                  fmt::join(titles, " or "))};
}

}  // namespace galley::session
