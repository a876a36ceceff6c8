#pragma once

#include "agent/context.hpp"
#include "agent/turn_driver.hpp"

/// What the model is told of its surroundings goes in pinned notes. So it is repeated only when it
/// changes and after a compaction, and the start of a request stays as it was.
namespace galley::agent {

void tell_date_and_system(const AgentContext& context);

/// A file that the model could not read unasked counts as none.
void tell_open_file(const AgentContext& context, const std::optional<OpenFile>& file);

}  // namespace galley::agent
