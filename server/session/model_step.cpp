#include "session/model_step.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "conversation/compaction.hpp"
#include "galley/sandbox/error.hpp"
#include "model/choice.hpp"
#include "session/mcp_servers.hpp"
#include "session/prompts.hpp"

namespace galley::session {
namespace {

constexpr int overflow_retries = 3;

std::int64_t tokens_used(const State& state) {
  return conversation::tokens_in(state.conversation.history(), state.tools);
}

/// Returns the system prompt.
std::string look_around(State& state, Frontend& frontend) {
  if (!sandbox::find_program("rg", sandbox::current_environment())) {
    frontend.on_notice(
        "rg is missing, so listing and searching will fail: sudo apt install ripgrep");
  }
  state.bench.skills = tools::find_skills(state.bench.jail, state.bench.user);
  return system_prompt(state.bench);
}

/// The prompt stays, but the tools of MCP servers come and go.
void brief(State& state, Frontend& frontend) {
  const std::string prompt = state.tools.empty()
                                 ? look_around(state, frontend)
                                 : state.conversation.history().messages.front().text;
  std::vector<model::ToolSpec> specs = tools::specs_for(state.bench);
  std::ranges::move(mcp_specs(state), std::back_inserter(specs));
  if (specs == state.tools) return;
  std::string description;
  for (const auto& [name, purpose, parameters] : specs) {
    description += fmt::format("{}{}{}", name, purpose, parameters);
  }
  state.conversation.brief(prompt, description);
  state.tools = std::move(specs);
}

void compact(State& state, Frontend& frontend, const conversation::Compaction& compaction,
             const std::stop_token& stop) {
  const std::int64_t before = tokens_used(state);
  std::optional<conversation::Compacted> compacted;
  {
    // A copy, since the user's decisions may add to it meanwhile.
    const conversation::History history = state.conversation.history();
    const Unlocked unlocked(state);
    compacted = conversation::compact(history, compaction, frontend, stop);
  }
  if (!compacted) return;
  state.conversation.add(*std::move(compacted));
  frontend.on_notice(fmt::format("Compacted the conversation, from about {} to {} tokens.",
                                 short_count(before), short_count(tokens_used(state))));
}

model::Reply complete(State& state, Frontend& frontend, const std::stop_token& stop) {
  const Unlocked unlocked(state);
  return state.model->complete(state.conversation.history().messages, state.tools, frontend, stop);
}

model::Reply complete_within_context(State& state, Frontend& frontend,
                                     const std::stop_token& stop) {
  const std::int64_t learnt_before = state.learnt_context;
  for (int retries = 0;; ++retries) {
    try {
      return complete(state, frontend, stop);
    } catch (const model::Overflow& overflow) {
      if (retries == overflow_retries) {
        state.learnt_context = learnt_before;
        throw Error(
            "The request does not fit in the model's context, even compacted. Give the model a "
            "larger one, or shorten the prompt or AGENTS.md. {}",
            overflow.what());
      }
    }
    // Whatever the server says of its size, this many by our count were too many.
    state.learnt_context = tokens_used(state);
    compact(state, frontend, {*state.model, state.tools, context_size(state, stop)}, stop);
  }
}

}  // namespace

void choose_model(State& state, Frontend& frontend, const std::string& choice,
                  const std::stop_token& stop) {
  // The failure has probably told the user what to put there.
  if (std::exchange(state.has_failed_to_connect, true)) state.reload_config();
  const config::Config config = state.workspace.config();
  const Unlocked unlocked(state);
  state.model = model::connect(config, choice, frontend, stop);
  state.has_failed_to_connect = false;
  state.connected_choice = choice;
  state.learnt_context = 0;
}

void prepare_model(State& state, Frontend& frontend, const std::stop_token& stop) {
  start_servers(state);
  const std::string choice = state.shared->model_choice.get();
  if (!state.model || choice != state.connected_choice) choose_model(state, frontend, choice, stop);
  brief(state, frontend);
  report_servers(state, frontend);
}

std::int64_t context_size(State& state, const std::stop_token& stop) {
  const std::int64_t stated = state.model->context_size(stop);
  if (stated == 0 || state.learnt_context == 0) return std::max(stated, state.learnt_context);
  return std::min(stated, state.learnt_context);
}

Fill fill_of(State& state, const std::stop_token& stop) {
  return {state.model->name(), tokens_used(state), context_size(state, stop),
          state.conversation.history().spent};
}

model::Reply ask_model(State& state, Frontend& frontend, const std::stop_token& stop) {
  prepare_model(state, frontend, stop);
  const std::int64_t context = context_size(state, stop);
  if (needs_compaction(state.conversation.history(), state.tools, context))
    compact(state, frontend, {*state.model, state.tools, context}, stop);
  model::Reply reply = complete_within_context(state, frontend, stop);
  if (!reply.text.empty() || !reply.calls.empty()) {
    state.conversation.add(conversation::Said{{.role = model::Role::assistant,
                                               .text = reply.text,
                                               .calls = reply.calls,
                                               .provider_state = reply.provider_state},
                                              reply.usage});
  } else if (reply.usage.input > 0) {
    state.conversation.add(conversation::Spent{reply.usage});
  }
  report_servers(state, frontend);
  frontend.on_usage(fill_of(state, stop));
  return reply;
}

void compact_now(State& state, Frontend& frontend, const std::string& focus,
                 const std::stop_token& stop) {
  if (state.conversation.history().messages.size() < 3)
    throw Error("There is nothing to compact yet.");
  prepare_model(state, frontend, stop);
  const std::int64_t context = context_size(state, stop);
  compact(state, frontend,
          {*state.model, state.tools, context != 0 ? context : 2 * tokens_used(state), focus},
          stop);
  frontend.on_usage(fill_of(state, stop));
}

}  // namespace galley::session
