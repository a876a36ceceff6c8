#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "model/offers.hpp"

namespace galley::acp {

/// The models that the user's servers offer, for a client's picker. Any thread may use it.
///
/// Clients check their own `--model` or default model against the list that opens a session, and
/// servers can be slow. So the last list is kept on disk, and renewed in the background.
class ModelList {
 public:
  /// Waits briefly for the servers, but only if this configuration has never had a list.
  explicit ModelList(std::shared_ptr<const config::Config> config);

  std::vector<model::Offer> offers();
  /// Has `listener` called, on any thread, if the list comes to differ from the last `offers()`.
  void watch(std::function<void()> listener);

 private:
  void renew(const config::Config& config, const std::stop_token& stop);
  void tell_listener();

  const std::string file_name_;
  std::mutex mutex_;
  std::condition_variable renewed_;
  /// Each offer is a line: its choice, a tab and its description.
  std::string lines_;
  std::string lines_given_;
  bool is_renewed_ = false;
  std::function<void()> listener_;
  std::jthread renewal_;
};

}  // namespace galley::acp
