#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <sstream>

#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "mirror/mirror.hpp"
#include "mirror/translation/outside_links.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* mirror_name = "mirror";

std::string from_top(std::string_view absolute) {
  return std::string(relative_to(absolute, "/"));
}

/// Returns those `paths` that lie in the mirror, with those from earlier sessions, and stores the
/// list. The draft's changes were made without these paths, so they must stay excluded.
RealFiles::Paths exclusions(const Tree& storage, const std::string& list_name,
                            const std::vector<std::string>& tops,
                            const std::vector<std::string>& paths) {
  const std::string list = join(mirror_name, list_name);
  RealFiles::Paths found;
  std::istringstream kept(storage.stat(list).kind == Kind::file ? storage.open_file(list).read()
                                                                : "");
  for (std::string path; std::getline(kept, path, '\0');) {
    found.insert(path);
  }
  const size_t kept_count = found.size();
  for (const std::string& absolute : paths) {
    const std::string path = from_top(absolute);
    if (is_within_any(parent_of(path), tops)) found.insert(path);
  }
  if (found.size() == kept_count) return found;
  storage.make_folders(mirror_name);
  storage.write_file(list, [&](const Fd& file) {
    std::ranges::for_each(found, [&](const std::string& path) { file.write(path + '\0'); });
  });
  return found;
}

/// Files with no manifest are what is left of a mirror that had no changes.
std::string mirror_in(const Tree& storage) {
  if (!has_mirror(storage.path())) storage.remove_all(join(mirror_name, "files"));
  return join(storage.path(), mirror_name);
}

/// An overlay of no layers still gives commands their namespaces and private caches.
std::unique_ptr<DraftBackend> try_namespaces(const DraftSpec& spec) {
  try {
    return open_overlay_draft({.storage = spec.storage, .home = spec.home});
  } catch (const NoNamespaces&) {
    return nullptr;
  }
}

/// Where the copy cannot be mounted in place, git needs the rest of the worktree beside it.
std::vector<std::string> tops_for(const DraftSpec& spec, bool is_in_place) {
  std::set<std::string> folders;
  for (const Layer& layer : spec.layers) {
    folders.insert(layer.path);
    const auto repository =
        is_in_place || layer.is_git_folder ? std::nullopt : repository_around(layer.path);
    if (repository && locate(spec.layers, repository->common_folder) &&
        !is_within(spec.storage, repository->worktree))
      folders.insert(repository->worktree);
  }
  std::vector<std::string> tops;
  for (const std::string& folder : folders) {
    if (!is_within_any(from_top(folder), tops)) tops.push_back(from_top(folder));
  }
  return tops;
}

/// Removes a mirror's unmodified files, and the whole mirror if it has no changes. The files go to
/// `copy_cache` unless that is null, as it is for an incomplete copy.
void shrink(Mirror& mirror, const std::string* copy_cache, const Tree& storage) {
  remove_outside_links(mirror);
  bool has_changes = false;
  for (const std::string& top : mirror.tops()) {
    if (copy_cache != nullptr) keep_in_cache(*copy_cache, top, mirror, storage);
    has_changes = has_changes || mirror.has_modified_below(top);
  }
  if (has_changes) {
    mirror.compact();
    return;
  }
  // The manifest goes first, so that an interrupted removal does not look like deleted files.
  storage.remove(join(mirror_name, "manifest"));
  storage.remove_all(mirror_name);
}

class MirrorDraft final : public DraftBackend {
 public:
  explicit MirrorDraft(const DraftSpec& spec)
      : spec_(spec),
        storage_(spec.storage),
        empty_overlay_(try_namespaces(spec)),
        tops_(tops_for(spec, empty_overlay_ != nullptr)),
        real_files_(exclusions(storage_, "hidden", tops_, spec.hidden),
                    exclusions(storage_, "omitted", tops_, spec.omitted)),
        mirror_(mirror_in(storage_), real_files_) {
    remove_outside_links(mirror_);
    for (const Layer& layer : spec.layers) {
      reals_.emplace_back(layer.path);
      mirror_.copy().make_folders(from_top(layer.path));
      views_.push_back(mirror_.translator().open_view(mirror_.copy(), from_top(layer.path)));
    }
  }

