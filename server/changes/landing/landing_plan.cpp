#include "changes/landing/landing_plan.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <iterator>

#include "changes/commits/ref_changes.hpp"
#include "changes/diff/merge.hpp"
#include "changes/git/git_merge.hpp"
#include "changes/git/ref_files.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/parallel.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

Place git_folder_around(const Place& place) {
  return {place.layer, std::string(sandbox::dot_git_prefix(place.path).value_or(""))};
}

class Planner {
 public:
  Planner(const RealTrees& real, const Blobs& blobs, const Buffers& buffers)
      : real_(real), blobs_(blobs), buffers_(buffers) {}

  /// Reads on several threads the files that the units will need.
  void read_ahead(const std::vector<Unit>& units) {
    std::vector<Place> places;
    for (const Unit& unit : units) {
      std::ranges::transform(unit.transitions, std::back_inserter(places), &Transition::place);
    }
    std::vector<Step> steps(places.size());
    sandbox::for_each_index(places.size(),
                            [&](size_t index) { steps[index] = look_at(places[index]); });
    for (size_t index = 0; index < places.size(); ++index) {
      looked_at_.emplace(std::move(places[index]), std::move(steps[index]));
    }
  }

  std::optional<Conflict> add(const Unit& unit, size_t index) {
    tentative_.clear();
    for (const Transition& transition : unit.transitions) {
      if (auto conflict = add_step(transition, unit, index)) return conflict;
    }
    if (auto conflict = check_refs(unit, index)) return conflict;
    // A copy, since making room adds steps.
    for (const auto& [place, step] : Steps(tentative_)) {
      if (auto conflict = make_room(place, step)) return conflict;
    }
    steps_.merge(tentative_);
    return std::nullopt;
  }

  Steps finish() && {
    tentative_.clear();
    std::vector<Place> still_needed;
    for (const auto& [place, step] : steps_) {
      if (step.before.is_folder() && !step.after.exists() && !gets_emptied(place)) {
        still_needed.push_back(place);
      }
    }
    for (const Place& place : still_needed) {
      steps_.erase(place);
    }
    return std::move(steps_);
  }

 private:
  Step look_at(const Place& place) const {
    if (const auto known = looked_at_.find(place); known != looked_at_.end()) return known->second;
    const ReadOnlyTree& tree = real_(place.layer);
    Step step{.seen = tree.stat(place.path)};
    step.before = step.after = blobs_.capture(tree, place.path, step.seen);
    return step;
  }

  std::optional<Version> merged(const Transition& transition, Role role,
                                const Version& current) const {
    const auto& [place, base, proposed, order] = transition;
    if (role != Role::git || current.is_folder()) return merge(blobs_, base, proposed, current);
    return merge_git_data({blobs_, place.path, real_(place.layer)}, base, proposed, current);
  }

  /// Git and Galley read their own files from the disk, and output is nobody's to edit.
  std::optional<Version> buffer_for(const Unit& unit, const Place& place,
                                    const Version& saved) const {
    if (unit.is_required || unit.role == Role::git || unit.role == Role::output)
      return std::nullopt;
    return buffers_.version_at(place, saved);
  }

  std::optional<Conflict> add_step(const Transition& transition, const Unit& unit, size_t index) {
    Step step = look_at(transition.place);
    if (unit.role == Role::git && !step.before.exists())
      step.before = packed_ref_at(blobs_, real_(transition.place.layer), transition.place.path);
    if (const auto buffer = buffer_for(unit, transition.place, step.before)) {
      step.before = *buffer;
      step.is_in_buffer = true;
    }
    const auto after = merged(transition, unit.role, step.before);
    if (step.is_in_buffer && !(after && buffers_.can_hold(transition.place, step.before, *after)))
      return Conflict{transition.place, unsaved_edits_obstacle};
    if (!after && unit.role == Role::git)
      return Conflict{git_folder_around(transition.place),
                      git_conflict_reason(transition.place.path)};
    if (!after) {
      return Conflict{transition.place,
                      describe_conflict(transition.base, transition.proposed, step.before)};
    }
    step.after = *after;
    step.unit = index;
    step.role = unit.role;
    step.order = transition.order;
    if (step.after != step.before) tentative_[transition.place] = std::move(step);
    return std::nullopt;
  }

