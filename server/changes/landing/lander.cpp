#include "changes/landing/lander.hpp"

#include <algorithm>

#include "changes/landing/rollback.hpp"
#include "changes/landing/step_writer.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::changes {
namespace {

std::string as_sentence(const std::string& text) {
  return text.ends_with('.') ? text : text + ".";
}

}  // namespace

Lander::Lander(const std::vector<sandbox::Layer>& layers, const Blobs& blobs, Journal& journal,
               store::Notices& notices)
    : layers_(layers),
      blobs_(blobs),
      journal_(journal),
      notices_(notices),
      buffers_(layers, blobs) {
  for (const sandbox::Layer& layer : layers) {
    real_.emplace_back(layer.path);
  }
}

Lander::Conflicts Lander::land(const std::vector<Unit>& units, const std::string& batch,
                               const Recorder& record, bool is_undo) {
  std::set<size_t> layers;
  for (const Unit& unit : units) {
    for (const Transition& transition : unit.transitions) {
      layers.insert(transition.place.layer);
    }
  }
  require_present(layers);
  recover();
  if (!layers.empty()) buffers_.update();
  LandingPlan plan = this->plan(units);
  for (size_t unit = 0; unit < units.size(); ++unit) {
    const auto& conflict = plan.conflicts[unit];
    if (conflict && units[unit].is_required)
      throw Error("Nothing landed, since {}.",
                  units[unit].role == Role::git ? conflict->reason
                                                : conflict->place.path + " has changed meanwhile");
  }
  write_buffers(plan);
  const auto record_result = [&] {
    if (record) record(plan.conflicts);
  };
  if (plan.steps.empty()) {
    if (record) journal_.finish(0, record_result);
    return plan.conflicts;
  }
  try {
    write_disk(plan.steps, batch, record_result, is_undo);
  } catch (const std::exception&) {
    restore_buffers(plan.steps);
    throw;
  }
  return plan.conflicts;
}

LandingPlan Lander::plan(const std::vector<Unit>& units) const {
  const auto real = [this](size_t layer) -> const ReadOnlyTree& { return real_.at(layer); };
  return plan_landing(real, blobs_, buffers_, units);
}

void Lander::require_present(const std::set<size_t>& layers) const {
  for (const size_t layer : layers) {
    if (layers_[layer].is_missing)
      throw Error("Nothing landed: one of the session's folders is gone.");
    if (!real_[layer].is_still_at_path())
      throw Error("Nothing landed: {} is gone. The draft is kept.", real_[layer].path());
  }
}

void Lander::restore_buffers(const Steps& steps) {
  buffers_.update();
  for (const auto& [place, step] : steps) {
    if (step.is_in_buffer && buffers_.version_at(place, step.after) == step.after)
      buffers_.write(place, step.before);
  }
}

/// Buffers are written before the disk, since the editor may refuse an edit.
void Lander::write_buffers(LandingPlan& plan) {
  Steps written;
  for (const auto& [place, step] : plan.steps) {
    if (!step.is_in_buffer || plan.conflicts[step.unit]) continue;
    if (buffers_.write(place, step.after)) {
      written.emplace(place, step);
    } else {
      plan.conflicts[step.unit] = {place, "you were typing in it. Try again"};
    }
  }
  const auto is_refused = [&](const auto& step) {
    return plan.conflicts[step.second.unit].has_value();
  };
  std::erase_if(plan.steps, is_refused);
  std::erase_if(written, std::not_fn(is_refused));
  if (!written.empty()) restore_buffers(written);
}

void Lander::write_disk(Steps steps, const std::string& batch, const std::function<void()>& record,
                        bool is_undo) {
  std::int64_t landing = 0;
  try {
    flush_old_versions(blobs_, steps);
    landing = journal_.begin(steps, batch, is_undo);
  } catch (const std::exception& failure) {
    throw Error("Nothing landed: {}", failure.what());
  }
  std::erase_if(steps, [](const auto& step) { return step.second.is_in_buffer; });
  std::set<size_t> layers;
  for (const auto& [place, step] : steps) {
    layers.insert(place.layer);
  }
  try {
    write_steps(real_, blobs_, steps, landing);
    // The writes have followed a root that was moved meanwhile.
    require_present(layers);
    journal_.finish(landing, record);
  } catch (const std::exception& failure) {
    const std::string state = roll_back(landing, steps);
    try {
      journal_.erase(landing);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next `recover` erases it.
    }
    require_present(layers);
    throw Error("Nothing landed: {} {}", as_sentence(failure.what()), state);
  }
  std::vector<Place> landed;
  for (const auto& [place, step] : steps) {
    if (step.role != Role::git && step.role != Role::output) landed.push_back(place);
  }
  buffers_.announce(landed);
}

std::vector<std::string> Lander::recover() {
  std::vector<std::string> told;
  for (const std::int64_t landing : journal_.unfinished()) {
    const Steps steps = journal_.steps_of(landing);
    const auto is_away = [this](const auto& step) { return layers_[step.first.layer].is_missing; };
    if (std::ranges::any_of(steps, is_away))
      throw Error(
          "A landing was interrupted in a folder that is gone. Put the folder back to go on.");
    const std::string& text = told.emplace_back(
        fmt::format("A landing in {} was interrupted, and has been rolled back. {}",
                    layers_.front().path, roll_back(landing, steps)));
    notices_.add(store::Reader::user, text);
    notices_.add(store::Reader::model, "The user was told: " + text);
    try {
      journal_.erase_interrupted(landing);
    } catch (const Error& failure) {
      throw Error("{} Nothing else was done: {}", text, failure.what());
    }
  }
  return told;
}

/// Returns a sentence on the state of the user's files.
std::string Lander::roll_back(std::int64_t landing, const Steps& steps) {
  try {
    remove_leftovers(real_, steps, landing);
    const RollbackPlan plan = plan_rollback(real_, blobs_, steps);
    write_steps_in_turn(real_, blobs_, plan.steps, landing);
    return describe(plan);
  } catch (const std::exception& failure) {
    throw Error(
        "A landing was interrupted, and rolling it back failed: {}. Each file is whole and the old "
        "versions are kept. Galley tries again once that is fixed.",
        failure.what());
  }
}

}  // namespace galley::changes
