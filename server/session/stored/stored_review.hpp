#pragma once

#include "review/review.hpp"
#include "session/stored/session_store.hpp"

namespace galley::session {

/// Opens the review of a stored session, on its files as they are now. If another process has the
/// draft open, that process does the work. It needs no sandbox, no model and no readable
/// conversation or configuration, so that nothing can keep the user from their draft.
std::unique_ptr<review::Review> open_review(const SessionRecord& record);

/// Opens the review of a new draft of a folder, which has no changes and ends with the review.
std::unique_ptr<review::Review> open_empty_review(const std::string& folder);

}  // namespace galley::session
