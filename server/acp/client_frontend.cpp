#include "acp/client_frontend.hpp"

#include <algorithm>
#include <utility>

#include "acp/config_options.hpp"
#include "model/offers.hpp"

namespace galley::acp {
namespace {

ToolStatus status_of(const tools::Result& result) {
  return result.failed ? ToolStatus::failed : ToolStatus::completed;
}

ToolStatus status_of(tools::Progress progress) {
  switch (progress) {
    case tools::Progress::pending:
      return ToolStatus::pending;
    case tools::Progress::in_progress:
      return ToolStatus::in_progress;
    case tools::Progress::completed:
      break;
  }
  return ToolStatus::completed;
}

}  // namespace

void ClientFrontend::handle(const frontend::Event& event) {
  // The usage follows each reply of the model.
  if (std::holds_alternative<frontend::ContextUsage>(event)) end_reply();
  std::visit([this](const auto& alternative) { show(alternative); }, event);
}

void ClientFrontend::show(const frontend::PortListening& event) {
  const bool is_held = reply_.update([&](Reply& reply) {
    if (reply.is_streaming) reply.held_notices.push_back(event.text);
    return reply.is_streaming;
  });
  if (!is_held) on_notice(event.text);
}

void ClientFrontend::end_reply() {
  const Reply ended = reply_.update([](Reply& reply) { return std::exchange(reply, {}); });
  for (const std::string& notice : ended.held_notices) {
    on_notice(notice);
  }
}

void ClientFrontend::show(const frontend::ModelText& event) {
  reply_.update([](Reply& reply) { reply.is_streaming = true; });
  if (event.is_thought) return send(ThoughtChunk{std::string(event.text)});
  send(MessageChunk{std::string(event.text)});
}

void ClientFrontend::show(const frontend::CallStarted& event) {
  send(ToolCallUpdate{.id = event.call.id, .status = ToolStatus::in_progress});
}

void ClientFrontend::show(const frontend::CallOutput& event) {
  // A guest's calls may overlap.
  if (std::exchange(live_call_, event.call.id) != event.call.id || !live_output_) {
    live_output_.emplace([this, id = event.call.id](const std::string& text) {
      send(ToolCallUpdate{.id = id, .content = {{output_block(text)}}});
    });
  }
  live_output_->append(event.bytes);
}

void ClientFrontend::show(const frontend::CallFinished& event) {
  const auto& [call, result] = event;
  if (!call.agent.empty())
    return show_whole_call({call.id, call.tool, call.arguments, call.labelled_card()}, result);
  live_output_.reset();
  ToolCallUpdate update{.id = call.id,
                        .status = status_of(result),
                        .content = content_of(call, result),
                        .summary = result.summary};
  if (result.finding) update.location = {call.card.path, result.finding->line};
  send(update);
  if (result.todos) show_todos(*result.todos);
}

/// Sends a finished call that the client has not heard of as one card.
void ClientFrontend::show_whole_call(const frontend::Call& call, const tools::Result& result) {
  ToolCall card = card_of(call);
  card.status = status_of(result);
  card.content = content_of(call, result);
  card.summary = result.summary;
  send(card);
}

void ClientFrontend::show_todos(const std::vector<tools::Todo>& todos) {
  PlanUpdate update;
  for (const auto& [text, progress] : todos) {
    update.entries.push_back({text, status_of(progress)});
  }
  send(update);
}

void ClientFrontend::show(const frontend::ContextUsage& usage) {
  send(UsageUpdate{usage.used, usage.size, usage.model, usage.spent.input, usage.spent.cached,
                   usage.spent.output,
                   usage.spent.has_cost() ? std::optional(usage.spent.cost) : std::nullopt,
                   usage.spent.is_cost_partial()});
}

void ClientFrontend::show(const frontend::SettingsChanged& event) {
  if (event.mode) send(ModeUpdate{std::string(policy::info_of(*event.mode).id)});
  const std::lock_guard lock(options_mutex_);
  send(ConfigUpdate{options()});
}

std::vector<ConfigOption> ClientFrontend::options() const {
  std::vector<ConfigOption> all = options_of(session_, listed_models_.get());
  std::ranges::move(session_.guest().options(), std::back_inserter(all));
  return all;
}

void ClientFrontend::set_listed_models(std::vector<model::Offer> offers) {
  listed_models_.update([&](std::vector<model::Offer>& listed) { listed = std::move(offers); });
}

void ClientFrontend::replay() {
  using namespace conversation;
  const std::string unfinished = "This turn did not finish.";
  std::vector<tools::Todo> todos;
  size_t turns = 0;
  TurnStage stage = TurnStage::finished;
  EventLog(session_.id()).read_shown([&](std::int64_t id, const Event& event) {
    if (const auto* prompted = std::get_if<Prompted>(&event)) {
      // A plan is often answered with another message.
      const bool was_cut_off = stage == TurnStage::prompted || stage == TurnStage::working;
      if (prompted->begins_turn && was_cut_off) mark_unfinished_turn(unfinished);
      send(UserChunk{prompted->typed, prompted->begins_turn ? ++turns : 0});
    } else if (const auto* said = std::get_if<Said>(&event)) {
      const model::Message& message = said->message;
      if (message.role == model::Role::assistant && !message.text.empty()) on_text(message.text);
    } else if (const auto* noticed = std::get_if<Noticed>(&event)) {
      on_notice(noticed->text);
    } else if (std::holds_alternative<Compacted>(event)) {
      on_notice("The conversation was compacted.");
    } else if (const auto* called = std::get_if<Called>(&event)) {
      todos = called->result.todos.value_or(todos);
      show_whole_call({.id = "stored-" + std::to_string(id), .card = called->card}, called->result);
    }
    stage = stage_after(event, stage);
  });
  if (stage != TurnStage::finished) mark_unfinished_turn(unfinished + " /retry goes on with it.");
  if (!todos.empty()) show_todos(todos);
  end_reply();
}

}  // namespace galley::acp
