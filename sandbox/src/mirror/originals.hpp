#pragma once

#include <set>

#include "galley/sandbox/tree.hpp"

namespace galley::sandbox {

/// The real files, as a mirror should show them. Paths are relative to `/`.
class Originals {
 public:
  using Paths = std::set<std::string, std::less<>>;

  /// What is hidden shows as an empty file or folder that nobody may open, and what is omitted
  /// not at all.
  Originals(Paths hidden, Paths omitted)
      : hidden_(std::move(hidden)), omitted_(std::move(omitted)) {}

  const ReadOnlyTree& tree() const { return tree_; }
  const Paths& hidden() const { return hidden_; }

  Stat stat(const std::string& path) const;
  /// The content of a folder, which is empty if it may not be shown or cannot be read.
  std::vector<Child> children(const std::string& folder) const;
  /// The names in a folder that deleting it would take along.
  std::vector<std::string> names(const std::string& folder) const;
  bool is_hidden(std::string_view path) const { return hidden_.contains(path); }
  bool is_omitted(std::string_view path) const;
  /// Whether the mirror has the content of a path too.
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
