#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "changes/diff/blobs.hpp"

/// Reads and merges the files in which git keeps refs and their logs. A reftable has none of them.
namespace galley::changes {

/// For a ref that is only in `packed-refs`, returns the file that would say the same. A ref must
/// compare equal before and after the user's `git gc`, and unequal if it has moved in between.
Version packed_ref_at(const Blobs& blobs, const ReadOnlyTree& tree, const std::string& path);

/// Returns the id that the text of `packed-refs` has for a ref, or "".
std::string packed_id(std::string_view packed_refs, std::string_view name);
std::string without_packed_ref(std::string_view packed_refs, const std::string& name);
/// Merges ref by ref. Returns nothing if both sides have changed one.
std::optional<std::string> merge_packed_refs(std::string_view base, std::string_view proposed,
                                             std::string_view current);

/// One line of a reflog.
struct LoggedMove {
  std::string from;
  std::string to;
  std::string message;
};

/// Returns the text of a reflog, which is empty if there is no such file.
std::string read_log(const ReadOnlyTree& tree, const std::string& path);
std::vector<LoggedMove> moves_in(std::string_view log);
/// Returns the lines of a reflog that `other` lacks.
std::string log_lines_missing_from(std::string_view other, std::string_view log);
/// Returns the first log, and after it the lines that only the second has.
std::string union_of_logs(std::string_view first, std::string_view second);
/// Logs never conflict: it is their refs that do.
std::string merge_logs(std::string_view base, std::string_view proposed, std::string_view current);

}  // namespace galley::changes
