#pragma once

#include "galley/protocol/acp_connection.hpp"
#include "review/review.hpp"

namespace galley::acp {

/// ACP carries a diff as both whole texts. Beyond this size a patch is sent instead.
inline constexpr size_t diff_size_limit = size_t{2} << 20;

/// The review for a client that knows only plain ACP: one permission request for each change.
std::vector<changes::Outcome> review_file_by_file(Connection& connection,
                                                  const std::string& session_id,
                                                  review::Review& review,
                                                  const std::stop_token& stop);

}  // namespace galley::acp
