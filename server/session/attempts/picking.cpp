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

std::string describe_pick(const std::vector<Attempt>& contest, const Attempt& picked) {
  std::string text = fmt::format("Picked attempt {}, which is session {}. The others are kept.",
                                 picked.number, picked.session_id);
  for (const Attempt& other : contest) {
    if (!other.has_landed || other.number == picked.number) continue;
    text += fmt::format(
        "\nAttempt {} has landed, so this one's changes now come on top of it. To replace it, "
        "first run galley undo --session {}.",
        other.number, other.session_id);
  }
  return text;
}

}  // namespace galley::session
