#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/roots.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// What a command must join to find the views at their paths. All are -1 where there are none.
struct NamespaceFds {
  int user = -1;
  int mount = -1;
  int network = -1;
};

/// A private, writable stand-in for a real folder.
struct StandIn {
  std::string real_path;
  std::string private_path;
};

struct Progress {
  std::uint64_t files = 0;
  std::uint64_t total_files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;
};

/// May throw, to give the work up.
using ProgressListener = std::function<void(const Progress&)>;

/// Holds a writable view of each layer, and never writes the real one. It knows which paths may
/// differ, but nothing of what they were or what the difference means.
class DraftBackend {
 public:
  /// Returns whether to look below the path too.
  using Visitor = std::function<bool(const std::string& path)>;

  virtual ~DraftBackend() = default;

  virtual std::string_view name() const = 0;
  virtual const std::vector<Layer>& layers() const = 0;
  virtual const ReadOnlyTree& real(size_t layer) const = 0;
  virtual const Tree& view(size_t layer) const = 0;

  /// Until it is, the views are sure to show only what the draft holds.
  virtual bool is_prepared() const { return true; }
  virtual void prepare(const ProgressListener& /*on_progress*/) {}

  /// Makes the views show the real files as they are now, wherever the draft holds nothing.
  virtual void refresh() = 0;
  /// Makes releases take effect. A refresh does too, but may cost much more.
  virtual void apply() { refresh(); }
  /// Visits, parents first, each path below `folder` where the view may differ from the real
  /// tree. That includes the real content of a deleted folder.
  virtual void scan(const Place& folder, const Visitor& visit) = 0;
  /// Whether the view of a file is known to stem from an older one than the user has.
  virtual bool is_behind(const Place& /*place*/) const { return false; }
  /// Whether the view leaves out whatever the user has there.
  virtual bool is_omitted(const Place& /*place*/) const { return false; }
  /// Lets the real path show again. A folder in which the draft still holds something stays,
  /// and then the result is false.
  virtual bool release(const Place& place) = 0;
  /// Lets the real path show again, with everything below it.
  virtual void release_all(const Place& place) = 0;

  virtual NamespaceFds namespaces() const = 0;
  /// Where a command finds the view of a layer.
  virtual std::string view_path(size_t layer) const = 0;
  /// If not empty, the view of each path is at that path below this folder.
  virtual std::string mirror_folder() const { return ""; }
  virtual const std::vector<StandIn>& caches() const = 0;
};

struct DraftSpec {
  /// Keeps the draft between processes. The caller makes sure that only one uses it.
  std::string storage;
  std::vector<Layer> layers;
  /// Folders that commands may seem to write, though nothing written there can land.
  std::vector<std::string> caches;

  /// Paths of which a mirror has only an empty stand-in. A draft keeps these and the next for as
  /// long as it holds anything.
  std::vector<std::string> hidden;
  /// Paths that a mirror lacks, as if the user did.
  std::vector<std::string> omitted;
  /// Where mirrors leave their copies for later ones. May be empty.
  std::string spares;
};

/// The system does not let this program make a user namespace, or mount in one.
class NoNamespaces : public Error {
  using Error::Error;
};

/// Mounts an overlay on each layer, in namespaces that live as long as the result.
std::unique_ptr<DraftBackend> open_overlay_draft(const DraftSpec& spec);
/// Works anywhere, on a private copy that is made when it is prepared.
std::unique_ptr<DraftBackend> open_mirror_draft(const DraftSpec& spec);

enum class DraftKind : std::uint8_t { automatic, overlay, mirror };

struct OpenedDraft {
  std::unique_ptr<DraftBackend> backend;
  /// Empty for an overlay.
  std::string why_a_mirror;
};

/// A draft that holds something stays of its kind. `automatic` is an overlay if one works.
OpenedDraft open_draft(const DraftSpec& spec, DraftKind wanted = DraftKind::automatic);

bool has_mirror(const std::string& storage);
/// Frees the copy that a killed process has left, and keeps its changes.
void shrink_mirror(const std::string& storage, const std::string& spares);

/// A root's own mode never lands, and a command could lock everyone out with it.
void unlock_views(const DraftBackend& draft);

}  // namespace galley::sandbox
