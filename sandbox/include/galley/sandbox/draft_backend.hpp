#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/private_home.hpp"
#include "galley/sandbox/roots.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// The namespaces in which a draft's views are mounted. A draft without any has -1 for each.
struct NamespaceFds {
  int user = -1;
  int mount = -1;
  int network = -1;
};

/// Opens a TCP socket in the namespaces. The result is invalid if the family is not available.
Fd socket_inside(const NamespaceFds& namespaces, int family);

/// A writable folder that commands see in place of one of the user's toolchains or caches.
struct PrivateCache {
  std::string real_path;
  std::string private_path;
};

struct Progress {
  std::uint64_t files = 0;
  std::uint64_t total_files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;
};

/// Hears how far a mirror's copying has come. It may throw to cancel the copying.
using ProgressListener = std::function<void(const Progress&)>;

/// Where commands find a draft.
enum class Placement : std::uint8_t {
  /// Each view is mounted over its real folder.
  in_place,
  /// Commands run in a mirror's own folder.
  relocated,
  /// Like `relocated`, and commands also find the private home at its own path.
  relocated_with_home,
};

/// The places where a view may have been written.
struct Touched {
  /// The content or the metadata of these may be new.
  std::set<Place> paths;
  /// Anything at or below these may be new.
  std::set<Place> trees;

  bool is_empty() const { return paths.empty() && trees.empty(); }
};

/// Owns a writable _view_ of each layer, which shows the real files with the draft's changes on
/// top. It knows which paths may differ, but not what a difference means. One thread at a time may
/// call the methods that are not const, while others call the const ones.
class DraftBackend {
 public:
  /// Returns whether to look below the path too.
  using Visitor = std::function<bool(const std::string& path)>;

  virtual ~DraftBackend() = default;

  virtual std::string_view name() const = 0;
  virtual const std::vector<Layer>& layers() const = 0;
  virtual const ReadOnlyTree& real(size_t layer) const = 0;
  virtual const Tree& view(size_t layer) const = 0;

  /// Until `prepare` has run, the views may lack the files that the draft has not changed.
  virtual bool is_prepared() const { return true; }
  virtual void prepare(const ProgressListener& /*on_progress*/) {}

  /// Makes the views show the real files as they are now, wherever the draft holds nothing.
  virtual void refresh() = 0;
  /// Like `refresh`, for at least these paths.
  virtual void refresh_paths(const std::set<Place>& /*places*/) { refresh(); }
  /// Makes earlier calls of `release` take effect. `refresh` does too, but may cost much more.
  virtual void apply() { refresh(); }
  /// Visits, parents first, each path below `folder` where the view may differ from the real
  /// tree. That includes the real content of a deleted folder.
  virtual void scan(const Place& folder, const Visitor& visit) = 0;
  /// Like `scan` of a whole layer, but may leave out all that does not lead to one of `paths`.
  virtual void scan_paths(size_t layer, const std::set<std::string>& /*paths*/,
                          const Visitor& visit) {
    scan({layer, ""}, visit);
  }
  /// Like `scan`, and has `take_touched` report what is written from now on in the folders and
  /// files for which `visit` returns true.
  virtual void scan_and_watch(const Place& folder, const Visitor& visit) { scan(folder, visit); }
  /// Returns what has been written since the last call, or nothing if only a scan can tell, as at
  /// the first call. A write through a memory map may show only once the file is closed.
  virtual std::optional<Touched> take_touched() { return std::nullopt; }
  /// Has the next `refresh` update these paths, even if no watcher of the back end's names them.
  virtual void note_outdated(const std::set<Place>& /*places*/) {}
  /// Whether the view's file is known to be based on an older version than the user has.
  virtual bool is_behind(const Place& /*place*/) const { return false; }
  /// Whether the view leaves this path out, by `DraftSpec::omitted`.
  virtual bool is_omitted(const Place& /*place*/) const { return false; }
  /// Discards the draft's version of a path, so that the real one shows again. Returns false, and
  /// does nothing, for a folder that still has changes below it.
  virtual bool release(const Place& place) = 0;
  /// Like `release` while commands run. What they have written since the view looked like `seen`
  /// is kept, or is back after the next `apply`.
  virtual bool release_unless_written(const Place& place, const Stat& seen) {
    const Stat shown = view(place.layer).stat(place.path);
    return (shown.kind == Kind::folder || shown == seen) && release(place);
  }
  /// Discards the draft's version of a path and of everything below it.
  virtual void release_all(const Place& place) = 0;

