#include "cli/commands/common.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "cli/terminal/interrupts.hpp"
#include "review/change_text.hpp"
#include "session/attempts/attempt_store.hpp"

namespace galley::cli {
namespace {

constexpr size_t listed_changes_limit = 20;
constexpr int unfinished_status = 3;

}  // namespace

session::SessionRecord find_record(const std::string& id) {
  store::Database database = store::open();
  if (!id.empty()) return session::find_session(database, id);
  const std::string here = std::filesystem::current_path();
  if (session::awaits_pick(database, here)) {
    throw Error(
        "none of the latest attempts is picked yet. galley attempts compares them, and galley "
        "attempts pick N chooses one. For another session, add --session ID.");
  }
  if (auto record = session::latest_session(database, here)) return *std::move(record);
  throw Error("there is no session in {}. Start one with galley, or name one with --session.",
              here);
}

session::Options options_for_stored(const std::string& id, session::Origin origin) {
  const session::SessionRecord record = find_record(id);
  store::Database database = store::open();
  return {.roots = session::stored_roots(database, record), .origin = origin, .source = record.id};
}

std::vector<std::string> roots_with(const std::vector<std::string>& more_roots) {
  std::vector<std::string> roots = {std::filesystem::current_path()};
  for (const std::string& folder : more_roots) {
    roots.push_back(std::filesystem::absolute(folder));
  }
  return roots;
}

session::Options options_for_new(const WorkspaceOptions& workspace) {
  session::Options options{.roots = roots_with(workspace.more_roots),
                           .environment = workspace.environment,
                           .overrides = workspace.overrides};
  options.ssh_servers = workspace.ssh_servers;
  for (const std::string& host : workspace.hosts) {
    options.overrides.push_back(
        fmt::format("sandbox.allow_hosts=[{}]", config::to_toml_string(host)));
  }
  for (const int port : workspace.forwarded_ports) {
    options.overrides.push_back(fmt::format("sandbox.forward_ports=[{}]", port));
  }
  return options;
}

CommandReview::CommandReview(std::unique_ptr<review::Review> review) : review_(std::move(review)) {
  print_notices(review_->take_notices());
}

CommandReview::~CommandReview() {
  try {
    print_notices(review_->take_notices());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The notices stay for the next command.
  }
}

void print_notices(const std::vector<std::string>& notices) {
  Terminal terminal(stderr);
  for (const std::string& notice : notices) {
    terminal.is_screen() ? terminal.prose(notice, Style::yellow) : terminal.line(notice);
  }
}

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
