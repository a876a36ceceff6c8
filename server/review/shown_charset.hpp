#pragma once

#include "changes/change.hpp"

namespace galley::review {

/// The charset in which a person is shown one version of a file. Diffs and landings use its bytes.
class ShownCharset {
 public:
  /// For UTF-8, and for UTF-16 once `Blobs::read_text` has converted it.
  ShownCharset() = default;
  /// Text that is not Unicode is in the charset that an `.editorconfig` names for the absolute
  /// `path`, or else taken for Windows-1252.
  ShownCharset(const std::string& text, const std::string& path);

  /// Empty for Unicode.
  const std::string& name() const { return name_; }
  bool is_guess() const { return is_guess_; }
  std::string decode(std::string bytes) const;
  /// Unset if the charset lacks one of the characters.
  std::optional<std::string> encode(const std::string& text) const;

 private:
  std::string name_;
  bool is_guess_ = false;
};

/// The charsets of both sides of a file's diff.
struct DiffCharsets {
  ShownCharset before;
  ShownCharset after;

  /// Returns the hunk in UTF-8.
  changes::Hunk decode(changes::Hunk hunk) const;
  /// Names the charsets, unless both are Unicode.
  std::string remark() const;
};

DiffCharsets charsets_of(const std::string& before, const std::string& after,
                         const std::string& path);

}  // namespace galley::review
