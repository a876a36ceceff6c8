#include "cli/chat/chat_loops.hpp"

#include <fmt/core.h>

#include <deque>

#include "base/text.hpp"
#include "cli/chat/chat.hpp"
#include "cli/chat/console_loop.hpp"

namespace galley::cli {
namespace {

/// Lines that come at once are one message, and so are those that end in a backslash.
std::string read_plain_message(Chat& chat, const std::stop_token& stop) {
  Terminal& terminal = chat.terminal();
  const size_t waiting = count_waiting_changes(chat.session());
  const std::string prompt =
      fmt::format("{}{}> ", policy::info_of(chat.session().settings().mode()).id,
                  waiting > 0 ? ", " + count_of(waiting, "change") : "");
  terminal.paragraph();
  std::string message = terminal.read_line(prompt, stop).value_or("");
  while (message.ends_with('\\')) {
    message.back() = '\n';
    const std::optional<std::string> line = terminal.read_line("> ", stop);
    if (!line) return "";
    message += *line;
  }
  return std::string(trim(message + "\n" + terminal.take_further_lines()));
}

/// A dumb terminal edits and echoes each line itself, and turns Ctrl-C into a signal.
void run_plain_chat_loop(Chat& chat, Interrupts& interrupts) {
  chat.greet();
  std::deque<std::string> commands;
  const auto take_steering = [&] {
    std::vector<std::string> messages;
    for (const std::string& line : chat.terminal().take_typed_ahead()) {
      can_steer(line) ? messages.push_back(line) : commands.push_back(line);
    }
    return messages;
  };
  while (interrupts.renew() && !chat.terminal().has_input_ended()) {
    if (commands.empty()) commands.push_back(read_plain_message(chat, interrupts.token()));
    const std::string text = std::move(commands.front());
    commands.pop_front();
    if (asks_to_leave(text)) return;
    if (asks_to_start_anew(text)) {
      chat.start_anew();
    } else if (!text.empty()) {
      chat.send(text, interrupts.token(), take_steering);
      chat.go_to_picked();
    }
  }
}

}  // namespace

void run_chat_loop(const session::Options& options, std::unique_ptr<session::Session>& session,
                   Interrupts& interrupts) {
  const std::string term = environment_variable("TERM");
  if (term.empty() || term == "dumb") {
    Chat chat(options, session, nullptr);
    return run_plain_chat_loop(chat, interrupts);
  }
  ConsoleLoop(options, session).run(interrupts);
}

}  // namespace galley::cli
