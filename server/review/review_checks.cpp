#include <algorithm>

#include "changes/output/output_digest.hpp"
#include "review/review.hpp"

// These are the parts of a review that the checks need.
namespace galley::review {

changes::Preview LocalReview::preview(const std::vector<changes::Decision>& decisions) {
  return workspace_.lock().draft().preview(decisions);
}

std::string LocalReview::digest_of_user_files() {
  workspace_.refresh();
  std::string listing;
  std::vector<changes::Place> package_folders;
  const auto add = [&](const changes::Place& place, const changes::FileState& state) {
    const sandbox::Stat& stat = state.stat;
    if (stat.kind == sandbox::Kind::folder) return package_folders.push_back(place);
    listing += fmt::format("{} {} {} {} {} {}:{}\n", place.layer, stat.mode, stat.size,
                           stat.modified.time_since_epoch().count(),
                           stat.changed.time_since_epoch().count(), place.path.size(), place.path);
  };
  workspace_.lock().draft().tracker().user_files().for_each_source(add);
  return changes::hash_of(listing +
                          changes::digest_of_packages(workspace_.backend(), package_folders));
}

std::map<std::string, std::string> LocalReview::digests_of_output(
    const std::vector<std::string>& revisions) {
  std::map<std::string, std::string> digests;
  for (const changes::Change& change : changes()) {
    if (change.kind != changes::ChangeKind::output || change.is_cache ||
        std::ranges::count(revisions, change.revision) == 0)
      continue;
    digests[change.revision] = workspace_.lock().draft().digest_of_output(change);
  }
  return digests;
}

void LocalReview::add_note(const std::string& text) {
  conversation_.add(conversation::SystemNote{.text = text, .notes = 1});
  has_notes_ = true;
}

void LocalReview::write_for_user(const std::string& path, const std::optional<std::string>& before,
                                 const std::string& after) {
  const auto place = sandbox::locate(paths().layers(), path);
  if (!place) throw Error("{} is outside the session's folders.", path);
  lock_for_writing().draft().land_for_user(*place, before, after);
}

}  // namespace galley::review
