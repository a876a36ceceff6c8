#pragma once

#include "changes/diff/blobs.hpp"

namespace galley::changes {

/// What a version that a command wrote says about whether the command had read one of the user's
/// saves.
enum class SaveRelation : std::uint8_t {
  /// It has all that the save changed, so it was made from the saved file.
  contains,
  /// It has the text from before the save, and can be merged with the save.
  lacks,
  /// It has some lines that only the save has, and a third text in place of others.
  edits,
  /// It has a third text where the save is, so it could have been made from either.
  overlaps,
};

/// The save turned `before` into `after`.
SaveRelation relation_to_save(const Blobs& blobs, const Version& before, const Version& after,
                              const Version& written);

}  // namespace galley::changes
