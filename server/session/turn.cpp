#include "session/turn.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "conversation/compaction.hpp"
#include "galley/sandbox/error.hpp"
#include "model/image.hpp"
#include "session/call_runner.hpp"
#include "session/model_step.hpp"
#include "session/modes.hpp"
#include "session/prompts.hpp"

namespace galley::session {
namespace {

using agent::Stop;
using policy::Mode;

class Turn final : private agent::Host {
 public:
  Turn(State& state, Frontend& frontend, const std::stop_token& stop)
      : state_(state), frontend_(frontend), stop_(stop), calls_(state, frontend, stop) {
    state_.turn_clock = &time_limit_;
  }
  ~Turn() override {
    state_.turn_clock = nullptr;
    state_.outlasts_turns ? state_.subagents.stop_foreground() : state_.subagents.stop_all();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  Stop run(Task task) {
    const std::stop_callback on_stop(stop_, [this] { work_.request_stop(); });
    if (!state_.outlasts_turns) state_.subagents.tie_to(stop_);
    begin(std::move(task.prompted));
    for (;; task = {}) {
      mode_ = settle_mode(state_, frontend_, stop_);
      state_.subagents.take_news();
      state_.conversation.say(task.text, std::move(task.images));
      const Stop ending = let_model_work();
      if (ending == Stop::cancelled || state_.parent != nullptr) return ending;
      const bool goes_on = conclude(ending);
      if (stop_.stop_requested()) return Stop::cancelled;
      if (!goes_on || work_.stop_requested()) return ending;
    }
  }

 private:
  void begin(conversation::Prompted prompted) {
    state_.conversation.close_open_calls(interrupted_call);
    if (state_.parent != nullptr) {
      state_.conversation.add(std::move(prompted));
      return;
    }
    if (!state_.record.is_side_chat) {
      if (!state_.workspace.is_floor_taken()) state_.workspace.draft().sync_thoroughly();
      prompted.checkpoint = state_.workspace.draft().checkpoint(state_.record.id);
    }
    state_.conversation.add(std::move(prompted));
    calls_.catch_up();
  }

  Stop let_model_work() {
    const std::chrono::seconds limit = state_.workspace.config().turn_timeout;
    time_limit_.start(limit);
    const Stop ending = agent::run_loop(*this, frontend_, work_.get_token());
    time_limit_.pause();
    state_.subagents.stop_foreground();
    state_.conversation.close_open_calls("Not run: the turn was stopped.");
    if (stop_.stop_requested()) return Stop::cancelled;
    if (!work_.stop_requested()) return ending;
    frontend_.on_notice(fmt::format("Stopped after {} s, the limit that agent.turn_timeout_s sets.",
                                    limit.count()));
    return Stop::cut_off;
  }

  /// Returns whether the model should go on.
  bool conclude(Stop ending) {
    calls_.catch_up();
    // A mode that the model has not been told of did not shape its answer.
    const bool has_plan =
        mode_ == Mode::plan && state_.shared->mode == Mode::plan && ending == Stop::done;
    if (has_plan) return hold_plan_approval(state_, frontend_, stop_);
    return !policy::is_read_only(state_.shared->mode) && hold_review(state_, frontend_, stop_);
  }

  model::Reply ask_model(const std::stop_token& stop) override {
    if (!wait_for_subagents(stop)) return {.finish = model::Finish::stopped};
    if (state_.subagents.take_news() && has_asides()) state_.conversation.say("");
    return session::ask_model(state_, frontend_, stop);
  }

  agent::CallResult run(const model::ToolCall& call, const std::stop_token& stop) override {
    const tools::Result result = calls_.run(call, stop);
    mode_ = calls_.mode();
    return {conversation::fit_result(result.text, context_size(state_, stop)), result.failed,
            calls_.was_stopped()};
  }

  void answer(const model::ToolCall& call, const std::string& text) override {
    state_.conversation.answer(call.id, text);
  }

  bool take_steering() override {
    const std::vector<Prompt> prompts = frontend_.take_steering();
    for (const Prompt& prompt : prompts) {
      Task task = Task::of(prompt);
      task.prompted.begins_turn = false;
      state_.conversation.add(std::move(task.prompted));
      state_.conversation.say(task.text, std::move(task.images));
    }
    return !prompts.empty();
  }

  bool expects_reports() override {
    if (!state_.outlasts_turns && state_.subagents.await_all() > 0) return true;
    if (!state_.subagents.take_news() || !has_asides()) return false;
    state_.conversation.say("");
    return true;
  }

  /// They have time limits of their own, which spare the time that the user takes.
  bool wait_for_subagents(const std::stop_token& stop) {
    const Countdown::Pause pause(time_limit_);
    return state_.subagents.wait(stop);
  }

  bool has_asides() const { return !state_.conversation.history().asides.empty(); }

  State& state_;
  Frontend& frontend_;
  std::stop_token stop_;
  CallRunner calls_;
  /// The one that the model was last told of.
  Mode mode_ = Mode::ask;
  /// Ends the model's work, at the user's word or when time is up. A review can still follow.
  std::stop_source work_;
  Countdown time_limit_{[this] { work_.request_stop(); }};
};

/// No compaction could make room for it, and cutting it would change the task.
void require_fit(State& state, const Task& task, const std::stop_token& stop) {
  const std::int64_t context = state.model->context_size(stop);
  if (context == 0 || task.text.size() <= conversation::bytes_for(context, 1.5)) return;
  throw Error(
      "The prompt has {}, which cannot fit in the model's context of {} tokens. Put it in a file "
      "for the model to read.",
      size_text(task.text.size()), context);
}

}  // namespace

Task Task::of(const Prompt& prompt) {
  std::string text(trim(fmt::format("{}\n\n{}", prompt.typed, prompt.attachments)));
  if (text.empty() && prompt.images.empty()) throw Error("The prompt is empty.");
  std::ranges::for_each(prompt.images, model::check_image);
  const std::string images =
      prompt.images.empty() ? "" : fmt::format(" [{}]", count_of(prompt.images.size(), "image"));
  return {{std::string(trim(prompt.typed + images))},
          text.empty() ? "See the image." : std::move(text),
          prompt.images};
}

Stop run_assignment(State& state, Frontend& frontend, const std::string& task,
                    const std::stop_token& stop) {
  prepare_model(state, frontend, stop);
  state.conversation.tell_for_good("role", subagent_instructions);
  return Turn(state, frontend, stop).run({{task}, task});
}

Stop run_turn(State& state, Frontend& frontend, Task task, const std::stop_token& stop) {
  prepare_model(state, frontend, stop);
  require_fit(state, task, stop);
  if (state.shared->mode != Mode::review) state.record.is_minor = false;
  state.keep(task.prompted.typed);
  try {
    return Turn(state, frontend, stop).run(std::move(task));
  } catch (const std::exception& failure) {
    if (!state.workspace.draft().has_changes_to_review()) throw;
    throw Error("{}\nThe draft is kept.", failure.what());
  }
}

}  // namespace galley::session
