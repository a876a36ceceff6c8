#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "changes/draft_lock.hpp"
#include "cli/commands/command_ending.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/session_options.hpp"
#include "cli/terminal/interrupts.hpp"
#include "cli/terminal/terminal.hpp"
#include "cli/terminal/terminal_frontend.hpp"
#include "guest/launch/launch.hpp"
#include "session/session.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

session::Options session_options(const GuestOptions& guest) {
  session::Options options = options_for_new(guest.workspace);
  options.mode = policy::parse_mode(guest.mode);
  if (!guest.continues && !guest.resumes && guest.session_id.empty()) return options;
  const session::SessionRecord record = find_record(guest.session_id);
  options.origin = session::Origin::resume;
  options.source = record.id;
  options.roots.front() = record.folder;
  return options;
}

int list_guests() {
  const config::Config config = workspace::load_config(roots_with({}));
  Terminal terminal;
  for (const auto& [name, each] : config.guests) {
    const bool is_found = guest::is_installed(each, guest::Interface::terminal);
    terminal.line(visible_line(
        fmt::format("{:<12} {:<16} {}", name, each.title, is_found ? "installed" : "not found")));
  }
  terminal.paragraph();
  terminal.line("galley guest NAME runs one in a draft of this folder.", Style::dim);
  terminal.line("galley guest -- CMD runs any other program there.", Style::dim);
  return 0;
}

int allow_hosts_for_running_guest(const GuestOptions& options) {
  const session::SessionRecord record = find_record(options.session_id);
  const auto review = review::connect_to_review(
      changes::folder_of_draft(store::open(), record.draft_id), record.id, record.folder);
  const auto live = review ? review->live_status() : std::nullopt;
  if (!live || live->terminal_guest.empty())
    throw Error("no guest runs in session {}. Name one to start it.", record.id);
  review->allow_hosts(options.workspace.hosts);
  Terminal().line(visible_line(fmt::format("{} can reach {} until it exits.", live->terminal_guest,
                                           fmt::join(options.workspace.hosts, ", "))));
  return 0;
}

/// Galley cannot type into a guest's own interface, so the user has to pass this on.
std::vector<std::string> review_remarks_in(const conversation::History& history) {
  std::vector<std::string> remarks;
  for (const conversation::PinnedNote& pinned : history.pinned_notes) {
    if (pinned.key.empty()) remarks.emplace_back(trim(pinned.text));
  }
  for (const auto& [note, position] : history.editable_notes) {
    // The note on a rejection is a part of that.
    if (note.reversal == 0)
      remarks.emplace_back(trim(note.heading + conversation::as_users_note(note.text)));
  }
  return remarks;
}

void show_review_remarks(Terminal& terminal, const std::vector<std::string>& remarks) {
  if (remarks.empty()) return;
  terminal.paragraph();
  terminal.line("The guest has not heard of your review. To tell it, paste this:", Style::bold);
  for (const std::string& remark : remarks) {
    terminal.line(remark);
  }
  terminal.paragraph();
}

void show_how_to_go_on(Terminal& terminal, const session::Session& session,
                       const GuestOptions& options) {
  const std::string program = options.is_command ? "-- " + options.words[0] : options.words[0];
  const std::string which = options.session_id.empty() ? "-c" : "--session " + session.id();
  if (!session.settings().get().refused_hosts.empty())
    terminal.line("galley guest --allow-host HOST allows a host, also while a guest runs.",
                  Style::dim);
  if (session.review().listed_changes().empty()) return;
  terminal.line(
      visible_line(fmt::format("galley guest {} {} goes on in this draft.", which, program)),
      Style::dim);
}

}  // namespace

int run_guest(const GuestOptions& options) {
  if (options.words.empty())
    return options.workspace.hosts.empty() ? list_guests() : allow_hosts_for_running_guest(options);
  const Interrupts interrupts;
  session::Session session(session_options(options));
  // Standard output is the guest's.
  Terminal terminal(stderr);
  TerminalFrontend frontend(terminal);
  // In a pipeline or a script, nobody expects a question.
  frontend.set_defers_reviews(!Terminal().is_interactive());
  const std::vector<std::string> earlier = session.conversation().read(review_remarks_in);
  show_review_remarks(terminal, earlier);
  const int status = session.run_guest({options.words, options.is_command, options.logs_in},
                                       frontend.turn(interrupts.token()));
  std::vector<std::string> remarks = session.conversation().read(review_remarks_in);
  std::erase_if(remarks, [&](const auto& each) { return std::ranges::count(earlier, each) > 0; });
  show_review_remarks(terminal, remarks);
  show_what_is_left(terminal, session, !options.session_id.empty());
  show_how_to_go_on(terminal, session, options);
  return interrupts.token().stop_requested() ? interrupted_status : status;
}

}  // namespace galley::cli
