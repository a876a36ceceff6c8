#include "acp/extension/change_views.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/change_text.hpp"
#include "review/edited_proposals.hpp"
#include "review/git_text.hpp"

namespace galley::acp {
namespace {

using changes::Blobs;
using changes::Change;
using changes::ChangeKind;
using changes::FileChange;

constexpr size_t described_limit = size_t{256} * 1024;
/// Both sides have to fit in one message.
constexpr std::uint64_t shown_limit = std::uint64_t{4} << 20;

std::string own_detail(const Change& change, const Blobs& blobs) {
  if (change.kind == ChangeKind::rename) return review::rename_detail(change, blobs);
  if (change.kind == ChangeKind::git) return review::git_detail(change.git);
  if (!change.needs_review()) return "ignored by git";
  if (change.files.size() > 1) return count_of(change.files.size(), "path");
  const FileChange& file = change.files.front();
  const bool is_too_long = review::has_text_diff(file, blobs) && !text_of(change, blobs);
  return is_too_long ? "text file of " + size_text(std::max(file.before.size, file.after.size))
                     : review::detail_of(file, blobs);
}

std::string detail_of(const Change& change, const Blobs& blobs, const sandbox::PathNames& paths) {
  // The marks come first, since a narrow list cuts off the end of a row.
  std::vector<std::string> parts = {review::output_warning(change, paths),
                                    review::autorun_mark(change), own_detail(change, blobs),
                                    review::companions_of(change, paths)};
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, ", "));
}

/// A change of several files has no one diff, but what it would write must still be seen.
std::string describe_files(const Change& change, const Blobs& blobs,
                           const sandbox::PathNames& paths) {
  std::string text;
  for (const FileChange& file : change.files) {
    if (text.size() > described_limit) return text + "\nThe rest is left out here.\n";
    // The title already says this of a single file.
    if (change.files.size() > 1) {
      const char* verb = file.before.exists() ? "Change" : "Create";
      text += fmt::format("\n{} {}  ", file.after.exists() ? verb : "Delete",
                          paths.display(file.place));
    }
    text += review::detail_of(file, blobs) + "\n";
    if (review::has_text_diff(file, blobs))
      text +=
          patch_of({blobs.read_text(file.before), blobs.read_text(file.after)}, described_limit);
  }
  return text;
}

std::string describe(const Change& change, const Blobs& blobs, const sandbox::PathNames& paths) {
  std::string text;
  if (change.conflict) text += fmt::format("This cannot land: {}.\n", change.conflict->reason);
  if (change.kind == ChangeKind::git)
    return text + (text.empty() ? "" : "\n") + review::git_description_with_patch(change.git);
  if (change.is_protected) text += fmt::format("{}\n", review::protected_warning);
  if (change.kind == ChangeKind::rename || text_of(change, blobs))
    return text + detail_of(change, blobs, paths);
  if (change.autorun != changes::Autorun::none) text += review::autorun_warning(change) + "\n";
  if (!change.needs_review())
    return text +
           "Commands made this, and git ignores it. It stays in the draft unless you accept it, or "
           "a "
           "change that needs it.\n\n" +
           review::list_output(change, paths);
  return text + describe_files(change, blobs, paths);
}

extension::Hunk without_context(const changes::Hunk& hunk) {
  const auto is_change = [](const changes::HunkLine& line) { return line.origin != ' '; };
  const auto above =
      static_cast<size_t>(std::ranges::find_if(hunk.lines, is_change) - hunk.lines.begin());
  const auto below = static_cast<size_t>(
      std::find_if(hunk.lines.rbegin(), hunk.lines.rend(), is_change) - hunk.lines.rbegin());
  return {hunk.old_offset + above + 1, hunk.old_count - above - below, hunk.new_offset + above + 1,
          hunk.new_count - above - below};
}

std::vector<extension::OutputFile> output_files_of(const Change& change,
                                                   const sandbox::PathNames& paths) {
  if (change.needs_review()) return {};
  std::vector<extension::OutputFile> files;
  for (const auto& [action, place] : change.output.files) {
    const char* verb = action == changes::OutputAction::remove ? "delete" : "overwrite";
    files.push_back({paths.absolute(place), visible_line(paths.display(place)),
                     action == changes::OutputAction::create ? "create" : verb});
  }
  return files;
}

}  // namespace

