#include "cli/terminal/terminal_frontend.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "cli/terminal/model_question.hpp"
#include "cli/terminal/questions.hpp"
#include "session/commands/command_kinds.hpp"
#include "session/commands/listings.hpp"

namespace galley::cli {
namespace {

constexpr size_t line_limit = CommandOutput::line_limit;
constexpr size_t message_line_limit = 20;
/// How many lines of a command's output a conversation shows before it skips to the last ones.
constexpr size_t first_lines_of_agent = 6;
constexpr size_t first_lines_of_user = 1000;
constexpr auto rendering_pause = std::chrono::milliseconds(30);
constexpr auto long_silence = std::chrono::seconds(30);

/// Gives a flag a value, and clears it at the end of the scope.
class ScopedFlag {
 public:
  ScopedFlag(std::atomic<bool>& flag, bool value) : flag_(flag) { flag_ = value; }
  ~ScopedFlag() { flag_ = false; }
  ScopedFlag(const ScopedFlag&) = delete;
  ScopedFlag& operator=(const ScopedFlag&) = delete;

 private:
  std::atomic<bool>& flag_;
};

std::string excerpt_of(const tools::Result& result) {
  if (!result.summary.empty()) return result.summary;
  return shorten(first_line_of(result.text), line_limit);
}

}  // namespace

void show_finding(Terminal& terminal, const tools::Finding& finding) {
  const Style unless_error =
      finding.severity == tools::Severity::note ? Style::cyan : Style::yellow;
  const std::string head = heading_of(finding);
  const std::string rest = format_finding(finding).substr(head.size());
  terminal.end_line();
  terminal.write(head, finding.severity == tools::Severity::error ? Style::red : unless_error);
  const size_t end = rest.find('\n');
  const bool fits = head.size() + end <= terminal.width();
  if (!fits) terminal.prose(trim(std::string_view(rest).substr(0, end)), Style::plain, "  ");
  terminal.write(rest.substr(fits ? 0 : end + 1));
}

agent::Turn TerminalFrontend::turn(const std::stop_token& stop) {
  return {*this, stop, [this] { return take_steering(); }};
}

void TerminalFrontend::on_waiting(std::string_view text) {
  awaited_.update([&](std::string& awaited) { awaited = text; });
  if (!silence_) silence_.emplace([this] { report_silence(); });
  silence_->start(text.empty() ? std::chrono::seconds(0) : long_silence);
}

void TerminalFrontend::report_silence() {
  const std::string awaited = awaited_.get();
  if (awaited.empty()) return;
  queued_notices_.update([&](std::vector<std::string>& notices) {
    notices.push_back(
        fmt::format("Still waiting: {} To ask again, stop the turn and use /retry.", awaited));
  });
  if (const std::unique_lock lock(screen_, std::try_to_lock); lock) show_backlog();
}

void TerminalFrontend::handle(const frontend::Event& event) {
  const auto* finished = std::get_if<frontend::CallFinished>(&event);
  const auto* printed = std::get_if<frontend::CallOutput>(&event);
  const bool is_from_subagent = finished != nullptr && !finished->call.agent.empty();
  if (is_from_subagent) {
    backlog_.update(
        [&](Backlog& backlog) { backlog.emplace_back(finished->call, finished->result); });
  }
  // The thread that brings output also notices the command's end, so no question may hold it up.
  if (printed != nullptr)
    output_.update([&](CommandOutput& output) { output.append(printed->bytes); });
  const auto* port = std::get_if<frontend::PortListening>(&event);
  if (port != nullptr)
    queued_notices_.update([&](auto& notices) { notices.push_back(port->text); });
  if (is_from_subagent || printed != nullptr || port != nullptr) {
    if (const std::unique_lock lock(screen_, std::try_to_lock); lock) show_backlog();
    return;
  }
  const std::lock_guard lock(screen_);
  show_backlog();
  std::visit([this](const auto& alternative) { show(alternative); }, event);
}

frontend::Answer TerminalFrontend::answer(const frontend::Question& question,
                                          const std::stop_token& stop) {
  const auto* review = std::get_if<frontend::ReviewQuestion>(&question);
  if (review != nullptr && defers_reviews_ && !review->blocks_work) return {};
  const std::lock_guard lock(screen_);
  show_backlog();
  end_markdown();
  introduce(question);
  if (options_.rewinds_unasked && std::holds_alternative<frontend::RewindQuestion>(question))
    return {frontend::Choice::once};
  const ScopedFlag reviewing(is_reviewing_, review != nullptr);
  const OpenQuestion open(terminal_.screen());
  frontend::Answer given = std::visit(
      [&](const auto& alternative) { return ask_user(terminal_, alternative, stop); }, question);
  show_output();
  return given;
}

void TerminalFrontend::introduce(const frontend::Question& question) {
  if (const auto* about = std::get_if<frontend::CallQuestion>(&question)) {
    const frontend::Call& call = about->call;
    if (!call.agent.empty()) show(frontend::Notice{call.asker() + " asks:"});
    // Something else may have come between the call and its question.
    if (block_ != Block::calls || shown_call_ != call.id) show(frontend::CallProposed{call});
    was_asked_ = call.agent.empty();
  } else if (const auto* rewind = std::get_if<frontend::RewindQuestion>(&question)) {
    begin(Block::none);
    show_rewind(terminal_, *rewind);
  } else if (const auto* access = std::get_if<frontend::AccessQuestion>(&question)) {
    if (terminal_.is_interactive() && !access->call.agent.empty()) {
      show(frontend::Notice{access->call.asker() + " asks:"});
      show(frontend::CallProposed{access->call});
    }
  } else if (terminal_.is_interactive()) {
    begin(Block::none);
  }
}

void TerminalFrontend::show_message(std::string_view text) {
  const std::vector<std::string_view> lines = split_lines(text);
  with_terminal([&](Terminal& terminal) {
    for (size_t index = 0; index < std::min(lines.size(), message_line_limit); ++index) {
      const std::string line = styled(without_ending(lines[index]), sgr::bold);
      Rows rows = wrap(line, std::max<size_t>(terminal.width(), 8) - 3);
      for (std::string& row : rows) {
        row.insert(0, index == 0 && &row == rows.data() ? styled("> ", sgr::cyan) : "  ");
      }
      terminal.styled_rows(rows);
    }
    if (lines.size() > message_line_limit)
      terminal.line(fmt::format("  … {} in all", count_of(lines.size(), "line")), Style::dim);
  });
}

void TerminalFrontend::with_terminal(const std::function<void(Terminal&)>& work) {
  const std::lock_guard lock(screen_);
  show_backlog();
  begin(Block::none);
  terminal_.paragraph();
  work(terminal_);
  terminal_.end_line();
}

void TerminalFrontend::end_reply() {
  const std::lock_guard lock(screen_);
  show_backlog();
  end_markdown();
  terminal_.end_line();
  forget_reply();
}

void TerminalFrontend::catch_up() {
  const std::unique_lock lock(screen_, std::try_to_lock);
  if (!lock) return;
  show_backlog();
  if (markdown_.has_new_text()) show_markdown();
}

void TerminalFrontend::show_markdown() {
  const auto start = std::chrono::steady_clock::now();
  const auto [settled, unsettled] = markdown_.update(terminal_.width());
  const DrawnTogether together(terminal_.screen());
  terminal_.styled_rows(settled);
  terminal_.screen()->set_preview(unsettled);
  // A long block takes long to render, which must not hold up the reply.
  const auto end = std::chrono::steady_clock::now();
  next_rendering_ = end + rendering_pause + (end - start);
}

void TerminalFrontend::end_markdown() {
  if (block_ != Block::text || terminal_.screen() == nullptr) return;
  const DrawnTogether together(terminal_.screen());
  terminal_.styled_rows(markdown_.finish(terminal_.width()));
  terminal_.screen()->set_preview({});
}

std::vector<agent::Prompt> TerminalFrontend::take_steering() {
  const std::lock_guard lock(screen_);
  show_backlog();
  std::vector<agent::Prompt> prompts;
  for (const std::string& line : terminal_.take_typed_ahead()) {
    if (session::is_command(line)) {
      show(frontend::Notice{"Not sent, since a command does not work during this turn: " + line});
      continue;
    }
    show(frontend::Notice{"Passed on to the model: " + line});
    prompts.push_back({line});
  }
  return prompts;
}

void TerminalFrontend::show_output() {
  const auto lines = output_.update([](CommandOutput& output) { return output.take_new_lines(); });
  if (!lines) return;
  const DrawnTogether together(terminal_.screen());
  for (const std::string& line : lines->due) {
    terminal_.line("  │ " + line, Style::dim);
  }
  Rows latest;
  for (const std::string& line : lines->latest) {
    latest.push_back(styled("  │ " + line, sgr::dim));
  }
  if (terminal_.screen() != nullptr) terminal_.screen()->set_preview(std::move(latest));
}

void TerminalFrontend::show_backlog() {
  show_output();
  for (const std::string& text :
       queued_notices_.update([](auto& all) { return std::exchange(all, {}); })) {
    show(frontend::Notice{text});
  }
  const Backlog taken =
      backlog_.update([](Backlog& backlog) { return std::exchange(backlog, {}); });
  for (const auto& [call, result] : taken) {
    shown_call_.clear();
    begin(Block::calls);
    terminal_.end_line();
    terminal_.write(
        fmt::format("  {} {} ", call.agent, call.card.kind == tools::Kind::execute ? "$" : "•"),
        Style::cyan);
    terminal_.write(shorten(visible_line(call.card.title), line_limit));
    terminal_.write("  " + excerpt_of(result), result.failed ? Style::red : Style::dim);
    terminal_.end_line();
    if (result.finding && options_.shows_findings) show_finding(terminal_, *result.finding);
  }
}

void TerminalFrontend::begin(Block block) {
  if (block == block_) return;
  end_markdown();
  terminal_.paragraph();
  block_ = block;
  // A reply can be erased only as a whole, and with nothing else in the middle of it.
  if (block != Block::text && block != Block::thought) {
    terminal_.end_erasable();
  } else if (!has_reply_begun_) {
    terminal_.begin_erasable();
  }
}

void TerminalFrontend::forget_reply() {
  has_reply_begun_ = false;
  terminal_.end_erasable();
}

void TerminalFrontend::show(const frontend::ReplyDiscarded& /*event*/) {
  const DrawnTogether together(terminal_.screen());
  end_markdown();
  if (has_reply_begun_ && !terminal_.erase())
    show(frontend::Notice{frontend::ReplyDiscarded::notice});
  begin(Block::none);
  forget_reply();
}

void TerminalFrontend::show(const frontend::ModelText& event) {
  if (!event.is_thought && block_ != Block::text && trim(event.text).empty()) return;
  begin(event.is_thought ? Block::thought : Block::text);
  has_reply_begun_ = true;
  if (event.is_thought || terminal_.screen() == nullptr)
    return terminal_.write(event.text, event.is_thought ? Style::dim : Style::plain);
  markdown_.append(event.text);
  if (std::chrono::steady_clock::now() >= next_rendering_) show_markdown();
}

void TerminalFrontend::show(const frontend::Notice& event) {
  begin(event.is_listing ? Block::none : Block::calls);
  if (event.is_listing && terminal_.screen() != nullptr) terminal_.paragraph();
  if (event.is_listing) return terminal_.line(event.text);
  terminal_.prose(event.text, Style::yellow);
}

void TerminalFrontend::show(const frontend::CallProposed& event) {
  const tools::Card& card = event.call.card;
  begin(Block::calls);
  terminal_.end_line();
  const bool is_command = card.kind == tools::Kind::execute;
  terminal_.write(is_command ? "$ " : "• ", Style::cyan);
  // The question itself follows in full, except in a recap, whose calls have no id.
  const bool is_asked =
      event.call.tool == "ask_user" && !event.call.id.empty() && terminal_.is_interactive();
  const std::string title = is_asked ? "Question" : card.title;
  terminal_.write(is_command ? title : visible_line(title),
                  is_command ? Style::bold : Style::plain);
  if (is_command) terminal_.end_line();
  if (terminal_.screen() != nullptr) {
    const size_t first_lines = event.call.tool.empty() ? first_lines_of_user : first_lines_of_agent;
    output_.update(
        [&](CommandOutput& output) { output = CommandOutput::with_clean_lines(first_lines); });
  }
  shown_call_ = event.call.id;
  was_asked_ = false;
}

void TerminalFrontend::show(const frontend::CallFinished& event) {
  const tools::Result& result = event.result;
  output_.update([](CommandOutput& output) { output.finish(); });
  show_output();
  if (result.failed && !was_asked_) {
    terminal_.prose(excerpt_of(result), Style::red, "  ");
  } else if (!result.failed && result.summary != "exit status 0") {
    terminal_.write("  " + result.summary, Style::dim);
  }
  terminal_.end_line();
  if (result.todos) show_todos(*result.todos);
  if (result.finding && options_.shows_findings) show_finding(terminal_, *result.finding);
}

void TerminalFrontend::show(const frontend::SettingsChanged& event) {
  // A screen has the mode in view.
  if (event.mode && terminal_.screen() == nullptr)
    show(frontend::Notice{fmt::format("Now in {} mode.", policy::info_of(*event.mode).id)});
}

void TerminalFrontend::show_todos(const std::vector<tools::Todo>& todos) {
  for (const tools::Todo& todo : todos) {
    const Style unless_done =
        todo.progress == tools::Progress::pending ? Style::plain : Style::bold;
    terminal_.line(fmt::format("  {}", without_ending(tools::format_todos({todo}))),
                   todo.progress == tools::Progress::completed ? Style::dim : unless_done);
  }
}

void TerminalFrontend::show_usage() {
  const std::lock_guard lock(screen_);
  const auto usage = usage_.get();
  if (!usage) return;
  terminal_.paragraph();
  terminal_.line(session::describe(*usage), Style::dim);
}

}  // namespace galley::cli
