#include "linux/mount_plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "confinement/rights.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

fs::file_type type_of(const std::string& path) {
  std::error_code unreadable;
  return fs::symlink_status(path, unreadable).type();
}

/// A read-only mount does not stop `connect()`, so each listening socket needs hiding.
std::set<std::string> host_sockets() {
  std::set<std::string> paths;
  std::ifstream table("/proc/net/unix");
  for (std::string line; std::getline(table, line);) {
    const size_t start = line.find(" /");
    if (start != std::string::npos) paths.insert(line.substr(start + 1));
  }
  return paths;
}

class MountPlanner {
 public:
  MountPlanner(const LaunchContext& context, const Command& command)
      : context_(context),
        draft_(context.draft),
        policy_(context.policy),
        access_(command.access),
        shows_real_files_(command.prefers_real_files && access_ == Access::read_only &&
                          policy_.confiner == Confiner::bubblewrap) {
    result_.temp = policy_.temp;
    result_.working_folder = command.folder;
    result_.as_root = ::geteuid() == 0;
  }

  MountPlan plan_layer_mounts() && {
    if (context_.is_relocated) return std::move(result_);
    bind_layers();
    for (const std::string& path : policy_.hidden) {
      if (policy_.isolation != Isolation::none && locate(path)) hide(path);
    }
    return std::move(result_);
  }

  MountPlan plan_mounts() && {
    if (policy_.isolation == Isolation::system_only) {
      list_system();
    } else {
      list_home();
      std::ranges::for_each(context_.needed_from_host,
                            [&](const std::string& path) { show(path); });
    }
    // It is often a link into /run.
    if (policy_.rules.network == Openness::open) show(resolve_links("/etc/resolv.conf"));
    bind_caches();
    for (const std::string& path : writable_paths(policy_, access_)) {
      result_.bindings.push_back({path, path, true});
    }
    bind_layers();
    for (const std::string& path : policy_.hidden) {
      hide(path);
    }
    for (const std::string& socket : host_sockets()) {
      const std::string path = resolve_links(socket);
      // In the draft, a socket is a dead copy or none at all.
      if (!locate(path) && type_of(path) == fs::file_type::socket) hide(path);
    }
    return std::move(result_);
  }

 private:
  void show(const std::string& path) {
    if (fs::exists(path) && !is_visible(path))
      result_.bindings.push_back({.source = path, .target = path});
  }

  void list_system() {
    for (const std::string name :
         {"bin", "etc", "lib", "lib32", "lib64", "nix", "opt", "sbin", "usr"}) {
      const Kind kind = host_.stat(name).kind;
      if (kind == Kind::absent) continue;
      result_.system_entries.push_back(
          {"/" + name, kind == Kind::symlink ? host_.read_link(name) : ""});
    }
  }

  void list_home() {
    const std::string& home = policy_.user.home;
    const bool is_shared = home == "/" || home == replaced_folder_of(home);
    if (is_shared || type_of(home) != fs::file_type::directory) return;
    result_.home = home;
    const ReadOnlyTree tree(home);
    for (const std::string& name : tree.list("")) {
      const std::string path = join(home, name);
      const Kind kind = tree.stat(name).kind;
      if (kind == Kind::special || is_within_any(path, policy_.hidden)) continue;
      result_.home_entries.push_back({path, kind == Kind::symlink ? tree.read_link(name) : ""});
    }
  }

  void bind_caches() {
    for (const PrivateCache& cache : draft_.caches()) {
      if (is_within_any(cache.real_path, policy_.hidden)) continue;
      if (type_of(cache.real_path) == fs::file_type::directory) {
        bind({cache.private_path, cache.real_path, true});
      } else if (parent_of(cache.real_path) == result_.home && !is_visible(cache.real_path)) {
        link_new_cache(cache);
      }
    }
  }

  /// New caches share one mount, since each mount costs every command a fifth of a millisecond.
  void link_new_cache(const PrivateCache& cache) {
    const std::string shared = "/run/galley-caches";
    if (!is_visible(shared)) bind({std::string(parent_of(cache.private_path)), shared, true});
    result_.home_entries.push_back({cache.real_path, join(shared, name_of(cache.private_path))});
  }

  void bind(Binding binding) {
    std::erase_if(result_.home_entries,
                  [&](const HostEntry& covered) { return covered.path == binding.target; });
    result_.bindings.push_back(std::move(binding));
  }

  void bind_layers() {
    const std::vector<Layer>& layers = draft_.layers();
    for (size_t index = 0; index < layers.size(); ++index) {
      if (layers[index].is_detached) continue;
      const std::string source = shows_real_files_ ? layers[index].path : draft_.view_path(index);
      bind({source, layers[index].path, may_write(layers[index], access_)});
    }
    for (const Place& place : protected_places(context_, access_)) {
      result_.bindings.push_back({join(draft_.view_path(place.layer), place.path),
                                  join(layers[place.layer].path, place.path), false});
    }
  }

  void hide(const std::string& path) {
    if (!is_visible(path) || is_within_any(path, result_.hidden_folders)) return;
    const auto place = locate(path);
    const Kind kind = place ? shown(place->layer).stat(place->path).kind
                            : host_.stat(relative_to(path, "/")).kind;
    if (kind == Kind::folder) result_.hidden_folders.push_back(path);
    if (kind == Kind::file || kind == Kind::special) result_.hidden_files.push_back(path);
  }

  /// Whether what has been planned so far shows anything at a host path.
  bool is_visible(const std::string& path) const {
    const auto binds_it = [&](const Binding& binding) { return is_within(path, binding.target); };
    if (std::ranges::any_of(result_.bindings, binds_it)) return true;
    const auto holds_it = [&](const HostEntry& entry) { return is_within(path, entry.path); };
    if (!result_.system_entries.empty())
      return std::ranges::any_of(result_.system_entries, holds_it);
    if (result_.home.empty() || !is_within(path, result_.home)) {
      return replaced_folder_of(path).empty();
    }
    return path == result_.home || std::ranges::any_of(result_.home_entries, holds_it);
  }

  const ReadOnlyTree& shown(size_t layer) const {
    return shows_real_files_ ? draft_.real(layer) : draft_.view(layer);
  }

  std::optional<Place> locate(const std::string& path) const {
    return sandbox::locate(draft_.layers(), path);
  }

  const LaunchContext& context_;
  const DraftBackend& draft_;
  const Policy& policy_;
  Access access_;
  bool shows_real_files_;
  ReadOnlyTree host_{"/"};
  MountPlan result_;
};

}  // namespace

MountPlan plan_mounts(const LaunchContext& context, const Command& command) {
  return MountPlanner(context, command).plan_mounts();
}

MountPlan plan_layer_mounts(const LaunchContext& context, const Command& command) {
  return MountPlanner(context, command).plan_layer_mounts();
}

}  // namespace galley::sandbox
