#include "changes/undo.hpp"

#include <algorithm>
#include <ranges>

#include "changes/git/git_data.hpp"

namespace galley::changes {
namespace {

/// Output goes back file by file, so that one rebuilt file does not hold up a deleted one.
std::vector<Unit> reverse_output(const Steps& steps) {
  std::vector<Unit> units;
  const auto add = [&](const Place& place, const Step& step) {
    // It must not look newer than the sources that come back with it.
    if (step.role == Role::output)
      units.push_back({{{place, step.after, step.before, Time::min()}}, Role::output});
  };
  for (const auto& [place, step] : steps | std::views::reverse) {
    if (!step.before.exists()) add(place, step);
  }
  for (const auto& [place, step] : steps) {
    if (step.before.exists()) add(place, step);
  }
  return units;
}

std::vector<Unit> reverse(const Steps& steps) {
  std::map<size_t, Unit> by_number;
  for (const auto& [place, step] : steps) {
    // The user's later commits may need the objects.
    if (step.role == Role::output || (step.role == Role::git && is_object_data(place.path)))
      continue;
    by_number[step.unit].role = step.role;
    by_number[step.unit].transitions.push_back({place, step.after, step.before});
  }
  std::vector<Unit> units = reverse_output(steps);
  std::ranges::move(std::views::values(by_number), std::back_inserter(units));
  return units;
}

/// Output that was new, and that the user has rebuilt since, is simply theirs now.
bool loses_something(const Unit& unit) {
  return unit.role != Role::output || unit.transitions.front().proposed.exists();
}

bool restores_stash(const Unit& unit) {
  return std::ranges::any_of(unit.transitions, [](const Transition& transition) {
    return transition.place.path.ends_with("logs/refs/stash") &&
           transition.proposed.size > transition.base.size;
  });
}

class Undo {
 public:
  Undo(DraftStorage& storage, bool give_up) : storage_(storage), give_up_(give_up) {}

  Undone run(const std::vector<std::int64_t>& landings) && {
    for (const std::int64_t landing : landings) {
      result_.found_landing = true;
      undo(landing);
    }
    return std::move(result_);
  }

 private:
  void undo(std::int64_t landing) {
    const Steps steps = storage_.journal().steps_of(landing);
    std::vector<Unit> units = reverse(steps);
    not_undone_.clear();
    keep_with_git_data(units);
    const auto conflicts = storage_.lander().land(units, "");
    for (size_t index = 0; index < units.size(); ++index) {
      report(units[index], conflicts[index], steps);
    }
    std::vector<Place> settled;
    for (const auto& [place, step] : steps) {
      if (give_up_ || !not_undone_.contains(place)) settled.push_back(place);
    }
    storage_.journal().mark_undone(landing, settled);
  }

  /// Keeps files and git's data together. A stash or commit may have the only copy of a file that
  /// cannot be restored, and the files may be the only copy of a stash that cannot.
  void keep_with_git_data(std::vector<Unit>& units) {
    const auto git_data = std::ranges::find(units, Role::git, &Unit::role);
    if (git_data == units.end()) return;
    const auto conflicts = storage_.lander().plan(units).conflicts;
    if (conflicts[static_cast<size_t>(git_data - units.begin())] && restores_stash(*git_data)) {
      hold_back(units, Role::ordinary, "it only goes back with the stash that it came from");
      hold_back(units, Role::protected_path, "it only goes back with the stash that it came from");
      return;
    }
    for (size_t index = 0; index < units.size(); ++index) {
      if (!conflicts[index] || units[index].role == Role::output || units[index].role == Role::git)
        continue;
      hold_back(units, Role::git, "git's data only goes back with its files");
      return;
    }
  }

  void hold_back(std::vector<Unit>& units, Role role, const std::string& reason) {
    std::erase_if(units, [&](const Unit& unit) {
      if (unit.role == role) keep_for_retry(unit, {unit.transitions.front().place, reason});
      return unit.role == role;
    });
  }

  void report(const Unit& unit, std::optional<Conflict> conflict, const Steps& steps) {
    if (conflict && loses_something(unit)) {
      const auto step = steps.find(conflict->place);
      if (unit.role != Role::git && step != steps.end() && step->second.before.is_file()) {
        conflict->reason +=
            ". Its old version is in " + storage_.blobs().path_of(step->second.before);
      }
      keep_for_retry(unit, *conflict);
    }
    if (conflict || unit.role == Role::output || unit.role == Role::git) return;
    for (const auto& [place, base, proposed, order] : unit.transitions) {
      if (!base.blob.empty() || !proposed.blob.empty()) result_.files.push_back(place);
    }
  }

  void keep_for_retry(const Unit& unit, const Conflict& conflict) {
    result_.conflicts.push_back(conflict);
    for (const Transition& transition : unit.transitions) {
      not_undone_.insert(transition.place);
    }
  }

  DraftStorage& storage_;
  bool give_up_;
  /// The steps of the current landing that have not gone back.
  std::set<Place> not_undone_;
  Undone result_;
};

}  // namespace

Undone undo_landings(DraftStorage& storage, const std::vector<std::int64_t>& landings,
                     bool give_up) {
  return Undo(storage, give_up).run(landings);
}

}  // namespace galley::changes