sandbox::PathNames short_names_for(const sandbox::Place& place, const sandbox::PathNames& paths) {
  if (sandbox::is_within(paths.absolute(place), paths.roots().front())) return paths;
  const std::filesystem::path folder = paths.layers().at(place.layer).path;
  // A git folder has its repository's name in front.
  const std::filesystem::path named = folder.filename() == ".git" ? folder.parent_path() : folder;
  return {paths.layers(), {named.parent_path().string()}};
}

std::optional<FileChange> text_of(const Change& change, const Blobs& blobs) {
  std::optional<FileChange> file = change.as_one_file();
  if (!file || (change.kind == ChangeKind::rename && file->before.blob == file->after.blob))
    return std::nullopt;
  if (change.conflict) file->before = change.conflict->current;
  if (std::max(file->before.size, file->after.size) > shown_limit) return std::nullopt;
  return review::has_text_diff(*file, blobs) ? file : std::nullopt;
}

std::string id_of(const Change& change) {
  const auto& [layer, path] = change.place;
  return changes::hash_of(fmt::format("{} {} {}", change.needs_review(), layer, path))
      .substr(0, 16);
}

extension::Change summary_of(const Change& change, const review::Review& review,
                             std::optional<changes::LineCounts> counts) {
  const sandbox::PathNames paths = short_names_for(change.place, review.paths());
  const Blobs& blobs = review.blobs();
  const auto text = text_of(change, blobs);
  if (!text) counts.emplace();
  if (!counts) {
    counts = changes::count_lines(
        changes::diff_lines(blobs.read_text(text->before), blobs.read_text(text->after), 0));
  }
  return {
      .id = id_of(change),
      .revision = review::shown_revision(change),
      .kind = std::string(name_of(change.kind)),
      .path = paths.absolute(change.shown_place()),
      .name = visible_line(paths.display(change.shown_place())),
      .title = visible_line(review::title_of(change, paths)),
      .detail = visible_line(detail_of(change, blobs, paths)),
      .added = counts->added,
      .removed = counts->removed,
      .has_text = text.has_value(),
      .by_command = change.by_command,
      .is_protected = change.is_protected,
      .is_routine = change.is_routine(),
      .is_out_of_reach = paths.layers().at(change.place.layer).is_detached,
      .conflict = change.conflict ? std::optional(change.conflict->reason) : std::nullopt,
      .from = change.kind == ChangeKind::rename ? paths.absolute(change.files.front().place) : "",
      .warning = visible_line(review::output_warning(change, paths)),
      .is_unsaved = change.has_unsaved_edits};
}

extension::ChangeContent content_of(const Change& change, const std::vector<changes::Hunk>& hunks,
                                    const review::Review& review) {
  const Blobs& blobs = review.blobs();
  const sandbox::PathNames paths = short_names_for(change.place, review.paths());
  extension::ChangeContent content{
      .change =
          summary_of(change, review,
                     hunks.empty() ? std::nullopt : std::optional(changes::count_lines(hunks))),
      .description = make_visible(trim(describe(change, blobs, paths))),
      .files = output_files_of(change, paths)};
  const auto text = text_of(change, blobs);
  if (!text) return content;
  content.before = without_bom(blobs.read_text(text->before));
  content.after = review::shown_proposal(change, blobs);
  content.is_decided_by_lines = changes::can_have_parts(blobs, change);
  content.is_editable = review::can_amend(change, blobs);
  for (const changes::Hunk& hunk : hunks) {
    content.hunks.push_back(without_context(hunk));
  }
  return content;
}

std::string patch_of(const tools::Edit& edit, size_t limit) {
  std::string text;
  for (const changes::Hunk& hunk : changes::diff_lines(edit.before.value_or(""), edit.after)) {
    if (text.size() > limit) break;
    text += format_hunk(hunk);
  }
  std::erase(text, '\r');
  const std::string heading = edit.heading.empty() ? "" : visible_line(edit.heading) + "\n";
  return heading + make_visible(shorten(text, limit));
}

}  // namespace galley::acp
