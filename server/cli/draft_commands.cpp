#include "cli/draft_commands.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <utility>

#include "base/text.hpp"
#include "changes/patch.hpp"
#include "cli/diff_view.hpp"
#include "cli/hunk_review.hpp"
#include "cli/interrupts.hpp"
#include "cli/stored_session.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "session/trust.hpp"
#include "session/wording.hpp"
#include "session/workspace.hpp"

namespace galley::cli {
namespace {

using changes::Change;
using changes::Verdict;

/// With the links in its folder resolved, but not one in its last component.
std::string absolute_path(const std::string& path) {
  const std::filesystem::path absolute = std::filesystem::absolute(path).lexically_normal();
  return sandbox::join(sandbox::resolve_links(absolute.parent_path()),
                       absolute.filename().string());
}

/// A broken configuration must not keep the user from their draft.
std::vector<std::string> secrets_in_reach(store::Database& database,
                                          const session::SessionRecord& record) {
  try {
    return session::secrets_of(session::load_config(database, {record.folder}, {}));
  } catch (const Error&) {
    return {};
  }
}

/// A stored session's draft, and the changes that the command line picks from it.
class StoredDraft {
 public:
  explicit StoredDraft(const DraftOptions& options)
      : record_(find_record(database_, options.session_id)),
        draft_(database_, record_.draft_id),
        jail_(draft_.backend(), {record_.folder}, {}),
        conversation_(conversation::Conversation::for_adding(
            {database_, record_.id, secrets_in_reach(database_, record_)})),
        review_(draft_, jail_, conversation_),
        is_latest_(options.session_id.empty()) {
    draft_.sync_thoroughly();
    for (const std::string& path : options.paths) {
      paths_.push_back(absolute_path(path));
    }
  }

  changes::Draft& draft() { return draft_; }
  session::Review& review() { return review_; }
  conversation::Conversation& conversation() { return conversation_; }
  const sandbox::Jail& jail() const { return jail_; }

  /// For a command that writes the user's files.
  void require_writable() {
    const config::Config config = session::load_config(database_, {record_.folder}, {});
    if (config.is_review_only) throw Error("{}", session::review_only_message(config));
  }

  std::vector<Change> picked() const {
    std::vector<Change> all = draft_.changes();
    for (const std::string& path : paths_) {
      if (std::ranges::none_of(all, [&](const Change& change) { return is_at(change, path); })) {
        throw Error("the draft has no change at {}", path);
      }
    }
    if (paths_.empty()) return all;
    std::erase_if(all, [&](const Change& change) {
      return std::ranges::none_of(paths_,
                                  [&](const std::string& path) { return is_at(change, path); });
    });
    return all;
  }

  /// Naming exactly its path is how the user asks for what "all" leaves out.
  bool is_named(const Change& change) const {
    const auto has_name = [&](const sandbox::Place& place) {
      return !place.path.empty() &&
             std::ranges::find(paths_, jail_.absolute(place)) != paths_.end();
    };
    if (change.needs_review()) return has_name(change.place);
    return std::ranges::all_of(change.files, has_name, &changes::FileChange::place);
  }

  /// A later session takes an earlier one's place as the folder's latest, which is easy to miss.
  std::string other_session(decltype(session::other_with_changes) find) {
    const auto other = is_latest_ ? find(database_, record_) : std::nullopt;
    return other ? fmt::format(" For an earlier session that has one, add --session {}.", other->id)
                 : "";
  }

  std::string nothing_waits() {
    return "No change waits." + other_session(session::other_with_changes);
  }

 private:
  bool is_at(const Change& change, const std::string& path) const {
    const auto is_within = [&](const sandbox::Place& place) {
      return sandbox::is_within(jail_.absolute(place), path);
    };
    if (change.kind == changes::ChangeKind::rename)
      return is_within(change.place) || is_within(change.files.front().place);
    return is_within(change.place) || is_named(change);
  }

