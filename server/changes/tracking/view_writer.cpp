#include "changes/tracking/view_writer.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <map>
#include <optional>
#include <system_error>

#include "galley/sandbox/foreign_files.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// A check before the removal would leave a moment in which a command's write is lost. So this
/// renames the file, checks it under that name, and renames it back if it has changed.
void remove_if_as_seen(const Tree& view, const std::string& path, const sandbox::Stat& seen) {
  if (seen.kind == Kind::absent) return;
  const std::string aside =
      sandbox::join(sandbox::parent_of(path), sandbox::WriteOptions().temporary);
  view.move(path, view, aside);
  const sandbox::Stat found = view.stat(aside);
  const bool is_as_seen = found.kind == seen.kind && found.mode == seen.mode &&
                          found.size == seen.size && found.modified == seen.modified;
  if (!is_as_seen) view.move_over(aside, view, path, {});
  view.remove(aside);
  if (!is_as_seen) refuse_written(path);
}

void put(const Blobs& blobs, const Tree& view, const std::string& path, const Version& version,
         std::optional<sandbox::Stat> seen) {
  const sandbox::Stat shown = view.stat(path);
  if (shown.kind == Kind::folder) seen.reset();
  if (seen && shown != seen) refuse_written(path);
  if (!version.exists() || (shown.kind == Kind::folder) != version.is_folder())
    seen ? remove_if_as_seen(view, path, *seen) : view.remove(path);
  if (version.is_folder()) {
    view.make_folders(path);
    view.set_mode(path, version.mode);
  } else if (version.exists()) {
    blobs.write(version, view, path, {.replaces = seen});
  }
}

void put_unlocked(const Blobs& blobs, const Tree& view, const std::string& path,
                  const Version& version, const std::optional<sandbox::Stat>& seen) {
  const std::string_view folder = sandbox::parent_of(path);
  if (!version.exists() && view.stat(path).kind == Kind::absent) return;
  view.make_folders(folder);
  const mode_t mode = view.stat(folder).mode;
  const bool is_locked = (mode & S_IWUSR) == 0;
  if (is_locked) view.set_mode(folder, mode | S_IWUSR);
  try {
    put(blobs, view, path, version, seen);
  } catch (const std::exception&) {
    if (is_locked) view.set_mode(folder, mode);
    throw;
  }
  if (is_locked) view.set_mode(folder, mode);
}

}  // namespace

void put_in_view(const Blobs& blobs, const Tree& view, const std::string& path,
                 const Version& version) {
  put_unlocked(blobs, view, path, version, std::nullopt);
}

void replace_in_view(const Blobs& blobs, const Tree& view, const std::string& path,
                     const sandbox::Stat& seen, const Version& version) {
  put_unlocked(blobs, view, path, version, seen);
}

void refuse_written(const std::string& path) {
  throw std::system_error(EBUSY, std::generic_category(), "a command is changing " + path);
}

void make_changeable(const sandbox::DraftBackend& backend, const Place& place) {
  if (const auto* foreign = sandbox::ForeignFiles::of(backend)) foreign->make_changeable(place, 0);
}

bool try_on(const Place& place, const std::function<void()>& update) {
  try {
    update();
    return true;
  } catch (const std::system_error& failure) {
    spdlog::debug("cannot update {} in the draft: {}", place.path, failure.what());
    return false;
  }
}

void touch_in_order(sandbox::DraftBackend& backend, const std::vector<Place>& places) {
  backend.apply();
  std::multimap<Time, const Place*> by_time;
  for (const Place& place : places) {
    const sandbox::Stat stat = backend.view(place.layer).stat(place.path);
    if (stat.kind == Kind::file) by_time.emplace(stat.modified, &place);
  }
  Time time = now();
  for (const auto& [old_time, place] : by_time) {
    try {
      backend.view(place->layer).set_modified(place->path, time += std::chrono::nanoseconds(1));
    } catch (const std::system_error&) {
      // The file is another user's, so the draft cannot have built a changed one either.
      continue;
    }
  }
}

}  // namespace galley::changes
