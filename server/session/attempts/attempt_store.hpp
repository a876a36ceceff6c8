#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "session/stored/session_store.hpp"

/// The store's table of attempts. An attempt is a session that has been given the same task as
/// others, which together are a _contest_.
namespace galley::session {

/// The store holds these numbers.
enum class AttemptEnding : std::uint8_t {
  /// The attempt still runs, or its process was killed.
  none = 0,
  done = 1,
  unfinished = 2,
  stopped = 3,
  failed = 4,
};

struct Attempt {
  std::string session_id;
  std::string contest;
  /// Counts from 1.
  size_t number = 0;
  /// The name of the model, or the title of the guest.
  std::string model;
  AttemptEnding ending = AttemptEnding::none;
  std::string failure;
  /// The duration leaves out the time that the attempt's questions have waited for the user.
  std::chrono::milliseconds duration{0};
  model::Usage spent;
  bool is_picked = false;
  /// Some of its changes are in the user's files, and can still be undone.
  bool has_landed = false;
};

/// Adds an attempt or brings it up to date, except for whether it is picked.
void save_attempt(store::Database& database, const Attempt& attempt);
/// Makes an attempt its folder's latest session, and the only picked one of its contest.
void pick_attempt(store::Database& database, const Attempt& attempt);

/// Returns the attempts of the latest contest that a session has started or is part of, or else of
/// the latest in `folder` or above it. Throws if there is none.
std::vector<Attempt> find_contest(store::Database& database, const std::string& session_id,
                                  const std::string& folder);
/// Throws, naming the numbers that there are, if no attempt has this one.
const Attempt& attempt_numbered(const std::vector<Attempt>& contest, std::string_view number);

/// Whether the last work in `folder`, or else in the nearest folder above it that has any, was a
/// contest in which nothing is picked yet.
bool awaits_pick(store::Database& database, const std::string& folder);

}  // namespace galley::session
