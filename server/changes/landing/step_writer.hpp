#pragma once

#include <cstdint>
#include <vector>

#include "changes/diff/blobs.hpp"
#include "changes/landing/journal.hpp"

/// Writes the steps of a landing to the user's files. Only `Lander` calls these.
namespace galley::changes {

/// What is about to be overwritten must be safe on the disk first.
void flush_old_versions(const Blobs& blobs, const Steps& steps);

void write_steps(const std::vector<Tree>& real, const Blobs& blobs, const Steps& steps,
                 std::int64_t landing);
/// A rollback uses this, since a full disk may have room for only one more file at a time.
void write_steps_in_turn(const std::vector<Tree>& real, const Blobs& blobs, const Steps& steps,
                         std::int64_t landing);

/// Removes the temporary files and the git locks that an interrupted landing has left.
void remove_leftovers(const std::vector<Tree>& real, const Steps& steps, std::int64_t landing);

}  // namespace galley::changes
