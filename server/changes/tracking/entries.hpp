#pragma once

#include <map>
#include <optional>

#include "changes/diff/version.hpp"
#include "store/database.hpp"

namespace galley::changes {

/// What is stored about a path that the draft has touched.
struct Record {
  /// The real version that the draft's started from. Of output, only the kinds are known.
  Version base;
  Version proposed;
  Role role = Role::ordinary;
  /// For output and guarded paths, the folder that stands for them in a review.
  std::string row;
  /// For output, and for a change that used to be output: when it was made. Otherwise zero.
  Time since;
  /// The user saved it while the agent was changing it, so its base is unknown.
  bool raced = false;
  /// Never counts as output.
  bool pinned = false;
  bool by_command = false;
  /// The base is text that only the editor has, for as long as the file on disk is this.
  std::optional<Version> beneath_buffer;

  bool is_changed() const { return role == Role::output || base != proposed; }
  bool operator==(const Record&) const = default;
};

/// Saves reading a file again while its metadata shows no change.
struct CachedStat {
  sandbox::Stat stat;
  Version version;
  bool is_reliable = false;
};

struct Entry : Record {
  CachedStat real;
  CachedStat view;

  /// The user's version.
  const Version& current() const { return beneath_buffer ? base : real.version; }
};

using Entries = std::map<Place, Entry>;

bool holds_pinned(const Entries& entries, const Place& place);

/// A draft's records in the store.
class EntryTable {
 public:
  EntryTable(store::Database& database, std::string draft_id);

  /// Those of a missing layer stay in the store, untouched.
  Entries load(const std::vector<sandbox::Layer>& layers);
  Time load_horizon();
  /// Writes only what has changed since the last call.
  void save(const Entries& entries, Time horizon);

 private:
  void write(const Place& place, const Record& record);

  store::Database& database_;
  std::string draft_id_;
  std::map<Place, Record> saved_;
};

}  // namespace galley::changes
