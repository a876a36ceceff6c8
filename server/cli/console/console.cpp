#include "cli/console/console.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "base/synchronized.hpp"
#include "base/text.hpp"
#include "cli/console/notification.hpp"
#include "cli/console/raw_mode.hpp"
#include "cli/terminal/terminal.hpp"
#include "session/commands/command_kinds.hpp"

namespace galley::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto frame_interval = 100ms;
/// An ESC that nothing follows for this long is the Escape key.
constexpr auto escape_pause = 40ms;
/// A question is in view for this long before it takes keys, so that none were meant for a message.
constexpr auto reading_pause = 400ms;
constexpr auto typing_pause = 1s;
/// Where the terminal does not report its focus, a user who has pressed no key for this long is
/// taken to be elsewhere.
constexpr auto away_after = 20s;
constexpr size_t menu_row_limit = 8;
constexpr size_t queued_row_limit = 3;
constexpr size_t live_line_limit = 4096;

Synchronized<Console*>& open_console() {
  static Synchronized<Console*> console{nullptr};
  return console;
}

void keep_last(Rows& rows, size_t count) {
  if (rows.size() > count)
    rows.erase(rows.begin(), rows.end() - static_cast<std::ptrdiff_t>(count));
}

}  // namespace

std::string duration_text(Console::Clock::duration length) {
  const auto seconds = length / 1s;
  if (seconds < 60) return fmt::format("{}s", seconds);
  return fmt::format("{}m {:02}s", seconds / 60, seconds % 60);
}

void Console::change(const auto& work) {
  const std::lock_guard lock(mutex_);
  work();
  changed_.notify_all();
  if (!std::exchange(is_woken_, true)) wakeups_.writer.write("!");
}

Console::Console(Suggester suggest, std::vector<std::string> history)
    : composer_(std::move(suggest), std::move(history)) {
  enter_raw_mode();
  open_console().update([this](Console*& console) { console = this; });
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Console::~Console() {
  open_console().update([](Console*& console) { console = nullptr; });
  change([&] { thread_.request_stop(); });
  thread_.join();
  release();
}

Console::Released::Released() {
  if (Console* console = open_console().get()) console->change([&] { console->release(); });
}

Console::Released::~Released() {
  if (Console* console = open_console().get()) console->change([&] { console->reclaim(); });
}

bool Console::print_if_open(std::string_view lines) {
  return open_console().update([&](Console* console) {
    if (console != nullptr) console->print(lines);
    return console != nullptr;
  });
}

void Console::release() {
  area_.draw(std::exchange(unprinted_, ""), {}, ScreenSize::current());
  leave_raw_mode();
  is_released_ = true;
}

void Console::reclaim() {
  enter_raw_mode();
  is_released_ = false;
  last_key_ = Clock::now();
  if (has_focus_) has_focus_ = true;
}

/// Each round also looks at the terminal's size and mode, which saves handling their signals.
void Console::run(const std::stop_token& stop) {
  std::array<pollfd, 2> sources = {
      {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = wakeups_.reader.get(), .events = POLLIN}}};
  Clock::time_point last_input;
  for (auto timeout = 0ms; !stop.stop_requested();) {
    ::poll(sources.data(), sources.size(), static_cast<int>(timeout.count()));
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return !is_released_; })) return;
    if (std::exchange(is_woken_, false)) wakeups_.reader.read(1);
    if (repair_raw_mode()) area_.forget();
    const bool is_readable = sources[0].revents != 0;
    if (is_readable) last_input = Clock::now();
    const bool is_open = read_keys(is_readable, Clock::now() - last_input >= escape_pause);
    if (!is_open || (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0)
      return request(Request::Kind::leave);
    offer_keyboard();
    if (drawing_holds_ == 0) draw();
    timeout = decoder_.is_undecided() ? escape_pause : frame_interval;
  }
}

/// Returns false once the terminal is gone.
bool Console::read_keys(bool is_readable, bool has_paused) {
  std::array<char, 4096> bytes{};
  const ssize_t size = is_readable ? ::read(STDIN_FILENO, bytes.data(), bytes.size()) : 0;
  if (size < 0) return errno == EINTR || errno == EAGAIN;
  decoder_.append({bytes.data(), static_cast<size_t>(size)});
  while (const auto key = decoder_.next(has_paused && !is_readable)) {
    press(*key);
  }
  return true;
}

