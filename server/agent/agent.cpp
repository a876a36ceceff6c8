#include "agent/agent.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "agent/approvals/ssh_servers.hpp"
#include "agent/loop.hpp"
#include "agent/mcp_servers.hpp"
#include "agent/modes.hpp"
#include "agent/notices.hpp"
#include "agent/prompts.hpp"
#include "agent/surroundings/git_state.hpp"
#include "agent/surroundings/surroundings.hpp"
#include "agent/timed_frontend.hpp"
#include "agent/tool_runner.hpp"
#include "base/text.hpp"
#include "conversation/compaction.hpp"
#include "frontend/copy_progress.hpp"
#include "model/image.hpp"
#include "secrets/files.hpp"
#include "tools/reading/long_output.hpp"

namespace galley::agent {
namespace {

constexpr int cut_call_retries = 2;
constexpr const char* cut_call_note =
    "Your last reply reached the limit on output tokens while you were writing a tool call. "
    "None of its calls has run. Do the same in smaller calls, one to a reply: write a long file in "
    "parts.";

}  // namespace

/// Connects `run_loop` to the agent's model, tools and sub-agents, for one turn.
class Agent::ActiveTurn final : private LoopHost {
 public:
  ActiveTurn(Agent& agent, const Turn& turn)
      : agent_(agent),
        conversation_(agent.context_.conversation),
        frontend_(turn.frontend, time_limit_),
        turn_{frontend_, turn.stop, turn.take_steering},
        runner_(agent.context_, agent.tools_, agent.recorder_, turn_) {
    agent_.subagents_.begin_turn(turn);
  }
  ~ActiveTurn() override { agent_.subagents_.end_turn(); }
  ActiveTurn(const ActiveTurn&) = delete;
  ActiveTurn& operator=(const ActiveTurn&) = delete;

  TurnResult run(Task task) {
    const std::stop_callback on_stop(turn_.stop, [this] { work_.request_stop(); });
    if (conversation_.unlink_guest())
      conversation_.tell_model(
          "Another agent has answered until now, and you do not see its calls. Read files again "
          "before you edit them.");
    runner_.catch_up();
    const policy::Mode first_mode = adopt_mode(agent_.context_, turn_);
    agent_.subagents_.take_new_reports();
    tell_surroundings(task);
    deliver_notices();
    if (!task.text.empty() || !conversation_.read(&conversation::History::pending_notes).empty())
      conversation_.add_user_message(task.text, std::move(task.images));
    const Stop ending = let_model_work();
    if (ending != Stop::cancelled) runner_.catch_up();
    return {ending, runner_.mode().value_or(first_mode)};
  }

 private:
  void tell_surroundings(const Task& task) {
    tell_date_and_system(agent_.context_);
    tell_ssh_servers(agent_.context_);
    agent_.show_once(tell_changed_instructions(agent_.context_), frontend_);
    git_.begin(turn_.stop);
    // An empty task goes on with the user's last prompt.
    if (!task.text.empty()) tell_open_file(agent_.context_, task.open_file);
  }

  /// The first call makes a mirror's copy. Git's status must be read before that call changes it.
  void read_status_on_mirror(const std::stop_token& stop) {
    try {
      agent_.context_.workspace.prepare(frontend::copy_progress(frontend_, stop));
    } catch (const std::exception&) {
      // The call meets the same fault, and reports it.
      return;
    }
    git_.read_status(stop);
  }

  /// Call it before adding a message, which takes the model's notices along.
  void deliver_notices() {
    show_notices(agent_.context_, frontend_);
    pass_notices_to_model(agent_.context_);
    tell_server_instructions(agent_.context_);
    agent_.recorder_.mention_conflicts();
  }

  Stop let_model_work() {
    const std::chrono::seconds limit = agent_.context_.runtime.config()->turn_timeout;
    time_limit_.start(limit);
    const Stop ending = run_loop(*this, frontend_, work_.get_token());
    time_limit_.pause();
    agent_.subagents_.end_turn();
    conversation_.close_open_calls("Not run: the turn was stopped.");
    if (turn_.stop.stop_requested()) return Stop::cancelled;
    if (!work_.stop_requested()) return ending;
    frontend_.on_notice(fmt::format("Stopped after {} s, the limit that agent.turn_timeout_s sets.",
                                    limit.count()));
    return Stop::cut_off;
  }

