#pragma once

#include <set>
#include <utility>

#include "frontend/frontend.hpp"
#include "guest/connection/guest_process.hpp"

namespace galley::guest {

/// Whether the user has set `agent.turn_timeout_s`, as opposed to leaving the default.
bool has_set_time_limit(const config::Config& config);

/// The guest's own session behind one of Galley's. It starts the guest, and starts it anew and
/// resumes its session whenever it has ended or needs other access. One thread at a time calls it.
class GuestSession {
 public:
  GuestSession(const agent::AgentContext& context, Offers& offers)
      : context_(context), offers_(offers) {}

  /// Returns a guest that is ready for a prompt, and has the options that the user has chosen.
  GuestProcess& ready(const config::GuestChoice& choice, frontend::Frontend& frontend,
                      const std::stop_token& stop, Purpose purpose = Purpose::work);
  void stop() { process_.reset(); }

  const std::string& id() const { return id_; }
  const acp::client::Capabilities& capabilities() const { return capabilities_; }
  /// Whether the guest has yet to hear of the conversation so far.
  bool is_new() const { return is_new_; }
  /// Stores that the guest's session now has the conversation, so that it is resumed from now on.
  void mark_told();
  /// Returns the notices about the guest that the user has not seen.
  std::vector<std::string> take_notices() { return std::exchange(notices_, {}); }

 private:
  std::string stored_id(const config::Guest& guest) const;
  bool can_keep_process(const config::Guest& guest, Purpose purpose) const;
  void end_process();
  void start(const config::Guest& guest, Purpose purpose, const acp::client::Deadline& deadline);
  bool resume(acp::OpenSession request, const acp::client::Deadline& deadline);
  void adopt(acp::client::OpenedSession opened, bool is_new);
  void send_choices(const config::GuestChoice& choice, const acp::client::Deadline& deadline);
  void send_choice(const acp::client::Option& option, const std::string& value,
                   const acp::client::Deadline& deadline);
  void notice_once(const std::string& text);

  const agent::AgentContext& context_;
  Offers& offers_;
  std::unique_ptr<GuestProcess> process_;
  acp::client::Capabilities capabilities_;
  /// Empty until a session is open.
  std::string id_;
  bool is_new_ = true;
  /// The `MODEL` of `agent:NAME:MODEL` that this process was last sent.
  std::string sent_model_;
  std::vector<std::string> notices_;
  std::set<std::string> given_notices_;
};

}  // namespace galley::guest
