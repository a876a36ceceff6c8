#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <sstream>

#include "galley/sandbox/draft_backend.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "mirror/spares.hpp"

namespace galley::sandbox {
namespace {

constexpr const char* mirror_name = "mirror";

std::string from_top(std::string_view absolute) {
  return std::string(relative_to(absolute, "/"));
}

/// The mirrored ones of some paths, since each is looked up for every file, and those of a list
/// that is kept with the mirror. What the draft holds was made without them.
Originals::Paths exclusions(const Tree& storage, const std::string& list_name,
                            const std::vector<std::string>& tops,
                            const std::vector<std::string>& paths) {
  const std::string list = join(mirror_name, list_name);
  Originals::Paths found;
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

/// Files with no manifest are what is left of a mirror that held nothing.
std::string mirror_in(const Tree& storage) {
  if (!has_mirror(storage.path())) storage.remove_all(join(mirror_name, "files"));
  return join(storage.path(), mirror_name);
}

/// An overlay of no layers still gives commands their namespaces and private caches.
std::unique_ptr<DraftBackend> try_namespaces(const DraftSpec& spec) {
  try {
    return open_overlay_draft({.storage = spec.storage, .caches = spec.caches});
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

/// Leaves a mirror only what it holds, and nothing at all if that is nothing. `spares` is null if
/// there is no whole copy to keep.
void shrink(Mirror& mirror, const Spares* spares, const Tree& storage) {
  bool holds_any = false;
  for (const std::string& top : mirror.tops()) {
    if (spares != nullptr) spares->keep(top, mirror, storage);
    holds_any = holds_any || mirror.holds_below(top);
  }
  if (holds_any) {
    mirror.compact();
    return;
  }
  // Without it, what an interrupted removal leaves is no draft.
  storage.remove(join(mirror_name, "manifest"));
  storage.remove_all(mirror_name);
}

class MirrorDraft final : public DraftBackend {
 public:
  explicit MirrorDraft(const DraftSpec& spec)
      : spec_(spec),
        storage_(spec.storage),
        stage_(try_namespaces(spec)),
        tops_(tops_for(spec, stage_ != nullptr)),
        originals_(exclusions(storage_, "hidden", tops_, spec.hidden),
                   exclusions(storage_, "omitted", tops_, spec.omitted)),
        mirror_(mirror_in(storage_), originals_),
        spares_(spec.spares, originals_) {
    for (const Layer& layer : spec.layers) {
      reals_.emplace_back(layer.path);
      mirror_.copy().make_folders(from_top(layer.path));
      views_.emplace_back(mirror_.copy().open_folder(from_top(layer.path)), layer.path);
    }
  }

  ~MirrorDraft() override {
    try {
      if (!spec_.spares.empty()) shrink(mirror_, is_filled_ ? &spares_ : nullptr, storage_);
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
    for (const std::string& top : tops_) {
      if (!is_filled_ && !spec_.spares.empty()) spares_.take(top, mirror_, storage_);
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
  void apply() override {}

  void scan(const Place& folder, const Visitor& visit) override {
    if (!mirror_.is_followed(path_of({folder.layer, ""}))) return;
    const std::string top = path_of({folder.layer, ""});
    mirror_.scan(path_of(folder), [&](const std::string& path) {
      return visit(std::string(relative_to(path, top)));
    });
  }
  bool is_behind(const Place& place) const override { return mirror_.is_behind(path_of(place)); }
  bool is_omitted(const Place& place) const override {
    return originals_.is_omitted(path_of(place));
  }
  bool release(const Place& place) override {
    if (mirror_.holds_below(path_of(place))) return false;
    release_all(place);
    return true;
  }
  void release_all(const Place& place) override {
    copy_if_possible([&] { mirror_.release_all(path_of(place)); });
  }

  NamespaceFds namespaces() const override {
    return stage_ ? stage_->namespaces() : NamespaceFds{};
  }
  std::string view_path(size_t layer) const override {
    return mirror_folder() + spec_.layers.at(layer).path;
  }
  std::string mirror_folder() const override { return mirror_.copy().path(); }
  const std::vector<StandIn>& caches() const override {
    return stage_ ? stage_->caches() : no_caches_;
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
    if (stage_) stage_->refresh();
    unlock_views(*this);
    for (const std::string& top : tops_) {
      mirror_.follow(top, on_progress);
    }
  }

  DraftSpec spec_;
  Tree storage_;
  std::unique_ptr<DraftBackend> stage_;
  std::vector<std::string> tops_;
  Originals originals_;
  Mirror mirror_;
  Spares spares_;
  /// It has been the whole copy of its folders, or has set out to be.
  bool is_filled_ = false;
  std::atomic<bool> is_prepared_ = false;
  std::vector<ReadOnlyTree> reals_;
  std::vector<Tree> views_;
  std::vector<StandIn> no_caches_;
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

void shrink_mirror(const std::string& storage, const std::string& spares) {
  if (!has_mirror(storage)) return;
  const Originals originals({}, {});
  Mirror mirror(join(storage, mirror_name), originals);
  const Spares keeper(spares, originals);
  shrink(mirror, &keeper, Tree(storage));
}

}  // namespace galley::sandbox