  model::Reply ask_model(const std::stop_token& stop) override {
    if (!wait_for_subagents(stop)) return {.finish = model::Finish::stopped};
    pass_on_reports();
    for (int retries = 0;; ++retries) {
      model::Reply reply = agent_.prepared_model({frontend_, stop}).ask(frontend_, stop);
      report_servers(agent_.context_, frontend_);
      frontend_.emit(agent_.model_.usage(stop));
      if (reply.has_cut_call) conversation_.tell_model("", cut_call_note);
      if (!reply.has_cut_call || retries == cut_call_retries || stop.stop_requested()) return reply;
      frontend_.on_notice(
          "The model's token limit cut off a call, which has not run. Asking for smaller steps.");
      conversation_.add_user_message("");
    }
  }

  CallResult run(const model::ToolCall& call, const std::stop_token& stop) override {
    const std::int64_t context = agent_.model_.context_size(stop);
    agent_.tools_.result_limit =
        context == 0 ? std::string::npos : conversation::bytes_for(context, 0.25);
    if (git_.waits_for_copy()) read_status_on_mirror(stop);
    tools::Result result = runner_.run(call, stop);
    return {
        .text = conversation::fit_result(result.text, context, tools::output_folder(agent_.tools_)),
        .failed = result.failed,
        .stops_turn = runner_.was_stopped(),
        .is_polling = result.is_polling,
        .images = std::move(result.images)};
  }

  void answer(const model::ToolCall& call, CallResult result) override {
    git_.tell_status_if_ready();
    deliver_notices();
    conversation_.add_tool_result(call.id, result.text, result.failed, std::move(result.images));
  }

  bool take_steering() override {
    const std::vector<Prompt> prompts =
        turn_.take_steering ? turn_.take_steering() : std::vector<Prompt>();
    for (const Prompt& prompt : prompts) {
      Task task = Task::of(prompt);
      task.prompted.begins_turn = false;
      agent_.context_.workspace.secrets().refresh();
      conversation_.secrets().add(task.secrets);
      conversation_.add(std::move(task.prompted));
      if (task.open_file) tell_open_file(agent_.context_, task.open_file);
      deliver_notices();
      conversation_.add_user_message(task.text, std::move(task.images));
    }
    return !prompts.empty();
  }

  bool expects_reports() override {
    Subagents& subagents = agent_.subagents_;
    if ((!subagents.outlast_turns() && subagents.await_all() > 0) || pass_on_reports()) return true;
    if (!runner_.run_turn_end_hooks(work_.get_token())) return false;
    deliver_notices();
    conversation_.add_user_message("");
    return true;
  }

  /// Sub-agents have time limits of their own, which leave out the time that the user takes.
  bool wait_for_subagents(const std::stop_token& stop) {
    const Countdown::Pause pause(time_limit_);
    return agent_.subagents_.wait(stop);
  }

  /// Sends the reports that have not gone along with a tool's result. Returns whether there were
  /// any.
  bool pass_on_reports() {
    if (!agent_.subagents_.take_new_reports()) return false;
    if (conversation_.read(&conversation::History::pending_notes).empty()) return false;
    deliver_notices();
    conversation_.add_user_message("");
    return true;
  }

