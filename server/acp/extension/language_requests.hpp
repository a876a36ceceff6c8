#pragma once

#include <optional>
#include <string>

#include "galley/protocol/language.hpp"
#include "lsp/types.hpp"
#include "review/review.hpp"

namespace galley::acp {

/// Returns what the last check has found in a change, whichever process has the draft open.
extension::Problems problems_in(review::Review& review, const std::string& change_id);
/// Returns nothing if the change's proposed side is not a text that language servers see.
std::optional<lsp::Query> query_for(review::Review& review, const extension::SymbolQuery& query);
/// The answer for such a side.
extension::SymbolAnswer answer_for_unseen_text();
extension::SymbolAnswer symbol_answer_of(const lsp::Answer& answer);

}  // namespace galley::acp
