#include "review/change_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/listing.hpp"
#include "base/text.hpp"
#include "review/git_text.hpp"

namespace galley::review {
namespace {

using changes::ChangeKind;
using changes::Kind;
using changes::Version;

std::string describe(const Version& version, const changes::Blobs& blobs) {
  if (version.kind == Kind::symlink) return "link to " + blobs.read(version);
  if (version.is_folder()) return "folder";
  if (!version.is_known()) return "unreadable";
  if (version.size == 0) return "empty file";
  if (version.size > changes::text_limit) return "file of " + size_text(version.size);
  const Encoding encoding = blobs.encoding_of(version);
  if (encoding == Encoding::binary) return "binary file of " + size_text(version.size);
  if (encoding == Encoding::ascii_based) return "text file";
  return encoding == Encoding::utf16le ? "UTF-16LE text file" : "UTF-16BE text file";
}

/// Such as "deletes your a, b and 3 more".
std::string losses_of(const changes::OutputListing& listing, changes::OutputAction action,
                      size_t count, const sandbox::PathNames& paths) {
  constexpr size_t named_limit = 3;
  std::vector<std::string> names;
  for (const changes::OutputFile& file : listing.files) {
    if (file.action == action && names.size() < named_limit)
      names.push_back(paths.display(file.place));
  }
  const char* verb = action == changes::OutputAction::remove ? "deletes" : "overwrites";
  if (names.empty()) return fmt::format("{} {} of your files", verb, count);
  const std::string more =
      count > names.size() ? fmt::format(" and {} more", count - names.size()) : "";
  return fmt::format("{} your {}{}", verb, fmt::join(names, ", "), more);
}

}  // namespace

std::string list_places(const std::vector<changes::Place>& places,
                        const sandbox::PathNames& paths) {
  return list_first(places, listed_files_limit,
                    [&](const changes::Place& place) { return paths.display(place); });
}

bool is_first_repository(const changes::Change& change, const sandbox::PathNames& paths) {
  const auto& [layer, path] = change.place;
  return paths.layers().at(layer).is_git_folder ? path.empty() : layer == 0 && path == ".git";
}

std::string title_of(const changes::Change& change, const sandbox::PathNames& paths) {
  const std::string name = paths.display(change.shown_place());
  switch (change.kind) {
    case ChangeKind::add:
      return "Create " + name;
    case ChangeKind::modify:
      return "Edit " + name;
    case ChangeKind::remove:
      return "Delete " + name;
    case ChangeKind::rename:
      return fmt::format("Rename {} to {}", paths.display(change.files.front().place), name);
    case ChangeKind::replace:
      return "Replace " + name;
    case ChangeKind::git:
      return git_title(change.git) + (is_first_repository(change, paths) ? "" : " in " + name);
    case ChangeKind::output:
      break;
  }
  if (change.files.size() > 1) return "Ignored output in " + name;
  const auto& [place, before, after] = change.files.front();
  if (!after.exists()) return "Delete ignored " + paths.display(place);
  return "Ignored output " + paths.display(place);
}

std::string label_of(const changes::Change& change, const sandbox::PathNames& paths) {
  const std::string title = title_of(change, paths);
  if (change.conflict) return fmt::format("{} (conflict: {})", title, change.conflict->reason);
  if (change.is_protected) return title + " (protected)";
  std::vector<std::string> remarks = {output_warning(change, paths), autorun_mark(change),
                                      companions_of(change, paths)};
  std::erase(remarks, "");
  return remarks.empty() ? title : fmt::format("{} ({})", title, fmt::join(remarks, "; "));
}

std::string autorun_mark(const changes::Change& change) {
  switch (change.autorun) {
    case changes::Autorun::ci:
      return "runs by itself in CI, once pushed";
    case changes::Autorun::container:
      return "runs by itself when a dev container opens";
    case changes::Autorun::agent:
      return "runs by itself when an agent starts here";
    case changes::Autorun::editor:
      return "runs by itself in your editor";
    case changes::Autorun::git:
      return "runs by itself when you use git";
    case changes::Autorun::shell:
      return "runs by itself in your shell";
    case changes::Autorun::none:
      break;
  }
  return "";
}

std::string autorun_warning(const changes::Change& change) {
  const std::string mark = autorun_mark(change);
  return mark.empty() ? "" : fmt::format("If accepted, this {}.", mark);
}

std::string output_warning(const changes::Change& change, const sandbox::PathNames& paths) {
  using changes::OutputAction;
  const changes::OutputListing& listing = change.output;
  std::vector<std::string> parts;
  if (listing.removed > 0)
    parts.push_back(losses_of(listing, OutputAction::remove, listing.removed, paths));
  if (listing.overwritten > 0)
    parts.push_back(losses_of(listing, OutputAction::overwrite, listing.overwritten, paths));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string list_output(const changes::Change& change, const sandbox::PathNames& paths) {
  std::string text;
  for (const auto& [action, place] : change.output.files) {
    const char* verb = action == changes::OutputAction::remove ? "Delete your" : "Overwrite your";
    text += fmt::format("{} {}\n", action == changes::OutputAction::create ? "Create" : verb,
                        visible_line(paths.display(place)));
  }
  return change.output.has_more ? text + "The rest is left out here.\n" : text;
}

std::string companions_of(const changes::Change& change, const sandbox::PathNames& paths) {
  std::vector<std::string> parts;
  if (!change.needs.empty()) parts.push_back("needs " + list_places(change.needs, paths));
  if (!change.links.empty())
    parts.push_back(fmt::format("also its hard link{} {}", change.links.size() > 1 ? "s" : "",
                                list_places(change.links, paths)));
  return fmt::format("{}", fmt::join(parts, "; "));
}

bool has_text_diff(const changes::FileChange& file, const changes::Blobs& blobs) {
  const auto is_text = [&](const Version& version) {
    return version.kind != Kind::symlink && blobs.encoding_of(version) != Encoding::binary;
  };
  return is_text(file.before) && is_text(file.after) && file.before.blob != file.after.blob &&
         file.before.size + file.after.size > 0;
}

std::string detail_of(const changes::FileChange& file, const changes::Blobs& blobs) {
  const auto& [place, before, after] = file;
  std::vector<std::string> parts;
  const bool same_content = before.kind == after.kind && before.blob == after.blob;
  const bool changes_kind = before.exists() && after.exists() && before.kind != after.kind;
  // A diff shows the text, and so not how it is stored.
  const bool changes_encoding =
      after.is_file() && blobs.encoding_of(before) != blobs.encoding_of(after);
  if (changes_kind || changes_encoding || (!same_content && !has_text_diff(file, blobs))) {
    std::vector<std::string> sides;
    if (before.exists()) sides.push_back(describe(before, blobs));
    if (after.exists()) sides.push_back(describe(after, blobs));
    parts.push_back(fmt::format("{}", fmt::join(sides, " → ")));
  }
  if (before.kind == after.kind && before.mode != after.mode) {
    parts.push_back(fmt::format("mode {:03o} → {:03o}", before.mode, after.mode));
  } else if (!before.is_file() && after.is_file() && after.mode != sandbox::with_umask(0666)) {
    parts.push_back(fmt::format("mode {:03o}", after.mode));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string rename_detail(const changes::Change& change, const changes::Blobs& blobs) {
  if (change.is_folder_rename()) {
    const auto count = std::ranges::count_if(
        change.files, [](const changes::FileChange& file) { return !file.before.blob.empty(); });
    return count_of(static_cast<size_t>(count), "file") + ", same content";
  }
  const changes::FileChange file{change.place, change.files.front().before,
                                 change.files.back().after};
  std::string detail = detail_of(file, blobs);
  if (file.before.blob != file.after.blob) return detail;
  return detail.empty() ? "same content" : "same content, " + detail;
}

std::optional<std::string> marked_conflict(const changes::Change& change,
                                           const changes::Blobs& blobs) {
  if (!change.conflict || !change.is_one_file()) return std::nullopt;
  const auto& [place, before, after] = change.files.front();
  const Version& current = change.conflict->current;
  const auto is_text = [&](const Version& version) {
    return blobs.encoding_of(version) != Encoding::binary;
  };
  if (!after.is_file() || !current.is_file()) return std::nullopt;
  if (!is_text(before) || !is_text(after) || !is_text(current)) return std::nullopt;
  return changes::merge_text(blobs.read_text(before), blobs.read_text(after),
                             blobs.read_text(current))
      .text;
}

}  // namespace galley::review
