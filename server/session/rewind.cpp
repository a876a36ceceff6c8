#include "session/rewind.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/prompts.hpp"
#include "base/listing.hpp"
#include "base/text.hpp"
#include "conversation/file_names.hpp"
#include "galley/sandbox/error.hpp"
#include "review/change_text.hpp"

namespace galley::session {
namespace {

using agent::AgentContext;
using conversation::UserPrompt;
using frontend::RewindQuestion;

constexpr size_t listed_limit = 20;

std::string excerpt_of(const UserPrompt& turn) {
  return shorten(visible_line(conversation::with_file_names(turn.prompt.typed)), 70);
}

template <typename Places>
std::string names_of(const Places& places, const sandbox::Jail& jail) {
  return list_first(places, listed_limit,
                    [&](const sandbox::Place& place) { return visible_line(jail.display(place)); });
}

std::string describe(const changes::RewindPreview& preview, const sandbox::Jail& jail) {
  std::vector<sandbox::Place> files;
  files.reserve(preview.files.size());
  for (const changes::FileChange& file : preview.files) {
    files.push_back(file.place);
  }
  std::string text;
  if (!files.empty())
    text += fmt::format("In your files, these go back: {}.\n", names_of(files, jail));
  if (preview.ignored_files > 0)
    text += fmt::format("What landed in git-ignored folders goes back: {}.\n",
                        count_of(preview.ignored_files, "file"));
  if (text.empty()) text = "Your files stay as they are.\n";
  if (!preview.git_data.empty()) {
    const bool is_untouched =
        std::ranges::all_of(preview.git_data | std::views::values, std::identity());
    text +=
        is_untouched
            ? "The branches and the index that the agent changed go back.\n"
            : "Git's data has changed since, so the branches and the index may stay as they are.\n";
  }
  if (!preview.conflicting.empty())
    text += fmt::format("These keep the agent's changes, which overlap later ones: {}.\n",
                        names_of(preview.conflicting, jail));
  if (!preview.in_draft.empty())
    text += fmt::format("In the draft, these go back: {}.\n", names_of(preview.in_draft, jail));
  if (preview.is_incomplete)
    text += "Some landings are past the journal's limits, and cannot go back.\n";
  return text + "Redo takes the rewind back.";
}

RewindQuestion question_for(const AgentContext& context, const std::vector<UserPrompt>& turns,
                            size_t number) {
  const UserPrompt& first = turns.at(number - 1);
  RewindQuestion question{
      .title = fmt::format("Rewind to before turn {}, \"{}\"", number, excerpt_of(first)),
      .summary =
          fmt::format("The conversation loses {}.\n", count_of(turns.size() - number + 1, "turn"))};
  if (context.settings.is_side_chat()) return question;
  workspace::Workspace& workspace = context.workspace;
  workspace.prepare();
  workspace.read_buffers();
  const changes::RewindPreview preview = workspace.lock().draft().reverser().preview_rewind(
      context.session_id, first.prompt.checkpoint);
  if (!preview.unsaved.empty())
    throw Error("Save or revert these first: {}.", names_of(preview.unsaved, workspace.jail()));
  question.summary += describe(preview, workspace.jail());
  const changes::Blobs& blobs = workspace.blobs();
  for (const changes::FileChange& file : preview.files | std::views::take(listed_limit)) {
    if (!review::has_text_diff(file, blobs)) continue;
    question.edits[workspace.jail().absolute(file.place)] = {blobs.read_text(file.before),
                                                             blobs.read_text(file.after)};
  }
  return question;
}

/// Asks again if what would go back has changed while it asked.
bool user_agrees(agent::Agent& agent, const std::vector<UserPrompt>& turns, size_t number,
                 const agent::Turn& turn) {
  for (RewindQuestion agreed;;) {
    RewindQuestion question = question_for(agent.context(), turns, number);
    if (question == agreed) return true;
    if (turn.frontend.ask(question, turn.stop).choice != frontend::Choice::once) return false;
    agent.subagents().stop_all();
    agreed = std::move(question);
  }
}

/// Returns the id of the reversal, and adds lines to `remarks` on what else the user should know.
std::int64_t rewind_files(const AgentContext& context, const UserPrompt& first,
                          std::string& remarks) {
  if (context.settings.is_side_chat()) {
    return context.workspace.lock().draft().reverser().reversals().add(
        {.kind = changes::ReversalKind::rewind, .session = context.session_id});
  }
  // Background commands would go on writing what has just been taken back.
  if (context.runtime.jobs().stop_all(sandbox::Access::read_write) > 0)
    remarks += "The background commands were stopped.\n";
  context.settings.stop_automatic_landing();
  const auto [reversal, conflicts] = context.workspace.lock().draft().reverser().rewind(
      context.session_id, first.prompt.checkpoint);
  for (const auto& [place, reason] : conflicts) {
    remarks +=
        fmt::format("{} stays as it is: {}.\n", context.workspace.jail().display(place), reason);
  }
  return reversal;
}

}  // namespace

std::string list_turns(const conversation::Conversation& conversation) {
  std::string text;
  size_t number = 0;
  for (const UserPrompt& turn : conversation.read(&conversation::History::turns)) {
    text += fmt::format("{:>3}  {}\n", ++number, excerpt_of(turn));
  }
  return text.empty() ? "This session has had no turn.\n" : text;
}

bool rewind(agent::Agent& agent, guest::Driver& guest, size_t turn_number,
            const agent::Turn& turn) {
  const AgentContext& context = agent.context();
  conversation::Conversation& conversation = context.conversation;
  if (!context.settings.is_side_chat()) context.settings.require_writable();
  const std::vector<UserPrompt> turns = conversation.read(&conversation::History::turns);
  if (turn_number < 1 || turn_number > turns.size())
    throw Error("There is no turn {}: this session has {}.", turn_number,
                count_of(turns.size(), "turn"));
  const bool had_subagents = !agent.subagents().running().empty();
  if (!user_agrees(agent, turns, turn_number, turn)) return false;

  guest.stop();
  // The files go first, so that after a kill the turn is still there to rewind again.
  const UserPrompt& first = turns[turn_number - 1];
  // After a redo, later turns may follow these, so none may end in a call without a result.
  conversation.close_open_calls(agent::interrupted_call);
  std::string remarks;
  conversation.rewind(first, rewind_files(context, first, remarks));
  conversation.tell_model_once("The files may have changed since your last turn. Read them again.");
  if (had_subagents) conversation.tell_model("Your sub-agents were stopped, and will not report.");
  agent.reset_to_conversation();
  turn.frontend.emit(frontend::Rewound{conversation.read(&conversation::History::todos)});
  const std::string message = conversation::with_file_names(first.prompt.typed);
  turn.frontend.on_notice(fmt::format("{}Rewound to before turn {}. It was: {}", remarks,
                                      turn_number, shorten(message, 2000)));
  return true;
}

}  // namespace galley::session
