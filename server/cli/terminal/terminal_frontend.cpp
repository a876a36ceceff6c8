#include "cli/terminal/terminal_frontend.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "cli/terminal/questions.hpp"
#include "session/commands/listings.hpp"

namespace galley::cli {
namespace {

constexpr size_t first_lines = 30;
constexpr size_t last_lines = 10;
constexpr size_t line_limit = 400;

std::string excerpt_of(const tools::Result& result) {
  if (!result.summary.empty()) return result.summary;
  return shorten(result.text.substr(0, result.text.find('\n')), line_limit);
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

void TerminalFrontend::Output::append(std::string_view bytes) {
  for (const std::string_view piece : split_lines(bytes)) {
    if (line_.size() <= line_limit) line_ += piece.substr(0, line_limit + 1);
    if (piece.ends_with('\n')) end_line();
  }
}

void TerminalFrontend::Output::end_line() {
  if (++count_ <= first_lines) {
    due_.emplace_back(without_ending(line_));
  } else {
    last_lines_.emplace_back(without_ending(line_));
    if (last_lines_.size() > last_lines) last_lines_.pop_front();
  }
  line_.clear();
}

void TerminalFrontend::Output::finish() {
  if (!line_.empty()) end_line();
  if (count_ > first_lines + last_lines)
    due_.push_back(
        fmt::format("… {} left out", count_of(count_ - first_lines - last_lines, "line")));
  due_.insert(due_.end(), last_lines_.begin(), last_lines_.end());
  last_lines_.clear();
  count_ = 0;
}

std::vector<std::string> TerminalFrontend::Output::take_lines() {
  return std::exchange(due_, {});
}

agent::Turn TerminalFrontend::turn(const std::stop_token& stop) {
  return {*this, stop, [this] { return take_steering(); }};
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
  if (printed != nullptr) output_.update([&](Output& output) { output.append(printed->bytes); });
  if (is_from_subagent || printed != nullptr) {
    if (const std::unique_lock lock(screen_, std::try_to_lock); lock) show_backlog();
    return;
  }
  const std::lock_guard lock(screen_);
  show_backlog();
  std::visit([this](const auto& alternative) { show(alternative); }, event);
}

frontend::Answer TerminalFrontend::answer(const frontend::Question& question,
                                          const std::stop_token& stop) {
  const std::lock_guard lock(screen_);
  show_backlog();
  if (const auto* about = std::get_if<frontend::CallQuestion>(&question)) {
    const frontend::Call& call = about->call;
    if (!call.agent.empty()) show(frontend::Notice{fmt::format("Sub-agent {} asks:", call.agent)});
    // Something else may have come between the call and its question.
    if (block_ != Block::calls || shown_call_ != call.id) show(frontend::CallProposed{call});
    was_asked_ = call.agent.empty();
  } else if (const auto* rewind = std::get_if<frontend::RewindQuestion>(&question)) {
    begin(Block::none);
    show_rewind(terminal_, *rewind);
    if (options_.rewinds_unasked) return {frontend::Choice::once};
  } else if (const auto* access = std::get_if<frontend::AccessQuestion>(&question)) {
    if (terminal_.is_interactive() && !access->call.agent.empty()) {
      show(frontend::Notice{fmt::format("Sub-agent {} asks:", access->call.agent)});
      show(frontend::CallProposed{access->call});
    }
  } else if (terminal_.is_interactive()) {
    begin(Block::none);
  }
  frontend::Answer given = std::visit(
      [&](const auto& alternative) { return ask_user(terminal_, alternative, stop); }, question);
  show_output();
  return given;
}

std::vector<agent::Prompt> TerminalFrontend::take_steering() {
  const std::lock_guard lock(screen_);
  show_backlog();
  std::vector<agent::Prompt> prompts;
  for (const std::string& line : terminal_.take_typed_ahead()) {
    show(frontend::Notice{"Passed on to the model: " + line});
    prompts.push_back({line});
  }
  return prompts;
}

void TerminalFrontend::show_output() {
  for (const std::string& line : output_.update([](Output& all) { return all.take_lines(); })) {
    terminal_.line(fmt::format("  │ {}", shorten(line, line_limit)), Style::dim);
  }
}

void TerminalFrontend::show_backlog() {
  show_output();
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
  if (block != block_) terminal_.paragraph();
  block_ = block;
}

void TerminalFrontend::show(const frontend::ModelText& event) {
  if (!event.is_thought && block_ != Block::text && trim(event.text).empty()) return;
  begin(event.is_thought ? Block::thought : Block::text);
  terminal_.write(event.text, event.is_thought ? Style::dim : Style::plain);
}

void TerminalFrontend::show(const frontend::Notice& event) {
  begin(event.is_listing ? Block::none : Block::calls);
  if (event.is_listing) return terminal_.line(event.text);
  terminal_.prose(event.text, Style::yellow);
}

void TerminalFrontend::show(const frontend::CallProposed& event) {
  const tools::Card& card = event.call.card;
  begin(Block::calls);
  terminal_.end_line();
  const bool is_command = card.kind == tools::Kind::execute;
  terminal_.write(is_command ? "$ " : "• ", Style::cyan);
  terminal_.write(is_command ? card.title : visible_line(card.title),
                  is_command ? Style::bold : Style::plain);
  if (is_command) terminal_.end_line();
  shown_call_ = event.call.id;
  was_asked_ = false;
}

void TerminalFrontend::show(const frontend::CallFinished& event) {
  const tools::Result& result = event.result;
  output_.update([](Output& output) { output.finish(); });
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
  if (event.mode)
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
  if (!usage_) return;
  terminal_.paragraph();
  terminal_.line(session::describe(*usage_), Style::dim);
}

}  // namespace galley::cli
