#pragma once

#include <optional>

#include "agent/turn_driver.hpp"
#include "session/attempts/comparison.hpp"

namespace galley::session {

/// Asks which attempt to review. The result is unset if the user skips that, or nobody is there.
std::optional<Attempt> ask_for_pick(const std::vector<AttemptSummary>& summaries,
                                    const agent::Turn& turn);

/// Tells the user of a pick, and how to take back another attempt that has landed already.
std::string describe_pick(const std::vector<Attempt>& contest, const Attempt& picked);

}  // namespace galley::session
