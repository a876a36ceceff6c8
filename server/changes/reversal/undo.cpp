#include "changes/reversal/undo.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "changes/git/git_data.hpp"
#include "changes/git/git_merge.hpp"
#include "changes/reversal/pushed_commits.hpp"

namespace galley::changes {
namespace {

Steps inverted(Steps steps) {
  // The user's later commits may need the objects.
  std::erase_if(steps, [](const auto& step) {
    return step.second.role == Role::git && is_object_data(step.first.path);
  });
  for (auto& [place, step] : steps) {
    std::swap(step.before, step.after);
  }
  return steps;
}

/// Output goes file by file, so that one rebuilt file does not hold up a deleted one.
std::vector<Unit> output_units(const Steps& steps) {
  std::vector<Unit> units;
  const auto add = [&](const Place& place, const Step& step) {
    // It must not look newer than the sources that come with it.
    if (step.role == Role::output)
      units.push_back({{{place, step.before, step.after, Time::min()}}, Role::output});
  };
  for (const auto& [place, step] : steps | std::views::reverse) {
    if (!step.after.exists()) add(place, step);
  }
  for (const auto& [place, step] : steps) {
    if (step.after.exists()) add(place, step);
  }
  return units;
}

std::vector<Unit> units_of(const Steps& steps) {
  std::map<size_t, Unit> by_number;
  for (const auto& [place, step] : steps) {
    if (step.role == Role::output) continue;
    // Git may have pruned the objects since an undo, and no ref may come before them.
    const bool is_object = step.role == Role::git && is_object_data(place.path);
    // The data of a repository and of its submodules goes together.
    Unit& unit = by_number[step.role == Role::git ? std::numeric_limits<size_t>::max() : step.unit];
    unit.role = step.role;
    unit.transitions.push_back({place, step.before, step.after, is_object ? Time::min() : Time()});
  }
  std::vector<Unit> units = output_units(steps);
  std::ranges::move(std::views::values(by_number), std::back_inserter(units));
  return units;
}

/// Output that is to be deleted, and that the user has rebuilt since, is simply theirs now.
bool loses_something(const Unit& unit) {
  return unit.role != Role::output || unit.transitions.front().proposed.exists();
}

bool moves_refs_or_index(const Unit& unit) {
  return std::ranges::any_of(unit.transitions, [](const Transition& transition) {
    const std::string& path = transition.place.path;
    return !transition.base.is_folder() && !transition.proposed.is_folder() &&
           !prefers_users_version(path) && !path.ends_with("logs/HEAD");
  });
}

bool restores_stash(const Unit& unit) {
  return std::ranges::any_of(unit.transitions, [](const Transition& transition) {
    // A reftable keeps the stash together with all other refs.
    if (transition.place.path.ends_with("reftable/tables.list")) return true;
    return transition.place.path.ends_with("logs/refs/stash") &&
           transition.proposed.size > transition.base.size;
  });
}

/// Keeps files and git's data together. A stash or commit may have the only copy of a file that
/// cannot be restored, and the files may be the only copy of a stash that cannot. Returns a
/// conflict for each unit that has to wait for another.
Lander::Conflicts held_back(const Lander& lander, const std::vector<Unit>& units) {
  Lander::Conflicts held(units.size());
  const auto git_data = std::ranges::find(units, Role::git, &Unit::role);
  if (git_data == units.end()) return held;
  const auto git_index = static_cast<size_t>(git_data - units.begin());
  const auto conflicts = lander.plan(units).conflicts;
  const bool is_stash_stuck = conflicts[git_index] && restores_stash(*git_data);
  for (size_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    if (unit.role == Role::output || unit.role == Role::git) continue;
    if (is_stash_stuck) {
      held[index] = {unit.transitions.front().place,
                     "it only goes back with the stash that it came from"};
    } else if (conflicts[index]) {
      held[git_index] = {git_data->transitions.front().place,
                         "git's data only goes back with its files"};
    }
  }
  return held;
}

}  // namespace

/// The steps that are in neither list are left for another try.
struct StepReplay::Settlement {
  std::vector<Place> done;
  std::vector<Place> passed_over;
};

Steps StepReplay::undo(std::int64_t landing) {
  const Steps steps = storage_.journal().steps_of(landing);
  // The log of a push from the draft goes with the landing.
  const std::set<std::string> pushed = branches_pushed_to(storage_, steps);
  Steps done = replay(landing, steps, Direction::back);
  const auto is_git_data = [](const Step& step) { return step.role == Role::git; };
  if (pushed.empty() || std::ranges::none_of(done | std::views::values, is_git_data)) return done;
  const std::string news = fmt::format(
      "Commits that were taken back had been pushed to {}, which is left as it is. To take them "
      "back there too, redo the landing and push a revert.",
      fmt::join(pushed, ", "));
  storage_.after_landing([&] {
    storage_.notices().add(store::Reader::user, news);
    storage_.notices().add(store::Reader::model, "The user was told: " + news);
  });
  return done;
}

Steps StepReplay::redo(std::int64_t landing) {
  return replay(landing, storage_.journal().steps_undone_by(result_.reversal, landing),
                Direction::forward);
}

Steps StepReplay::replay(std::int64_t landing, const Steps& steps, Direction direction) {
  const bool is_undo = direction == Direction::back;
  std::vector<Unit> units = units_of(is_undo ? inverted(steps) : steps);
  for (Unit& unit : units) {
    unit.is_undo = is_undo;
  }
  Lander::Conflicts conflicts = held_back(storage_.lander(), units);
  std::vector<Unit> free = units;
  for (size_t index = 0; index < units.size(); ++index) {
    if (conflicts[index]) free[index] = {};
  }
  Settlement settled;
  const auto record = [&](const Lander::Conflicts& found) {
    for (size_t index = 0; index < units.size(); ++index) {
      if (found[index]) conflicts[index] = found[index];
    }
    settled = settle(steps, units, conflicts);
    Journal& journal = storage_.journal();
    journal.mark(landing, settled.done, is_undo ? StepState::undone : StepState::landed,
                 result_.reversal);
    journal.mark(landing, settled.passed_over, is_undo ? StepState::undone : StepState::superseded,
                 is_undo ? 0 : result_.reversal);
  };
  storage_.lander().land(free, "", record, is_undo);
  report(units, conflicts, direction);
  Steps done;
  for (const Place& place : settled.done) {
    done.emplace(place, steps.at(place));
  }
  return done;
}

StepReplay::Settlement StepReplay::settle(const Steps& steps, const std::vector<Unit>& units,
                                          const Lander::Conflicts& conflicts) const {
  std::map<Place, const Unit*> stuck;
  const Unit* stuck_git_data = nullptr;
  for (size_t index = 0; index < units.size(); ++index) {
    if (!conflicts[index]) continue;
    if (units[index].role == Role::git) stuck_git_data = &units[index];
    for (const Transition& transition : units[index].transitions) {
      stuck[transition.place] = &units[index];
    }
  }
  Settlement settled;
  for (const auto& [place, step] : steps) {
    // The objects share the fate of the refs, although an undo leaves them where they are.
    const Unit* unit = step.role == Role::git ? stuck_git_data : stuck[place];
    if (unit == nullptr) {
      settled.done.push_back(place);
    } else if (gives_up_ || !loses_something(*unit)) {
      settled.passed_over.push_back(place);
    }
  }
  return settled;
}

void StepReplay::report(const std::vector<Unit>& units, const Lander::Conflicts& conflicts,
                        Direction direction) {
  result_.found_landing = true;
  for (size_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    if (std::optional<Conflict> conflict = conflicts[index]; conflict && loses_something(unit)) {
      const auto step = std::ranges::find(unit.transitions, conflict->place, &Transition::place);
      if (direction == Direction::back && unit.role != Role::git &&
          step != unit.transitions.end() && step->proposed.is_file())
        conflict->reason += ". Its old version is in " + storage_.blobs().path_of(step->proposed);
      result_.conflicts.push_back(*std::move(conflict));
    }
    if (!conflicts[index] && unit.role == Role::git && moves_refs_or_index(unit))
      result_.has_git_data = true;
    if (conflicts[index] || unit.role == Role::output || unit.role == Role::git) continue;
    for (const auto& [place, base, proposed, order] : unit.transitions) {
      if (!base.blob.empty() || !proposed.blob.empty()) result_.files.push_back(place);
    }
  }
}

}  // namespace galley::changes
