#pragma once

#include "galley/sandbox/draft_backend.hpp"
#include "unlocked.hpp"

namespace galley::sandbox {

/// Reads and edits an overlay's upper folder directly, not through the mount, for `OverlayDraft`.
///
/// Overlayfs hides a whole real folder behind one whiteout or one opaque mark, and with it whatever
/// the user puts there later. This class expands those to one whiteout for each name.
class UpperLayer {
 public:
  UpperLayer(const std::string& upper_path, const std::string& real_path)
      : upper_(upper_path), real_(real_path) {}

  const ReadOnlyTree& real() const { return real_; }

  void scan(const std::string& folder, const DraftBackend::Visitor& visit) const;
  bool release(const std::string& path) const;
  void release_all(const std::string& path) const;

 private:
  void scan_hidden(const std::string& folder, const DraftBackend::Visitor& visit) const;
  bool open_parents(const std::string& path, UnlockedParents& parents) const;
  bool is_whiteout(const std::string& path) const;
  void expand_whiteout(const std::string& folder) const;
  void expand_opaque(const std::string& folder) const;

  Tree upper_;
  ReadOnlyTree real_;
};

}  // namespace galley::sandbox
