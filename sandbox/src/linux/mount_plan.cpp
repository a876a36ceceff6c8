#include "linux/mount_plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "confinement/home/home_entries.hpp"
#include "confinement/rights.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::sandbox {
namespace {

namespace fs = std::filesystem;

fs::file_type type_of(const std::string& path) {
  std::error_code unreadable;
  return fs::symlink_status(path, unreadable).type();
}

class MountPlanner {
 public:
  MountPlanner(const LaunchContext& context, const Command& command)
      : context_(context),
        draft_(context.draft),
        policy_(context.policy),
        view_(context.view),
        access_(command.access),
        shows_real_files_(command.prefers_real_files && access_ == Access::read_only &&
                          policy_.confiner == Confiner::bubblewrap) {
    result_.temp = policy_.temp;
    result_.as_root = ::geteuid() == 0;
  }

  MountPlan plan_layer_mounts() && {
    if (context_.is_relocated) return std::move(result_);
    bind_layers();
    if (policy_.isolation == Isolation::none) return std::move(result_);
    for (const std::string& path : policy_.hidden) {
      if (locate(path)) hide(path);
    }
    // Cargo and Yarn look for settings in each folder above the project, whatever HOME says.
    for (const StandIn& stand_in : view_.stand_ins) {
      if (type_of(stand_in.path) == fs::file_type::regular) bind_stand_in(stand_in);
    }
    return std::move(result_);
  }

  MountPlan plan_mounts() && {
    show_system();
    show_user_paths();
    bind_layers();
    show_stand_ins();
    for (const std::string& path : view_.hidden) {
      hide(path);
    }
    for (const auto& [path, text] : view_.links) {
      if (!is_visible(path) && !is_in_mounted_home(path)) result_.links.emplace(path, text);
    }
    if (policy_.home) plan_private_home(*policy_.home);
    if (!policy_.exclusive_folder.empty())
      result_.bindings.push_back({policy_.exclusive_folder, exclusive_folder_mount_point, true});
    return std::move(result_);
  }

 private:
  void show(const std::string& path) {
    if (!is_visible(path)) result_.bindings.push_back({.source = path, .target = path});
  }

  void show_system() {
    std::vector<std::string> folders = linux_system_folders();
    // `/etc/resolv.conf` is often a link into /run.
    if (policy_.rules.network == Openness::open)
      folders.push_back(resolve_links("/etc/resolv.conf"));
    for (const std::string& path : folders) {
      const fs::file_type type = type_of(path);
      if (type == fs::file_type::directory || type == fs::file_type::regular) show(path);
      if (type == fs::file_type::symlink) result_.links[path] = fs::read_symlink(path);
    }
    system_bindings_ = result_.bindings.size();
  }

  void show_user_paths() {
    std::ranges::for_each(view_.readable, [&](const std::string& path) { show(path); });
    std::ranges::for_each(view_.seeded_caches, [&](const std::string& path) { show(path); });
    for (const PrivateCache& cache : draft_.caches()) {
      if (!view_.is_home_in_place() || !view_.shows(cache.real_path)) continue;
      std::erase_if(result_.bindings,
                    [&](const auto& old) { return old.target == cache.real_path; });
      result_.bindings.push_back({cache.private_path, cache.real_path, true});
    }
    for (const std::string& path : view_.writable) {
      result_.bindings.push_back({path, path, true});
    }
  }

  void bind_layers() {
    const std::vector<Layer>& layers = draft_.layers();
    for (size_t index = 0; index < layers.size(); ++index) {
      if (layers[index].is_detached) continue;
      const std::string source = shows_real_files_ ? layers[index].path : draft_.view_path(index);
      result_.bindings.push_back({source, layers[index].path, access_ == Access::read_write});
    }
    for (const Place& place : protected_places(context_, access_)) {
      result_.bindings.push_back({.source = join(draft_.view_path(place.layer), place.path),
                                  .target = join(layers[place.layer].path, place.path),
                                  .is_cover = true});
    }
  }

  /// A stand-in that nothing covers in the private home is a plain file there.
  void show_stand_ins() {
    for (const StandIn& stand_in : view_.stand_ins) {
      const bool needs_mount = is_visible(stand_in.path)
                                   ? type_of(stand_in.path) == fs::file_type::regular
                                   : !view_.is_replaced(stand_in.path);
      if (needs_mount) bind_stand_in(stand_in);
    }
  }

  void bind_stand_in(const StandIn& stand_in) {
    if (!policy_.home || resolve_links(stand_in.path) != stand_in.path) return;
    result_.bindings.push_back({.source = copy_of_stand_in(*policy_.home, stand_in),
                                .target = stand_in.path,
                                .is_cover = is_visible(stand_in.path)});
    stand_in_paths_.insert(stand_in.path);
  }

  void hide(const std::string& path) {
    if (!is_visible(path) || is_within_any(path, result_.hidden_folders) ||
        stand_in_paths_.contains(path))
      return;
    const auto place = locate(path);
    const Kind kind = place ? shown(place->layer).stat(place->path).kind
                            : host_.stat(relative_to(path, "/")).kind;
    if (kind == Kind::folder) result_.hidden_folders.push_back(path);
    if (kind == Kind::file || kind == Kind::special) result_.hidden_files.push_back(path);
  }

  void plan_private_home(const PrivateHome& home) {
    if (!view_.is_home_in_place()) {
      result_.bindings.push_back({home.files(), view_.home_prefix, true});
      return;
    }
    const auto add = [&](Binding binding) {
      if (!view_.is_replaced(binding.target)) return;
      binding.target = home.files() + binding.target;
      result_.home_mounts.push_back(std::move(binding));
    };
    for (const std::string& folder : folders_above_roots()) {
      add({.source = home.files() + folder, .target = folder});
    }
    std::ranges::for_each(result_.bindings | std::views::drop(system_bindings_), add);
    for (const std::string& folder : result_.hidden_folders) {
      add({.target = folder, .is_cover = true});
    }
    for (const std::string& file : result_.hidden_files) {
      add({.source = "/dev/null", .target = file, .is_cover = true});
    }
    for (const std::string& folder : view_.replaced) {
      result_.private_folders.push_back({home.files() + folder, folder, true});
    }
  }

  /// These stay read-only, so that a write to `../name` fails rather than seem to work.
  std::set<std::string> folders_above_roots() const {
    const std::string& home = policy_.user.home;
    std::set<std::string> folders;
    for (const std::string& root : policy_.roots) {
      if (!is_within(root, home)) continue;
      const std::string top = join(home, components(relative_to(root, home)).front());
      if (!is_visible(top) && !name_of(top).starts_with('.') &&
          std::ranges::count(policy_.home->tools().written, top) == 0)
        folders.insert(top);
    }
    return folders;
  }

  bool is_in_mounted_home(const std::string& path) const {
    return view_.is_home_in_place() && view_.is_replaced(path);
  }

  /// Whether what has been planned so far shows anything at a host path.
  bool is_visible(const std::string& path) const {
    // A private folder such as /usr/local/cargo covers the system's own.
    const size_t covered = is_in_mounted_home(path) ? system_bindings_ : 0;
    const auto binds_it = [&](const Binding& binding) { return is_within(path, binding.target); };
    return std::ranges::any_of(result_.bindings | std::views::drop(covered), binds_it);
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
  const HostView& view_;
  Access access_;
  bool shows_real_files_;
  ReadOnlyTree host_{"/"};
  /// This many of the first bindings are the system's folders.
  size_t system_bindings_ = 0;
  std::set<std::string> stand_in_paths_;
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
