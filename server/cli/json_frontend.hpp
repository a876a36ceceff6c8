#pragma once

#include "session/session.hpp"

namespace galley::cli {

/// Prints a turn as one JSON object per line. It refuses what would ask, and keeps the draft.
class JsonFrontend final : public session::Frontend {
 public:
  void on_text(std::string_view text) override;
  void on_thought(std::string_view text) override;
  void on_notice(std::string_view text) override;
  void on_call(const session::Call& call) override;
  void on_call_running(const session::Call& /*call*/) override {}
  void on_call_output(const session::Call& /*call*/, std::string_view /*bytes*/) override {}
  void on_call_finished(const session::Call& call, const tools::Result& result) override;
  void on_mode(policy::Mode /*mode*/) override {}
  void on_options() override {}
  void on_usage(const session::Fill& fill) override;
  void on_subagent_call(const session::Call& call, const tools::Result& result) override;
  void on_todos(const std::vector<tools::Todo>& todos) override;
  std::vector<session::Prompt> take_steering() override { return {}; }
  void on_listing(std::string_view text) override { on_notice(text); }

  session::Approval approve(const session::Call& /*call*/, const session::Question& /*question*/,
                            const std::stop_token& /*stop*/) override {
    return {session::Choice::unattended};
  }
  session::Choice offer_host(const std::string& /*host*/,
                             const std::stop_token& /*stop*/) override {
    return session::Choice::unattended;
  }
  bool approve_trust(const std::string& /*path*/, const std::string& /*text*/,
                     const std::stop_token& /*stop*/) override {
    return false;
  }
  bool approve_rewind(const session::RewindQuestion& /*question*/,
                      const std::stop_token& /*stop*/) override {
    return false;
  }
  session::PlanAnswer approve_plan(const std::string& /*plan*/, const std::string& /*path*/,
                                   const std::stop_token& /*stop*/) override {
    return {};
  }
  void review(session::Review& /*review*/, const std::stop_token& /*stop*/) override {}
};

void print_json_start(const session::Session& session);
void print_json_end(const session::Session& session, agent::Stop ending);
void print_json_listing(const session::Listing& listing);
void print_json_error(std::string_view message);

}  // namespace galley::cli
