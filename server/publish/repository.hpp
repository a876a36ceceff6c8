#pragma once

#include <cstdint>
#include <map>

#include "publish/programs.hpp"

namespace galley::publish {

/// What a git tree has at a path. Both fields are empty if it has nothing.
struct Entry {
  std::string mode;
  std::string id;

  bool exists() const { return !id.empty(); }
  bool is_file() const { return mode.starts_with("100"); }
  bool is_link() const { return mode == "120000"; }
  bool operator==(const Entry&) const = default;
};

/// The keys are paths from the top of the repository.
using Entries = std::map<std::string, Entry>;

/// The user's repository, seen through git with a temporary index and a temporary folder for new
/// objects, so that a dry run or a refusal leaves nothing behind. It belongs to the thread that
/// publishes.
class Repository : public process::Git {
 public:
  explicit Repository(const Programs& programs);

  /// Git as the user runs it, with the repository's own index, objects and hooks.
  const process::Git& plain_git() const { return plain_; }
  std::string setting(const std::string& key) const {
    return line_or_empty({"config", "--get", key});
  }

  Entries entries_of(const std::string& commit) const;
  std::map<std::string, std::uint64_t> sizes_of(const Strings& ids) const;
  std::map<std::string, std::string> contents_of(const Strings& ids) const;
  std::string content_of(const std::string& id) const { return run({"cat-file", "blob", id}); }
  std::string write_blob(std::string_view content) const;
  /// Writes the commit's tree with `changes` applied, in which an empty entry is a deletion.
  std::string write_tree(const std::string& commit, const Entries& changes) const;
  /// Moves a new commit's objects into the repository.
  void store_objects(const std::string& commit) const;

 private:
  process::Git plain_;
};

}  // namespace galley::publish
