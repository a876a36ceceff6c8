#include "cli/chat/recap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/text.hpp"
#include "conversation/file_names.hpp"

namespace galley::cli {
namespace {

constexpr size_t recalled_turn_limit = 3;
constexpr size_t recalled_step_limit = 12;

struct RecalledTurn {
  std::string typed;
  /// The model's last words and calls.
  std::deque<conversation::Event> steps;
  size_t left_out = 0;
};

bool is_shown_step(const conversation::Event& event) {
  const auto* said = std::get_if<conversation::Said>(&event);
  if (said == nullptr) return std::holds_alternative<conversation::Called>(event);
  return said->message.role == model::Role::assistant && !trim(said->message.text).empty();
}

void show_turn(const RecalledTurn& turn, TerminalFrontend& frontend) {
  frontend.show_message(turn.typed);
  if (turn.left_out > 0) frontend.on_notice("… " + count_of(turn.left_out, "earlier step"));
  for (const conversation::Event& step : turn.steps) {
    if (const auto* called = std::get_if<conversation::Called>(&step)) {
      const frontend::Call call{.tool = called->tool, .card = called->card};
      const tools::Result& result = called->result;
      frontend.emit(frontend::CallProposed{call});
      frontend.emit(frontend::CallFinished{call, {result.text, result.failed, result.summary}});
    } else {
      frontend.on_text(std::get<conversation::Said>(step).message.text + "\n\n");
    }
  }
}

}  // namespace

void show_recap(const session::Session& session, TerminalFrontend& frontend) {
  std::deque<RecalledTurn> turns;
  size_t earlier = 0;
  conversation::EventLog(session.id()).read_shown([&](std::int64_t, conversation::Event event) {
    if (const auto* prompted = std::get_if<conversation::Prompted>(&event)) {
      turns.push_back({conversation::with_file_names(prompted->typed)});
      if (turns.size() <= recalled_turn_limit) return;
      turns.pop_front();
      ++earlier;
    } else if (!turns.empty() && is_shown_step(event)) {
      RecalledTurn& turn = turns.back();
      turn.steps.push_back(std::move(event));
      if (turn.steps.size() <= recalled_step_limit) return;
      turn.steps.pop_front();
      ++turn.left_out;
    }
  });
  if (earlier > 0) {
    frontend.on_notice(fmt::format("… {}. /export writes the whole conversation to a file.",
                                   count_of(earlier, "earlier message")));
  }
  for (const RecalledTurn& turn : turns) {
    show_turn(turn, frontend);
  }
  const auto todos = session.conversation().read(&conversation::History::todos);
  const auto is_done = [](const tools::Todo& todo) {
    return todo.progress == tools::Progress::completed;
  };
  if (!std::ranges::all_of(todos, is_done)) frontend.on_listing(tools::format_todos(todos));
  const auto stage = session.conversation().read(&conversation::History::stage);
  if (stage != conversation::TurnStage::finished)
    frontend.on_notice("This turn did not finish. /retry goes on with it.");
}

}  // namespace galley::cli
