#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace galley::tools {

/// What the model has been shown of one version of a file. Offsets are in the decoded text, after
/// any BOM.
class SeenFile {
 public:
  /// Reads what `stored` has returned. A bare hash means that the model has not read the file.
  explicit SeenFile(std::string_view stored);
  std::string stored() const;

  const std::string& hash() const { return hash_; }
  /// Records that a part of the text, which has `size` bytes in all, has been shown.
  void add_shown(size_t start, size_t end, size_t size);
  /// Moves on to the version that the model's edit has made.
  void follow_edit(std::string hash, std::string_view before, std::string_view after);
  /// Throws if the model has read a part of `before`, and `after` drops any of the rest.
  void require_unseen_kept(std::string_view before, std::string_view after) const;

 private:
  struct Range {
    size_t start = 0;
    size_t end = 0;
  };

  std::string hash_;
  bool was_read_ = false;
  /// Sorted, and none is empty.
  std::vector<Range> unseen_;
};

}  // namespace galley::tools
