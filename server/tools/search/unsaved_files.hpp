#pragma once

#include <map>
#include <string>

#include "tools/tool.hpp"

/// Lets ripgrep search the editor's unsaved buffers, under the rules that hold for their files.
namespace galley::tools {

/// What decides which files ripgrep ignores below a folder.
inline constexpr std::array<std::string_view, 4> ignore_rule_names = {".git", ".gitignore",
                                                                      ".ignore", ".rgignore"};

/// By absolute path, the text that `file_read` would show.
using UnsavedFiles = std::map<std::string, std::string, std::less<>>;

/// Returns those at or below an absolute path. Call it with the workspace unlocked.
UnsavedFiles unsaved_files_in(const ToolContext& context, const std::string& target);

/// A folder in the sandbox's temp folder that has each file at its absolute path, with links to the
/// ignore rules above it. Commands can read it while it exists.
class UnsavedCopies {
 public:
  UnsavedCopies(const ToolContext& context, const UnsavedFiles& files);
  ~UnsavedCopies();
  UnsavedCopies(const UnsavedCopies&) = delete;
  UnsavedCopies& operator=(const UnsavedCopies&) = delete;

  /// The folder's path as commands see it.
  std::string top() const;

 private:
  void link_ignore_rules(std::string_view folder) const;

  const ToolContext& context_;
  const sandbox::Tree temp_;
  const std::string name_;
};

}  // namespace galley::tools
