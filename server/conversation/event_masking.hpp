#pragma once

#include "conversation/event.hpp"
#include "secrets/masker.hpp"

namespace galley::conversation {

/// Masks each text of an event. Returns whether any had a secret.
bool mask_event(Event& event, const secrets::Masker& masker);
/// Masks all of a result but its edit, which only the user sees and which is never stored.
void mask_result(tools::Result& result, const secrets::Masker& masker);

}  // namespace galley::conversation
