#include "agent/model_question.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::agent {

tools::Result ask_for_model(const AgentContext& context, frontend::Frontend& frontend,
                            const frontend::ModelQuestion& question, const std::stop_token& stop) {
  const StoppableMutex::Lock asking(context.settings.questions(),
                                    StoppableMutex::Sharing::exclusive, stop);
  const frontend::Answer answer = frontend.ask(question, stop);
  if (stop.stop_requested()) throw Error("No answer: the user stopped the turn.");
  if (answer.choice == frontend::Choice::unattended) {
    return {.text =
                "Nobody can answer during this turn. Decide for yourself and say what you assumed "
                "or, if that is unsafe, end your turn with the question.",
            .summary = "not asked"};
  }
  const std::string words = to_utf8(trim(answer.note));
  if (words.empty())
    return {.text = "The user skipped the question. Use your own judgement.", .summary = "skipped"};
  // A compaction must not lose what the user has decided.
  context.conversation.add(conversation::PinnedNote{
      .text = fmt::format("You asked: {}\nThe user answered: {}", shorten(question.text, 300),
                          shorten(words, 1000))});
  return {.text = "The user answers: " + words, .summary = visible_line(shorten(words, 80))};
}

}  // namespace galley::agent
