#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>

#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/foreign_files.hpp"
#include "galley/sandbox/paths.hpp"
#include "limits/cpu_time.hpp"
#include "linux/namespaces.hpp"
#include "linux/overlay/lower_watcher.hpp"
#include "linux/overlay/owned_copies.hpp"
#include "linux/overlay/renamable_folder.hpp"
#include "linux/overlay/tool_overlays.hpp"
#include "linux/overlay/upper_layer.hpp"
#include "linux/overlay/upper_watcher.hpp"

namespace galley::sandbox {
namespace {

/// A refresh takes this long once it drops a thousand or so paths from the caches. With fewer,
/// keeping them would not be worth a walk and the watches.
constexpr auto costly_refresh = std::chrono::milliseconds(1);
/// A refresh passes over a path that a process is using at that very moment, so a second follows.
constexpr int refreshes_after_change = 2;

/// Lays out one overlay's folders below `name`. The upper one may remain from an earlier process.
OverlaySpec prepare_overlay(const Tree& storage, const std::string& name,
                            const std::string& lower) {
  const OverlayFolders relative{name};
  // A volatile mount refuses the work folder of its predecessor.
  storage.remove_all(relative.work());
  for (const std::string& part : {relative.upper(), relative.work(), relative.view()}) {
    storage.make_folders(part);
  }
  const OverlayFolders folders{join(storage.path(), name)};
  return {lower, folders.upper(), folders.work(), folders.view()};
}

/// Overlayfs leaves its work folders unreadable, which would trip `du` and `rm -r`.
void make_readable(const Tree& work, const std::string& folder) {
  if (work.stat(folder).kind != Kind::folder) return;
  work.set_mode(folder, S_IRWXU);
  for (const std::string& name : work.list(folder)) {
    make_readable(work, join(folder, name));
  }
}

[[noreturn]] void refuse_layer(const Layer& layer, const std::string& storage, int failure) {
  throw Error(
      "cannot mount an overlay on {} ({}). That needs Linux 5.11 or later, no other mount below "
      "the folder, and a local file system such as ext4, XFS or Btrfs under {}",
      layer.path, std::generic_category().message(failure), storage);
}

class OverlayDraft final : public DraftBackend, public ForeignFiles {
 public:
  explicit OverlayDraft(const DraftSpec& spec) : layers_(spec.layers) {
    const Tree storage(spec.storage);
    for (const Layer& layer : layers_) {
      specs_.push_back(
          prepare_overlay(storage, fmt::format("layers/{}", specs_.size()), layer.path));
      uppers_.emplace_back(OverlayFolders::around(specs_.back().target), layer.path);
      Tree(specs_.back().upper).set_mode("", S_IRWXU);
      if (::geteuid() != 0) add_owned_copies(specs_.back(), spec.hidden);
    }
    for (const UpperLayer& upper : uppers_) {
      lower_watcher_.add_tree(upper.real());
    }
    if (spec.home) {
      for (const auto& [folder, name] : tool_overlays_.emplace(spec.home).names()) {
        specs_.push_back(prepare_overlay(tool_overlays_->storage(), name, folder));
      }
    }
    namespaces_ = Namespaces::create(specs_);
    for (size_t index = 0; index < specs_.size(); ++index) {
      adopt_mount(index, spec.storage);
    }
  }

  std::string_view name() const override { return "overlay"; }
  const std::vector<Layer>& layers() const override { return layers_; }
  const ReadOnlyTree& real(size_t layer) const override { return uppers_.at(layer).real(); }
  const Tree& view(size_t layer) const override { return views_.at(layer); }

  void refresh() override {
    apply();
    if (refreshes_due_ > 0) --refreshes_due_;
    // Nothing watches the user's toolchains and caches.
    for (size_t index = layers_.size(); index < namespaces_.overlays.size(); ++index) {
      namespaces_.overlays[index].refresh();
    }
  }
  void refresh_paths(const std::set<Place>& places) override {
    note_outdated(places);
    refresh();
  }
  void note_outdated(const std::set<Place>& places) override {
    if (!places.empty()) refreshes_due_ = refreshes_after_change;
  }
  /// `LowerWatcher` hears nothing of a write through a new hard link from outside the trees.
  void distrust_events() override { refreshes_due_ = std::max(refreshes_due_, 1); }
  /// Commands look paths up far more slowly once the caches are empty, so this empties them only if
  /// a layer has changed behind the mount.
  void apply() override {
    if (take_changes_behind_mount()) refreshes_due_ = refreshes_after_change;
    if (refreshes_due_ > 0) empty_caches();
    unlock_views(*this);
  }
  void scan(const Place& folder, const Visitor& visit) override {
    uppers_.at(folder.layer).scan(folder.path, visit);
  }
  void scan_and_watch(const Place& folder, const Visitor& visit) override {
    const auto watch = [&](const ReadOnlyTree& upper, const std::string& path, const Stat& stat) {
      upper_watcher_.watch(upper, {folder.layer, path}, stat);
    };
    uppers_.at(folder.layer).scan(folder.path, visit, watch);
  }
  std::optional<Touched> take_touched() override { return upper_watcher_.take_touched(); }
  bool release(const Place& place) override { return uppers_.at(place.layer).release(place.path); }
  bool release_unless_written(const Place& place, const Stat& seen) override {
    return uppers_.at(place.layer).release_unless_written(place.path, seen);
  }
  void release_all(const Place& place) override { uppers_.at(place.layer).release_all(place.path); }

