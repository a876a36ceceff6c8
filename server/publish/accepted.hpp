#pragma once

#include "changes/draft.hpp"

namespace galley::publish {

/// What one landing, or one undo, did to a file.
struct Edit {
  std::int64_t landing = 0;
  changes::Version before;
  changes::Version after;
};

struct AcceptedFile {
  /// The oldest edit comes first. Between two edits, the user may have changed the file.
  std::vector<Edit> edits;
  /// The file as the user has it now, unsaved edits included.
  changes::Version current;
};

/// The changes to files and links that a draft's journal records.
struct Accepted {
  /// The keys are absolute paths.
  std::map<std::string, AcceptedFile> files;
  /// When the work began, in seconds since 1970.
  std::int64_t started = 0;
  std::int64_t last_landing = 0;
  /// The newest landing that the journal has dropped, or zero.
  std::int64_t last_forgotten = 0;
};

/// The caller holds the draft's mutex.
Accepted accepted_in(const changes::Draft& draft, changes::Journal journal);

}  // namespace galley::publish
