#pragma once

#include <atomic>
#include <thread>

#include "agent/context.hpp"
#include "guest/connection/mailbox.hpp"
#include "guest/connection/offers.hpp"
#include "guest/launch/launch.hpp"
#include "process/program.hpp"
#include "process/service.hpp"

namespace galley::guest {

/// The guest wants the user to log in, which only its own terminal interface can do.
class LoginNeeded : public Error {
 public:
  LoginNeeded(const config::Guest& guest, std::string_view said);

  const char* guest_name() const { return name_.what(); }

 private:
  /// Unlike a string, this can be copied without throwing.
  std::runtime_error name_;
};

/// How much of the draft a guest may write, in the session's present mode.
sandbox::Access access_for_guest(const agent::AgentContext& context);

/// A guest runs a project's hooks and servers as it starts there, with its login in their reach. So
/// a `preview`, which only learns its options, starts in the guest's own home and is read-only.
enum class Purpose : std::uint8_t { work, preview };

/// One run of a guest as an ACP agent. It owns the process and the thread that reads its messages.
/// Any thread may call it.
class GuestProcess {
 public:
  GuestProcess(const agent::AgentContext& context, config::Guest guest, Purpose purpose,
               Offers& offers);
  ~GuestProcess();
  GuestProcess(const GuestProcess&) = delete;
  GuestProcess& operator=(const GuestProcess&) = delete;

  const config::Guest& guest() const { return guest_; }
  Purpose purpose() const { return purpose_; }
  const std::string& folder() const { return launch_.command().folder; }
  sandbox::Access access() const { return launch_.command().access; }
  const std::vector<sandbox::SshServer>& ssh_servers() const { return ssh_servers_; }
  const std::vector<std::string>& notices() const { return launch_.notices(); }
  acp::client::Connection& connection() { return connection_; }
  Mailbox& mailbox() { return mailbox_; }

  bool has_current_environment() const {
    return environment_revision_ == context_.runtime.environment().revision();
  }
  bool has_ended() const { return !end_reason_.get().empty(); }
  /// Whether it has been killed because the session may no longer write, in a turn or between two.
  bool has_lost_access() const { return has_lost_access_; }
  /// Returns once it is gone, with all that it started. The result gives the first reason that it
  /// had to end, such as "did not answer", and the last that it printed.
  Error kill(const std::string& reason);
  /// Throws, in words for the user, what a request to the guest has thrown.
  [[noreturn]] void explain(const std::exception_ptr& failure);

 private:
  sandbox::Command command() const;
  void read();
  void enforce_access();
  void end(const std::string& reason);
  void take_update(acp::client::Update update);
  void take_stray_line(std::string_view line, std::string_view fault);
  void log(std::string_view bytes);

  const agent::AgentContext& context_;
  const config::Guest guest_;
  const Purpose purpose_;
  Offers& offers_;
  const Launch launch_;
  const size_t environment_revision_ = context_.runtime.environment().revision();
  const std::vector<sandbox::SshServer> ssh_servers_;
  process::Channel channel_;
  acp::client::Connection connection_{channel_.ours.get()};
  Mailbox mailbox_;
  Synchronized<std::string> end_reason_;
  std::atomic<bool> has_lost_access_ = false;
  /// The end of its errors, and of the lines that were no message.
  Synchronized<std::string> log_;
  /// How much of such lines has come since its last update. Only the reading thread uses it.
  size_t stray_bytes_ = 0;
  std::jthread reader_;
  /// Destroyed first, since the process's exit is what ends `reader_`.
  process::Service service_;
};

}  // namespace galley::guest
