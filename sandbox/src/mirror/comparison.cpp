#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "galley/sandbox/paths.hpp"
#include "mirror/manifest.hpp"
#include "unlocked.hpp"

namespace galley::sandbox {
namespace {

constexpr size_t folders_per_thread = 64;
constexpr size_t thread_limit = 8;

struct Side {
  Stamp StampPair::* stamp;
  /// Unset for a folder that cannot be looked into.
  std::function<std::optional<std::vector<Child>>(const std::string& folder)> children;
};

struct Comparison {
  std::set<std::string> changed;
  std::set<std::string> locked;
};

void compare_folder(const std::string& folder, const Manifest::Listing& listing, const Side& side,
                    Comparison& result) {
  const auto children = side.children(folder);
  if (!children) {
    result.locked.insert(folder);
    return;
  }
  // Both are sorted by name.
  auto recorded = listing.begin();
  for (const auto& [name, stat] : *children) {
    for (; recorded != listing.end() && recorded->first < name; ++recorded) {
      result.changed.insert(join(folder, recorded->first));
    }
    const bool is_recorded = recorded != listing.end() && recorded->first == name;
    if (!is_recorded || recorded->second.*side.stamp != stamp_of(stat))
      result.changed.insert(join(folder, name));
    if (is_recorded) ++recorded;
  }
  for (; recorded != listing.end(); ++recorded) {
    result.changed.insert(join(folder, recorded->first));
  }
}

Comparison compare(const Manifest& manifest, const std::string& top, const Side& side) {
  const auto folders = manifest.listings_from(top);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    Comparison part;
    for (size_t index = next++; index < folders.size(); index = next++) {
      compare_folder(folders[index]->first, folders[index]->second, side, part);
    }
    return part;
  };
  const size_t threads = std::min<size_t>(
      {folders.size() / folders_per_thread, std::thread::hardware_concurrency(), thread_limit});
  std::vector<std::future<Comparison>> helpers;
  while (helpers.size() + 1 < threads) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  Comparison whole = work();
  for (auto& helper : helpers) {
    Comparison part = helper.get();
    whole.changed.merge(part.changed);
    whole.locked.merge(part.locked);
  }
  return whole;
}

}  // namespace

std::set<std::string> changed_real_files(const Manifest& manifest, const RealFiles& real_files,
                                         const std::string& folder) {
  const auto children = [&](const std::string& path) { return real_files.children(path); };
  return compare(manifest, folder, {&StampPair::real, children}).changed;
}

std::set<std::string> changed_copies(const Manifest& manifest, const Tree& copy,
                                     const std::string& folder) {
  const auto children = [&](const std::string& path) -> std::optional<std::vector<Child>> {
    const Stat stat = copy.stat(path);
    const bool is_open = (stat.mode & S_IRUSR) != 0 && (stat.mode & S_IXUSR) != 0;
    if (stat.kind == Kind::unreadable || (stat.kind == Kind::folder && !is_open))
      return std::nullopt;
    return copy.children(path);
  };
  Comparison result = compare(manifest, folder, {&StampPair::copy, children});
  for (const std::string& locked : result.locked) {
    const UnlockedFolder unlocked(copy, locked);
    if (unlocked.was_locked()) result.changed.merge(changed_copies(manifest, copy, locked));
  }
  return std::move(result.changed);
}

}  // namespace galley::sandbox
