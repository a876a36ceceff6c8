#pragma once

#include <map>
#include <string>

#include "galley/sandbox/jail.hpp"

/// A check after a search, since ripgrep opens files by path and not through the jail.
namespace galley::tools {

/// Returns the text in a search's result, without the line's number or the remark that ripgrep puts
/// in place of a long line's end.
std::string_view text_of_result(std::string_view line);

/// Re-reads a search's results through the jail. A folder that was replaced by a link while ripgrep
/// ran could otherwise leak text from outside the workspace.
class SearchVerifier {
 public:
  SearchVerifier(const sandbox::DraftBackend& draft, sandbox::Time started);

  /// `line` is a number, a colon or a dash, and the text, or empty in a listing.
  bool confirms(const std::string& absolute_path, std::string_view line);

 private:
  bool is_untouched(const sandbox::Place& place);
  bool holds(const sandbox::Place& place, std::string_view text);

  const sandbox::DraftBackend& draft_;
  sandbox::Time start_;
  std::map<sandbox::Place, bool> untouched_;
  /// The file that was last read.
  sandbox::Place opened_;
  std::string content_;
};

}  // namespace galley::tools