  NamespaceFds namespaces() const override {
    return {namespaces_.user.get(), namespaces_.mount.get(), namespaces_.network.get()};
  }
  std::string view_path(size_t layer) const override { return specs_.at(layer).target; }
  const std::vector<PrivateCache>& caches() const override { return caches_; }

  bool make_changeable(const Place& place, int depth) const override {
    const bool has_added = copies_.at(place.layer)->add(place.path, depth);
    if (!has_added) return false;
    namespaces_.overlays.at(place.layer).refresh();
    has_new_copies_ = true;
    return true;
  }
  bool make_all_changeable() const override {
    bool has_added = false;
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      if (layers_[layer].is_detached) continue;
      if (make_changeable({layer, ""}, std::numeric_limits<int>::max())) has_added = true;
    }
    has_searched_ = true;
    return has_added;
  }
  bool has_searched() const override { return has_searched_; }

 private:
  bool take_changes_behind_mount() {
    bool has_changes = lower_watcher_.take_changes();
    if (has_new_copies_.exchange(false)) has_changes = true;
    for (const auto& copies : copies_) {
      if (copies->update()) has_changes = true;
    }
    for (UpperLayer& upper : uppers_) {
      if (upper.take_edits()) has_changes = true;
    }
    return has_changes;
  }

  void empty_caches() {
    const std::chrono::nanoseconds started = thread_cpu_time();
    refresh_layers();
    if (!layers_.empty() && lower_watcher_.can_start() &&
        thread_cpu_time() - started >= costly_refresh) {
      lower_watcher_.start();
      // A running command may have looked a path up before its folder had a watch.
      refresh_layers();
    }
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      uppers_[layer].restore_written();
      if (uppers_[layer].take_edits()) namespaces_.overlays[layer].refresh();
    }
  }

  void refresh_layers() const {
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      namespaces_.overlays[layer].refresh();
    }
  }

  void add_owned_copies(OverlaySpec& overlay, const std::vector<std::string>& hidden) {
    const OverlayFolders folders = OverlayFolders::around(overlay.target);
    copies_.push_back(std::make_unique<OwnedCopies>(folders, overlay.lower, hidden));
    copies_.back()->update();
    overlay.middle = folders.copies();
  }

  /// A cache that cannot be overlaid simply stays read-only.
  void adopt_mount(size_t index, const std::string& storage) {
    OverlayMount& overlay = namespaces_.overlays.at(index);
    const OverlaySpec& spec = specs_.at(index);
    if (overlay.failure == 0) make_readable(Tree(spec.work), "work");
    if (index < layers_.size()) {
      if (overlay.failure != 0) refuse_layer(layers_[index], storage, overlay.failure);
      views_.emplace_back(std::move(overlay.top), spec.lower);
      recover_rename(OverlayFolders::around(spec.target), views_.back());
    } else if (overlay.failure == 0) {
      caches_.push_back({.real_path = spec.lower, .private_path = spec.target});
    }
  }

  std::vector<Layer> layers_;
  std::optional<ToolOverlays> tool_overlays_;
  /// One per layer, then one per toolchain and cache.
  std::vector<OverlaySpec> specs_;
  std::vector<UpperLayer> uppers_;
  /// One per layer, or none for root, whose namespace knows every owner and group.
  std::vector<std::unique_ptr<OwnedCopies>> copies_;
  mutable std::atomic<bool> has_searched_ = false;
  mutable std::atomic<bool> has_new_copies_ = false;
  LowerWatcher lower_watcher_;
  UpperWatcher upper_watcher_;
  /// This many calls of `refresh` empty the caches even if nothing more changes.
  int refreshes_due_ = 0;
  Namespaces namespaces_;
  std::vector<Tree> views_;
  std::vector<PrivateCache> caches_;
};

}  // namespace

std::unique_ptr<DraftBackend> open_overlay_draft(const DraftSpec& spec) {
  return std::make_unique<OverlayDraft>(spec);
}

}  // namespace galley::sandbox
