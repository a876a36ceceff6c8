#pragma once

#include "base/synchronized.hpp"
#include "session/port_offers.hpp"

namespace galley::cli {

/// Offers to forward each port that a background command opens. An offer is no question, so it
/// never takes the keyboard or holds up the agent. Any thread may call it.
class PortNotices final : private frontend::Frontend {
 public:
  /// With `has_key`, the offers name Ctrl-O.
  PortNotices(const session::Session& session, frontend::Frontend& shown_by, bool has_key)
      : session_(session), shown_by_(shown_by), has_key_(has_key) {}

  /// Forwards the ports that have been offered since the last call, and prints their addresses.
  void accept_offers();

 private:
  void handle(const frontend::Event& event) override;
  frontend::Answer answer(const frontend::Question& /*question*/,
                          const std::stop_token& /*stop*/) override {
    return {frontend::Choice::unattended};
  }

  const session::Session& session_;
  frontend::Frontend& shown_by_;
  const bool has_key_;
  Synchronized<std::vector<sandbox::Port>> offered_;
  session::PortOffers offers_{session_, *this};
};

}  // namespace galley::cli
