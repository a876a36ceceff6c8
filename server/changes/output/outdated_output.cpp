#include "changes/output/outdated_output.hpp"

#include <algorithm>

#include "changes/output/output_names.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using Writes = std::map<std::string, Time>;

void add_writes(const ReadOnlyTree& real, const sandbox::Child& file, Time since, int depth,
                Writes& writes) {
  const auto& [path, stat] = file;
  if (stat.kind != Kind::folder && stat.changed > since) writes[path] = stat.changed;
  if (stat.kind != Kind::folder || depth == 0) return;
  for (const auto& [name, child] : real.children(path)) {
    if (child.kind != Kind::folder || !is_cache(name))
      add_writes(real, {sandbox::join(path, name), child}, since, depth - 1, writes);
  }
}

}  // namespace

OutputCheck check_output(sandbox::DraftBackend& backend, const Place& place, const Entry& entry,
                         int depth) {
  const sandbox::Stat real = backend.real(place.layer).stat(place.path);
  const bool is_new_folder =
      !entry.base.exists() && real.kind == Kind::folder && entry.proposed.is_folder();
  if (real.kind != entry.base.kind && !is_new_folder) return {.is_outdated = true};
  Writes writes;
  add_writes(backend.real(place.layer), {place.path, real}, entry.since, depth, writes);
  if (writes.empty()) return {};
  OutputCheck check{writes.contains(place.path), std::ranges::max(writes | std::views::values)};
  backend.scan(place, [&](const std::string& path) {
    check.is_outdated = check.is_outdated || writes.contains(path);
    return !check.is_outdated && !sandbox::strictly_below(writes, path).empty();
  });
  return check;
}

}  // namespace galley::changes
