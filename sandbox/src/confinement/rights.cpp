#include "confinement/rights.hpp"

#include <algorithm>

#include "confinement/home/home_entries.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

void add_protected(std::set<std::string>& paths, const GitLayout& repository) {
  const std::string dot_git = join(repository.worktree, ".git");
  if (dot_git != repository.git_folder) paths.insert(dot_git);
  for (const std::string_view name : git_controls) {
    // Git keeps the upstreams of branches there. Whoever lands the draft has to filter that file.
    if (name == "config") continue;
    paths.insert({join(repository.common_folder, name), join(repository.git_folder, name)});
  }
}

/// Git sets the time of a pack that already has an object to be written, for which an overlay would
/// copy the whole pack. If it cannot, it writes the object alone.
void add_large_packs(std::set<std::string>& paths, const GitLayout& repository) {
  constexpr std::uint64_t size_limit = std::uint64_t{8} << 20;
  for (const Child& pack : ReadOnlyTree(repository.common_folder).children("objects/pack")) {
    if (pack.name.ends_with(".pack") && pack.stat.size > size_limit)
      paths.insert(join(repository.common_folder, "objects/pack/" + pack.name));
  }
}

void add_protected(std::set<std::string>& paths, const std::string& project) {
  for (const std::string_view name : agent_settings) {
    paths.insert(join(project, name));
  }
}

/// A mirror has no copy of what is hidden from all commands. This is for a path in the copy that is
/// hidden from one command, and for the real files.
void hide_in_layers(Rights& rights, const LaunchContext& context) {
  std::vector<std::string> readable;
  for (size_t index = 0; index < context.draft.layers().size(); ++index) {
    readable.push_back(context.draft.view_path(index));
    if (context.reads_real_files) readable.push_back(context.draft.layers()[index].path);
  }
  for (const std::string& path : context.view.hidden) {
    if (!is_within_any(path, readable)) continue;
    rights.erase(rights.lower_bound(path + "/"), rights.lower_bound(path + "0"));
    rights[path] = Right::none;
  }
}

void add_draft(Rights& rights, const LaunchContext& context, Access access) {
  const DraftBackend& draft = context.draft;
  const auto seen_at = [&](size_t layer) {
    return context.is_relocated ? draft.view_path(layer) : draft.layers()[layer].path;
  };
  if (context.is_relocated) rights[draft.mirror_folder()] = Right::read;
  for (size_t index = 0; index < draft.layers().size(); ++index) {
    const Layer& layer = draft.layers()[index];
    if (layer.is_detached && context.is_relocated) rights[seen_at(index)] = Right::none;
    if (layer.is_detached) continue;
    // A path that was not translated must fail, rather than lead to files without the changes.
    if (context.is_relocated)
      rights[layer.path] = context.reads_real_files ? Right::read : Right::none;
    rights[seen_at(index)] = access == Access::read_write ? Right::write : Right::read;
  }
  for (const Place& place : protected_places(context, access)) {
    rights[join(seen_at(place.layer), place.path)] = Right::read;
  }
  if (context.is_relocated) hide_in_layers(rights, context);
}

}  // namespace

Rights::const_iterator nearest_right(const Rights& rights, std::string_view path) {
  for (; path.starts_with('/'); path = path == "/" ? "" : parent_of(path)) {
    if (const auto found = rights.find(path); found != rights.end()) return found;
  }
  return rights.end();
}

Right right_at(const Rights& rights, std::string_view path) {
  const auto nearest = nearest_right(rights, path);
  return nearest == rights.end() ? Right::none : nearest->second;
}

bool hides_below(const Rights& rights, const std::string& folder) {
  const auto is_hidden = [](const auto& entry) { return entry.second == Right::none; };
  return std::ranges::any_of(strictly_below(rights, folder == "/" ? "" : folder), is_hidden);
}

Rights rights_for(const LaunchContext& context, Access access,
                  const std::vector<std::string>& system_folders) {
  const Policy& policy = context.policy;
  Rights rights;
  const HostView& view = context.view;
  for (const std::string& folder : system_folders) {
    rights[resolve_links(folder)] = Right::read;
  }
  for (const std::string& folder : view.replaced) {
    if (right_at(rights, folder) == Right::read) rights[folder] = Right::none;
  }
  for (const auto* paths : {&view.readable, &view.seeded_caches}) {
    std::ranges::for_each(*paths, [&](const std::string& path) { rights[path] = Right::read; });
  }
  for (const std::string& path : view.writable) {
    rights[path] = Right::write;
  }
  for (const std::string& path : view.hidden) {
    if (right_at(rights, path) == Right::none && strictly_below(rights, path).empty()) continue;
    rights.erase(rights.lower_bound(path + "/"), rights.lower_bound(path + "0"));
    rights[path] = Right::none;
  }
  rights[policy.temp] = Right::write;
  if (!policy.exclusive_folder.empty()) rights[policy.exclusive_folder] = Right::write;
  if (policy.home) rights[policy.home->files()] = Right::write;
  for (const StandIn& stand_in : view.stand_ins) {
    if (policy.home) rights[copy_of_stand_in(*policy.home, stand_in)] = Right::read;
  }
  add_draft(rights, context, access);
  return rights;
}

std::vector<Place> protected_places(const LaunchContext& context, Access access) {
  if (access == Access::read_only) return {};
  std::set<std::string> paths;
  for (const std::string& root : context.policy.roots) {
    add_protected(paths, root);
    const auto repository = repository_around(root);
    if (!repository) continue;
    add_protected(paths, *repository);
    if (context.draft.mirror_folder().empty()) add_large_packs(paths, *repository);
    for (const GitLayout& submodule : submodules_of(*repository)) {
      add_protected(paths, submodule.worktree);
      add_protected(paths, submodule);
    }
  }
  std::vector<Place> places;
  for (const std::string& path : paths) {
    const auto place = locate(context.draft.layers(), path);
    if (!place) continue;
    const Kind kind = context.draft.view(place->layer).stat(place->path).kind;
    const bool can_be_held = kind == Kind::file || kind == Kind::folder;
    if (can_be_held && context.draft.real(place->layer).stat(place->path).kind == kind)
      places.push_back(*place);
  }
  return places;
}

}  // namespace galley::sandbox
