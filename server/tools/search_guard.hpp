#pragma once

#include <map>
#include <string>

#include "galley/sandbox/jail.hpp"

/// Ripgrep opens files by their paths, without the care that the file tools take.
namespace galley::tools {

/// Throws if ripgrep would wait on a FIFO: the target, or ignore rules on the way to it.
void require_no_fifo(const sandbox::DraftBackend& draft, const sandbox::Jail& jail,
                     const sandbox::Place& target);

/// Tells which results of a search are from the workspace, and not from wherever a link led that
/// was swapped in while it ran.
class SearchVerifier {
 public:
  SearchVerifier(const sandbox::DraftBackend& draft, sandbox::Time started);

  /// `line` is a number, a colon and the text, or empty in a listing.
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
