#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/listing.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "tools/patch/patch_parts.hpp"
#include "tools/patch/patched_files.hpp"

namespace galley::tools {
namespace {

constexpr size_t titled_sections_limit = 4;

/// The jail follows links, so deleting one would delete what it leads to.
void require_no_link(const std::string& path, const File& file, const ToolContext& context) {
  const sandbox::Place folder =
      context.jail.resolve(path.substr(0, path.rfind('/') + 1) + ".", sandbox::Intent::write);
  if (sandbox::join(context.jail.absolute(folder), sandbox::name_of(path)) != file.absolute_path)
    throw Error("Nothing changed: {} is a link or a folder. Use rm or mv.", path);
}

FilePatch resolve_section(PatchSection section, const std::string& folder,
                          const ToolContext& context) {
  const auto in_folder = [&](const std::string& path) {
    return folder.empty() || path.starts_with('/') ? path : folder + "/" + path;
  };
  const auto resolve = [&](const std::string& path) {
    return file_at(context.jail.resolve(in_folder(path), sandbox::Intent::write), context);
  };
  File file = resolve(section.path);
  std::optional<File> destination;
  if (!section.new_path.empty()) destination = resolve(section.new_path);
  if (destination || section.operation == PatchSection::Operation::remove)
    require_no_link(in_folder(section.path), file, context);
  return {std::move(section), std::move(file), std::move(destination)};
}

std::string title_of_section(const FilePatch& patch) {
  if (patch.destination)
    return fmt::format("Move {} to {}", patch.file.name, patch.destination->name);
  if (patch.section.operation == PatchSection::Operation::add) return "Write " + patch.file.name;
  const bool is_removal = patch.section.operation == PatchSection::Operation::remove;
  return (is_removal ? "Delete " : "Edit ") + patch.file.name;
}

std::string title_of_patch(const std::vector<FilePatch>& patches) {
  return list_first(patches, titled_sections_limit, title_of_section);
}

/// The diff of a single file needs no heading, since the card's title says the same.
std::vector<Edit> edits_of(const std::vector<PatchedFile>& files) {
  std::vector<Edit> edits;
  for (const PatchedFile& file : files) {
    if (file.edit) edits.push_back(*file.edit);
  }
  if (edits.size() == 1) edits.front().heading.clear();
  return edits;
}

Result run_patch(ToolContext& context, const std::vector<FilePatch>& patches) {
  std::vector<PatchedFile> files;
  {
    // One hold of the lock covers the reads and the writes, so that nothing comes between them.
    const workspace::LockedWorkspace locked = context.workspace.lock();
    files = patch_files(context, locked.draft(), patches);
    write_patched_files(locked.draft(), files);
  }
  std::string report = "Applied the patch:";
  for (const PatchedFile& each : files) {
    if (each.proposal) note_written(context, each.file, *each.proposal);
    if (each.edit) report += "\n" + each.edit->heading;
  }
  return result_of_edits(std::move(report), edits_of(files));
}

Action prepare_patch(const Arguments& arguments, ToolContext& context) {
  // Only `as_patch_call` gives a folder.
  const std::string folder = arguments.optional_text("folder").value_or("");
  const auto by_other_name = arguments.optional_text("patch");
  std::vector<FilePatch> patches;
  for (PatchSection& section :
       parse_patch(by_other_name ? *by_other_name : arguments.text("input"))) {
    patches.push_back(resolve_section(std::move(section), folder, context));
  }
  const std::string first = patches.front().file.absolute_path;
  Action action{
      .card = Card{Kind::edit, title_of_patch(patches), first},
      .request = policy::Request{policy::Act::write, first},
      .run = [patches, &context](const Grant&) { return run_patch(context, patches); },
      .preview =
          [patches, &context] {
            return edits_of(patch_files(context, context.workspace.lock().draft(), patches));
          }};
  action.parts = parts_of_patch(patches);
  std::set<std::string> read;
  for (const FilePatch& patch : patches) {
    if (patch.section.operation == PatchSection::Operation::update &&
        read.insert(patch.file.absolute_path).second)
      action.prerequisites.push_back(read_before_edit(patch.file));
  }
  return action;
}

}  // namespace

Tool apply_patch_tool() {
  return {
      {"apply_patch", R"(Add, change, move or delete files. All of the patch applies, or none.
*** Begin Patch
*** Add File: path
+each line
*** Update File: path
*** Move to: optional new path
@@ optional line above the hunk, such as its function's first
 about 3 lines of context on each side
-old
+new
*** Delete File: path
*** End Patch
Each hunk starts with @@. Keep hunks in the file's order.)",
       R"({"type": "object", "required": ["input"], "properties": {"input": {"type": "string"}}})"},
      prepare_patch};
}

}  // namespace galley::tools
