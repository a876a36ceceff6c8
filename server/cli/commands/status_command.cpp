#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "changes/landing/journal.hpp"
#include "cli/commands/command_review.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/review/review_checks.hpp"
#include "cli/terminal/terminal.hpp"
#include "review/diff_listing.hpp"
#include "session/session.hpp"
#include "session/stored/stored_review.hpp"

namespace galley::cli {
namespace {

constexpr size_t status_change_limit = 50;
constexpr size_t status_name_limit = 5;

void show_session_line(Terminal& terminal, const session::SessionRecord& record,
                       const std::optional<review::LiveStatus>& live) {
  terminal.line(visible_line(fmt::format("Session {}: {}", record.id, record.title)), Style::bold);
  const bool ends_bypass = !live && record.mode == policy::Mode::bypass;
  terminal.line(fmt::format("{} · {} mode{} · {}", visible_line(record.folder),
                            policy::info_of(live ? live->mode : record.mode).id,
                            ends_bypass ? ", which goes on as ask" : "",
                            live ? "open in another process" : "not open"),
                Style::dim);
}

void show_waiting(Terminal& terminal, const review::Review& review, std::string_view heading,
                  const std::vector<changes::Change>& waiting) {
  if (waiting.empty()) return;
  terminal.paragraph();
  terminal.line(heading, Style::bold);
  const size_t count = std::min(waiting.size(), status_change_limit);
  const std::vector shown(waiting.begin(), waiting.begin() + static_cast<std::ptrdiff_t>(count));
  for (const review::DiffStatRow& row : review::stat_of(review, shown).rows) {
    terminal.line("  " + row.text, waiting.front().conflict ? Style::yellow : Style::plain);
  }
  if (waiting.size() > count) terminal.line(fmt::format("  and {} more", waiting.size() - count));
}

void show_draft(Terminal& terminal, review::Review& review) {
  std::vector<changes::Change> waiting;
  std::vector<changes::Change> conflicts;
  std::vector<changes::Change> output;
  const std::vector<changes::Change> listed = review.listed_changes();
  for (const changes::Change& change : listed) {
    auto& group = change.needs_review() ? waiting : output;
    (change.conflict ? conflicts : group).push_back(change);
  }
  show_waiting(terminal, review, "Waiting for review (galley land -p):", waiting);
  show_waiting(terminal, review, "In conflict:", conflicts);
  show_waiting(terminal, review, "Ignored output (galley land --ignored):", output);
  if (!listed.empty()) return;
  terminal.paragraph();
  terminal.line("No change waits.");
}

void show_terminal_guest(Terminal& terminal, const review::LiveStatus& live) {
  terminal.paragraph();
  terminal.line(visible_line(fmt::format("{} has this draft open.", live.terminal_guest)));
  for (const std::string& host : live.refused_hosts) {
    terminal.line(visible_line(fmt::format("Refused {0}: galley guest --allow-host {0}", host)),
                  Style::yellow);
  }
}

/// Names what the next undo would take back.
std::string describe_landing(changes::Journal& journal, const sandbox::PathNames& paths) {
  std::set<std::string> files;
  std::set<std::string> others;
  for (const std::int64_t landing : journal.next_to_undo()) {
    for (const auto& [place, step] : journal.steps_of(landing)) {
      if (step.role == changes::Role::git) {
        others.insert("git's data");
      } else if (step.role == changes::Role::output) {
        others.insert("ignored output");
      } else if (!step.before.is_folder() && !step.after.is_folder()) {
        files.insert(paths.display(place));
      } else {
        others.insert("folders");
      }
    }
  }
  if (!files.empty()) others.erase("folders");
  std::vector<std::string> names(files.begin(), files.end());
  if (names.size() > status_name_limit) {
    names.resize(status_name_limit);
    names.push_back(fmt::format("{} more", files.size() - status_name_limit));
  }
  names.insert(names.end(), others.begin(), others.end());
  return visible_line(fmt::to_string(fmt::join(names, ", ")));
}

void show_reversals(Terminal& terminal, store::Database& database,
                    const session::SessionRecord& record, const sandbox::PathNames& paths) {
  changes::Journal journal(database, record.draft_id);
  changes::Reversals reversals(database, record.draft_id);
  std::string text;
  if (const std::string landed = describe_landing(journal, paths); !landed.empty())
    text += fmt::format("galley undo takes back the last landing: {}.\n", landed);
  if (const auto next = reversals.next_to_redo(record.id))
    text += fmt::format("galley redo takes back the last {}.\n",
                        next->kind == changes::ReversalKind::rewind ? "rewind" : "undo");
  if (reversals.has_rejections()) text += "galley restore brings back what was last rejected.\n";
  if (const auto other = session::other_with_changes(database, record))
    text += fmt::format("Changes wait in another session: galley status --session {}\n", other->id);
  if (!text.empty()) terminal.paragraph();
  terminal.line(text);
}

}  // namespace

int print_status(const DraftOptions& options) {
  const session::SessionRecord record = find_record(options.session_id);
  const CommandReview review(session::open_review(record));
  const std::optional<review::LiveStatus> live = review->live_status();
  Terminal terminal;
  show_session_line(terminal, record, live);
  show_draft(terminal, *review);
  show_latest_checks(terminal, *review);
  if (live && !live->background_work.empty()) {
    terminal.paragraph();
    terminal.line("In the background:", Style::bold);
    terminal.line(fmt::format("  {}", fmt::join(live->background_work, "\n  ")));
  }
  if (live && !live->terminal_guest.empty()) show_terminal_guest(terminal, *live);
  store::Database database = store::open();
  show_reversals(terminal, database, record, review->paths());
  return 0;
}

}  // namespace galley::cli
