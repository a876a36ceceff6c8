#include "session/attempts/attempt_frontend.hpp"

#include <fmt/core.h>

#include <optional>

#include "base/text.hpp"

namespace galley::session {

frontend::Call AttemptFrontend::labelled(frontend::Call call) const {
  call.agent = fmt::format("Attempt {}{}{}", number_, call.agent.empty() ? "" : "/", call.agent);
  call.is_of_attempt = true;
  return call;
}

void AttemptFrontend::show(const std::string& title, const tools::Result& result) {
  const frontend::Call call = labelled({.id = random_id(), .card = {.title = title}});
  shared_.emit(frontend::CallFinished{call, result});
}

void AttemptFrontend::handle(const frontend::Event& event) {
  if (const auto* notice = std::get_if<frontend::Notice>(&event)) {
    show(std::string(notice->text), {});
  } else if (const auto* usage = std::get_if<frontend::ContextUsage>(&event)) {
    model_.update([&](std::string& model) { model = usage->model; });
  } else if (const auto* finished = std::get_if<frontend::CallFinished>(&event)) {
    const frontend::Call call = labelled(finished->call);
    if (!finished->result.todos) shared_.emit(frontend::CallFinished{call, finished->result});
  }
}

/// A review is not passed on, since nothing of an attempt may land before the user has picked it.
frontend::Answer AttemptFrontend::answer(const frontend::Question& question,
                                         const std::stop_token& stop) {
  using namespace frontend;
  if (const auto* asked = std::get_if<CallQuestion>(&question)) {
    const Call call = labelled(asked->call);
    return ask_in_turn(
        CallQuestion{call, asked->reason, asked->edits, asked->rememberable, asked->all_commands},
        stop);
  }
  if (const auto* asked = std::get_if<AccessQuestion>(&question)) {
    const Call call = labelled(asked->call);
    return ask_in_turn(
        AccessQuestion{call, asked->kind, asked->subject, asked->detail, asked->approvals}, stop);
  }
  if (const auto* asked = std::get_if<ModelQuestion>(&question)) {
    const Call call = labelled(asked->call);
    const std::string text = fmt::format("{} asks: {}", call.agent, asked->text);
    return ask_in_turn(ModelQuestion{call, text, asked->choices}, stop);
  }
  return {Choice::unattended};
}

frontend::Answer AttemptFrontend::ask_in_turn(const frontend::Question& question,
                                              const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  frontend::Answer given{frontend::Choice::stop};
  try {
    const StoppableMutex::Lock lock(questions_, StoppableMutex::Sharing::exclusive, stop);
    given = shared_.ask(question, stop);
  } catch (const std::exception&) {
    if (!stop.stop_requested()) throw;
  }
  const auto waited = std::chrono::steady_clock::now() - start;
  milliseconds_in_questions_ += std::chrono::floor<std::chrono::milliseconds>(waited).count();
  return given;
}

}  // namespace galley::session
