#include "review/reading/origins.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/parallel.hpp"
#include "review/change_text.hpp"
#include "review/reading/guide.hpp"

namespace galley::review {
namespace {

/// These bound the time that recording adds to a call. What lies beyond them has no known call.
constexpr std::uint64_t origin_file_size_limit = std::uint64_t{1} << 20;
constexpr std::uint64_t origin_call_size_limit = std::uint64_t{8} << 20;
constexpr size_t origin_file_count_limit = 1000;
constexpr size_t origin_line_count_limit = 50000;
constexpr std::int64_t origin_row_limit = 50000;
constexpr size_t origin_title_limit = 300;

std::string line_key(char origin, std::string_view line) {
  // The digest's last digits are its best mixed, and a short key needs no allocation.
  constexpr size_t dropped_digits = 4;
  return origin + sandbox::stable_digest(without_ending(without_bom(line))).substr(dropped_digits);
}

void add_line_keys(LineKeys& keys, const changes::Hunk& hunk) {
  for (const auto& [origin, text] : hunk.lines) {
    if (origin != ' ') ++keys[line_key(origin, text)];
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
  if (!is_recorded_by_lines(blobs, file)) return {{line_key('=', to_string(file.after)), 1}};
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

/// The store has each key as often as it occurs, with spaces between.
std::string stored_text_of(const LineKeys& keys) {
  std::string text;
  for (const auto& [key, count] : keys) {
    for (size_t written = 0; written < count; ++written) {
      text.append(text.empty() ? "" : " ").append(key);
    }
  }
  return text;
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
           stored_text_of(keys)});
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

/// Gives the last rows the keys of `files`, until the limit on lines is reached.
void add_keys_to_rows(std::vector<OriginRow>& rows, const changes::Blobs& blobs,
                      const std::vector<changes::FileChange>& files) {
  const size_t first = rows.size() - files.size();
  std::atomic<size_t> lines = 0;
  sandbox::for_each_index(files.size(), [&](size_t index) {
    if (lines > origin_line_count_limit) return;
    LineKeys& keys = rows[first + index].keys;
    keys = keys_of_file(blobs, files[index]);
    for (const auto& [key, count] : keys) {
      lines += count;
    }
  });
}

}  // namespace

void OriginRecorder::begin(const workspace::LockedWorkspace& locked) {
  const std::uint64_t generation = locked.draft().tracker().generation();
  if (std::exchange(generation_, generation) != generation) {
    proposed_.clear();
    for (const auto& [place, entry] : locked.draft().entries()) {
      if (has_origin(entry)) proposed_.emplace_hint(proposed_.end(), place, entry.proposed);
    }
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

std::vector<changes::FileChange> OriginRecorder::changed_files(changes::Draft& draft) {
  std::vector<changes::FileChange> files;
  if (generation_ == draft.tracker().generation()) return files;
  for (const auto& [place, entry] : draft.entries()) {
    if (!has_origin(entry) || !entry.is_changed()) continue;
    const changes::Version& known = proposed_.try_emplace(place, entry.base).first->second;
    if (known != entry.proposed) files.push_back({place, known, entry.proposed});
  }
  return files;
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
  std::vector<changes::FileChange> files;
  for (const changes::FileChange& file : changed_files(locked.draft())) {
    const std::string path = workspace_.jail().absolute(file.place);
    const std::vector<std::string> titles = titles_for(calls, path);
    if (titles.empty()) continue;
    proposed_[file.place] = file.after;
    size += std::min(file.before.size + file.after.size, origin_file_size_limit);
    if (size > origin_call_size_limit || rows.size() >= origin_file_count_limit) continue;
    rows.push_back({path, fmt::to_string(fmt::join(titles, " and ")), is_exact});
    files.push_back(file);
  }
  add_keys_to_rows(rows, workspace_.blobs(), files);
  store_origin_rows(locked.database(), draft, rows);
}

Origins::Origins(const Review& review, const changes::Change& change) {
  if (!change.needs_review() || change.kind == changes::ChangeKind::git ||
      change.files.size() > origin_file_count_limit)
    return;
  store::Database database = store::open();
  for (const changes::FileChange& file : change.files) {
    for (const auto& [key, count] : keys_of_file(review.blobs(), file)) {
      keys_[key] += count;
    }
    database.query(
        "SELECT title, is_exact, keys FROM origins WHERE draft = ? AND path = ? ORDER BY id",
        {draft_id_of(review), review.paths().absolute(file.place)}, [&](const store::Row& row) {
          calls_.push_back({row.text(0), row.integer(1) != 0});
          for (const std::string& key : split(row.text(2), ' ')) {
            ++calls_.back().keys[key];
            has_call_with_lines_ = has_call_with_lines_ || !key.starts_with('=');
          }
        });
  }
}

std::string Origins::of_hunk(const changes::Hunk& hunk) const {
  LineKeys keys;
  if (has_call_with_lines_) add_line_keys(keys, hunk);
  return describe(keys);
}

/// Calls that account for fewer such lines than the change has may not have made this one.
std::set<size_t> Origins::candidates_for(const std::string& key) const {
  const auto own = keys_.find(key);
  const size_t needed = own == keys_.end() ? 0 : own->second;
  for (const bool must_be_exact : {true, false}) {
    std::set<size_t> candidates;
    size_t count = 0;
    for (size_t index = 0; index < calls_.size(); ++index) {
      const StoredCall& call = calls_[index];
      const auto found = call.keys.find(key);
      if (found == call.keys.end() || (must_be_exact && !call.is_exact)) continue;
      candidates.insert(index);
      count += found->second;
    }
    if (count > 0 && count >= needed) return candidates;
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

std::string Origins::describe(const LineKeys& keys) const {
  std::set<std::set<size_t>> choices;
  for (const auto& [key, count] : keys) {
    choices.insert(candidates_for(key));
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