void Console::press(const Key& key) {
  if (key.kind == Key::Kind::focus_gained || key.kind == Key::Kind::focus_lost) {
    has_focus_ = key.kind == Key::Kind::focus_gained;
    return;
  }
  last_key_ = Clock::now();
  if (has_focus_) has_focus_ = true;
  hint_.clear();
  if (press_anywhere(key)) return;
  if (question_ && question_->has_keyboard) return press_in_question(*question_, key);
  press_in_composer(key);
}

bool Console::press_anywhere(const Key& key) {
  if (key.is_control('C')) {
    request(Request::Kind::stop);
    if (!status_.started && composer_.take().empty()) hint_ = "Ctrl-D leaves.";
  } else if (key.is_control('Z') || key.is_control('\\')) {
    release();
    // The terminal would send the signal to the whole job too.
    ::kill(0, key.is_control('Z') ? SIGTSTP : SIGQUIT);
    reclaim();
  } else if (key.is_control('L')) {
    write_raw("\x1B[H\x1B[2J");
    area_.forget();
  } else if (key.is_control('O')) {
    request(Request::Kind::forward_ports);
  } else {
    return false;
  }
  return true;
}

void Console::press_in_question(Question& question, const Key& key) {
  if (key.kind == Key::Kind::enter && session::is_command(trim(answer_.text()))) {
    request(Request::Kind::command_at_question, std::string(trim(answer_.text())));
  } else if (key.kind == Key::Kind::enter) {
    question.answers.emplace_back(trim(answer_.text()));
  } else if (key.kind == Key::Kind::escape || (key.is_control('D') && answer_.text().empty())) {
    question.answers.emplace_back();
  } else {
    answer_.press(key);
    return;
  }
  answer_.set("");
  changed_.notify_all();
}

void Console::press_in_composer(const Key& key) {
  using enum Request::Kind;
  const bool is_plain = !composer_.has_menu();
  if (is_plain && key.kind == Key::Kind::tab && question_) {
    question_->has_keyboard = true;
  } else if (key.kind == Key::Kind::escape && status_.started && !composer_.wants_escape()) {
    request(stop);
  } else if (is_plain && key.kind == Key::Kind::back_tab) {
    request(next_mode);
  } else if (key.is_control('D') && composer_.text().empty()) {
    request(leave);
  } else if (key.is_control('G')) {
    request(open_editor, composer_.take());
  } else {
    last_typing_ = Clock::now();
    std::optional<std::string> sent = composer_.press(key);
    if (!sent) return;
    // Whoever sends a command such as /changes expects its question.
    if (sent->starts_with('/')) last_typing_ = {};
    request(message, *std::move(sent));
  }
}

void Console::request(Request::Kind kind, std::string text) {
  requests_.emplace_back(Request{kind, std::move(text)});
  changed_.notify_all();
}

/// A question gets the keyboard only once the user is done with their message.
void Console::offer_keyboard() {
  if (!question_ || question_->prompt.empty() || !composer_.text().empty()) return;
  const Clock::time_point now = Clock::now();
  if (now - question_->began >= reading_pause && now - last_typing_ >= typing_pause)
    question_->has_keyboard = true;
}

std::optional<Request> Console::next_request(Clock::duration timeout) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, timeout, [&] { return !requests_.empty(); })) return std::nullopt;
  std::optional<Request> next = std::move(requests_.front());
  requests_.pop_front();
  return next;
}

void Console::interrupt_wait() {
  change([&] { requests_.emplace_back(); });
}

void Console::set_status(Status status) {
  change([&] { status_ = std::move(status); });
}

void Console::give_back(const std::string& text) {
  change([&] {
    if (text.empty()) return;
    const std::string typed = composer_.text();
    composer_.set(typed.empty() ? text : text + "\n" + typed);
  });
}

void Console::update_suggestions() {
  change([&] { composer_.update_menu(); });
}

void Console::notify(std::string_view text) {
  change([&] { notify_if_away(text); });
}

void Console::set_notifies(bool notifies) {
  change([&] { notifies_ = notifies; });
}

void Console::notify_if_away(std::string_view text) {
  const bool is_here = has_focus_.value_or(Clock::now() - last_key_ < away_after);
  if (notifies_ && !is_here && !is_released_) write_raw(notification_bytes(text));
}

void Console::print(std::string_view lines) {
  change([&] { unprinted_ += lines; });
}

void Console::erase_rows(size_t count) {
  change([&] { unprinted_ += erase_upwards(count); });
}

void Console::set_open_line(std::string line) {
  change([&] { open_line_ = std::move(line); });
}

void Console::set_preview(Rows rows) {
  change([&] { preview_ = std::move(rows); });
}

