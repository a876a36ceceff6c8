#pragma once

#include <vector>

#include "changes/diff/blobs.hpp"

namespace galley::changes {

/// Tells whether one text file is an edited version of another. It reads each blob only once.
class Similarity {
 public:
  explicit Similarity(const Blobs& blobs) : blobs_(blobs) {}

  /// The percentage of the larger file that is in lines which both have. It is zero below a half,
  /// which is git's threshold too, and for anything but text files of up to 1 MiB.
  size_t between(const Version& left, const Version& right);
  void forget_if_large();

 private:
  /// The hash and the size of each line, sorted.
  using Lines = std::vector<std::pair<size_t, size_t>>;

  const Lines& lines_of(const Version& version);

  const Blobs& blobs_;
  std::map<std::string, Lines> lines_by_blob_;
  size_t line_count_ = 0;
};

}  // namespace galley::changes
