#include "review/reading/origins.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "review/change_text.hpp"
#include "review/reading/guide.hpp"

namespace galley::review {
namespace {

using LineKeys = std::multiset<std::string>;

/// These bound the time that recording adds to a call. What lies beyond them has no known call.
constexpr std::uint64_t origin_file_size_limit = std::uint64_t{1} << 20;
constexpr std::uint64_t origin_call_size_limit = std::uint64_t{8} << 20;
constexpr size_t origin_file_count_limit = 1000;
constexpr size_t origin_line_count_limit = 50000;
constexpr std::int64_t origin_row_limit = 50000;
constexpr size_t origin_title_limit = 300;

std::string line_key(char origin, std::string_view line) {
  constexpr size_t key_size = 12;
  return origin + changes::hash_of(without_ending(without_bom(line))).substr(0, key_size);
}

void add_line_keys(LineKeys& keys, const changes::Hunk& hunk) {
  for (const auto& [origin, text] : hunk.lines) {
    if (origin != ' ') keys.insert(line_key(origin, text));
  }
}

LineKeys keys_of_texts(std::string_view before, std::string_view after) {
  LineKeys keys;
  for (const changes::Hunk& hunk : changes::diff_lines(before, after)) {
    add_line_keys(keys, hunk);
  }
  return keys;
}

bool is_recorded_by_lines(const changes::Blobs& blobs, const changes::FileChange& file) {
  return std::max(file.before.size, file.after.size) <= origin_file_size_limit &&
         has_text_diff(file, blobs);
}

/// A change that has no lines to go by is known by the version that it leads to.
LineKeys keys_of_file(const changes::Blobs& blobs, const changes::FileChange& file) {
  if (!is_recorded_by_lines(blobs, file)) return {line_key('=', to_string(file.after))};
  return keys_of_texts(blobs.read_text(file.before), blobs.read_text(file.after));
}

bool has_origin(const changes::Entry& entry) {
  return entry.role == changes::Role::ordinary || entry.role == changes::Role::protected_path;
}

bool has_other_writer(changes::Draft& draft) {
  return draft.is_command_running() || draft.tracker().writers().is_any_running();
}

std::int64_t last_origin_row(store::Database& database, const std::string& draft) {
  return database.integer("SELECT coalesce(max(id), 0) FROM origins WHERE draft = ?", {draft});
}

struct OriginRow {
  std::string path;
  std::string title;
  bool is_exact = false;
  LineKeys keys;
};

void store_origin_rows(store::Database& database, const std::string& draft,
                       const std::vector<OriginRow>& rows) {
  if (rows.empty()) return;
  database.transaction([&] {
    for (const auto& [path, title, is_exact, keys] : rows) {
      database.run(
          "INSERT INTO origins (draft, path, title, is_exact, keys) VALUES (?, ?, ?, ?, ?)",
          {draft, path, shorten(title, origin_title_limit), std::int64_t{is_exact ? 1 : 0},
           fmt::to_string(fmt::join(keys, " "))});
    }
    database.run("DELETE FROM origins WHERE draft = ? AND id < last_insert_rowid() - ?",
                 {draft, origin_row_limit});
  });
}

std::vector<OriginRow> reported_rows(const std::vector<EndedCall>& calls) {
  std::vector<OriginRow> rows;
  for (const EndedCall& call : calls) {
    for (const tools::Edit& edit : call.edits) {
      const std::string before = edit.before.value_or("");
      if (std::max(before.size(), edit.after.size()) > origin_file_size_limit) continue;
      rows.push_back({edit.path, call.title, true, keys_of_texts(before, edit.after)});
    }
  }
  return rows;
}

/// Returns the calls that may have written a file: those that name it, and those that name none.
std::vector<std::string> titles_for(const std::vector<EndedCall>& calls, const std::string& path) {
  std::vector<std::string> titles;
  for (const auto& [title, edits] : calls) {
    if (edits.empty() || std::ranges::count(edits, path, &tools::Edit::path) > 0)
      titles.push_back(title);
  }
  return titles;
}

}  // namespace

void OriginRecorder::begin(const workspace::LockedWorkspace& locked) {
  proposed_.clear();
  for (const auto& [place, entry] : locked.draft().entries()) {
    if (has_origin(entry)) proposed_.emplace_hint(proposed_.end(), place, entry.proposed);
  }
  began_alone_ = !is_guest_ && !has_other_writer(locked.draft());
  last_row_ = last_origin_row(locked.database(), workspace_.draft_id());
}

void OriginRecorder::record(const workspace::LockedWorkspace& locked) {
  const std::vector<EndedCall> calls = std::exchange(ended_, {});
  try {
    if (!calls.empty()) store_calls(locked, calls);
  } catch (const std::exception& failure) {
    spdlog::warn("cannot store which call has made a change: {}", failure.what());
  }
}

void OriginRecorder::store_calls(const workspace::LockedWorkspace& locked,
                                 const std::vector<EndedCall>& calls) {
  const std::string& draft = workspace_.draft_id();
  const bool is_exact = began_alone_ && !has_other_writer(locked.draft()) &&
                        last_row_ == last_origin_row(locked.database(), draft);
  std::vector<OriginRow> rows = is_exact ? std::vector<OriginRow>() : reported_rows(calls);
  // This row tells the command that still runs that it has not been alone.
  if (locked.draft().is_command_running()) rows.emplace_back();
  std::uint64_t size = 0;
  size_t lines = 0;
  for (const auto& [place, entry] : locked.draft().entries()) {
    if (!has_origin(entry) || !entry.is_changed()) continue;
    changes::Version& known = proposed_.try_emplace(place, entry.base).first->second;
    if (known == entry.proposed) continue;
    const std::string path = workspace_.jail().absolute(place);
    const std::vector<std::string> titles = titles_for(calls, path);
    if (titles.empty()) continue;
    const changes::FileChange file{place, std::exchange(known, entry.proposed), entry.proposed};
    size += std::min(file.before.size + file.after.size, origin_file_size_limit);
    if (size > origin_call_size_limit || lines > origin_line_count_limit ||
        rows.size() >= origin_file_count_limit)
      continue;
    rows.push_back({path, fmt::to_string(fmt::join(titles, " and ")), is_exact,
                    keys_of_file(workspace_.blobs(), file)});
    lines += rows.back().keys.size();
  }
  store_origin_rows(locked.database(), draft, rows);
}

Origins::Origins(const Review& review, const changes::Change& change) {
  if (!change.needs_review() || change.kind == changes::ChangeKind::git ||
      change.files.size() > origin_file_count_limit)
    return;
  store::Database database = store::open();
  for (const changes::FileChange& file : change.files) {
    keys_.merge(keys_of_file(review.blobs(), file));
    database.query(
        "SELECT title, is_exact, keys FROM origins WHERE draft = ? AND path = ? ORDER BY id",
        {draft_id_of(review), review.paths().absolute(file.place)}, [&](const store::Row& row) {
          const std::vector<std::string> keys = split(row.text(2), ' ');
          calls_.push_back({row.text(0), row.integer(1) != 0, LineKeys(keys.begin(), keys.end())});
        });
  }
}

std::string Origins::of_hunk(const changes::Hunk& hunk) const {
  LineKeys keys;
  add_line_keys(keys, hunk);
  return describe(keys);
}

/// Calls that account for fewer such lines than the change has may not have made this one.
std::set<size_t> Origins::candidates_for(const std::string& key) const {
  for (const bool must_be_exact : {true, false}) {
    std::set<size_t> candidates;
    size_t count = 0;
    for (size_t index = 0; index < calls_.size(); ++index) {
      const StoredCall& call = calls_[index];
      if (!call.keys.contains(key) || (must_be_exact && !call.is_exact)) continue;
      candidates.insert(index);
      count += call.keys.count(key);
    }
    if (count > 0 && count >= keys_.count(key)) return candidates;
  }
  return {};
}

std::string Origins::titles_of(const std::set<size_t>& calls) const {
  std::vector<std::string> titles;
  for (const size_t call : calls) {
    const std::string title = visible_line(to_utf8(calls_[call].title));
    if (std::ranges::count(titles, title) == 0) titles.push_back(title);
  }
  return fmt::to_string(fmt::join(titles, "; "));
}

std::string Origins::describe(const std::multiset<std::string>& keys) const {
  std::set<std::set<size_t>> choices;
  for (auto key = keys.begin(); key != keys.end(); key = keys.upper_bound(*key)) {
    choices.insert(candidates_for(*key));
  }
  const bool has_unknown = choices.erase(std::set<size_t>()) > 0;
  if (choices.empty()) return "The call that made this is not known.";
  std::set<size_t> made;
  std::set<size_t> preceded;
  for (const std::set<size_t>& choice : choices) {
    const size_t call = *choice.begin();
    if (choice.size() == 1) (calls_[call].is_exact ? made : preceded).insert(call);
  }
  // A line that several calls have written, such as a brace, goes with the hunk's other lines.
  const auto is_named = [&](size_t call) { return made.contains(call) || preceded.contains(call); };
  std::set<size_t> possible;
  for (const std::set<size_t>& choice : choices) {
    if (std::ranges::none_of(choice, is_named)) possible.insert(choice.begin(), choice.end());
  }
  std::vector<std::string> parts;
  if (!made.empty()) parts.push_back("Made by: " + titles_of(made));
  if (!preceded.empty()) parts.push_back("First seen after: " + titles_of(preceded));
  if (!possible.empty()) parts.push_back("Written more than once, by: " + titles_of(possible));
  if (has_unknown) parts.emplace_back("The call is not known for some lines.");
  return fmt::to_string(fmt::join(parts, " · "));
}

}  // namespace galley::review
