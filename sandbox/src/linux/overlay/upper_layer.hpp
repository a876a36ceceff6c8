#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "galley/sandbox/draft_backend.hpp"
#include "linux/overlay/overlay_folders.hpp"
#include "unlocked.hpp"

namespace galley::sandbox {

/// Reads and edits an overlay's upper folder directly, not through the mount, for `OverlayDraft`.
///
/// Overlayfs hides a whole real folder behind one whiteout or one opaque mark, and with it whatever
/// the user puts there later. This class expands those to one whiteout for each name.
class UpperLayer {
 public:
  /// Hears of each path that a scan enters, before it is listed.
  using EntryListener =
      std::function<void(const ReadOnlyTree& upper, const std::string& path, const Stat& stat)>;

  UpperLayer(const OverlayFolders& overlay, const std::string& real_path)
      : upper_(overlay.upper()), work_(overlay.work()), real_(real_path) {}

  const ReadOnlyTree& real() const { return real_; }

  void scan(const std::string& folder, const DraftBackend::Visitor& visit,
            const EntryListener& on_entry = {});
  bool release(const std::string& path);
  void release_all(const std::string& path);
  /// Until the overlay is refreshed, a command can still write a released file. So this only sets
  /// the file aside, and `restore_written` after the refresh brings it back unless it is as `seen`.
  bool release_unless_written(const std::string& path, const Stat& seen);
  /// Throws if a file cannot come back, but only after it has seen to all others. Later calls try
  /// that file again, and do not throw for it.
  void restore_written();
  /// Whether the folder has been edited since the last call, which the mount has yet to learn.
  bool take_edits() { return std::exchange(has_edits_, false); }

 private:
  struct SetAside {
    std::string path;
    /// This is its name in the work folder.
    std::string name;
    /// Unset if the file goes whatever it holds.
    std::optional<Stat> seen;
    bool has_failed = false;
  };

  void set_aside(const std::string& path, const std::optional<Stat>& seen);
  void restore_if_written(const std::string& name, const std::string& path, const Stat& seen);
  bool restore_folder(const std::string& folder, UnlockedParents& parents);
  void remove_set_aside(const std::vector<std::string>& names) const;
  void scan_hidden(const std::string& folder, const DraftBackend::Visitor& visit) const;
  bool open_parents(const std::string& path, UnlockedParents& parents);
  bool is_whiteout(const std::string& path) const;
  void expand_whiteout(const std::string& folder) const;
  void expand_opaque(const std::string& folder);

  Tree upper_;
  Tree work_;
  ReadOnlyTree real_;
  std::vector<SetAside> set_aside_;
  size_t set_aside_count_ = 0;
  size_t releases_since_refresh_ = 0;
  bool has_edits_ = false;
};

}  // namespace galley::sandbox
