#pragma once

#include "session/session.hpp"

namespace galley::session {

/// While it lives, a front end gets a `PortListening` event, during and between prompts, for each
/// port on which a background command starts listening. Destroy it before either argument.
class PortOffers {
 public:
  PortOffers(const Session& session, frontend::Frontend& frontend);

 private:
  workspace::PortWatcher::Subscription subscription_;
};

}  // namespace galley::session