void Console::hold_drawing(bool holds) {
  change([&] { drawing_holds_ += holds ? 1 : -1; });
}

void Console::begin_question() {
  change([&] { question_ = Question(); });
}

/// What was typed for a question that has been withdrawn is kept, as the start of a message.
void Console::end_question() {
  change([&] {
    question_.reset();
    if (!answer_.text().empty()) composer_.append(answer_.text());
    answer_.set("");
  });
}

void Console::drop_answers() {
  change([&] {
    if (question_) question_->answers.clear();
  });
}

std::optional<std::string> Console::ask(std::string prompt, const std::stop_token& stop) {
  change([&] {
    if (!question_) throw std::logic_error("a bug in Galley: a prompt outside a question");
    question_->prompt = std::move(prompt);
    if (!std::exchange(question_->has_notified, true)) notify_if_away("A question waits");
  });
  std::unique_lock lock(mutex_);
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): only the caller ends the question.
  Question& question = *question_;
  changed_.wait(lock, stop, [&] { return !question.answers.empty(); });
  question.prompt.clear();
  if (stop.stop_requested()) return std::nullopt;
  std::optional<std::string> answer = std::move(question.answers.front());
  question.answers.pop_front();
  return answer;
}

void Console::draw() {
  const ScreenSize size = ScreenSize::current();
  const Rows prompt = prompt_rows(size);
  Rows rows = output_rows(size);
  keep_last(rows, size.rows - 1 - std::min(prompt.size(), size.rows - 1));
  rows.insert(rows.end(), prompt.begin(), prompt.end());
  // On a tiny screen, the prompt matters more than what is below it.
  while (rows.size() > size.rows && rows.back().find(cursor_mark) == std::string::npos) {
    rows.pop_back();
  }
  keep_last(rows, size.rows);
  area_.draw(std::exchange(unprinted_, ""), rows, size);
}

Rows Console::output_rows(ScreenSize size) const {
  Rows rows;
  const size_t start = open_line_.size() - last_bytes(open_line_, live_line_limit).size();
  if (!open_line_.empty()) {
    const size_t style = start == 0 ? std::string::npos : open_line_.find('\x1B', start);
    rows = wrap(open_line_.substr(style == std::string::npos ? start : style), size.columns,
                Break::anywhere);
  }
  for (const std::string& row : preview_) {
    rows.push_back(fit(row, size.columns));
  }
  return rows;
}

Rows Console::prompt_rows(ScreenSize size) const {
  const size_t row_limit = std::max<size_t>(size.rows / 3, 1);
  const std::string summary = fit("  " + status_.summary, size.columns - 1);
  if (question_ && question_->has_keyboard) {
    Rows rows = answer_.rows(question_->prompt, size.columns, row_limit);
    rows.insert(rows.end(), {"", summary});
    return rows;
  }
  Rows rows = {""};
  if (status_.started) rows.push_back(fit(activity(), size.columns - 1));
  Rows queued = status_.queued;
  keep_last(queued, queued_row_limit);
  for (const std::string& message : queued) {
    rows.push_back(
        fit(styled("  Queued: " + shorten(message, live_line_limit), sgr::dim), size.columns - 1));
  }
  const Rows text = composer_.text_rows(size.columns, row_limit);
  const Rows menu = composer_.menu_rows(size.columns, std::min(menu_row_limit, row_limit));
  rows.insert(rows.end(), text.begin(), text.end());
  rows.insert(rows.end(), menu.begin(), menu.end());
  const std::string hint = composer_.is_shell_command()
                               ? "This runs as you, on your real files, with no sandbox."
                               : hint_;
  if (menu.empty())
    rows.push_back(hint.empty() ? summary : fit(styled("  " + hint, sgr::dim), size.columns - 1));
  return rows;
}

std::string Console::activity() const {
  static constexpr std::array spinner = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  if (question_ && !question_->prompt.empty()) {
    return styled(composer_.text().empty() ? "A question waits."
                                           : "A question waits. Send your message, or press Tab.",
                  sgr::yellow);
  }
  const Clock::duration elapsed = Clock::now() - status_.started.value_or(Clock::now());
  const char* frame = spinner.at(static_cast<size_t>(elapsed / frame_interval) % spinner.size());
  const char* words = status_.is_stopping ? "Stopping" : "Working";
  return styled(frame, sgr::cyan) + styled(fmt::format(" {} {}{}", words, duration_text(elapsed),
                                                       status_.is_stopping ? "" : " · esc stops"),
                                           sgr::dim);
}

}  // namespace galley::cli