  /// A back end may find changes by the system's events, which miss a few kinds of write. After
  /// this call, the next `refresh` and the next `scan` look at every path.
  virtual void distrust_events() {}
  /// A running command holds this path, and a write through a memory map raises no event until the
  /// file is closed. So the next `scan` looks at it.
  virtual void note_held(const Place& /*place*/) {}
  /// A command may have changed a file in a view without an event, as through a new hard link.
  virtual void note_unheard_write() const {}
  /// Commands run where Galley cannot tell when that happens, such as in a container.
  virtual void expect_unheard_writes() const {}

  virtual NamespaceFds namespaces() const = 0;
  /// Returns the absolute path at which a layer's view is mounted or copied.
  virtual std::string view_path(size_t layer) const = 0;
  /// A mirror has each real path at that same path below this folder. An overlay returns "".
  virtual std::string mirror_folder() const { return ""; }
  /// A `Sandbox` says where its commands will run. From the next `prepare` or `refresh` on, the
  /// paths in a mirror's generated files lead there. The views always read and write real paths.
  virtual void set_placement(Placement /*placement*/) const {}
  /// Lets a relative path that leaves a relocated mirror's layers, such as `../lib`, reach `paths`.
  virtual void link_outside(const std::vector<std::string>& /*paths*/) const {}
  /// Whether a relocated mirror has a makefile that is a source, and so still names a real path.
  virtual bool has_untranslated_makefile() const { return false; }
  virtual const std::vector<PrivateCache>& caches() const = 0;
};

struct DraftSpec {
  /// This folder keeps the draft between processes. The caller ensures that only one uses it.
  std::string storage;
  std::vector<Layer> layers;
  /// If set, commands may seem to write the user's toolchains and caches, and this keeps the
  /// writes.
  std::shared_ptr<const PrivateHome> home;

  /// A mirror has only an empty placeholder at these paths. While it has changes, it also remembers
  /// the `hidden` and `omitted` paths that it was opened with before.
  std::vector<std::string> hidden;
  /// A mirror does not copy these paths at all.
  std::vector<std::string> omitted;
  /// A closed mirror leaves its unchanged files in this folder for the next one. It may be empty.
  std::string copy_cache;
};

/// The system does not let this program make a user namespace, or mount in one.
class NoNamespaces : public Error {
  using Error::Error;
};

/// Mounts an overlay on each layer, in namespaces that live as long as the result.
std::unique_ptr<DraftBackend> open_overlay_draft(const DraftSpec& spec);
/// Opens a draft that works on any system, by copying the layers when it is prepared.
std::unique_ptr<DraftBackend> open_mirror_draft(const DraftSpec& spec);

enum class DraftKind : std::uint8_t { automatic, overlay, mirror };

struct OpenedDraft {
  std::unique_ptr<DraftBackend> backend;
  /// Says why the draft is not an overlay. It is empty if the draft is one.
  std::string why_a_mirror;
};

/// Opens a draft of the `wanted` kind, unless it already has changes as another kind.
OpenedDraft open_draft(const DraftSpec& spec, DraftKind wanted = DraftKind::automatic);

bool has_mirror(const std::string& storage);
/// Moves the unchanged files of a killed process's mirror to the cache, and keeps its changes.
void shrink_mirror(const std::string& storage, const std::string& copy_cache);

/// Resets the mode of each view's top folder, with which a command could lock Galley out.
void unlock_views(const DraftBackend& draft);

}  // namespace galley::sandbox
