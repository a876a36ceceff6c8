#include "publish/replay.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/text.hpp"

namespace galley::publish {
namespace {

bool has_user_edit_between(const Edit& first, const Edit& second) {
  return first.after != second.before;
}

}  // namespace

Entry Replay::entry_for(const changes::Version& version) {
  if (version.blob.empty()) return {};
  const auto [known, is_new] = cleaned_.try_emplace(version.blob);
  if (is_new) known->second = version.blob == target_.id ? target_.id : clean(version);
  if (!version.is_file()) return {"120000", known->second};
  return {(version.mode & S_IXUSR) != 0 ? "100755" : "100644", known->second};
}

std::string Replay::clean(const changes::Version& version) const {
  if (!version.is_file()) return git_.write_blob(blobs_.read(version));
  std::string id = git_.line({"hash-object", "-w", "--path=" + path_, blobs_.path_of(version)});
  if (id == version.blob || !target_.is_file() || !blobs_.is_text(version)) return id;
  // `git add` leaves the endings of a file that is committed with CRLF, and `hash-object` does not.
  if (git_.content_of(target_.id).find("\r\n") == std::string::npos) return id;
  const std::string text = blobs_.read(version);
  return git_.content_of(id) == with_plain_endings(text) ? git_.write_blob(text) : id;
}

/// The two ways differ where an edit is taken back. After a commit, that is a change to publish.
/// Otherwise it is none, as when `git stash pop` or an undo brings back the user's own work.
std::optional<Entry> Replay::run(std::span<const Edit> edits, bool may_be_committed) {
  const bool is_unbroken = std::ranges::adjacent_find(edits, has_user_edit_between) == edits.end();
  if (is_unbroken && entry_for(edits.front().before) == target_)
    return entry_for(edits.back().after);
  if (auto result = may_be_committed ? one_by_one(edits) : as_one(edits)) return result;
  return may_be_committed ? as_one(edits) : one_by_one(edits);
}

std::optional<Entry> Replay::one_by_one(std::span<const Edit> edits) {
  // The edits that lead up to the commit's own version are in it already.
  size_t first = edits.size() - 1;
  while (first > 0 && entry_for(edits[first].before) != target_)
    --first;
  std::optional<Entry> result = target_;
  for (const Edit& edit : edits.subspan(first)) {
    if (result) result = merge(entry_for(edit.before), entry_for(edit.after), *result);
  }
  return result && has_users_lines(*result, edits) ? std::nullopt : result;
}

/// Whether it has a line that the commit lacks, and that the user wrote before or between edits.
bool Replay::has_users_lines(const Entry& result, std::span<const Edit> edits) {
  std::set<std::string> added = lines_of(result);
  for (const std::string& line : lines_of(target_))
    added.erase(line);
  Entry previous;
  for (const Edit& edit : edits) {
    const Entry found = entry_for(edit.before);
    if (found != previous) {
      const std::set<std::string> left = lines_of(previous);
      for (const std::string& line : lines_of(found)) {
        if (added.contains(line) && !left.contains(line)) return true;
      }
    }
    previous = entry_for(edit.after);
  }
  return false;
}

std::set<std::string> Replay::lines_of(const Entry& entry) const {
  if (!entry.is_file() && !entry.is_link()) return {};
  const Strings lines = split(git_.content_of(entry.id), '\n');
  return {lines.begin(), lines.end()};
}

/// Finds what the file would be with only the user's edits, and applies the difference from that.
std::optional<Entry> Replay::as_one(std::span<const Edit> edits) {
  std::optional<Entry> users_own = entry_for(edits.front().before);
  for (size_t index = 1; index < edits.size() && users_own; ++index) {
    users_own =
        merge(entry_for(edits[index - 1].after), entry_for(edits[index].before), *users_own);
  }
  if (!users_own) return std::nullopt;
  return merge(*users_own, entry_for(edits.back().after), target_);
}

std::optional<Entry> Replay::merge(const Entry& base, const Entry& ours,
                                   const Entry& theirs) const {
  if (theirs == base || theirs == ours) return ours;
  if (ours == base) return theirs;
  if (!base.is_file() || !theirs.is_file()) return std::nullopt;
  // With core.fileMode off, a file's mode says nothing of the committed one.
  if (!ours.is_file()) return base.id == theirs.id ? std::optional(ours) : std::nullopt;
  const auto id = merge_content(base, ours, theirs);
  if (!id) return std::nullopt;
  return Entry{ours.mode == base.mode ? theirs.mode : ours.mode, *id};
}

std::optional<std::string> Replay::merge_content(const Entry& base, const Entry& ours,
                                                 const Entry& theirs) const {
  if (theirs.id == base.id || theirs.id == ours.id) return ours.id;
  if (ours.id == base.id) return theirs.id;
  const Strings ids = {base.id, ours.id, theirs.id};
  for (const auto& [id, size] : git_.sizes_of(ids)) {
    if (size > changes::text_limit) return std::nullopt;
  }
  const auto texts = git_.contents_of(ids);
  for (const auto& [id, text] : texts) {
    if (is_binary(text)) return std::nullopt;
  }
  const changes::TextMerge merged =
      changes::merge_text(texts.at(base.id), texts.at(ours.id), texts.at(theirs.id));
  if (!merged.is_clean) return std::nullopt;
  return git_.write_blob(merged.text);
}

}  // namespace galley::publish
