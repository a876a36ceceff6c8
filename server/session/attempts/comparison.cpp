#include "session/attempts/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "changes/draft_lock.hpp"
#include "changes/patch.hpp"
#include "checks/checks.hpp"
#include "checks/run_text.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "session/commands/listings.hpp"
#include "session/stored/stored_review.hpp"

namespace galley::session {
namespace {

using Cells = std::vector<std::string>;

constexpr size_t compared_file_limit = 40;
constexpr size_t model_name_limit = 40;

bool is_change_of_files(const changes::Change& change) {
  return change.needs_review() && change.kind != changes::ChangeKind::git;
}

std::string state_of(const Attempt& attempt, bool is_open) {
  switch (attempt.ending) {
    case AttemptEnding::done:
      return "done";
    case AttemptEnding::unfinished:
      return "unfinished";
    case AttemptEnding::stopped:
      return "stopped";
    case AttemptEnding::failed:
      return "failed";
    case AttemptEnding::none:
      break;
  }
  return is_open ? "running" : "cut off";
}

void count_file(const review::Review& review, const changes::FileChange& file,
                AttemptSummary& summary) {
  if (file.before.blob.empty() && file.after.blob.empty()) return;
  const changes::Blobs& blobs = review.blobs();
  changes::LineCounts& lines = summary.files[review.paths().display(file.place)];
  if (blobs.encoding_of(file.before) == Encoding::binary ||
      blobs.encoding_of(file.after) == Encoding::binary)
    return;
  lines = changes::count_lines(
      changes::diff_lines(blobs.read_text(file.before), blobs.read_text(file.after)));
  summary.lines.added += lines.added;
  summary.lines.removed += lines.removed;
}

AttemptSummary summary_of_attempt(store::Database& database, const Attempt& attempt) {
  const SessionRecord record = find_session(database, attempt.session_id);
  AttemptSummary summary{attempt,
                         state_of(attempt, changes::is_draft_locked(database, record.draft_id))};
  const std::unique_ptr<review::Review> review = open_review(record);
  for (const changes::Change& change : review->changes()) {
    summary.commits += change.git.commits.size();
    if (!is_change_of_files(change)) continue;
    const std::optional<changes::FileChange> only = change.as_one_file();
    for (const changes::FileChange& file : only ? std::vector{*only} : change.files) {
      count_file(*review, file, summary);
    }
  }
  const checks::Run run = checks::current_run_on_whole_draft(*review).value_or(checks::Run());
  for (const checks::Result& result : run.results) {
    summary.checks.push_back({result.name, std::string(checks::name_of(result.state))});
  }
  return summary;
}

std::string lines_text(const changes::LineCounts& lines) {
  return fmt::format("+{} -{}", lines.added, lines.removed);
}

std::string duration_text(const Attempt& attempt) {
  if (attempt.ending == AttemptEnding::none) return "-";
  const auto seconds = std::chrono::round<std::chrono::seconds>(attempt.duration).count();
  if (seconds >= 60) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{:.1f} s", std::chrono::duration<double>(attempt.duration).count());
}

std::string cost_text(const model::Usage& spent) {
  if (spent.has_cost()) return describe_cost(spent);
  const std::int64_t tokens = spent.input + spent.output;
  return tokens > 0 ? short_count(tokens) + " tokens" : "-";
}

std::string checks_text(const std::vector<AttemptCheck>& checks) {
  Cells parts;
  for (const auto& [name, state] : checks) {
    parts.push_back(fmt::format("{} {}", visible_line(name), state));
  }
  return parts.empty() ? "-" : fmt::to_string(fmt::join(parts, ", "));
}

std::string model_text(const Attempt& attempt) {
  return visible_line(shorten(attempt.model, model_name_limit));
}

std::string aligned(const std::vector<Cells>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Cells& row : rows) {
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      text += fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    text += row.back() + "\n";
  }
  return text;
}

Cells heading_row(std::string first, const std::vector<AttemptSummary>& summaries) {
  Cells row = {std::move(first)};
  for (const AttemptSummary& summary : summaries) {
    row.push_back(fmt::format("#{}", summary.attempt.number));
  }
  return row;
}

/// Returns each row's name, and what the attempt has there.
std::vector<std::pair<std::string, std::string>> totals_of(const AttemptSummary& summary) {
  const Attempt& attempt = summary.attempt;
  std::vector<std::pair<std::string, std::string>> totals = {
      {"Model", model_text(attempt)},
      {"State", summary.state},
      {"Picked", attempt.is_picked ? "yes" : "-"},
      {"Landed", attempt.has_landed ? "yes" : "-"},
      {"Files", std::to_string(summary.files.size())},
      {"Lines", lines_text(summary.lines)},
      {"Commits", summary.commits > 0 ? std::to_string(summary.commits) : "-"},
      {"Time", duration_text(attempt)},
      {"Cost", cost_text(attempt.spent)}};
  for (const auto& [name, state] : summary.checks) {
    totals.emplace_back(visible_line(name) + ":", state);
  }
  return totals;
}

/// Each attempt has a column, so that a few of them fit an editor's side bar. A row that would be
/// empty is left out.
std::string totals_table(const std::vector<AttemptSummary>& summaries) {
  std::vector<Cells> rows = {heading_row("Attempt", summaries)};
  for (size_t index = 0; index < summaries.size(); ++index) {
    const auto totals = totals_of(summaries[index]);
    for (size_t row = 1; row <= totals.size(); ++row) {
      if (row == rows.size()) rows.emplace_back(summaries.size() + 1, "-");
      rows[row].front() = totals[row - 1].first;
      rows[row][index + 1] = totals[row - 1].second;
    }
  }
  std::erase_if(rows, [&](const Cells& row) {
    return std::ranges::count(row, "-") == std::ssize(summaries);
  });
  return aligned(rows);
}

std::string files_table(const std::vector<AttemptSummary>& summaries) {
  std::set<std::string> paths;
  std::vector<Cells> rows = {heading_row("File", summaries)};
  for (const AttemptSummary& summary : summaries) {
    std::ranges::copy(summary.files | std::views::keys, std::inserter(paths, paths.end()));
  }
  for (const std::string& path : paths | std::views::take(compared_file_limit)) {
    Cells& row = rows.emplace_back(Cells{visible_line(path)});
    for (const AttemptSummary& summary : summaries) {
      row.push_back(summary.files.contains(path) ? lines_text(summary.files.at(path)) : "-");
    }
  }
  if (paths.empty()) return "";
  const size_t unlisted = paths.size() + 1 - rows.size();
  return "\n" + aligned(rows) + (unlisted > 0 ? fmt::format("and {} more\n", unlisted) : "");
}

/// A path of the user's, as a layer's folder and a path in it.
using LayerPath = std::pair<std::string, std::string>;

struct ProposedFile {
  std::string shown_path;
  changes::Version version;
};

/// The content goes to `blobs`, since each draft has its own.
std::map<LayerPath, ProposedFile> proposed_files(const Attempt& attempt,
                                                 const changes::Blobs& blobs) {
  store::Database database = store::open();
  const auto review = open_review(find_session(database, attempt.session_id));
  std::map<LayerPath, ProposedFile> files;
  for (const changes::Change& change : review->changes()) {
    if (!is_change_of_files(change)) continue;
    for (const auto& [place, before, after] : change.files) {
      if (!after.blob.empty()) blobs.capture(review->blobs().folder(), after.blob);
      files[{review->paths().layers().at(place.layer).path, place.path}] = {
          review->paths().display(place), after};
    }
  }
  return files;
}

}  // namespace

