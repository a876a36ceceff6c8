#include "cli/terminal/model_question.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace galley::cli {

frontend::Answer ask_user(Terminal& terminal, const frontend::ModelQuestion& question,
                          const std::stop_token& stop) {
  if (!terminal.is_interactive()) return {frontend::Choice::unattended};
  const std::vector<std::string>& choices = question.choices;
  terminal.prose(question.text, Style::bold);
  for (size_t index = 0; index < choices.size(); ++index) {
    terminal.prose(fmt::format("{}. {}", index + 1, choices[index]), Style::plain, "  ");
  }
  terminal.prose(fmt::format("{}   enter skip   ctrl-c stop",
                             choices.empty() ? "type your answer" : "a number, or your own words"),
                 Style::dim, "  ");
  terminal.set_input_aside();
  const std::string answer = terminal.ask("Your answer: ", stop).value_or("");
  const size_t number = parse_count(answer).value_or(0);
  return {frontend::Choice::once,
          number >= 1 && number <= choices.size() ? choices[number - 1] : answer};
}

}  // namespace galley::cli
