#pragma once

#include <functional>
#include <map>
#include <set>

#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// A digest of a path's metadata, which changes whenever the path does. Zero if it is absent.
using Stamp = std::uint64_t;

Stamp stamp_of(const Stat& stat);
/// Setting this bit in a real path's stamp gets it copied again, since `stamp_of` never sets it.
constexpr Stamp recopy_bit = 1;

/// The stamps that a real path and its copy had when it was copied.
struct StampPair {
  Stamp real = 0;
  Stamp copy = 0;
  /// The file holds a root's path, so its copy may be right only in this mirror.
  bool holds_path = false;
  /// This is the `digest_of_copy` of a file that has to be copied again, or zero. It is not stored.
  std::uint64_t digest = 0;
};

/// Records what Galley has copied into a mirror, so that any difference is a change in the draft.
/// It owns an append-only log, which survives a killed process. Only its `Mirror` writes it.
class Manifest {
 public:
  using Listing = std::map<std::string, StampPair, std::less<>>;
  using Folders = std::map<std::string, Listing, std::less<>>;

  /// Hears of each folder whose listing is added, changed or erased.
  using Listener = std::function<void(std::string_view folder)>;

  explicit Manifest(std::string file);

  void set_listener(Listener listener) { listener_ = std::move(listener); }
  const Folders& folders() const { return folders_; }
  /// Returns the paths whose `StampPair::holds_path` is set.
  const std::set<std::string>& files_with_paths() const { return files_with_paths_; }
  StampPair at(std::string_view path) const;
  /// Returns null unless the folder's content has been copied.
  const Listing* listing(std::string_view folder) const;
  /// Returns the listings of a folder and of all folders below it, parents first.
  std::vector<const Folders::value_type*> listings_from(const std::string& folder) const;
  /// Returns the listed folders that lie in no other.
  std::vector<std::string> tops() const;

  void set(const std::string& path, StampPair stamps);
  void add_listing(const std::string& folder);
  /// Erases a path and everything below it.
  void erase(const std::string& path);

  /// Logs that Galley is about to change a path. If `end` never follows, the path gets discarded.
  void begin(const std::string& path);
  void end();
  /// The path of a `begin` that has had no `end`, in this process or an earlier one.
  const std::optional<std::string>& unfinished() const { return unfinished_; }

  /// Appends the unsaved records to the log.
  void save();
  /// Rewrites the log with only the current records.
  void compact();

 private:
  /// The log stores these numbers.
  enum class Action : std::uint8_t { set = 0, list = 1, erase = 2, begin = 3, end = 4 };
  struct Header;

  void load();
  void apply(Action action, const std::string& path, StampPair stamps);
  void erase_below(const std::string& path);
  void append(Action action, const std::string& path, StampPair stamps = {});
  void record(Action action, const std::string& path, StampPair stamps = {});
  void open_log();

  std::string file_;
  Fd log_;
  off_t saved_size_ = 0;
  /// A crash or a full disk may have left half a record.
  bool may_be_torn_ = true;
  std::string unsaved_;
  Folders folders_;
  std::set<std::string> files_with_paths_;
  Listener listener_ = [](std::string_view) {};
  std::optional<std::string> unfinished_;
};

}  // namespace galley::sandbox
