#include "tools/patch/patch_parts.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <string>

#include "galley/protocol/json_fields.hpp"

namespace galley::tools {
namespace {

/// The text of all sections for one path.
struct PathChange {
  const File* file = nullptr;
  /// Whether the file is added, deleted or moved away.
  bool is_whole = false;
  std::string old_text;
  std::string new_text;
};

PathChange& change_at(const File& file, std::vector<PathChange>& changes) {
  const auto found = std::ranges::find_if(changes, [&](const PathChange& change) {
    return change.file->absolute_path == file.absolute_path;
  });
  return found != changes.end() ? *found : changes.emplace_back(PathChange{.file = &file});
}

CallPart part_of_change(const PathChange& change) {
  Json arguments = {{"path", change.file->name}};
  arguments[change.is_whole ? "content" : "new_text"] = change.new_text;
  if (!change.is_whole) arguments["old_text"] = change.old_text;
  return {policy::Request{policy::Act::write, change.file->absolute_path},
          model::ToolCall{.name = change.is_whole ? "file_write" : "file_edit",
                          .arguments = dump_json(arguments)}};
}

}  // namespace

std::vector<CallPart> parts_of_patch(const std::vector<FilePatch>& patches) {
  std::vector<PathChange> changes;
  for (const FilePatch& patch : patches) {
    if (patch.destination || patch.section.operation != PatchSection::Operation::update)
      change_at(patch.file, changes).is_whole = true;
    PathChange& change = change_at(patch.destination ? *patch.destination : patch.file, changes);
    change.new_text += patch.section.content;
    for (const PatchHunk& hunk : patch.section.hunks) {
      change.old_text += side_of(hunk, '+');
      change.new_text += side_of(hunk, '-');
    }
  }
  std::vector<CallPart> parts;
  parts.reserve(changes.size());
  for (const PathChange& change : changes) {
    parts.push_back(part_of_change(change));
  }
  return parts;
}

}  // namespace galley::tools
