#include "changes/output/output_digest.hpp"

#include <fmt/ranges.h>

#include <deque>
#include <set>
#include <system_error>

#include "changes/diff/blobs.hpp"
#include "changes/output/output_names.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// This bounds the time that showing a check's result takes. An install changes each package's top
/// folder, which comes early.
constexpr size_t digested_names_limit = 30'000;

/// The ctime is left out, since pnpm and uv change it whenever another project links to the file.
std::string metadata_line(const Place& place, const sandbox::Stat& stat) {
  // A folder's time changes with the caches in it.
  if (stat.kind == Kind::folder) return "";
  return fmt::format("{} {} {} {} {}:{}\n", place.layer, stat.mode, stat.size,
                     stat.modified.time_since_epoch().count(), place.path.size(), place.path);
}

}  // namespace

std::string digest_of_packages(const sandbox::DraftBackend& backend,
                               const std::vector<Place>& folders) {
  std::string listing;
  size_t names = 0;
  std::deque<Place> waiting(folders.begin(), folders.end());
  for (; !waiting.empty() && names < digested_names_limit; waiting.pop_front()) {
    const Place& folder = waiting.front();
    for (const auto& [name, stat] : backend.real(folder.layer).children(folder.path)) {
      // Only folders are tested, since matching each name would take longer than reading it.
      if (stat.kind == Kind::folder && is_cache(name)) continue;
      const Place place{folder.layer, sandbox::join(folder.path, name)};
      ++names;
      listing += metadata_line(place, stat);
      if (stat.kind == Kind::folder) waiting.push_back(place);
    }
  }
  return hash_of(listing);
}

std::string digest_of_output(sandbox::DraftBackend& backend, const Change& change) {
  std::set<std::string> lines;
  for (const FileChange& file : change.files) {
    const auto visit = [&](const std::string& path) {
      const sandbox::Stat stat = backend.view(file.place.layer).stat(path);
      if (stat.kind == Kind::folder) return !is_cache(path);
      lines.insert(metadata_line({file.place.layer, path}, stat));
      return false;
    };
    try {
      if (visit(file.place.path)) backend.scan(file.place, visit);
    } catch (const std::system_error&) {
      // A running command has removed a folder meanwhile, so no earlier digest holds.
      return fmt::to_string(now().time_since_epoch().count());
    }
  }
  return hash_of(fmt::to_string(fmt::join(lines, "")));
}

}  // namespace galley::changes
