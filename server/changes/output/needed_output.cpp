#include "changes/output/needed_output.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "changes/output/output_names.hpp"

namespace galley::changes {
namespace {

/// A lone file, such as `.pnp.cjs`, is listed under its folder, which says nothing.
const Place& needed_place(const Change& output) {
  return output.place.path.empty() ? output.files.front().place : output.place;
}

bool needs(const Change& manifest, const Change& output) {
  return std::ranges::count(manifest.needs, needed_place(output)) > 0;
}

bool is_wholly(const Decision& decision, Verdict verdict) {
  const auto is_absent = [&](Verdict other) { return other == verdict || !decision.has(other); };
  return std::ranges::all_of(std::array{Verdict::wait, Verdict::accept, Verdict::reject},
                             is_absent);
}

Verdict verdict_for(const Change& output, const std::vector<Decision>& decisions,
                    const std::vector<Change>& waiting) {
  bool is_all_rejected = true;
  bool is_needed = false;
  for (const Change& manifest : waiting) {
    if (!needs(manifest, output)) continue;
    is_needed = true;
    const auto decision = std::ranges::find(
        decisions, manifest.revision, [](const Decision& each) { return each.change.revision; });
    // The user must have been shown that the manifest needs this output.
    const bool is_decided = decision != decisions.end() && needs(decision->change, output);
    if (is_decided && !manifest.conflict && is_wholly(*decision, Verdict::accept))
      return Verdict::accept;
    is_all_rejected = is_all_rejected && is_decided && is_wholly(*decision, Verdict::reject);
  }
  return is_needed && is_all_rejected ? Verdict::reject : Verdict::wait;
}

}  // namespace

void add_needed_output(std::vector<Change>& changes) {
  for (const Change& output : changes) {
    const auto has_packages = [](const FileChange& file) {
      return holds_packages(file.place.path);
    };
    if (output.needs_review() || std::ranges::none_of(output.files, has_packages)) continue;
    for (Change& manifest : changes) {
      const auto is_needed = [&](const FileChange& file) {
        return file.after.exists() && is_installed_into(manifest.place.path, file.place.path);
      };
      const bool is_written =
          manifest.kind == ChangeKind::modify || manifest.kind == ChangeKind::add;
      if (is_written && manifest.place.layer == output.place.layer &&
          std::ranges::any_of(output.files, is_needed))
        manifest.needs.push_back(needed_place(output));
    }
  }
}

void add_needed_removals(std::vector<Change>& changes) {
  for (const Change& output : changes) {
    if (output.needs_review() || output.output.removed == 0) continue;
    for (Change& manifest : changes) {
      if (!needs(manifest, output)) continue;
      std::ranges::copy_if(
          output.output.files, std::back_inserter(manifest.output.files),
          [](const OutputFile& file) { return file.action == OutputAction::remove; });
      manifest.output.removed += output.output.removed;
      manifest.revision = hash_of(manifest.revision + output.revision);
    }
  }
}

std::vector<Decision> with_needed_output(std::vector<Decision> decisions,
                                         const std::vector<Change>& waiting) {
  for (const Change& output : waiting) {
    const auto is_on_it = [&](const Decision& decision) {
      return decision.change.revision == output.revision;
    };
    if (output.needs_review() || std::ranges::any_of(decisions, is_on_it)) continue;
    const Verdict verdict = verdict_for(output, decisions, waiting);
    if (verdict != Verdict::wait)
      decisions.push_back({.change = output, .whole = {verdict}, .follows_another = true});
  }
  return decisions;
}

}  // namespace galley::changes
