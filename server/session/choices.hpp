#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/choice.hpp"
#include "model/offers.hpp"

/// What can answer the user: a model, through Galley's own agent, or a guest.
namespace galley::session {

struct GuestOffer {
  /// The choice has the form `agent:NAME`.
  std::string choice;
  std::string name;
  std::string title;
  bool is_installed = false;
  /// Says whether it is installed, and if not, how to install it.
  std::string state;
};

/// Lists the guests that can be driven over ACP, the installed ones first. It starts nothing.
std::vector<GuestOffer> guest_offers(const config::Config& config);
/// Returns `models` with the guests after them.
std::vector<model::Offer> with_guests(std::vector<model::Offer> models,
                                      const config::Config& config);

/// Turns "default" into the guest that `model.name` names, if it names one.
std::string resolved_choice(const config::Config& config, const std::string& choice);
/// The same, but it throws for a guest that is unknown or not installed.
std::string usable_choice(const config::Config& config, const std::string& choice);
/// A guest's title, with its model if one is chosen. Any other choice is its own title.
std::string title_of_choice(const config::Config& config, const std::string& choice);

/// As `model::check_choice` and `model::check_default`, but a guest only has to be installed.
std::string check_choice(const config::Config& config, const std::string& choice, bool sends_prompt,
                         const std::stop_token& stop);
std::string check_default(const config::Config& config, const std::stop_token& stop);

bool names_some_model(const config::Config& config);
/// Tells a user who has set up no model of the guests that are installed.
model::Unavailable with_guest_advice(const model::Unavailable& failure,
                                     const config::Config& config);

}  // namespace galley::session
