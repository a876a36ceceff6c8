#include "agent/mask_guard.hpp"

#include <algorithm>
#include <utility>

#include "base/encoding.hpp"
#include "secrets/files.hpp"

namespace galley::agent {
namespace {

using Masks = std::set<std::string, std::less<>>;

/// Returns one of the masks that `after` has and `before` lacks.
std::optional<std::string> new_mask(const std::string& after,
                                    const std::function<std::string()>& before,
                                    const Masks& masks) {
  for (const std::string_view mask : secrets::masks_in(after)) {
    if (masks.contains(mask) && before().find(mask) == std::string::npos) return std::string(mask);
  }
  return std::nullopt;
}

std::string text_of_version(const changes::Blobs& blobs, const changes::Version& version) {
  return version.is_file() && version.size <= changes::text_limit ? blobs.read_text(version) : "";
}

std::string text_in_tree(const sandbox::ReadOnlyTree& tree, const std::string& path) {
  if (tree.stat(path).kind != sandbox::Kind::file) return "";
  return read_text_start(tree.open_file(path), secrets::secret_file_limit);
}

/// Ignored output has no stored versions and can be huge, so only its env files are read.
std::optional<std::string> new_mask_at(const changes::Draft& draft, const sandbox::Place& place,
                                       const changes::Entry& entry, const Masks& masks) {
  if (entry.role != changes::Role::output) {
    return new_mask(
        text_of_version(draft.blobs(), entry.proposed),
        [&] { return text_of_version(draft.blobs(), entry.base); }, masks);
  }
  if (!secrets::holds_secrets(place.path)) return std::nullopt;
  return new_mask(
      text_in_tree(draft.backend().view(place.layer), place.path),
      [&] { return text_in_tree(draft.backend().real(place.layer), place.path); }, masks);
}

/// A file that has only been moved has the user's own text, whatever that looks like.
bool is_moved(const changes::Entries& entries, const sandbox::Place& place) {
  const std::string& blob = entries.at(place).proposed.blob;
  return !blob.empty() && std::ranges::any_of(entries, [&](const auto& other) {
    return other.second.base.blob == blob;
  });
}

}  // namespace

std::vector<MaskGuard::TakenBack> MaskGuard::check(changes::Draft& draft,
                                                   const secrets::KnownSecrets& secrets) {
  const Masks masks = secrets.shown_masks();
  const auto earlier = std::exchange(checked_, {});
  if (masks.empty()) return {};
  std::vector<TakenBack> found;
  for (const auto& [place, entry] : draft.entries()) {
    if (!entry.is_changed() || entry.role == changes::Role::git) continue;
    const bool is_output = entry.role == changes::Role::output;
    const auto last = earlier.find(place);
    const bool is_checked =
        !is_output && last != earlier.end() && last->second.after == entry.proposed;
    const auto mask = is_checked ? std::nullopt : new_mask_at(draft, place, entry, masks);
    if (mask) found.push_back({place, *mask});
    if (!mask && !is_output) checked_[place] = {place, entry.base, entry.proposed};
  }
  std::erase_if(found,
                [&](const TakenBack& each) { return is_moved(draft.entries(), each.place); });
  for (const auto& [place, mask] : found) {
    const auto last = earlier.find(place);
    if (last != earlier.end() && last->second.before == draft.entries().at(place).base) {
      draft.tracker().propose(place, last->second.before, last->second.after);
      checked_.insert(*last);
    } else {
      draft.tracker().forget(place);
    }
  }
  if (!found.empty()) draft.sync();
  return found;
}

}  // namespace galley::agent