std::vector<AttemptSummary> summarize(const std::vector<Attempt>& contest) {
  store::Database database = store::open();
  std::vector<AttemptSummary> summaries;
  summaries.reserve(contest.size());
  for (const Attempt& attempt : contest) {
    summaries.push_back(summary_of_attempt(database, attempt));
  }
  return summaries;
}

std::string comparison_table(const std::vector<AttemptSummary>& summaries) {
  std::string failures;
  for (const AttemptSummary& summary : summaries) {
    if (summary.attempt.failure.empty()) continue;
    failures += fmt::format("\nAttempt {} failed: {}\n", summary.attempt.number,
                            make_visible(trim(summary.attempt.failure)));
  }
  return totals_table(summaries) + files_table(summaries) + failures;
}

std::string choice_label(const AttemptSummary& summary) {
  return fmt::format("Attempt {}, {}: {}, {}, {}{}{}", summary.attempt.number,
                     model_text(summary.attempt), summary.state,
                     count_of(summary.files.size(), "file"), lines_text(summary.lines),
                     summary.checks.empty() ? "" : ", ",
                     summary.checks.empty() ? "" : checks_text(summary.checks));
}

std::string patch_between(const Attempt& from, const Attempt& to) {
  const sandbox::TemporaryFolder scratch(store::open().folder());
  const changes::Blobs blobs(sandbox::join(scratch.path(), "blobs"));
  const auto old_files = proposed_files(from, blobs);
  const auto new_files = proposed_files(to, blobs);
  auto all = old_files;
  all.insert(new_files.begin(), new_files.end());
  std::string patch;
  for (const auto& entry : all) {
    const LayerPath& path = entry.first;
    const auto version_in = [&](const std::map<LayerPath, ProposedFile>& files) {
      if (files.contains(path)) return files.at(path).version;
      return blobs.capture(sandbox::ReadOnlyTree(path.first), path.second);
    };
    const changes::FileChange file{
        {0, entry.second.shown_path}, version_in(old_files), version_in(new_files)};
    if (file.before.is_known() && file.after.is_known())
      patch += changes::format_patch(blobs, {.place = file.place, .files = {file}}, "");
  }
  return patch;
}

}  // namespace galley::session
