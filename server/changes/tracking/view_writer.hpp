#pragma once

#include "changes/diff/blobs.hpp"
#include "galley/sandbox/draft_backend.hpp"

/// Writes to the draft's view, as a command would.
namespace galley::changes {

/// Writes a version at a path, creating missing folders and even in a read-only one. A folder that
/// is in the way must be empty.
void put_in_view(const Blobs& blobs, const Tree& view, const std::string& path,
                 const Version& version);

/// Like `put_in_view`, but throws if a running command has changed the file since it looked like
/// `seen`.
void replace_in_view(const Blobs& blobs, const Tree& view, const std::string& path,
                     const sandbox::Stat& seen, const Version& version);

/// Throws the error with which `replace_in_view` keeps a command's write.
[[noreturn]] void refuse_written(const std::string& path);

/// Call it before writing a path that may have another owner or group than the user's own.
void make_changeable(const sandbox::DraftBackend& backend, const Place& place);

/// Runs an update of one path. If that fails, the path shows as a conflict, and holds up no other.
/// Returns whether it has worked.
bool try_on(const Place& place, const std::function<void()>& update);

/// Removals go first and from the bottom, so that a file can take a folder's place.
void in_writing_order(const auto& changes, const auto& write) {
  for (const auto& [place, change] : changes | std::views::reverse) {
    if (!change.proposed.exists()) write(place, change);
  }
  for (const auto& [place, change] : changes) {
    if (change.proposed.exists()) write(place, change);
  }
}

/// Sets files' times to now, keeping their order, so that the next build redoes them.
void touch_in_order(sandbox::DraftBackend& backend, const std::vector<Place>& places);

}  // namespace galley::changes
