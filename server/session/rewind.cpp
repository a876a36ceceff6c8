#include "session/rewind.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "session/wording.hpp"

namespace galley::session {
namespace {

using conversation::Request;

constexpr size_t listed_limit = 20;

std::string gist_of(const Request& turn) {
  return shorten(visible_line(turn.prompt.typed), 70);
}

template <typename Places>
std::string names_of(const Places& places, const sandbox::Jail& jail) {
  std::vector<std::string> names;
  for (const sandbox::Place& place : places | std::views::take(listed_limit)) {
    names.push_back(visible_line(jail.display(place)));
  }
  if (places.size() > names.size())
    names.push_back(fmt::format("and {} more", places.size() - names.size()));
  return fmt::format("{}", fmt::join(names, ", "));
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
  if (!preview.spared.empty())
    text += fmt::format("These keep the agent's changes, which overlap later ones: {}.\n",
                        names_of(preview.spared, jail));
  if (!preview.in_draft.empty())
    text += fmt::format("In the draft, these go back: {}.\n", names_of(preview.in_draft, jail));
  if (preview.is_incomplete)
    text += "Some landings are past the journal's limits, and cannot go back.\n";
  return text + "A rewind cannot be undone.";
}

RewindQuestion question_for(State& state, const std::vector<Request>& turns, size_t turn) {
  const Request& first = turns.at(turn - 1);
  RewindQuestion question{
      .title = fmt::format("Rewind to before turn {}, \"{}\"", turn, gist_of(first)),
      .summary =
          fmt::format("The conversation loses {}.\n", count_of(turns.size() - turn + 1, "turn"))};
  if (state.record.is_side_chat) return question;
  changes::Draft& draft = state.workspace.draft();
  const changes::RewindPreview preview =
      draft.preview_rewind(state.record.id, first.prompt.checkpoint);
  if (!preview.unsaved.empty())
    throw Error("Save or revert these first: {}.",
                names_of(preview.unsaved, state.workspace.jail()));
  question.summary += describe(preview, state.workspace.jail());
  for (const changes::FileChange& file : preview.files | std::views::take(listed_limit)) {
    if (!has_text_diff(file, draft.blobs())) continue;
    question.edits[state.workspace.jail().absolute(file.place)] = {
        draft.blobs().read_text(file.before), draft.blobs().read_text(file.after)};
  }
  return question;
}

/// Asks again if what would go back has changed while it asked.
bool agrees(State& state, Frontend& frontend, const std::vector<Request>& turns, size_t turn,
            const std::stop_token& stop) {
  for (RewindQuestion agreed;;) {
    RewindQuestion question = question_for(state, turns, turn);
    if (question == agreed) return true;
    if (!wait_for_user(state, [&] { return frontend.approve_rewind(question, stop); }))
      return false;
    state.subagents.stop_all();
    agreed = std::move(question);
  }
}

/// Returns what else the user should know, in lines.
std::string rewind_files(State& state, const Request& first) {
  std::string remarks;
  // They would go on writing what has just been taken back.
  if (state.bench.jobs.stop_all(sandbox::Access::files) > 0)
    remarks += "The background commands were stopped.\n";
  state.shared->landing_since.reset();
  for (const auto& [place, reason] :
       state.workspace.draft().rewind(state.record.id, first.prompt.checkpoint)) {
    remarks +=
        fmt::format("{} stays as it is: {}.\n", state.workspace.jail().display(place), reason);
  }
  return remarks;
}

}  // namespace

std::vector<Request> turns_of(const conversation::History& history) {
  std::vector<Request> turns = history.requests;
  std::erase_if(turns, [](const Request& request) { return !request.prompt.begins_turn; });
  return turns;
}

std::string list_turns(const State& state) {
  std::string text;
  size_t number = 0;
  for (const Request& turn : turns_of(state.conversation.history())) {
    text += fmt::format("{:>3}  {}\n", ++number, gist_of(turn));
  }
  return text.empty() ? "This session has had no turn.\n" : text;
}

bool rewind(State& state, Frontend& frontend, size_t turn, const std::stop_token& stop) {
  if (!state.record.is_side_chat) state.require_decidable();
  const std::vector<Request> turns = turns_of(state.conversation.history());
  if (turn < 1 || turn > turns.size())
    throw Error("There is no turn {}: this session has {}.", turn, count_of(turns.size(), "turn"));
  const bool had_subagents = !state.subagents.running().empty();
  if (!agrees(state, frontend, turns, turn, stop)) return false;

  // The files go first: after a kill, the turn is still there to rewind again.
  const std::string remarks = state.record.is_side_chat ? "" : rewind_files(state, turns[turn - 1]);
  state.conversation.rewind(turns[turn - 1]);
  state.conversation.tell_once("The files may have changed since your last turn. Read them again.");
  if (had_subagents) state.conversation.tell("Your sub-agents were stopped, and will not report.");
  state.bench.seen = state.conversation.history().seen;
  state.tools.clear();
  frontend.on_rewound(state.conversation.log());
  frontend.on_todos(state.conversation.history().todos);
  frontend.on_notice(fmt::format("{}Rewound to before turn {}. It was: {}", remarks, turn,
                                 shorten(turns[turn - 1].prompt.typed, 2000)));
  return true;
}

}  // namespace galley::session
