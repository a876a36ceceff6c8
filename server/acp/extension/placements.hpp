#pragma once

#include "conversation/history.hpp"
#include "galley/protocol/extension.hpp"
#include "review/review.hpp"

/// Where in an editor's texts hunks and notes belong.
namespace galley::acp {

/// Places a change's hunks in the user's `text`, or else in their saved file.
extension::Signs signs_of(const changes::Change& change, const review::Review& review,
                          const std::optional<std::string>& text);

std::vector<extension::Note> place_notes(const std::vector<conversation::UnsentNote>& notes,
                                         review::LocalReview& review);

}  // namespace galley::acp
