// The part of `ReadingGuide` that keeps what the user has looked at.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "galley/sandbox/error.hpp"
#include "review/reading/guide.hpp"

namespace galley::review {
namespace {

using SeenKeys = std::vector<std::vector<std::string>>;

/// Returns each run of changed lines with the unchanged line on either side. That identifies it
/// whatever its line numbers are, and however a save joins or parts the hunks.
std::vector<std::string> runs_with_neighbours(const changes::Hunk& hunk) {
  std::vector<std::string> runs;
  const changes::HunkLine* previous = nullptr;
  for (const changes::HunkLine& line : hunk.lines) {
    const bool is_in_run = previous != nullptr && previous->origin != ' ';
    if (line.origin != ' ' && !is_in_run)
      runs.push_back(previous != nullptr ? ' ' + previous->text : "");
    if (line.origin != ' ' || is_in_run) runs.back() += line.origin + line.text;
    previous = &line;
  }
  return runs;
}

/// Returns the keys of each hunk, and last the key of a change that has no hunks.
SeenKeys seen_keys_of(const changes::Blobs& blobs, const changes::Change& change) {
  SeenKeys keys;
  std::map<std::string, size_t> totals;
  for (const changes::Hunk& hunk : changes::hunks_of(blobs, change)) {
    for (const std::string& run : keys.emplace_back(runs_with_neighbours(hunk))) {
      ++totals[run];
    }
  }
  if (keys.empty()) return {{changes::hash_of(state_key(change) + change.git.unreviewed_patch)}};
  // A change of mode is shown with the hunks, so a new one makes them all unseen.
  const auto& [place, before, after] = change.files.front();
  const std::string file = fmt::format("{} {} {:o}\n", place.layer, place.path,
                                       before.mode == after.mode ? 0 : after.mode);
  // With the total in its key, a run cannot inherit the mark of an equal one that has gone.
  std::map<std::string, size_t> counts;
  for (std::vector<std::string>& runs : keys) {
    for (std::string& run : runs) {
      run = changes::hash_of(fmt::format("{}{} {}\n{}", file, ++counts[run], totals[run], run));
    }
  }
  keys.emplace_back();
  return keys;
}

SeenParts seen_parts_of(const SeenKeys& keys, const std::set<std::string>& marks) {
  const auto is_marked = [&](const std::vector<std::string>& own) {
    return std::ranges::all_of(own, [&](const std::string& key) { return marks.contains(key); });
  };
  SeenParts parts{.is_whole = std::ranges::all_of(keys, is_marked)};
  for (size_t hunk = 0; hunk + 1 < keys.size(); ++hunk) {
    if (is_marked(keys[hunk])) parts.hunks.push_back(hunk);
  }
  return parts;
}

}  // namespace

store::Database& ReadingGuide::database() {
  if (!database_) database_ = std::make_shared<store::Database>(store::open());
  return *database_;
}

std::vector<SeenParts> ReadingGuide::seen(const Review& review,
                                          const std::vector<changes::Change>& listed) {
  std::vector<SeenParts> all(listed.size());
  auto known = std::exchange(seen_keys_, {});
  if (listed.empty()) return all;
  std::set<std::string> marks;
  std::set<changes::Place> places;
  database().query("SELECT layer, path, key FROM seen_marks WHERE draft = ?", {draft_id_of(review)},
                   [&](const store::Row& row) {
                     places.insert({static_cast<size_t>(row.integer(0)), row.text(1)});
                     marks.insert(row.text(2));
                   });
  for (size_t position = 0; position < listed.size(); ++position) {
    const changes::Change& change = listed[position];
    if (!places.contains(change.place)) continue;
    const std::string state = state_key(change) + change.git.unreviewed_patch;
    auto same = known.extract(state);
    seen_keys_[state] = same ? std::move(same.mapped()) : seen_keys_of(review.blobs(), change);
    all[position] = seen_parts_of(seen_keys_[state], marks);
  }
  return all;
}

void ReadingGuide::mark(const Review& review, const changes::Change& change,
                        const std::optional<std::vector<size_t>>& hunks, bool is_seen) {
  SeenKeys keys = seen_keys_of(review.blobs(), change);
  if (hunks) {
    const SeenKeys all = std::exchange(keys, {});
    for (const size_t hunk : *hunks) {
      if (hunk >= all.size() - 1) throw Error("the change has no hunk {}", hunk);
      keys.push_back(all[hunk]);
    }
  }
  const char* sql =
      is_seen ? "INSERT OR IGNORE INTO seen_marks (draft, layer, path, key) VALUES (?, ?, ?, ?)"
              : "DELETE FROM seen_marks WHERE draft = ? AND layer = ? AND path = ? AND key = ?";
  const std::string draft = draft_id_of(review);
  const auto layer = static_cast<std::int64_t>(change.place.layer);
  database().transaction([&] {
    for (const std::vector<std::string>& own : keys) {
      for (const std::string& key : own) {
        database().run(sql, {draft, layer, change.place.path, key});
      }
    }
  });
}

}  // namespace galley::review
