#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/files/draft_file.hpp"
#include "tools/patch/patch_format.hpp"

namespace galley::tools {

/// A section of a patch, with its paths resolved.
struct FilePatch {
  PatchSection section;
  File file;
  /// Set if the file moves.
  std::optional<File> destination;
};

/// What a patch does to one file, worked out and not yet written.
struct PatchedFile {
  File file;
  /// Unset if the file is deleted.
  std::optional<Proposal> proposal;
  /// Set for a file that is moved here, which keeps its mode.
  std::optional<mode_t> mode;
  /// Unset for the old path of a file that is moved, since its new path shows the change.
  std::optional<Edit> edit;
};

/// Applies the sections in turn, in memory. Throws, naming the file, if any cannot be applied.
std::vector<PatchedFile> patch_files(const ToolContext& context, const changes::Draft& draft,
                                     const std::vector<FilePatch>& patches);
/// Writes all of them, or throws and writes none.
void write_patched_files(changes::Draft& draft, const std::vector<PatchedFile>& files);

}  // namespace galley::tools
