#pragma once

#include "changes/tracking/entries.hpp"
#include "galley/sandbox/draft_backend.hpp"

namespace galley::changes {

/// What the user has done in their own copy of ignored output, since the draft's was made.
struct OutputCheck {
  /// They have deleted it, or written some of the files that the draft has. A mix of two builds is
  /// worse than either.
  bool is_outdated = false;
  /// When they last wrote any file there, or zero.
  Time last_write;
};

/// Looks at the user's files down to `depth` levels below the output's place.
OutputCheck check_output(sandbox::DraftBackend& backend, const Place& place, const Entry& entry,
                         int depth);

}  // namespace galley::changes
