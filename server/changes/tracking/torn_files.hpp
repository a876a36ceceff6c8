#pragma once

#include "changes/diff/blobs.hpp"
#include "changes/tracking/entries.hpp"

/// The draft and its blobs are written without waiting for the disk, so a power loss can leave any
/// of the newest files empty, short or filled with zeros. The store says what they should hold.
namespace galley::changes {

/// Removes the entries' blobs that do not match their hash, so that they are stored afresh.
void remove_torn_blobs(const Blobs& blobs, const Entries& entries);

/// Marks the entries that are not as they were `stored`. Unless the machine has restarted since, a
/// killed command may have changed them, so only those are marked that look like a part of the old.
void mark_torn_files(const Blobs& blobs, const Entries& stored, bool has_restarted,
                     Entries& entries);

}  // namespace galley::changes
