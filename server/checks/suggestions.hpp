#pragma once

#include "checks/environment.hpp"

/// Guesses checks from the user's files, never from the draft. A suggestion runs only once the user
/// has saved it.
namespace galley::checks {

struct Suggestion {
  std::string name;
  std::string command;
};

/// Returns none if the project's settings are not trusted, since saving would trust all of them.
std::vector<Suggestion> suggest_checks(const Environment& environment);
/// Returns the suggestions as the lines of a TOML section.
std::string text_of(const std::vector<Suggestion>& suggestions);
/// Says that there are no checks, and how to get some.
std::string no_checks_advice(const Environment& environment);
/// Adds the suggestions to the project's settings, and trusts those. Returns a sentence for the
/// user. Throws if there are none, or if checks are configured already.
std::string save_suggestions(review::Review& review, const std::vector<Suggestion>& suggestions);

}  // namespace galley::checks
