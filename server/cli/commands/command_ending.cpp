#include "cli/commands/command_ending.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "cli/terminal/interrupts.hpp"
#include "review/change_text.hpp"

namespace galley::cli {
namespace {

constexpr size_t listed_changes_limit = 20;
constexpr int unfinished_status = 3;

}  // namespace

int exit_status_of(agent::Stop ending) {
  if (ending == agent::Stop::cancelled) return interrupted_status;
  if (ending == agent::Stop::command_failed) return EXIT_FAILURE;
  return ending == agent::Stop::done ? 0 : unfinished_status;
}

void show_what_is_left(Terminal& terminal, session::Session& session, bool is_elsewhere) {
  const std::string which = is_elsewhere ? " --session " + session.id() : "";
  const std::vector<changes::Change> waiting = session.review().listed_changes();
  if (!waiting.empty() || session.can_undo()) terminal.paragraph();
  if (!waiting.empty()) terminal.line("In the draft, not in your files:", Style::bold);
  for (size_t index = 0; index < std::min(waiting.size(), listed_changes_limit); ++index) {
    terminal.line("  " + visible_line(review::label_of(waiting[index], session.jail())));
  }
  if (waiting.size() > listed_changes_limit)
    terminal.line(fmt::format("  and {} more", waiting.size() - listed_changes_limit));
  if (std::ranges::any_of(waiting, &changes::Change::needs_review)) {
    terminal.line(
        fmt::format("Go on with galley diff{0}, galley land{0} or galley discard{0}.", which),
        Style::dim);
  }
  if (session.can_undo())
    terminal.line(fmt::format("galley undo{} takes back the last landing.", which), Style::dim);
}

}  // namespace galley::cli
