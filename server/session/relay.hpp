#pragma once

#include "base/text.hpp"
#include "session/frontend.hpp"

namespace galley::session {

/// A sub-agent's front end. Its finished calls and its questions go on to the session's, with its
/// name on them, and its words stay with it.
class Relay final : public Frontend {
 public:
  /// `activity` is kept at its latest call, with the draft's mutex held.
  Relay(Frontend& session, std::string name, std::string& activity)
      : session_(session), name_(std::move(name)), activity_(activity) {}

  void on_notice(std::string_view text) override {
    session_.on_subagent_call(named({.id = random_id(), .card = {.title = std::string(text)}}), {});
  }
  void on_call(const Call& call) override { activity_ = call.card.title; }
  void on_call_finished(const Call& call, const tools::Result& result) override {
    if (!result.todos) session_.on_subagent_call(named(call), result);
  }
  void on_options() override { session_.on_options(); }
  Approval approve(const Call& call, const Question& question,
                   const std::stop_token& stop) override {
    return session_.approve(named(call), question, stop);
  }
  /// It can ask for the host itself, which has its name on it.
  Choice offer_host(const std::string& /*host*/, const std::stop_token& /*stop*/) override {
    return Choice::unattended;
  }

  void on_text(std::string_view /*text*/) override {}
  void on_thought(std::string_view /*text*/) override {}
  void on_call_running(const Call& /*call*/) override {}
  void on_call_output(const Call& /*call*/, std::string_view /*bytes*/) override {}
  void on_subagent_call(const Call& /*call*/, const tools::Result& /*result*/) override {}
  void on_mode(policy::Mode /*mode*/) override {}
  void on_usage(const Fill& /*fill*/) override {}
  void on_todos(const std::vector<tools::Todo>& /*todos*/) override {}
  void on_listing(std::string_view /*text*/) override {}
  std::vector<Prompt> take_steering() override { return {}; }

  // These are the session's own to ask.
  bool approve_trust(const std::string& /*path*/, const std::string& /*text*/,
                     const std::stop_token& /*stop*/) override {
    return false;
  }
  bool approve_rewind(const RewindQuestion& /*question*/,
                      const std::stop_token& /*stop*/) override {
    return false;
  }
  PlanAnswer approve_plan(const std::string& /*plan*/, const std::string& /*path*/,
                          const std::stop_token& /*stop*/) override {
    return {};
  }
  void review(Review& /*review*/, const std::stop_token& /*stop*/) override {}

 private:
  Call named(Call call) const {
    call.agent = name_;
    return call;
  }

  Frontend& session_;
  std::string name_;
  std::string& activity_;
};

}  // namespace galley::session
