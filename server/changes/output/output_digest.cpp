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
constexpr size_t digested_names_limit = 20'000;

/// The ctime is left out, since pnpm and uv change it whenever another project links to the file.
std::string metadata_line(const Place& place, const sandbox::Stat& stat) {
  return fmt::format("{} {} {} {} {}:{}\n", place.layer, stat.mode, stat.size,
                     stat.modified.time_since_epoch().count(), place.path.size(), place.path);
}

std::string listing_of_packages(const ReadOnlyTree& real, const Place& top) {
  std::string listing;
  size_t names = 0;
  std::deque<std::string> folders = {top.path};
  for (; !folders.empty() && names < digested_names_limit; folders.pop_front()) {
    for (const auto& [name, stat] : real.children(folders.front())) {
      const std::string path = sandbox::join(folders.front(), name);
      if (is_cache(name)) continue;
      if (stat.kind != Kind::folder) {
        listing += metadata_line({top.layer, path}, stat);
      } else if (name.starts_with('.') || name.starts_with('_')) {
        // Tools make such folders as they run, so only their files count.
        folders.push_back(path);
      } else {
        // A folder's time is left out, since it changes with the caches in it.
        listing += path + '\0';
        folders.push_back(path);
      }
      ++names;
    }
  }
  return listing;
}

}  // namespace

std::string digest_of_packages(const sandbox::DraftBackend& backend,
                               const std::vector<Place>& folders) {
  std::string digests;
  for (const Place& folder : folders) {
    digests += hash_of(listing_of_packages(backend.real(folder.layer), folder));
  }
  return digests;
}

std::string digest_of_output(sandbox::DraftBackend& backend, const Change& change) {
  std::set<std::string> lines;
  for (const FileChange& file : change.files) {
    const auto visit = [&](const std::string& path) {
      if (is_cache(path)) return false;
      const sandbox::Stat stat = backend.view(file.place.layer).stat(path);
      if (stat.kind == Kind::folder) return true;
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
