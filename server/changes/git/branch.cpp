#include "changes/git/branch.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "changes/git/git_program.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/temporary_folder.hpp"

namespace galley::changes {
namespace {

/// With a reftable, the file HEAD names this branch, and the real HEAD is in the tables.
constexpr std::string_view reftable_placeholder = ".invalid";

std::string branch_in_ref(std::string_view ref) {
  constexpr std::string_view heads = "refs/heads/";
  return ref.starts_with(heads) ? std::string(ref.substr(heads.size())) : "";
}

std::string ask_for_branch(const sandbox::GitLayout& repository, const std::string& tables) {
  const auto is_file = [&](const std::string& name) {
    return std::filesystem::is_regular_file(sandbox::join(tables, name));
  };
  // Git would wait on a FIFO.
  if (!is_file("tables.list") ||
      !std::ranges::all_of(split(read_git_file(sandbox::join(tables, "tables.list")), '\n'),
                           is_file))
    return "";
  const sandbox::TemporaryFolder folder;
  const ScratchRepository scratch(folder.path(), format_of(repository));
  scratch.git_folder().write_link("reftable", tables);
  const auto result = run_git(scratch.command({"symbolic-ref", "--quiet", "HEAD"}));
  return result && result->status == 0 ? branch_in_ref(without_ending(result->output)) : "";
}

std::string branch_in_reftable(const sandbox::GitLayout& repository) {
  struct Answer {
    /// A table never changes, so the same list means the same refs.
    std::string list_of_tables;
    std::string branch;
  };
  static std::mutex mutex;
  static std::map<std::string, Answer> answers;

  const std::string tables = sandbox::join(repository.git_folder, "reftable");
  std::string list = read_git_file(sandbox::join(tables, "tables.list"));
  const std::lock_guard lock(mutex);
  Answer& answer = answers[tables];
  if (answer.list_of_tables != list) answer = {std::move(list), ask_for_branch(repository, tables)};
  return answer.branch;
}

}  // namespace

std::string branch_of(const sandbox::GitLayout& repository) {
  constexpr std::string_view prefix = "ref:";
  try {
    const std::string head = read_git_file(sandbox::join(repository.git_folder, "HEAD"));
    if (!head.starts_with(prefix)) return "";
    const std::string branch = branch_in_ref(trim(std::string_view(head).substr(prefix.size())));
    return branch == reftable_placeholder ? branch_in_reftable(repository) : branch;
  } catch (const std::runtime_error&) {
    return "";
  }
}

}  // namespace galley::changes
