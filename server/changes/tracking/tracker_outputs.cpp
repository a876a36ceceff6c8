// The part of `Tracker` that keeps the draft's builds right when the user builds too.
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "changes/output/outdated_output.hpp"
#include "changes/output/output_names.hpp"
#include "changes/tracking/tracker.hpp"
#include "changes/tracking/view_writer.hpp"

namespace galley::changes {

/// Returns whether the user has built, so that the draft's next build has to redo its changes.
bool Tracker::drop_outdated_outputs(int depth) {
  std::vector<Place> outdated;
  bool has_built = false;
  for (const Place& place : index().outputs) {
    if (holds_pinned(entries_, place) || held_.is_in_use(place)) continue;
    Entry& entry = entries_.at(place);
    const OutputCheck check = check_output(backend_, place, entry, depth);
    if (check.is_outdated) outdated.push_back(place);
    has_built = has_built || check.is_outdated || check.last_write > entry.last_user_write;
    entry.last_user_write = std::max(entry.last_user_write, check.last_write);
    if (!entry.proposed.is_folder()) continue;
    const Kind kind = backend_.real(place.layer).stat(place.path).kind;
    if (std::exchange(entry.base.kind, kind) != kind) scope_.add(place);
  }
  for (const Place& place : outdated) {
    const std::string name = notice_name(
        backend_,
        {place.layer, entries_.at(place).group.empty() ? place.path : entries_.at(place).group});
    forget(place);
    if (is_cache(place.path)) continue;
    notices_.add(
        store::Reader::user,
        fmt::format(
            "The draft's ignored output in {} was dropped, since you have changed your own.",
            name));
    notices_.add(store::Reader::model,
                 fmt::format("Your ignored output in {} was dropped, since the user has changed "
                             "their own. Install or build again if you need it.",
                             name));
  }
  return has_built;
}

void Tracker::check_outputs_thoroughly() {
  sync(Depth::thorough);
  if (index().outputs.empty()) touch_changed_files();
}

bool Tracker::has_user_built(const LiveView::Differences& saves) {
  return std::ranges::any_of(saves | std::views::values, [this](const Difference& save) {
    const sandbox::Stat& stat = save.after.stat;
    const bool is_program = stat.kind == Kind::file && (stat.mode & S_IXUSR) != 0;
    return stat.kind != Kind::absent && (is_program || is_build_product(save.place.path)) &&
           !user_files_.is_git_data(save.place) &&
           discovery_.is_ignored(save.place, stat.kind == Kind::folder);
  });
}

/// The user's build output may be newer than the draft's changes, yet was made without them.
void Tracker::touch_changed_files() {
  std::vector<Place> places;
  for (const auto& [place, entry] : entries_) {
    if (entry.role == Role::ordinary && entry.is_changed()) places.push_back(place);
  }
  touch_in_order(backend_, places);
}

}  // namespace galley::changes
