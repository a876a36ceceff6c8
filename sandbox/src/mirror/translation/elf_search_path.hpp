#pragma once

#include <optional>

#include "mirror/translation/file_pieces.hpp"

namespace galley::sandbox {

/// The RUNPATH or RPATH of a 64-bit, little-endian ELF file: the folders in which the loader looks
/// for its libraries.
struct ElfSearchPath {
  /// Returns nothing for any other file, and for a damaged one.
  static std::optional<ElfSearchPath> read(const Fd& file);

  /// Returns the patches that put another text, of at most `room` bytes, in its place. The end
  /// stays where it is, since a linker may share that with the name of a symbol.
  std::vector<BytePatch> replace(const std::string& new_text) const;

  /// The folders, separated by colons.
  std::string text;
  /// This includes the slashes that an earlier `replace` has left before the text.
  size_t room = 0;
  std::uint64_t text_offset = 0;
  /// The dynamic section gives the text's index in the string table, at `index_offset`.
  std::uint64_t index = 0;
  std::uint64_t index_offset = 0;
};

}  // namespace galley::sandbox
