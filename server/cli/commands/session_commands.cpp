#include <fmt/ranges.h>

#include <filesystem>

#include "base/text.hpp"
#include "cli/commands/command_review.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/json_frontend.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "conversation/export.hpp"
#include "session/session.hpp"
#include "session/stored/stored_review.hpp"

namespace galley::cli {
namespace {

constexpr size_t least_title = 20;

std::string age_of(changes::Time time) {
  const auto minutes = std::chrono::floor<std::chrono::minutes>(changes::now() - time).count();
  if (minutes < 1) return "just now";
  if (minutes < 120) return fmt::format("{} min ago", minutes);
  const auto hours = minutes / 60;
  return hours < 48 ? fmt::format("{} h ago", hours) : fmt::format("{} days ago", hours / 24);
}

void show(Terminal& terminal, const session::Listing& listing, bool with_folder) {
  const auto& [record, waiting_files, is_open] = listing;
  const std::string head = fmt::format("{}  {:<11}  ", record.id, age_of(record.updated));
  const std::string waiting =
      waiting_files > 0 ? fmt::format("  {} waiting", count_of(waiting_files, "file")) : "";
  const std::string open = is_open ? "  open" : "";
  const std::string unpicked = record.is_unpicked_attempt ? "  not picked" : "";
  const size_t taken = head.size() + waiting.size() + open.size() + unpicked.size();
  terminal.write(head, Style::dim);
  terminal.write(
      shorten(visible_line(record.title), std::max(terminal.width(), taken + least_title) - taken));
  terminal.write(waiting, Style::yellow);
  terminal.write(open, Style::green);
  terminal.write(unpicked, Style::dim);
  if (with_folder) terminal.write("  " + visible_line(record.folder), Style::dim);
  terminal.end_line();
}

/// Opening the review records what a command wrote before Galley was killed.
size_t recount_waiting_files(store::Database& database, const session::SessionRecord& record) {
  if (std::filesystem::exists(record.folder))
    print_notices(session::open_review(record)->take_notices());
  return session::count_waiting_files(database, record);
}

std::vector<session::Listing> nearest_listings(store::Database& database,
                                               const std::filesystem::path& folder) {
  std::vector<session::Listing> listings = session::list_sessions(database, folder);
  if (!listings.empty() || folder == "/") return listings;
  return nearest_listings(database, folder.parent_path());
}

}  // namespace

int list_sessions(const SessionOptions& options) {
  store::Database database = store::open();
  const std::vector<session::Listing> listings =
      options.of_all_folders ? session::list_sessions(database, "")
                             : nearest_listings(database, std::filesystem::current_path());
  Terminal terminal;
  for (const session::Listing& listing : listings) {
    if (options.json) {
      print_json_listing(listing);
    } else {
      show(terminal, listing, options.of_all_folders);
    }
  }
  if (listings.empty() && !options.json)
    terminal.line(options.of_all_folders
                      ? "There is no session."
                      : "This folder has no session. --all lists every folder's.");
  return 0;
}

int rename_session(const SessionOptions& options) {
  store::Database database = store::open();
  session::rename_session(database, find_record(options.id).id,
                          fmt::format("{}", fmt::join(options.title, " ")));
  return 0;
}

int fork_session(const SessionOptions& options) {
  if (options.copies_draft) {
    const session::Session fork(
        options_for_stored(options.id, session::Origin::fork_with_own_draft));
    write_raw(fork.id() + "\n");
    return 0;
  }
  store::Database database = store::open();
  const session::SessionRecord fork = session::fork_of(find_record(options.id), false);
  session::save_fork(database, fork);
  write_raw(fork.id + "\n");
  return 0;
}

int export_session(const SessionOptions& options) {
  const session::SessionRecord record = find_record(options.id);
  write_raw(conversation::export_markdown(record.id, record.title));
  if (std::ferror(stdout) != 0 && errno != EPIPE) throw_errno("cannot write the conversation");
  return 0;
}

int delete_sessions(const SessionOptions& options) {
  store::Database database = store::open();
  Terminal terminal;
  for (const std::string& id : options.ids) {
    const session::SessionRecord record = session::find_session(database, id);
    const bool checks_for_loss = !options.without_asking && session::is_last_user(database, record);
    if (const size_t waiting = checks_for_loss ? recount_waiting_files(database, record) : 0;
        waiting > 0) {
      throw Error(
          "session {} has {} waiting, which would be lost. Land or discard that, or add --force.",
          id, count_of(waiting, "file"));
    }
    session::delete_session(database, record);
    print_notices(store::Notices(database, record.draft_id).take(store::Reader::user));
    terminal.line(fmt::format("Deleted {}: {}", id, visible_line(record.title)));
  }
  return 0;
}

int rewind_session(const SessionOptions& options) {
  const Interrupts interrupts;
  session::Session session(options_for_stored(options.id, session::Origin::resume));
  Terminal terminal;
  TerminalFrontend frontend(terminal, {.rewinds_unasked = options.without_asking});
  if (options.turn) return session.rewind(*options.turn, frontend.turn(interrupts.token())) ? 0 : 1;
  session.prompt({"/rewind"}, frontend.turn(interrupts.token()));
  return 0;
}

}  // namespace galley::cli
