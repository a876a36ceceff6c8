#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "galley/sandbox/fd.hpp"

/// Reading and changing parts of a file of any size. No function here leaves a file's position
/// anywhere but at its start, except in a file that it writes.
namespace galley::sandbox {

/// Returns whether to go on.
using PieceVisitor = std::function<bool(std::uint64_t offset, std::string_view piece)>;

/// Visits a file's content in pieces that end where no path goes on: after a newline, a NUL or a
/// double quote. It skips the holes of a sparse file. Returns false if `visit` has.
bool for_each_piece(const Fd& file, const PieceVisitor& visit);
/// Returns fewer bytes than `size` only at the file's end.
std::string read_at(const Fd& file, std::uint64_t offset, size_t size);
/// Whether no byte is a control character that text has no use for, such as a length or a NUL.
bool is_plain_text(std::string_view bytes);

struct BytePatch {
  std::uint64_t offset = 0;
  std::string bytes;
};

/// Copies `source` to the empty `target`, and writes the patches over that in their order.
void copy_with_patches(const Fd& source, const Fd& target, const std::vector<BytePatch>& patches);

}  // namespace galley::sandbox
