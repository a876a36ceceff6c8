#include "session/aftermath.hpp"

#include <fmt/core.h>

namespace galley::session {
namespace {

void mention_held_back(State& state, const std::vector<changes::Outcome>& outcomes) {
  std::map<sandbox::Place, std::string> obstacles;
  for (const auto& [decision, obstacle] : outcomes) {
    if (obstacle) obstacles[decision.change.place] = *obstacle;
  }
  for (const changes::Change& change : state.workspace.draft().changes()) {
    if (!change.needs_review() || !state.shared->held_back.insert(change.revision).second) continue;
    std::string cause = change.conflict ? change.conflict->reason : obstacles[change.place];
    if (cause.empty()) cause = "it needs the user's own approval";
    state.conversation.tell(fmt::format("{} has not landed. The user is told: \"{}\".",
                                        state.workspace.jail().display(change.place), cause));
  }
}

void record_and_land(State& state, const Aftermath& aftermath) {
  changes::Draft& draft = state.workspace.draft();
  for (const sandbox::Place& place : draft.sync()) {
    state.conversation.tell(
        fmt::format("Your change to {} was dropped: that part of git's data is the user's alone.",
                    state.workspace.jail().display(place)));
  }
  const bool lands_git_data = aftermath.landing && aftermath.with_git_data;
  if (!lands_git_data && draft.drop_git_data())
    state.conversation.tell("Your changes to git's data were dropped.");
  if (!aftermath.landing) return;
  mention_held_back(state, draft.land_unasked(*aftermath.landing));
}

}  // namespace

bool settle_changes(State& state, Frontend& frontend, const Aftermath& aftermath) {
  try {
    record_and_land(state, aftermath);
    return true;
  } catch (const std::exception& failure) {
    // What stays behind must be reviewed before anything else lands unasked.
    state.shared->landing_since.reset();
    frontend.on_notice(failure.what());
    state.conversation.tell(fmt::format("The changes have not landed. {}", failure.what()));
    return false;
  }
}

}  // namespace galley::session
