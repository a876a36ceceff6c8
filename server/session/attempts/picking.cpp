#include "session/attempts/picking.hpp"

#include "base/text.hpp"

namespace galley::session {

std::optional<Attempt> ask_for_pick(const std::vector<AttemptSummary>& summaries,
                                    const agent::Turn& turn) {
  const frontend::Call call{.card = {.title = "Pick an attempt"}};
  frontend::ModelQuestion question{call, "Which attempt do you want to review?"};
  std::vector<Attempt> contest;
  for (const AttemptSummary& summary : summaries) {
    question.choices.push_back(choice_label(summary));
    contest.push_back(summary.attempt);
  }
  const frontend::Answer answer = turn.frontend.ask(question, turn.stop);
  if (answer.choice != frontend::Choice::once || answer.note.empty()) return std::nullopt;
  for (size_t index = 0; index < contest.size(); ++index) {
    if (question.choices[index] == answer.note) return contest[index];
  }
  return attempt_numbered(contest, trim(answer.note));
}

}  // namespace galley::session
