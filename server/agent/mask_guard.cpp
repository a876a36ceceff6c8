#include "agent/mask_guard.hpp"

#include <algorithm>
#include <utility>

#include "base/encoding.hpp"
#include "galley/sandbox/paths.hpp"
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

std::optional<std::string> new_mask_at(const changes::Draft& draft, const changes::Entry& entry,
                                       const Masks& masks) {
  return new_mask(
      text_of_version(draft.blobs(), entry.proposed),
      [&] { return text_of_version(draft.blobs(), entry.base); }, masks);
}

std::optional<std::string> new_mask_in_output(const sandbox::DraftBackend& backend,
                                              const sandbox::Place& place, const Masks& masks) {
  try {
    return new_mask(
        text_in_tree(backend.view(place.layer), place.path),
        [&] { return text_in_tree(backend.real(place.layer), place.path); }, masks);
  } catch (const std::runtime_error&) {
    // A background command may have just removed the file. One that cannot be read cannot land.
    return std::nullopt;
  }
}

/// A file that has only been moved has the user's own text, whatever that looks like.
bool is_moved(const changes::Entries& entries, const sandbox::Place& place) {
  const std::string& blob = entries.at(place).proposed.blob;
  return !blob.empty() && std::ranges::any_of(entries, [&](const auto& other) {
    return other.second.base.blob == blob;
  });
}

}  // namespace

/// Ignored output has one entry for a whole folder and no stored versions, so its files are read.
/// Installed packages, large files and the rest of a huge folder would slow every command.
void MaskGuard::check_output(changes::Draft& draft, const sandbox::Place& top, const Masks& masks,
                             const Stats& earlier, std::vector<TakenBack>& found) {
  const sandbox::DraftBackend& backend = draft.backend();
  constexpr size_t path_limit = 2000;
  size_t paths = 0;
  const auto check_path = [&](const std::string& path) {
    if (++paths > path_limit) return false;
    const sandbox::Place place{top.layer, path};
    const sandbox::Stat stat = backend.view(top.layer).stat(path);
    if (stat.kind == sandbox::Kind::folder)
      return !secrets::is_folder_of_packages(sandbox::name_of(path)) &&
             !changes::is_too_deep(place);
    if (stat.size > secrets::secret_file_limit && !secrets::holds_secrets(path)) return false;
    const bool may_change_unseen = stat.changed + sandbox::clock_tick >= changes::now();
    const auto last = earlier.find(place);
    const bool is_checked = last != earlier.end() && last->second == stat;
    const auto mask = is_checked ? std::nullopt : new_mask_in_output(backend, place, masks);
    if (mask) found.push_back({place, *mask});
    if (!mask && !may_change_unseen) checked_output_[place] = stat;
    return false;
  };
  if (check_path(top.path)) draft.tracker().scan(top, check_path);
}

void MaskGuard::check_files(const changes::Draft& draft, const Masks& masks, const Checked& earlier,
                            std::vector<TakenBack>& found) {
  for (const auto& [place, entry] : draft.entries()) {
    if (!entry.is_changed() || entry.role == changes::Role::git ||
        entry.role == changes::Role::output)
      continue;
    const auto last = earlier.find(place);
    const bool is_checked = last != earlier.end() && last->second.after == entry.proposed;
    const auto mask = is_checked ? std::nullopt : new_mask_at(draft, entry, masks);
    if (!mask) checked_[place] = {place, entry.base, entry.proposed};
    if (mask && !is_moved(draft.entries(), place)) found.push_back({place, *mask});
  }
}

std::vector<MaskGuard::TakenBack> MaskGuard::check(changes::Draft& draft,
                                                   const secrets::KnownSecrets& secrets) {
  const Masks masks = secrets.shown_masks();
  const Stats earlier_output = std::exchange(checked_output_, {});
  const std::uint64_t generation = masks.empty() ? 0 : draft.tracker().generation();
  const bool are_files_new = std::exchange(checked_generation_, generation) != generation;
  const Checked earlier = are_files_new ? std::exchange(checked_, {}) : Checked();
  if (masks.empty()) return {};
  std::vector<TakenBack> found;
  if (are_files_new) check_files(draft, masks, earlier, found);
  for (const sandbox::Place& output : draft.tracker().index().outputs) {
    check_output(draft, output, masks, earlier_output, found);
  }
  for (const auto& [place, mask] : found) {
    const auto last = earlier.find(place);
    const auto entry = draft.entries().find(place);
    if (last != earlier.end() && entry != draft.entries().end() &&
        last->second.before == entry->second.base) {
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