  /// It also takes deleted refs out of `packed-refs`.
  std::optional<Conflict> check_refs(const Unit& unit, size_t index) {
    if (unit.role != Role::git) return std::nullopt;
    std::map<size_t, std::vector<FileChange>> by_layer;
    for (const auto& [place, step] : tentative_) {
      by_layer[place.layer].push_back({place, step.before, step.after});
    }
    for (const auto& [layer, files] : by_layer) {
      const RefChanges refs(blobs_, real_(layer), files, unit.is_undo);
      if (const auto reason = refs.head_conflict())
        return Conflict{git_folder_around(files.front().place), *reason};
      for (const auto& [path, text] : refs.packed_refs()) {
        Step& step = tentative_[{layer, path}] = look_at({layer, path});
        step.after = blobs_.keep(text, step.before.mode);
        step.unit = index;
        step.role = Role::git;
      }
    }
    return std::nullopt;
  }

  std::optional<Conflict> make_room(const Place& place, const Step& step) {
    const bool replaces_folder = step.before.is_folder() && !step.after.blob.empty();
    if (replaces_folder && !gets_emptied(place)) {
      return Conflict{place, "the folder that it replaces holds other files of yours"};
    }
    return provide_parent(place, step);
  }

  /// Adds a step for a parent folder that is missing, or that is read-only and needs opening.
  std::optional<Conflict> provide_parent(const Place& place, const Step& child) {
    const Place parent = parent_of(place);
    if (parent.path.empty()) return std::nullopt;
    const Step* planned = find(parent);
    if (planned != nullptr && (planned->after.is_folder() || planned->before.is_folder())) {
      return std::nullopt;
    }
    Step step = look_at(parent);
    if (step.before.is_folder() && (step.before.mode & S_IWUSR) != 0) return std::nullopt;
    if (!step.before.is_folder() && step.before.exists()) {
      return Conflict{parent, "it has to be a folder, and yours is not"};
    }
    if (!step.before.exists())
      step.after = {.kind = Kind::folder, .mode = sandbox::with_umask(0777)};
    step.unit = child.unit;
    step.role = child.role;
    tentative_[parent] = step;
    return step.before.exists() ? std::nullopt : provide_parent(parent, step);
  }

  bool gets_emptied(const Place& folder) const {
    const auto creates = [](const auto& step) { return step.second.after.exists(); };
    if (std::ranges::any_of(below(steps_, folder), creates)) return false;
    return std::ranges::all_of(real_(folder.layer).list(folder.path), [&](const auto& name) {
      const Place child{folder.layer, sandbox::join(folder.path, name)};
      const Step* step = find(child);
      if (step == nullptr || step->after.exists()) return false;
      return !step->before.is_folder() || gets_emptied(child);
    });
  }

  const Step* find(const Place& place) const {
    for (const Steps* steps : {&steps_, &tentative_}) {
      if (const auto found = steps->find(place); found != steps->end()) return &found->second;
    }
    return nullptr;
  }

  const RealTrees& real_;
  const Blobs& blobs_;
  const Buffers& buffers_;
  Steps looked_at_;
  Steps steps_;
  /// The steps of the unit that is being added.
  Steps tentative_;
};

}  // namespace

LandingPlan plan_landing(const RealTrees& real, const Blobs& blobs, const Buffers& buffers,
                         const std::vector<Unit>& units) {
  Planner planner(real, blobs, buffers);
  planner.read_ahead(units);
  LandingPlan plan;
  for (const Unit& unit : units) {
    plan.conflicts.push_back(planner.add(unit, plan.conflicts.size()));
  }
  plan.steps = std::move(planner).finish();
  return plan;
}

}  // namespace galley::changes
