#include "cli/chat/console_loop.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.hpp"
#include "cli/terminal/text_editor.hpp"
#include "config/config.hpp"
#include "galley/sandbox/temporary_folder.hpp"
#include "session/choices.hpp"
#include "session/commands/command_kinds.hpp"
#include "session/commands/listings.hpp"

namespace galley::cli {
namespace {

constexpr auto status_interval = std::chrono::milliseconds(100);
constexpr auto counting_interval = std::chrono::seconds(1);
/// A turn that takes this long says so at its end.
constexpr auto long_turn = std::chrono::seconds(5);
constexpr auto pending_mode_delay = std::chrono::seconds(1);

/// `bypass` is left out, so that no stray key has changes land unasked.
policy::Mode mode_after(policy::Mode mode) {
  if (mode == policy::Mode::ask) return policy::Mode::draft;
  return mode == policy::Mode::draft ? policy::Mode::plan : policy::Mode::ask;
}

}  // namespace

ConsoleLoop::ConsoleLoop(const session::Options& options,
                         std::unique_ptr<session::Session>& session)
    : console_([this](std::string_view before) { return suggestions_.suggest(before); },
               MessageHistory(session->jail().roots().front()).load()),
      chat_(options, session, &console_) {}

void ConsoleLoop::run(Interrupts& interrupts) {
  console_.set_notifies(chat_.session().config()->terminal_notifies);
  chat_.greet();
  suggestions_.refresh(chat_.session());
  console_.update_suggestions();
  while (!is_leaving_ || outcome_.valid()) {
    show_status();
    if (const auto request = console_.next_request(status_interval))
      handle(*request, interrupts.token());
    if (pending_mode_ && Console::Clock::now() >= pending_mode_due_) settle_mode();
    if (interrupts.token().stop_requested()) {
      turn_.request_stop();
      is_leaving_ = !interrupts.renew() || is_leaving_;
    }
    if (outcome_.valid() && outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
      end_turn();
    if (!outcome_.valid() && !is_leaving_) start_next();
    chat_.frontend().catch_up();
    if (suggestions_.poll(chat_.session())) console_.update_suggestions();
  }
  settle_mode();
  for (const std::string& text : queued_.get()) {
    chat_.drop(text);
  }
  console_.print("\n");
}

void ConsoleLoop::handle(const Request& request, const std::stop_token& interrupt) {
  using enum Request::Kind;
  const bool is_sent = request.kind == message || request.kind == command_at_question;
  if (is_sent) settle_mode();
  if (request.kind == leave || (is_sent && asks_to_leave(request.text))) {
    is_leaving_ = true;
    turn_.request_stop();
  } else if (request.kind == stop) {
    turn_.request_stop();
  } else if (request.kind == message) {
    take_message(request.text, interrupt);
  } else if (request.kind == command_at_question) {
    take_command_at_question(request.text, interrupt);
  } else if (request.kind == open_editor) {
    edit_message(request.text);
  } else if (request.kind == forward_ports) {
    chat_.forward_offered_ports();
  } else if (request.kind == next_mode && !chat_.session().is_read_only()) {
    choose_next_mode();
  }
}

/// On the way from `ask` to `plan`, no command may run unasked, so `draft` begins after a pause.
/// So does `plan` while an SSH server is on, since it stops the commands that have logged in there.
void ConsoleLoop::choose_next_mode() {
  agent::Settings& settings = chat_.session().settings();
  const policy::Mode next =
      mode_after(std::exchange(pending_mode_, std::nullopt).value_or(settings.mode()));
  const bool ends_logins = next == policy::Mode::plan && !settings.get().ssh_servers.empty();
  if (next == policy::Mode::draft || ends_logins) {
    pending_mode_ = next;
    pending_mode_due_ = Console::Clock::now() + pending_mode_delay;
  } else {
    settings.set_mode(next);
  }
}

void ConsoleLoop::settle_mode() {
  if (const auto mode = std::exchange(pending_mode_, std::nullopt))
    chat_.session().settings().set_mode(*mode);
}

void ConsoleLoop::take_command_at_question(const std::string& text, const std::stop_token& stop) {
  if (!session::works_during_turn(text)) return chat_.show_side_error(refusal_at_question(text));
  chat_.send_beside_turn(text, stop);
  next_count_ = {};
}

void ConsoleLoop::take_message(const std::string& text, const std::stop_token& stop) {
  if (asks_to_start_anew(text)) {
    starts_anew_ = true;
    // A command that was sent just before must not be cut short.
    if (!session::is_built_in_command(turn_text_)) turn_.request_stop();
    return;
  }
  // A slash command is soon done, so one that follows another waits for it, and sees its effect.
  const bool is_beside_turn = outcome_.valid() && !session::works_during_turn(turn_text_);
  if (!is_beside_turn || !session::works_during_turn(text))
    return queued_.update([&](auto& queued) { queued.push_back(text); });
  chat_.send_beside_turn(text, stop);
  next_count_ = {};
}

void ConsoleLoop::edit_message(const std::string& text) {
  std::string edited = text;
  try {
    const sandbox::TemporaryFolder folder;
    const std::string path = folder.path() + "/message.md";
    sandbox::Tree(folder.path()).create_exclusive("message.md", text);
    if (!edit_file(path)) throw Error("The editor failed. VISUAL or EDITOR names another.");
    edited = trim(with_plain_endings(to_utf8(config::read_file(path).value_or(text))));
  } catch (const std::runtime_error& failure) {
    console_.print(styled(failure.what(), sgr::yellow) + "\n");
  }
  console_.give_back(session::bang_command(text) ? edited : as_message(edited));
}

void ConsoleLoop::start_next() {
  if (chat_.go_to_picked()) next_count_ = {};
  if (std::exchange(starts_anew_, false)) {
    chat_.start_anew();
    next_count_ = {};
  }
  turn_text_ = queued_.update([](std::deque<std::string>& queued) {
    if (queued.empty()) return std::string();
    std::string first = std::move(queued.front());
    queued.pop_front();
    return first;
  });
  if (turn_text_.empty()) return;
  std::packaged_task<Chat::Outcome(const std::stop_token&)> work(
      [this](const std::stop_token& stop) {
        return chat_.send(turn_text_, stop, [this] { return take_steering(); });
      });
  outcome_ = work.get_future();
  turn_start_ = Console::Clock::now();
  show_status();
  turn_ = std::jthread([this, work = std::move(work)](const std::stop_token& stop) mutable {
    work(stop);
    console_.interrupt_wait();
  });
}

std::vector<std::string> ConsoleLoop::take_steering() {
  return queued_.update([](std::deque<std::string>& queued) {
    std::vector<std::string> messages;
    std::ranges::copy_if(queued, std::back_inserter(messages), can_steer);
    std::erase_if(queued, can_steer);
    return messages;
  });
}

void ConsoleLoop::end_turn() {
  turn_.join();
  Chat::Outcome outcome;
  try {
    outcome = outcome_.get();
  } catch (const std::exception& failure) {
    chat_.frontend().on_notice(failure.what());
  }
  const Console::Clock::duration length = Console::Clock::now() - turn_start_;
  if (length >= long_turn) {
    chat_.frontend().with_terminal([&](Terminal& terminal) {
      terminal.line("Worked for " + duration_text(length), Style::dim);
    });
  }
  if (is_leaving_) {
    if (outcome.was_refused) chat_.drop(turn_text_);
    return;
  }
  if (outcome.was_stopped || outcome.was_refused)
    give_back_queued(outcome.was_refused ? turn_text_ : "");
  if (!outcome.was_stopped && queued_.get().empty()) console_.notify("The turn has ended");
  suggestions_.refresh(chat_.session());
  next_count_ = {};
}

/// What was meant to follow a turn must not start once that has been stopped. The messages come
/// back as one text, so a command among them would take the others as its argument.
void ConsoleLoop::give_back_queued(std::string first) {
  auto texts = queued_.update([](auto& queued) { return std::exchange(queued, {}); });
  for (const std::string& text : texts) {
    if (!can_steer(text)) chat_.drop(text);
  }
  std::erase_if(texts, std::not_fn(can_steer));
  if (!first.empty()) texts.push_front(std::move(first));
  if (!texts.empty()) console_.give_back(fmt::to_string(fmt::join(texts, "\n")));
}

void ConsoleLoop::show_status() {
  const Console::Clock::time_point now = Console::Clock::now();
  const bool is_due =
      next_count_ == Console::Clock::time_point() || (outcome_.valid() && now >= next_count_);
  if (chat_.take_was_reviewed() || is_due) {
    waiting_changes_ = count_waiting_changes(chat_.session());
    next_count_ = Console::Clock::now() + counting_interval;
  }
  const std::deque<std::string> queued = queued_.get();
  console_.set_status({.started = outcome_.valid() ? std::optional(turn_start_) : std::nullopt,
                       .is_stopping = turn_.get_stop_token().stop_requested(),
                       .queued = {queued.begin(), queued.end()},
                       .summary = summary()});
}

std::string ConsoleLoop::summary() const {
  session::Session& session = chat_.session();
  agent::Settings::Values settings = session.settings().get();
  settings.mode = pending_mode_.value_or(settings.mode);
  const std::optional<frontend::ContextUsage> usage = chat_.usage();
  std::vector<std::string> parts = {
      styled(fmt::format("{} mode", policy::info_of(settings.mode).id),
             settings.mode == policy::Mode::bypass ? sgr::yellow : sgr::cyan)};
  for (const sandbox::SshServer& server : settings.ssh_servers) {
    parts.push_back(styled("ssh " + server.name, sgr::yellow));
  }
  if (waiting_changes_ > 0)
    parts.push_back(styled(count_of(waiting_changes_, "change") + " to review", sgr::yellow));
  if (const size_t running = session.background_work().size(); running > 0)
    parts.push_back(styled(fmt::format("{} in the background", running), sgr::dim));
  if (settings.model != "default") {
    const std::string title = session::title_of_choice(*session.config(), settings.model);
    parts.push_back(styled(visible_line(title), sgr::dim));
  } else if (usage) {
    parts.push_back(styled(usage->model, sgr::dim));
  }
  if (usage && usage->size > 0)
    parts.push_back(
        styled(fmt::format("{}% of context", usage->used * 100 / usage->size), sgr::dim));
  if (usage && usage->spent.has_cost())
    parts.push_back(styled(session::describe_cost(usage->spent), sgr::dim));
  return fmt::to_string(fmt::join(parts, styled(" · ", sgr::dim)));
}

}  // namespace galley::cli
