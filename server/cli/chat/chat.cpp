#include "cli/chat/chat.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cli/chat/help.hpp"
#include "cli/chat/mentions.hpp"
#include "cli/chat/recap.hpp"
#include "cli/terminal/diff_view.hpp"
#include "review/change_text.hpp"
#include "review/selection.hpp"
#include "session/commands/command_kinds.hpp"

namespace galley::cli {
namespace {

constexpr size_t announced_change_limit = 10;
constexpr size_t dropped_text_limit = 200;

std::string_view command_word(std::string_view text) {
  return split_first_word(trim(text)).first;
}

void show_error(TerminalFrontend& frontend, const std::exception& failure) {
  frontend.with_terminal([&](Terminal& terminal) { terminal.prose(failure.what(), Style::red); });
}

std::vector<changes::Change> changes_to_review(const session::Session& session) {
  std::vector<changes::Change> waiting = session.review().changes();
  std::erase_if(waiting, [](const changes::Change& change) { return !change.needs_review(); });
  return waiting;
}

std::vector<std::string> revisions_in(const session::Session& session) {
  std::vector<std::string> revisions;
  for (const changes::Change& change : changes_to_review(session)) {
    revisions.push_back(change.revision);
  }
  return revisions;
}

size_t count_prompts(const session::Session& session) {
  return session.conversation().read([](const auto& past) { return past.prompts.size(); });
}

size_t count_unsent_notes(const session::Session& session) {
  return session.conversation().read(&conversation::History::unsent_review_notes);
}

/// The session's own `/diff` is plain text, for every front end. This one is the review's view.
void show_draft(Terminal& terminal, const session::Session& session, std::string_view paths) {
  session.refresh();
  review::LocalReview review = session.review();
  std::vector<std::string> words = split(paths, ' ');
  std::erase(words, "");
  const std::vector<changes::Change> listed =
      review::Selection(review, review::absolute_paths(words, session.jail().roots().front()))
          .listed();
  if (listed.empty()) terminal.line("No change waits.", Style::yellow);
  show_changes(terminal, review, listed);
}

}  // namespace

bool asks_to_leave(std::string_view text) {
  return trim(text) == "/quit" || trim(text) == "/exit";
}

bool asks_to_start_anew(std::string_view text) {
  return trim(text) == "/new";
}

bool can_steer(const std::string& text) {
  return session::is_message({.typed = text, .is_from_keyboard = true});
}

size_t count_waiting_changes(const session::Session& session) {
  return changes_to_review(session).size();
}

Chat::Chat(session::Options options, std::unique_ptr<session::Session>& session, Screen* screen)
    : options_(std::move(options)),
      session_(session),
      history_(session->jail().roots().front()),
      terminal_(Terminal::on(screen)),
      side_terminal_(Terminal::on(screen)) {
  listen();
}

Chat::~Chat() {
  stop_listening();
}

void Chat::listen() {
  session_->start_servers();
  // A guest's commands and options can be completed only once it runs.
  session_->guest().follow_choice();
  ports_ = std::make_unique<PortNotices>(*session_, side_frontend_, terminal_.screen() != nullptr);
  session_->set_review_listener([this](const std::string& summary, bool /*has_new_history*/) {
    if (!summary.empty()) side_frontend_.on_notice("From another terminal: " + summary);
    was_reviewed_ = true;
  });
}

void Chat::stop_listening() {
  session_->stop_subagents();
  session_->set_review_listener({});
  ports_.reset();
}

void Chat::greet() {
  frontend_.with_terminal([&](Terminal& terminal) {
    terminal.write("Galley " GALLEY_VERSION, Style::bold);
    terminal.write(fmt::format(" in {}{}", visible_line(session_->jail().roots().front()),
                               session_->is_sandboxed() ? "" : " · no sandbox"),
                   Style::dim);
    terminal.prose("/help lists the commands and keys, @ names a file, and Ctrl-D leaves.",
                   Style::dim);
  });
  if (session_->conversation().session_id().empty()) return;
  show_recap(*session_, frontend_);
  session_->refresh();
  show_waiting_changes();
}

void Chat::show_waiting_changes() {
  const std::vector<changes::Change> waiting = changes_to_review(*session_);
  if (waiting.empty()) return frontend_.end_reply();
  frontend_.with_terminal([&](Terminal& terminal) {
    terminal.line("In the draft, not in your files:", Style::bold);
    for (size_t index = 0; index < std::min(waiting.size(), announced_change_limit); ++index) {
      terminal.line("  " + visible_line(review::label_of(waiting[index], session_->jail())));
    }
    if (waiting.size() > announced_change_limit)
      terminal.line(fmt::format("  and {} more", waiting.size() - announced_change_limit));
    terminal.prose("/changes reviews them hunk by hunk, /diff shows them, and /land lands them.",
                   Style::dim);
  });
}

/// Call it once the session has seen the message, and so has looked for the project's secrets.
void Chat::remember(const std::string& text) {
  history_.add(text, session_->conversation().secrets());
}

agent::Prompt Chat::show_as_prompt(const std::string& text, TerminalFrontend& frontend) {
  agent::Prompt prompt{.typed = std::string(trim(text)), .is_from_keyboard = true};
  // The space that keeps a message out of the history also keeps a pasted ! from running.
  if (session::bang_command(prompt.typed)) prompt.typed = text;
  // A dumb terminal has already echoed it.
  if (terminal_.screen() != nullptr) frontend.show_message(prompt.typed);
  if (session::bang_command(text) || session::is_built_in_command(text)) return prompt;
  for (const std::string& line : attach_mentioned_files(*session_, prompt)) {
    frontend.on_notice(line);
  }
  return prompt;
}

/// Returns whether the session need not see the command.
bool Chat::answer_here(const std::string& text, TerminalFrontend& frontend) {
  const std::string_view word = command_word(text);
  const std::string_view argument = split_first_word(trim(text)).second;
  if (asks_to_start_anew(word) || asks_to_leave(word)) throw Error("Write {} alone.", word);
  const bool has_only_paths = argument.find_first_of("\"'\\") == std::string_view::npos &&
                              argument.find("--") == std::string_view::npos;
  if (word != "/diff" || !has_only_paths) return false;
  frontend.with_terminal([&](Terminal& terminal) { show_draft(terminal, *session_, argument); });
  return true;
}

/// Changes pile up over the turns, and are reviewed only when the user asks for that.
agent::Stop Chat::ask_session(const agent::Prompt& prompt, const agent::Turn& turn) {
  const std::string_view word = command_word(prompt.typed);
  const bool is_review = word == "/changes" || word == "/restore";
  const size_t notes_before = count_unsent_notes(*session_);
  frontend_.set_defers_reviews(!is_review);
  const agent::Stop ending = session_->prompt(prompt, turn);
  if (!is_review || ending != agent::Stop::done || count_unsent_notes(*session_) <= notes_before)
    return ending;
  return ask_session({.typed = "/notes", .is_from_keyboard = true}, turn);
}

Chat::Outcome Chat::send(const std::string& text, const std::stop_token& stop,
                         const Steering& take_steering) {
  std::vector<std::string> sent = {text};
  const auto steer = [&] {
    std::vector<agent::Prompt> prompts;
    for (const std::string& message : take_steering()) {
      sent.push_back(message);
      prompts.push_back(show_as_prompt(message, frontend_));
    }
    return prompts;
  };
  const size_t prompts_before = count_prompts(*session_);
  const std::vector<std::string> revisions_before = revisions_in(*session_);
  Outcome outcome;
  try {
    const agent::Prompt prompt = show_as_prompt(text, frontend_);
    const agent::Turn turn{frontend_, stop, steer, nullptr,
                           [this](const std::string& id) { picked_session_ = id; }};
    outcome.was_stopped =
        !answer_here(text, frontend_) && ask_session(prompt, turn) == agent::Stop::cancelled;
    if (command_word(text) == "/help") frontend_.with_terminal(show_conversation_help);
  } catch (const std::exception& failure) {
    outcome.was_stopped = stop.stop_requested();
    // A command that came back would become the start of whatever is typed next.
    outcome.was_refused = can_steer(text) && count_prompts(*session_) == prompts_before;
    if (!outcome.was_stopped) show_error(frontend_, failure);
    const bool is_the_models = dynamic_cast<const model::Unavailable*>(&failure) != nullptr;
    if (is_the_models && can_steer(text) && !outcome.was_refused && !outcome.was_stopped)
      frontend_.on_notice("/retry asks again.");
  }
  if (outcome.was_stopped) frontend_.on_notice("Stopped.");
  frontend_.end_reply();
  std::ranges::for_each(sent, [&](const std::string& message) { remember(message); });
  const std::vector<std::string> revisions = revisions_in(*session_);
  const bool was_turn = count_prompts(*session_) > prompts_before || command_word(text) == "/retry";
  if (was_turn && !revisions.empty() && revisions != revisions_before) show_waiting_changes();
  return outcome;
}

void Chat::send_beside_turn(const std::string& text, const std::stop_token& stop) {
  try {
    const agent::Prompt prompt = show_as_prompt(text, side_frontend_);
    const std::string_view word = command_word(text);
    if (frontend_.is_reviewing() && (word == "/land" || word == "/undo"))
      throw Error(
          "{} does not work during a review. Answer a to accept the rest, or q to leave it.", word);
    if (!answer_here(text, side_frontend_))
      session_->run_beside_turn(prompt, {side_frontend_, stop});
    if (command_word(text) == "/help") side_frontend_.with_terminal(show_conversation_help);
  } catch (const std::exception& failure) {
    show_error(side_frontend_, failure);
  }
  remember(text);
}

void Chat::drop(const std::string& text) {
  side_frontend_.on_notice("Not sent: " + visible_line(shorten(text, dropped_text_limit)));
  remember(text);
}

void Chat::show_side_error(const std::string& text) {
  show_error(side_frontend_, Error("{}", text));
}

void Chat::forward_offered_ports() {
  try {
    ports_->accept_offers();
  } catch (const std::exception& failure) {
    show_error(side_frontend_, failure);
  }
}

void Chat::start_anew() {
  const agent::Settings::Values settings = session_->settings().get();
  const session::Options options{.roots = session_->jail().roots(),
                                 .mode = session_->is_read_only() ? options_.mode : settings.mode,
                                 .model = settings.model,
                                 .approves_edits = settings.approves_edits,
                                 .environment = session_->picked_environment(),
                                 .overrides = options_.overrides};
  try {
    if (terminal_.screen() != nullptr) frontend_.show_message("/new");
    replace_session(options, "This is a new conversation.");
  } catch (const std::exception& failure) {
    show_error(frontend_, failure);
  }
}

bool Chat::go_to_picked() {
  if (picked_session_.empty()) return false;
  try {
    replace_session({.roots = session_->jail().roots(),
                     .origin = session::Origin::resume,
                     .source = std::exchange(picked_session_, ""),
                     .overrides = options_.overrides},
                    "This is now that attempt's conversation.");
    show_waiting_changes();
  } catch (const std::exception& failure) {
    show_error(frontend_, failure);
  }
  return true;
}

void Chat::replace_session(const session::Options& options, std::string notice) {
  auto next = std::make_unique<session::Session>(options);
  if (!session_->background_work().empty()) notice += " The background commands are stopped.";
  if (const size_t waiting = count_waiting_changes(*session_); waiting > 0) {
    notice += fmt::format(" The last one keeps its draft, with {}: galley --session {}",
                          count_of(waiting, "change"), session_->id());
  }
  stop_listening();
  session_ = std::move(next);
  listen();
  frontend_.forget_usage();
  frontend_.on_notice(notice);
}

}  // namespace galley::cli
