#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "galley/sandbox/fd.hpp"

/// What the checks have found. Each draft keeps its latest run in its folder, where any process may
/// read it.
namespace galley::checks {

/// The stored run holds these numbers.
enum class State : std::uint8_t { waiting, running, passed, failed, cancelled, out_of_date };

/// How a failed check ends on the user's files alone. The stored run holds these numbers.
enum class Baseline : std::uint8_t { unknown, passes, fails };

struct Result {
  std::string name;
  std::string command;
  /// The command starts in this folder.
  std::string folder;
  State state = State::waiting;
  /// How a failed check has ended, such as "exit status 2" or "timed out".
  std::string ending;
  /// The start and the end of what it printed, as UTF-8 and with secrets masked.
  std::string output;
  std::int64_t milliseconds = 0;
  Baseline baseline = Baseline::unknown;

  bool has_verdict() const { return state == State::passed || state == State::failed; }
};

struct Run {
  std::vector<Result> results;
  /// Says what was checked, such as "all changes" or "part of a.py, b.py".
  std::string subject;
  /// The run covered all that `galley land` would have landed, so a further change outdates it.
  bool is_of_whole_draft = false;
  /// The revision of each change that took part.
  std::vector<std::string> revisions;
  /// These are digests of the accepted hunks and lines, of all that a landing of them would write,
  /// and of the user's files.
  std::string selection;
  std::string landing;
  std::string user_files;
  /// See `Review::digests_of_output`. It covers the output that waited, whether it took part or
  /// not.
  std::map<std::string, std::string> outputs;
  /// See `Environment::digest`.
  std::string environment;
  /// This flag is not stored. It stays set while failed checks run again without the changes.
  bool is_running = false;

  /// False if it has no results.
  bool has_passed() const;
  bool has(State state) const;
};

/// Returns the draft's latest run as it was stored. See `current_run` for whether it still holds.
std::optional<Run> load_run(const std::string& draft_folder);
void store_run(const std::string& draft_folder, const Run& run);
/// Marks a draft's checks as running until the result is closed. Throws if they already are.
sandbox::Fd lock_checks(const std::string& draft_folder);

}  // namespace galley::checks