  ~MirrorDraft() override {
    // What is discarded or cached now must not depend on events.
    mirror_.change_finder().stop_watching();
    try {
      if (spec_.copy_cache.empty()) {
        remove_outside_links(mirror_);
      } else {
        shrink(mirror_, is_filled_ ? &spec_.copy_cache : nullptr, storage_);
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it only takes more space.
    }
  }

  std::string_view name() const override { return "mirror"; }
  const std::vector<Layer>& layers() const override { return spec_.layers; }
  const ReadOnlyTree& real(size_t layer) const override { return reals_.at(layer); }
  const Tree& view(size_t layer) const override { return views_.at(layer); }

  bool is_prepared() const override { return is_prepared_; }
  void prepare(const ProgressListener& on_progress) override {
    if (is_prepared_) return;
    translate_for_placement();
    for (const std::string& top : tops_) {
      if (!is_filled_ && !spec_.copy_cache.empty())
        take_from_cache(spec_.copy_cache, top, mirror_, storage_);
    }
    is_filled_ = true;
    follow(on_progress);
    is_prepared_ = true;
  }

  void refresh() override {
    copy_if_possible([&] {
      if (is_prepared_) return follow({});
      unlock_views(*this);
      std::ranges::for_each(tops_, [&](const std::string& top) { mirror_.follow_known(top); });
    });
  }
  void refresh_paths(const std::set<Place>& places) override {
    std::set<std::string> paths;
    for (const Place& place : places) {
      paths.insert(path_of(place));
    }
    if (is_prepared_) copy_if_possible([&] { mirror_.follow_paths(paths); });
  }
  void apply() override {}

  void distrust_events() override { mirror_.change_finder().distrust_events(); }
  void note_held(const Place& place) override { mirror_.change_finder().note_held(path_of(place)); }
  void note_unheard_write() const override { mirror_.change_finder().note_unheard_write(); }
  void expect_unheard_writes() const override { mirror_.change_finder().expect_unheard_writes(); }

  void scan(const Place& folder, const Visitor& visit) override {
    const std::string top = path_of({folder.layer, ""});
    if (!mirror_.is_followed(top)) return;
    mirror_.scan(path_of(folder), [&](const std::string& path) {
      return visit(std::string(relative_to(path, top)));
    });
  }
  void scan_paths(size_t layer, const std::set<std::string>& paths, const Visitor& visit) override {
    const std::string top = path_of({layer, ""});
    if (!mirror_.is_followed(top)) return;
    std::set<std::string> in_mirror;
    for (const std::string& path : paths) {
      in_mirror.insert(path_of({layer, path}));
    }
    mirror_.scan_paths(top, in_mirror, [&](const std::string& path) {
      return visit(std::string(relative_to(path, top)));
    });
  }
  std::optional<Touched> take_touched() override {
    const auto paths = mirror_.change_finder().take_touched(tops_);
    if (!paths || !is_prepared_) return std::nullopt;
    Touched touched;
    for (size_t layer = 0; layer < spec_.layers.size(); ++layer) {
      const std::string top = path_of({layer, ""});
      if (paths->contains(top)) touched.trees.insert({layer, ""});
      for (const std::string& path : strictly_below(*paths, top)) {
        const bool is_file = mirror_.copy().stat(path).kind == Kind::file;
        const Place place{layer, std::string(relative_to(path, top))};
        (is_file ? touched.paths : touched.trees).insert(place);
      }
    }
    return touched;
  }
  void note_outdated(const std::set<Place>& places) override {
    for (const Place& place : places) {
      mirror_.change_finder().note_outdated(path_of(place));
    }
  }
  bool is_behind(const Place& place) const override { return mirror_.is_behind(path_of(place)); }
  bool is_omitted(const Place& place) const override {
    return real_files_.is_omitted(path_of(place));
  }
  bool release(const Place& place) override {
    if (mirror_.has_modified_below(path_of(place))) return false;
    release_all(place);
    return true;
  }
  void release_all(const Place& place) override {
    copy_if_possible([&] { mirror_.release_all(path_of(place)); });
  }

  NamespaceFds namespaces() const override {
    return empty_overlay_ ? empty_overlay_->namespaces() : NamespaceFds{};
  }
  std::string view_path(size_t layer) const override {
    return mirror_folder() + spec_.layers.at(layer).path;
  }
  std::string mirror_folder() const override { return mirror_.copy().path(); }
  void set_placement(Placement placement) const override { placement_ = placement; }
  void link_outside(const std::vector<std::string>& paths) const override {
    const std::lock_guard lock(linking_);
    link_neighbours(mirror_, tops_, paths);
  }
  bool has_untranslated_makefile() const override { return has_untranslated_makefile_; }
  const std::vector<PrivateCache>& caches() const override {
    return empty_overlay_ ? empty_overlay_->caches() : no_caches_;
  }

 private:
  std::string path_of(const Place& place) const {
    return from_top(join(spec_.layers.at(place.layer).path, place.path));
  }

  /// A full disk must not keep the user from landing or dropping what fills it. The next `prepare`
  /// tries again, and says what is wrong.
  void copy_if_possible(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::runtime_error&) {
      is_prepared_ = false;
    }
  }

