#include "changes/draft_storage.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "changes/draft_lock.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/machine.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

using sandbox::join;

std::vector<sandbox::Layer> load_layers(store::Database& database, const std::string& id) {
  std::vector<sandbox::Layer> layers;
  database.query(
      "SELECT path, is_git_folder FROM layers WHERE draft = ? ORDER BY position", {id},
      [&](const store::Row& row) { layers.push_back({row.text(0), row.integer(1) != 0}); });
  return layers;
}

std::vector<sandbox::Layer> adopt_layers(store::Database& database, const std::string& id,
                                         const std::vector<sandbox::Layer>& wanted) {
  std::vector<sandbox::Layer> layers = load_layers(database, id);
  const size_t stored = layers.size();
  for (sandbox::Layer& layer : layers) {
    layer.is_detached =
        !wanted.empty() && std::ranges::count(wanted, layer.path, &sandbox::Layer::path) == 0;
  }
  for (const sandbox::Layer& layer : wanted) {
    const auto old = std::ranges::find_if(layers, [&](const sandbox::Layer& other) {
      return sandbox::is_within(layer.path, other.path) ||
             sandbox::is_within(other.path, layer.path);
    });
    if (old == layers.end()) {
      layers.push_back(layer);
    } else if (old->path != layer.path || old->is_git_folder != layer.is_git_folder) {
      throw Error(
          "this session's draft is of {}, so it cannot go on in {}. Open that folder, or start a "
          "new session.",
          old->path, layer.path);
    }
  }
  for (size_t position = stored; position < layers.size(); ++position) {
    database.run("INSERT INTO layers (draft, position, path, is_git_folder) VALUES (?, ?, ?, ?)",
                 {id, static_cast<std::int64_t>(position), layers[position].path,
                  std::int64_t{layers[position].is_git_folder}});
  }
  return layers;
}

/// A further folder that is gone must not hold up the changes in the others.
std::vector<sandbox::Layer> replace_missing(std::vector<sandbox::Layer> layers,
                                            const std::string& folder) {
  for (size_t position = 0; position < layers.size(); ++position) {
    sandbox::Layer& layer = layers[position];
    const bool is_needed = !layer.is_detached && (position == 0 || layer.is_git_folder);
    if (is_needed || std::filesystem::exists(layer.path)) continue;
    spdlog::warn("{} is gone, so its changes are set aside until it is back", layer.path);
    layer = {join(folder, fmt::format("missing/{}", position)), layer.is_git_folder, true, true};
    std::filesystem::create_directories(layer.path);
  }
  return layers;
}

/// The user may never open the draft again, so they are told wherever they work next.
void announce_recoveries(DraftStorage& storage) {
  for (const std::string& text : storage.recoveries()) {
    storage.notices().add_for_any_draft(text);
  }
}

}  // namespace

std::string create_draft(store::Database& database) {
  std::string id = random_id();
  database.run("INSERT INTO drafts (id, horizon) VALUES (?, ?)",
               {id, now().time_since_epoch().count()});
  return id;
}

std::string copy_cache_folder(const store::Database& database) {
  return join(database.folder(), "mirrors");
}

DraftStorage::DraftStorage(store::Database& database, const std::string& id,
                           const std::vector<sandbox::Layer>& wanted)
    : database_(database),
      id_(id),
      folder_(folder_of_draft(database, id)),
      lock_(lock_draft(database, id)),
      layers_(replace_missing(adopt_layers(database, id, wanted), folder_)),
      blobs_(join(folder_, "blobs")),
      journal_(database, id),
      notices_(database, id),
      reversals_(database, id),
      lander_(layers_, blobs_, journal_, notices_) {
  database_.run("UPDATE drafts SET needs_tidying = 1 WHERE id = ?", {id_});
  recoveries_ = lander_.recover();
}

void DraftStorage::after_landing(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& failure) {
    notices_.add(store::Reader::user,
                 fmt::format("That is done as reported, but Galley could not update the "
                             "draft's own records afterwards: {}",
                             failure.what()));
  }
}

bool DraftStorage::prune() {
  const bool has_dropped_landings = journal_.prune();
  return reversals_.prune() || has_dropped_landings;
}

void DraftStorage::tidy() {
  prune();
  blobs_.remove_all_but(journal_.blobs_in_use());
  const Tree folder(folder_);
  for (const char* name : {"caches", "temp", "rules"}) {
    folder.remove_all(name);
  }
  database_.run("UPDATE drafts SET needs_tidying = 0 WHERE id = ?", {id_});
}

void delete_draft_if_unused(store::Database& database, const std::string& id) {
  if (database.integer("SELECT count(*) FROM sessions WHERE draft = ?", {id}) > 0) return;
  // This comes first, so that the next session tries again after a failure or a kill.
  sandbox::discard_machine(join(folder_of_draft(database, id), "machine"));
  database.run("DELETE FROM drafts WHERE id = ?", {id});
  Tree(database.folder()).remove_all("drafts/" + id);
}

void finish_landings(store::Database& database, const std::string& id) {
  if (Journal(database, id).unfinished().empty()) return;
  DraftStorage storage(database, id);
  announce_recoveries(storage);
  storage.tidy();
}

void clean_up_drafts(store::Database& database) {
  std::vector<std::string> drafts;
  database.query(
      "SELECT id FROM drafts WHERE needs_tidying "
      "UNION SELECT draft FROM landings WHERE NOT finished OR created < ?1 "
      "UNION SELECT draft FROM reversals WHERE NOT is_taken_back AND time < ?1 * 1000000000",
      {journal_expiry()}, [&](const store::Row& row) { drafts.push_back(row.text(0)); });
  for (const std::string& id : drafts) {
    // Opening a draft that is in use would wait for its lock.
    if (is_draft_locked(database, id)) continue;
    try {
      DraftStorage storage(database, id);
      announce_recoveries(storage);
      sandbox::shrink_mirror(storage.folder(), copy_cache_folder(database));
      storage.tidy();
      delete_draft_if_unused(database, id);
    } catch (const std::exception& failure) {
      // The draft's folder may be missing for now. Whoever opens it next is told of anything worse.
      spdlog::debug("draft {}: {}", id, failure.what());
    }
  }
}

}  // namespace galley::changes
