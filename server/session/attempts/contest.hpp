#pragma once

#include "session/attempts/attempt_store.hpp"
#include "session/session.hpp"

namespace galley::session {

inline constexpr size_t attempt_limit = 8;

struct ContestRequest {
  /// If it is unset, there is one attempt for each of `models`.
  std::optional<size_t> count;
  /// The choices of the first attempts. The others take that of `options`.
  std::vector<std::string> models;
  /// What each session is opened with. If that names a stored session, each attempt is a fork of
  /// it, with a copy of its draft.
  Options options;
  /// Any text that goes to the model. It gives the sessions their titles.
  std::string task;
};

/// Owns sessions that do the same task at once, each in a draft of its own from which nothing lands
/// by itself. One thread calls it.
class Contest {
 public:
  /// Opens and stores the sessions. If one cannot be opened, it throws and keeps none.
  explicit Contest(const ContestRequest& request);
  /// Deletes the sessions again, unless they have run.
  ~Contest();
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;

  const Session& first_session() const { return *sessions_.front(); }
  /// Returns once every attempt has ended, and closes the sessions.
  std::vector<Attempt> run(const agent::Prompt& prompt, const agent::Turn& turn) &&;

 private:
  void add(const Options& options, const std::string& contest, const std::string& task);
  void delete_all();

  store::Database database_ = store::open();
  std::vector<std::unique_ptr<Session>> sessions_;
  std::vector<Attempt> attempts_;
};

/// Returns `done` if any attempt is done, unless the user has stopped them.
agent::Stop ending_of(const std::vector<Attempt>& contest, const std::stop_token& stop);

}  // namespace galley::session
