#pragma once

#include "config/config.hpp"
#include "model/api/quirks.hpp"
#include "model/model.hpp"

namespace galley::model {

/// Rewrites a history, which other models may have written, so that this server accepts it. No
/// message's rewriting depends on a later message, so the start of each request stays cacheable.
void adapt_history(std::vector<Message>& history, const std::vector<ToolSpec>& tools,
                   config::Api api, const Quirks& quirks);

}  // namespace galley::model
