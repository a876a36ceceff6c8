#pragma once

#include <stop_token>

#include "cli/commands/commands.hpp"
#include "review/selection.hpp"

namespace galley::cli {

struct CheckedChoice {
  review::LandingChoice choice;
  bool has_passed = false;
};

/// Runs the checks on what `galley land` would land with these options, and prints the results.
CheckedChoice check_choice(const DraftOptions& options, const std::stop_token& stop);

}  // namespace galley::cli
