#pragma once

#include <set>

#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// Reads the real files as a mirror should show them, by paths relative to `/`, on any thread.
class RealFiles {
 public:
  using Paths = std::set<std::string, std::less<>>;

  /// A hidden path shows as an empty file or folder that nobody may open. An omitted one is absent.
  RealFiles(Paths hidden, Paths omitted)
      : hidden_(std::move(hidden)), omitted_(std::move(omitted)) {}

  const ReadOnlyTree& tree() const { return tree_; }
  const Paths& hidden() const { return hidden_; }

  Stat stat(const std::string& path) const;
  /// Returns a folder's content, which is empty if the folder is excluded or cannot be read.
  std::vector<Child> children(const std::string& folder) const;
  /// Returns the names in a folder that are neither hidden nor omitted.
  std::vector<std::string> names(const std::string& folder) const;
  bool is_hidden(std::string_view path) const { return hidden_.contains(path); }
  bool is_omitted(std::string_view path) const;
  /// Whether the path is a folder whose content gets copied.
  bool is_open_folder(std::string_view path, const Stat& stat) const {
    return stat.kind == Kind::folder && !is_hidden(path);
  }

 private:
  Stat shown(std::string_view path, const Stat& stat) const;
  bool is_excluded(std::string_view folder) const;

  ReadOnlyTree tree_{"/"};
  Paths hidden_;
  Paths omitted_;
};

}  // namespace galley::sandbox
