#pragma once

#include <set>

#include "galley/sandbox/command.hpp"

namespace galley::sandbox {

/// A folder directly below `/`, such as `/app`, is _ambiguous_: the same text is often a URL's path
/// or part of a longer name.
enum class FolderScope : std::uint8_t { none, unambiguous, all };

/// Where a private home is, for commands that do not see it in the real one's place.
struct HomeRelocation {
  /// A real path lies at that same path below each of these. The last one is in use, and files may
  /// still hold the others.
  std::vector<std::string> prefixes;
  /// A generated file that names one of these real folders gets the private one's path.
  std::vector<std::string> folders;

  bool operator==(const HomeRelocation&) const = default;
};

/// Translates between real paths and those of a mirror that cannot be mounted in their place.
class Relocation {
 public:
  /// The mirror has each of `folders` at its own path below `prefix`, unless that is empty.
  Relocation(std::string prefix, std::vector<std::string> folders, HomeRelocation home = {});

  bool is_active() const { return !prefix_.empty(); }
  const std::string& prefix() const { return prefix_; }
  /// This is the prefix that translation inserts. If a shell would split or expand `prefix`, it is
  /// the path of a link to that, which the mirror makes.
  const std::string& plain_prefix() const { return plain_prefix_; }
  const std::vector<std::string>& folders() const { return folders_; }
  const HomeRelocation& home() const { return home_; }
  /// Returns each prefix that `to_real` removes.
  std::set<std::string> all_prefixes() const;

  /// Puts the prefix before each word of a command line that starts with one of the folders.
  std::string into_mirror(std::string_view text) const;
  Command into_mirror(Command command) const;
  Environment into_mirror(Environment environment) const;
  /// Returns the offsets in a file's text at which a path into one of the folders starts, however
  /// the file's format escapes it.
  std::vector<size_t> real_paths_in(std::string_view text, FolderScope scope) const;
  std::string file_into_mirror(std::string_view text, FolderScope scope) const;

  bool has_prefix(std::string_view text) const;
  /// Removes the prefix from each path in the text.
  std::string to_real(std::string_view text) const;
  /// Returns the length of the text's longest end that more text could make a path in the mirror.
  size_t unfinished_prefix_in(std::string_view text) const;

 private:
  /// One way to write the prefix, with the slash that follows it.
  struct Spelling {
    std::string text;
    size_t prefix_size = 0;
  };

  std::string prefix_;
  std::string plain_prefix_;
  std::vector<std::string> folders_;
  HomeRelocation home_;
  std::vector<std::string> folder_spellings_;
  std::vector<Spelling> prefix_spellings_;
};

/// Replaces the mirror's paths in a command's output with real ones, even across chunks.
class RealPathFilter {
 public:
  RealPathFilter(const Relocation& relocation, OutputSink sink)
      : relocation_(relocation), sink_(std::move(sink)) {}

  void write(std::string_view chunk);
  void finish();

 private:
  const Relocation& relocation_;
  OutputSink sink_;
  /// Holds back the end of the output while that could be the start of the prefix.
  std::string pending_;
};

}  // namespace galley::sandbox
