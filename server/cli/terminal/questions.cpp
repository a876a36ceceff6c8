#include "cli/terminal/questions.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/terminal/diff_view.hpp"
#include "cli/terminal/review/hunk_review.hpp"
#include "cli/terminal/text_editor.hpp"
#include "workspace/trust.hpp"

namespace galley::cli {
namespace {

using frontend::Answer;
using frontend::Choice;
using policy::AllCommands;

void show_keys(Terminal& terminal, const frontend::CallQuestion& question) {
  std::string keys = "enter yes   n no   esc stop   or type a reason, to refuse with it\n";
  if (!question.rememberable.empty())
    keys += fmt::format("a for the session   p for the project: allow {}\n",
                        visible_line(question.rememberable));
  if (question.all_commands == AllCommands::draft_mode)
    keys += "A yes, and switch to draft mode: sandboxed commands run unasked\n";
  if (question.all_commands == AllCommands::shell_auto)
    keys += "A for the session: allow all sandboxed commands\n";
  terminal.prose(keys, Style::dim, "  ");
}

Answer unattended(Terminal& terminal, std::string_view advice) {
  terminal.prose(fmt::format("There is no terminal to ask at. {}", advice), Style::yellow);
  return {Choice::unattended};
}

Answer confirm(Terminal& terminal, std::string_view prompt, Choice yes,
               const std::stop_token& stop) {
  terminal.set_input_aside();
  return {is_yes(terminal.ask(prompt, stop).value_or("")) ? yes : Choice::refuse};
}

void show_edits(Terminal& terminal, const std::vector<tools::Edit>& edits) {
  for (const tools::Edit& edit : edits) {
    if (!edit.heading.empty()) terminal.line("  " + visible_line(edit.heading), Style::bold);
    show_diff(terminal, edit.before.value_or(""), edit.after);
  }
}

}  // namespace

Answer ask_user(Terminal& terminal, const frontend::CallQuestion& question,
                const std::stop_token& stop) {
  if (!terminal.is_interactive()) {
    terminal.line("  Refused, since there is no terminal to ask at.", Style::red);
    if (question.all_commands == AllCommands::draft_mode)
      terminal.line("  With --mode draft, sandboxed commands run unasked.", Style::dim);
    return {Choice::unattended};
  }
  const frontend::Call& call = question.call;
  const bool is_command = call.card.kind == tools::Kind::execute;
  if (is_command) terminal.line("  in " + visible_line(call.card.path), Style::dim);
  show_edits(terminal, question.edits);
  terminal.prose(question.reason, Style::yellow, "  ");
  show_keys(terminal, question);
  terminal.set_input_aside();
  while (const auto answer = terminal.ask(is_command ? "  Run it? " : "  Allow it? ", stop)) {
    if (answer->empty() || is_yes(*answer)) return {Choice::once};
    if (answer == "a" && !question.rememberable.empty()) return {Choice::session};
    if (answer == "p" && !question.rememberable.empty()) return {Choice::project};
    if (answer == "A" && question.all_commands != AllCommands::not_offered) return {Choice::all};
    if (is_no(*answer)) return {Choice::refuse};
    if (is_note(*answer)) return {Choice::refuse, *answer};
  }
  return {Choice::stop};
}

Answer ask_user(Terminal& terminal, const frontend::AccessQuestion& question,
                const std::stop_token& stop) {
  static const std::map<Choice, std::string> keys = {
      {Choice::once, "y"}, {Choice::session, "a"}, {Choice::project, "p"}};
  if (!terminal.is_interactive()) return {Choice::unattended};
  terminal.prose(question.detail, Style::yellow, "  ");
  terminal.prose(question.subject, Style::bold, "  ");
  std::vector<std::string> yeses;
  yeses.reserve(question.approvals.size());
  for (const auto& [choice, label] : question.approvals) {
    yeses.push_back(fmt::format("{} {}", keys.at(choice), lower_case(label)));
  }
  // The question comes unexpected, so a stray Enter must not allow anything.
  terminal.prose(fmt::format("{}\nenter no   esc stop", fmt::join(yeses, "   ")), Style::dim, "  ");
  terminal.set_input_aside();
  while (const auto answer = terminal.ask(fmt::format("  {} ", question.title()), stop)) {
    if (answer->empty() || is_no(*answer)) return {Choice::refuse};
    for (const auto& [choice, label] : question.approvals) {
      if (keys.at(choice) == (is_yes(*answer) ? "y" : *answer)) return {choice};
    }
  }
  return {Choice::stop};
}

Answer ask_user(Terminal& terminal, const frontend::PlanQuestion& question,
                const std::stop_token& stop) {
  if (!terminal.is_interactive()) return {Choice::unattended};
  terminal.line(
      "y yes, and ask before commands   d yes, and run them unasked (draft)\n"
      "b yes, and land changes at once, with no review (bypass)\n"
      "e edit it   n no   or type what to change in the plan",
      Style::dim);
  terminal.set_input_aside();
  while (const auto answer = terminal.ask("Carry out this plan? ", stop)) {
    if (is_yes(*answer)) return {Choice::once};
    if (answer == "d") return {Choice::draft};
    if (answer == "b") return {Choice::all};
    if (is_no(*answer)) return {Choice::refuse};
    if (answer == "e")
      terminal.line(edit_file(question.path)
                        ? "The plan is now as you saved it."
                        : "The editor failed. Set EDITOR, or edit " + question.path,
                    Style::dim);
    if (is_note(*answer)) return {.note = *answer};
  }
  return {Choice::stop};
}

void show_rewind(Terminal& terminal, const frontend::RewindQuestion& question) {
  terminal.line(question.title, Style::bold);
  for (const auto& [path, edit] : question.edits) {
    terminal.paragraph();
    terminal.line(visible_line(path), Style::bold);
    show_diff(terminal, edit.before.value_or(""), edit.after);
  }
  terminal.paragraph();
  terminal.line(question.summary);
}

Answer ask_user(Terminal& terminal, const frontend::RewindQuestion& /*question*/,
                const std::stop_token& stop) {
  if (terminal.is_interactive()) return confirm(terminal, "Rewind? [y,N] ", Choice::once, stop);
  terminal.paragraph();
  return unattended(terminal, "`galley rewind --yes` rewinds unasked.");
}

Answer ask_user(Terminal& terminal, const frontend::TrustQuestion& question,
                const std::stop_token& stop) {
  if (!terminal.is_interactive())
    return unattended(terminal, "`galley trust --yes` trusts it unasked.");
  terminal.line(visible_line(question.path), Style::bold);
  for (const std::string_view line : split_lines(without_bom(question.text))) {
    terminal.line(fmt::format("  │ {}", without_ending(line)));
  }
  terminal.prose(workspace::trust_warning, Style::yellow);
  return confirm(terminal, "Trust it, as it is now? [y,N] ", Choice::project, stop);
}

Answer ask_user(Terminal& terminal, const frontend::ReviewQuestion& question,
                const std::stop_token& stop) {
  if (terminal.is_interactive())
    review_hunk_by_hunk(terminal, question.review, question.review.changes(), stop);
  return {};
}

}  // namespace galley::cli
