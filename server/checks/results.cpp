#include "checks/results.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "base/lock_file.hpp"
#include "galley/protocol/json.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::checks {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, name, command, folder, state, ending, output,
                                   milliseconds, baseline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, results, subject, is_of_whole_draft, revisions, selection,
                                   landing, user_files, outputs, environment)

namespace {

/// The file holds CBOR, since a folder's name need not be UTF-8.
constexpr const char* run_file_name = "checks";
constexpr const char* run_lock_name = "checks-lock";

std::optional<Run> read_run(const std::string& draft_folder) {
  if (!std::filesystem::exists(sandbox::join(draft_folder, run_file_name))) return std::nullopt;
  const std::string bytes = sandbox::ReadOnlyTree(draft_folder).open_file(run_file_name).read();
  try {
    return Json::from_cbor(bytes).get<Run>();
  } catch (const Json::exception&) {
    // A damaged result counts as none, and the next run replaces it.
    return std::nullopt;
  }
}

}  // namespace

bool Run::has_passed() const {
  return !results.empty() && std::ranges::all_of(results, [](const Result& result) {
    return result.state == State::passed;
  });
}

bool Run::has(State state) const {
  return std::ranges::count(results, state, &Result::state) > 0;
}

std::optional<Run> load_run(const std::string& draft_folder) {
  // The lock is tested on both sides, since a run may start or end during the read.
  const bool was_locked = is_file_locked(sandbox::join(draft_folder, run_lock_name));
  std::optional<Run> run = read_run(draft_folder);
  if (!run) return run;
  run->is_running = was_locked || is_file_locked(sandbox::join(draft_folder, run_lock_name));
  for (Result& result : run->results) {
    const bool is_unfinished = result.state == State::waiting || result.state == State::running;
    if (is_unfinished && !run->is_running) result.state = State::cancelled;
  }
  return run;
}

void store_run(const std::string& draft_folder, const Run& run) {
  std::string bytes;
  Json::to_cbor(Json(run), bytes);
  sandbox::Tree(draft_folder)
      .write_file(run_file_name, [&](const sandbox::Fd& file) { file.write(bytes); },
                  {.temporary = "checks-new"});
}

sandbox::Fd lock_checks(const std::string& draft_folder) {
  if (sandbox::Fd lock = try_lock_file(sandbox::join(draft_folder, run_lock_name))) return lock;
  throw Error("The checks of this draft are already running. Wait for them, or cancel them.");
}

}  // namespace galley::checks
