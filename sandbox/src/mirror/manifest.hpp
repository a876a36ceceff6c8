#pragma once

#include <map>
#include <ranges>

#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// A digest of a path's metadata, which changes whenever the path does. Zero if it is absent.
using Stamp = std::uint64_t;

Stamp stamp_of(const Stat& stat);
/// Set in the stamp of a real path to have it copied again, since no true stamp has this bit.
constexpr Stamp doubted = 1;

/// How both sides of a path looked when it was copied.
struct Mark {
  Stamp real = 0;
  Stamp copy = 0;
};

/// What Galley itself has put into a mirror. Whatever else is there, or is missing, is the draft.
/// It is kept in a log, which survives a killed process.
class Manifest {
 public:
  using Listing = std::map<std::string, Mark, std::less<>>;
  using Folders = std::map<std::string, Listing, std::less<>>;

  explicit Manifest(std::string file);

  Mark at(std::string_view path) const;
  /// Null unless the folder's content has been copied.
  const Listing* listing(std::string_view folder) const;
  /// The listings of a folder and of all below it, parents first.
  std::vector<const Folders::value_type*> listings_from(const std::string& folder) const;
  /// The listed folders that lie in no other.
  std::vector<std::string> tops() const;

  void set(const std::string& path, Mark mark);
  void add_listing(const std::string& folder);
  /// With all below it.
  void erase(const std::string& path);

  /// Says that the path is about to change. Until `end`, what it holds is nobody's work.
  void begin(const std::string& path);
  void end();
  /// The path of a `begin` that has had no `end`, in this process or an earlier one.
  const std::optional<std::string>& unfinished() const { return unfinished_; }

  /// Writes out what has been changed.
  void save();
  /// Starts the log anew, with only what still holds.
  void compact();

 private:
  /// The log stores these numbers.
  enum class Action : std::uint8_t { set = 0, list = 1, erase = 2, begin = 3, end = 4 };
  struct Header;

  void load();
  void apply(Action action, const std::string& path, Mark mark);
  void append(Action action, const std::string& path, Mark mark = {});
  void record(Action action, const std::string& path, Mark mark = {});
  void open_log();

  std::string file_;
  Fd log_;
  off_t saved_size_ = 0;
  /// A crash or a full disk may have left half a record.
  bool may_be_torn_ = true;
  std::string unsaved_;
  Folders folders_;
  std::optional<std::string> unfinished_;
};

}  // namespace galley::sandbox