  void follow(const ProgressListener& on_progress) {
    if (empty_overlay_) empty_overlay_->refresh();
    translate_for_placement();
    for (const std::string& top : tops_) {
      mirror_.follow(top, on_progress);
    }
    mirror_.change_finder().watch_if_large();
    if (placement_ == Placement::in_place) return;
    has_untranslated_makefile_ = std::ranges::any_of(
        tops_, [&](const std::string& top) { return mirror_.has_untranslated_makefile(top); });
    link_plain_prefix(*mirror_.translator().relocation());
  }

  void translate_for_placement() {
    unlock_views(*this);
    std::vector<std::string> folders;
    for (const std::string& top : tops_) {
      if (placement_ != Placement::in_place) folders.push_back("/" + top);
    }
    mirror_.translate_for(
        folders, placement_ == Placement::relocated_with_home ? spec_.home.get() : nullptr);
  }

  DraftSpec spec_;
  Tree storage_;
  std::unique_ptr<DraftBackend> empty_overlay_;
  std::vector<std::string> tops_;
  RealFiles real_files_;
  Mirror mirror_;
  /// `prepare` has begun, so the copy is worth caching.
  bool is_filled_ = false;
  std::atomic<bool> is_prepared_ = false;
  mutable std::atomic<Placement> placement_ = Placement::in_place;
  std::atomic<bool> has_untranslated_makefile_ = false;
  /// Commands start on several threads, and one may want a link where another wants a folder.
  mutable std::mutex linking_;
  std::vector<ReadOnlyTree> reals_;
  std::vector<Tree> views_;
  std::vector<PrivateCache> no_caches_;
};

}  // namespace

std::unique_ptr<DraftBackend> open_mirror_draft(const DraftSpec& spec) {
  return std::make_unique<MirrorDraft>(spec);
}

bool has_mirror(const std::string& storage) {
  std::error_code absent;
  const auto size = std::filesystem::file_size(join(storage, mirror_name) + "/manifest", absent);
  return !absent && size > 0;
}

void shrink_mirror(const std::string& storage, const std::string& copy_cache) {
  if (!has_mirror(storage)) return;
  const RealFiles real_files({}, {});
  Mirror mirror(join(storage, mirror_name), real_files);
  shrink(mirror, &copy_cache, Tree(storage));
}

}  // namespace galley::sandbox
