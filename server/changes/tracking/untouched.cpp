#include "changes/tracking/untouched.hpp"

#include <algorithm>

#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

bool has_entries_below(const Entries& entries, const Place& folder) {
  if (!folder.path.empty()) return !below(entries, folder).empty();
  const auto first = entries.lower_bound(folder);
  return first != entries.end() && first->first.layer == folder.layer;
}

/// Below output there are no entries to tell what differs.
bool is_plain_folder(const Entry& entry) {
  return entry.role == Role::ordinary && entry.proposed.is_folder() && !entry.is_changed();
}

}  // namespace

std::vector<std::string> untouched_folders(const ReadOnlyTree& real, const Entries& entries,
                                           size_t layer,
                                           std::span<const std::string_view> rule_names) {
  std::vector<std::string> untouched;
  for (std::vector<std::string> pending = {""}; !pending.empty();) {
    const Place folder{layer, std::move(pending.back())};
    pending.pop_back();
    const auto own = entries.find(folder);
    if (own == entries.end() && !has_entries_below(entries, folder)) {
      untouched.push_back(folder.path);
      continue;
    }
    if (own != entries.end() && !is_plain_folder(own->second)) continue;
    const auto is_touched = [&](std::string_view name) {
      return entries.contains({layer, sandbox::join(folder.path, name)});
    };
    if (std::ranges::any_of(rule_names, is_touched)) continue;
    for (const std::string& name : real.list(folder.path)) {
      std::string path = sandbox::join(folder.path, name);
      if (real.stat(path).kind == Kind::folder) pending.push_back(std::move(path));
    }
  }
  return untouched;
}

}  // namespace galley::changes