  store::Database database_ = session::open_store();
  session::SessionRecord record_;
  changes::Draft draft_;
  sandbox::Jail jail_;
  conversation::Conversation conversation_;
  session::Review review_;
  bool is_latest_;
  std::vector<std::string> paths_;
};

void remark(std::string_view text) {
  std::cerr << visible_line(text) << '\n';
}

/// `git apply` reads paths from the top of the repository, wherever it is run.
std::string patch_base(const std::string& layer) {
  const auto repository = sandbox::repository_around(layer);
  return repository ? repository->worktree : layer;
}

void print_patch(StoredDraft& stored, const std::vector<Change>& picked) {
  const std::vector<sandbox::Layer>& layers = stored.draft().backend().layers();
  std::string last_base = patch_base(layers.front().path);
  for (const Change& change : picked) {
    if (!change.needs_review() || change.conflict) {
      remark("Not in the patch: " + session::label_of(change, stored.jail()));
      continue;
    }
    const std::string& layer = layers.at(change.place.layer).path;
    const std::string base = patch_base(layer);
    if (std::exchange(last_base, base) != base)
      write_raw(fmt::format("# In {}\n", visible_line(base)));
    write_raw(format_patch(stored.draft().blobs(), change,
                           std::string(sandbox::relative_to(layer, base))));
  }
}

int status_after(const session::Review& review) {
  const auto is_stuck = [](const changes::Outcome& outcome) {
    return outcome.obstacle.has_value();
  };
  return std::ranges::any_of(review.outcomes(), is_stuck) ? 1 : 0;
}

int report(Terminal& terminal, StoredDraft& stored) {
  const session::Review& review = stored.review();
  const std::string summary = session::summary_of(review.outcomes(), review.jail());
  terminal.line(summary.empty() ? stored.nothing_waits() : summary);
  return status_after(review);
}

}  // namespace

int print_diff(const DraftOptions& options) {
  StoredDraft stored(options);
  const std::vector<Change> picked = stored.picked();
  Terminal terminal;
  if (picked.empty()) remark(stored.nothing_waits());
  if (!terminal.is_screen()) {
    print_patch(stored, picked);
    if (std::ferror(stdout) != 0 && errno != EPIPE) throw_errno("cannot write the patch");
    return 0;
  }
  for (const Change& change : picked) {
    show_heading(terminal, stored.review(), change);
    if (change.needs_review()) show_body(terminal, stored.review(), change);
  }
  return 0;
}

int land_changes(const DraftOptions& options) {
  const Interrupts interrupts;
  StoredDraft stored(options);
  stored.require_writable();
  Terminal terminal;
  if (options.interactive && stored.draft().has_changes_to_review()) {
    if (!terminal.is_interactive()) throw Error("--patch needs a terminal");
    review_hunk_by_hunk(terminal, stored.review(), stored.picked(), interrupts.token());
    return interrupts.token().stop_requested() ? interrupted_status : status_after(stored.review());
  }
  std::vector<changes::Decision> decisions;
  std::vector<std::string> left_out;
  for (const Change& change : stored.picked()) {
    const bool is_included = change.needs_review() ? !change.is_protected : options.with_ignored;
    if (is_included || stored.is_named(change)) {
      decisions.push_back({change, {Verdict::accept}});
    } else {
      left_out.push_back(fmt::format(
          "Lands only {}: {}", change.needs_review() ? "if you name its path" : "with --ignored",
          session::label_of(change, stored.jail())));
    }
  }
  stored.review().decide(decisions);
  const int status = decisions.empty() && !left_out.empty() ? 0 : report(terminal, stored);
  for (const std::string& label : left_out) {
    terminal.line(visible_line(label), Style::dim);
  }
  return status;
}

int discard_changes(const DraftOptions& options) {
  const Interrupts interrupts;
  StoredDraft stored(options);
  std::vector<changes::Decision> decisions;
  for (const Change& change : stored.picked()) {
    decisions.push_back({change, {Verdict::reject}});
  }
  stored.review().decide(decisions);
  Terminal terminal;
  return report(terminal, stored);
}

int undo_landing(const DraftOptions& options) {
  const Interrupts interrupts;
  StoredDraft stored(options);
  stored.require_writable();
  const changes::Undone undone = stored.draft().undo(options.skip_conflicts);
  Terminal terminal;
  terminal.line(session::report_undo(stored.conversation(), undone, stored.jail()) +
                (undone.found_landing ? "" : stored.other_session(session::other_with_landing)));
  const bool is_stuck = !undone.conflicts.empty() && !options.skip_conflicts;
  if (is_stuck)
    terminal.line("galley undo tries those again, and galley undo --skip passes them over.",
                  Style::dim);
  return is_stuck || !undone.found_landing ? 1 : 0;
}

}  // namespace galley::cli