  Agent& agent_;
  conversation::Conversation& conversation_;
  /// Ends the model's work when the user stops the turn or time is up. A review can still follow.
  std::stop_source work_;
  Countdown time_limit_{[this] { work_.request_stop(); }};
  TimedFrontend frontend_;
  const Turn turn_;
  ToolRunner runner_;
  GitState git_{agent_.context_, agent_.is_git_slow_};
};

Task Task::of(const Prompt& prompt) {
  std::string attached;
  secrets::Secrets found;
  for (const auto& [uri, content] : prompt.attachments) {
    attached += fmt::format("The text of {}:\n{}\n\n", uri, content);
    // A selection's address ends in its lines.
    const std::string path = url_decoded(uri.substr(0, uri.find_first_of("#?")));
    std::ranges::move(secrets::secrets_in_file(path, content), std::back_inserter(found));
  }
  std::string text(trim(fmt::format("{}\n\n{}", prompt.typed, attached)));
  if (text.empty() && prompt.images.empty()) throw Error("The prompt is empty.");
  std::vector<model::Image> fitted;
  std::ranges::transform(prompt.images, std::back_inserter(fitted), model::fit_image);
  const std::string images =
      prompt.images.empty() ? "" : fmt::format(" [{}]", count_of(prompt.images.size(), "image"));
  return {{std::string(trim(prompt.typed + images))},
          text.empty() ? "See the image." : std::move(text),
          std::move(fitted),
          std::move(found),
          prompt.open_file};
}

Agent::Agent(AgentContext context, AgentOptions options)
    : context_(std::move(context)),
      options_(std::move(options)),
      tools_{.workspace = context_.workspace,
             .runtime = context_.runtime,
             .fetch_reach = [this] { return context_.settings.get().fetch_reach; },
             .editor = options_.editor,
             .subagents = context_.is_subagent() ? nullptr : &subagents_},
      subagents_(context_, std::bind_front(&Agent::make_subagent, this),
                 options_.subagents_outlast_turns) {}

std::unique_ptr<TurnDriver> Agent::make_subagent(const AgentContext& context) const {
  auto subagent = std::make_unique<Agent>(context, options_);
  subagent->choice_ = choice_;
  subagent->tools_.reviewed_commit = tools_.reviewed_commit;
  return subagent;
}

void Agent::prepare(const Task& task, const Turn& turn) {
  if (context_.conversation.take_was_redone()) reset_to_conversation();
  const std::int64_t size = prepared_model(turn).model().context_size(turn.stop);
  // No compaction could make room for such a prompt, and cutting it would change the task.
  if (size != 0 && task.text.size() > conversation::bytes_for(size, 1.5)) {
    throw Error(
        "The prompt has {}, which cannot fit in the model's context of {} tokens. Put it in a file "
        "for the model to read.",
        size_text(task.text.size()), size);
  }
  context_.conversation.close_open_calls(interrupted_call);
}

TurnResult Agent::run(Task task, const Turn& turn) {
  return ActiveTurn(*this, turn).run(std::move(task));
}

ModelConnection& Agent::prepared_model(const Turn& turn) {
  start_servers(context_);
  // A guest that is chosen during a turn takes over with the next one.
  const std::string chosen = context_.settings.get().model;
  if (!chosen.starts_with(config::guest_choice_prefix)) choice_ = chosen;
  if (!model_.is_connected_to(choice_)) model_.connect(choice_, turn);
  if (system_prompt_.empty()) system_prompt_ = build_system_prompt(turn.frontend);
  tools_.model_name = model_.model().name();
  std::vector<model::ToolSpec> specs = tools::specs_for(tools_);
  for (model::ToolSpec& spec : mcp_specs(context_)) {
    spec.description = context_.conversation.without_secrets(spec.description);
    std::string parameters = context_.conversation.without_secrets(spec.parameters);
    if (parameters != spec.parameters)
      spec.parameters = Json::accept(parameters) ? std::move(parameters) : R"({"type": "object"})";
    specs.push_back(std::move(spec));
  }
  model_.set_system_prompt(system_prompt_, std::move(specs));
  report_servers(context_, turn.frontend);
  return model_;
}

std::string Agent::build_system_prompt(frontend::Frontend& frontend) {
  if (!sandbox::find_program("rg", sandbox::current_environment()))
    frontend.on_notice(
        "rg is missing, so listing and searching will fail: sudo apt install ripgrep");
  std::vector<std::string> notices;
  tools_.skills =
      tools::find_skills(tools_.jail, context_.runtime.user(), unless_denied(context_), notices);
  show_once(notices, frontend);
  return system_prompt(tools_.jail.roots(), first_instructions(context_), tools_.skills);
}

void Agent::show_once(const std::vector<std::string>& notices, frontend::Frontend& frontend) {
  for (const std::string& notice : notices) {
    if (!context_.is_subagent() && shown_notices_.insert(notice).second) frontend.on_notice(notice);
  }
}

void Agent::reset_to_conversation() {
  tools_.seen = context_.conversation.read(&conversation::History::seen);
  system_prompt_.clear();
}

}  // namespace galley::agent
