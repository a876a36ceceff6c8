#pragma once

#include "changes/diff/blobs.hpp"

namespace galley::changes {

/// What a version that a command wrote says about whether the command had read one of the user's
/// saves.
enum class SaveRelation : std::uint8_t {
  /// The written text has all that the save changed, so it was made from the saved file.
  contains,
  /// The written text has the lines from before the save, and can be merged with the save.
  lacks,
  /// The written text has some lines that only the save has, and a third text in place of others.
  edits,
  /// The written text has a third text where the save is, so it could have been made from either.
  overlaps,
};

/// Whether a text file has lines, but `written` has none of them, so that nothing ties the two.
bool is_unrelated(const Blobs& blobs, const Version& file, const Version& written);

/// Returns how many lines a diff of two versions has, or the largest number if they are not text.
size_t lines_between(const Blobs& blobs, const Version& left, const Version& right);

/// The save turned `before` into `after`.
SaveRelation relation_to_save(const Blobs& blobs, const Version& before, const Version& after,
                              const Version& written);

}  // namespace galley::changes
