#include "changes/git/seen_commits.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "changes/git/ref_files.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

bool has_own_move_from(const GitFile& file, const std::string& log, std::string_view id) {
  const std::string own =
      log_lines_missing_from(read_log(file.real, log), read_log(file.view, log));
  return std::ranges::count(moves_in(own), id, &LoggedMove::from) > 0;
}

}  // namespace

bool has_moved_on_from(const GitFile& ref, const std::string& common_folder,
                       const Version& current) {
  const std::string name(sandbox::relative_to(ref.path, common_folder));
  const bool is_branch = name.starts_with("refs/heads/");
  if (!current.is_file() || (!is_branch && sandbox::name_of(name) != "HEAD")) return false;
  const std::string log = is_branch ? sandbox::join(common_folder, "logs/" + name)
                                    : sandbox::join(sandbox::parent_of(ref.path), "logs/HEAD");
  return has_own_move_from(ref, log, trim(ref.blobs.read(current)));
}

std::optional<std::string> head_log_beside(const std::string& index) {
  if (sandbox::name_of(index) != "index") return std::nullopt;
  return sandbox::join(sandbox::parent_of(index), "logs/HEAD");
}

std::optional<std::string> users_commit_in_draft(const GitFile& index) {
  const auto log = head_log_beside(index.path);
  if (!log) return std::nullopt;
  const std::vector<LoggedMove> moves = moves_in(read_log(index.real, *log));
  // A plain `git reset` is logged too, and what that unstages must stay unstaged.
  if (moves.empty() || moves.back().from == moves.back().to ||
      !has_own_move_from(index, *log, moves.back().to))
    return std::nullopt;
  return moves.back().to;
}

}  // namespace galley::changes
