#include "acp/client_frontend.hpp"

#include "acp/config_options.hpp"

namespace galley::acp {
namespace {

ToolStatus status_of(const tools::Result& result) {
  return result.failed ? ToolStatus::failed : ToolStatus::completed;
}

}  // namespace

ClientFrontend::ClientFrontend(Connection& connection, const session::Session& session,
                               Steering steering)
    : connection_(connection), session_(session), steering_(std::move(steering)) {}

void ClientFrontend::on_text(std::string_view text) {
  send(MessageChunk{std::string(text)});
}

void ClientFrontend::on_thought(std::string_view text) {
  send(ThoughtChunk{std::string(text)});
}

void ClientFrontend::on_call(const session::Call& call) {
  send(card_of(call));
}

void ClientFrontend::on_call_running(const session::Call& call) {
  send(ToolCallUpdate{.id = call.id, .status = ToolStatus::in_progress});
}

void ClientFrontend::on_call_output(const session::Call& call, std::string_view bytes) {
  if (!live_output_) {
    live_output_.emplace([this, id = call.id](const std::string& text) {
      send(ToolCallUpdate{.id = id, .content = {{output_block(text)}}});
    });
  }
  live_output_->append(bytes);
}

void ClientFrontend::on_call_finished(const session::Call& call, const tools::Result& result) {
  live_output_.reset();
  ToolCallUpdate update{.id = call.id,
                        .status = status_of(result),
                        .content = content_of(call, result),
                        .summary = result.summary};
  if (result.finding) update.location = {call.card.path, result.finding->line};
  send(update);
  if (result.todos) on_todos(*result.todos);
}

void ClientFrontend::on_subagent_call(const session::Call& call, const tools::Result& result) {
  show_finished({call.id, call.tool, call.arguments, call.labelled_card()}, result);
}

void ClientFrontend::show_finished(const session::Call& call, const tools::Result& result) {
  ToolCall card = card_of(call);
  card.status = status_of(result);
  card.content = content_of(call, result);
  card.summary = result.summary;
  send(card);
}

void ClientFrontend::on_todos(const std::vector<tools::Todo>& todos) {
  constexpr std::array statuses = {ToolStatus::pending, ToolStatus::in_progress,
                                   ToolStatus::completed};
  PlanUpdate update;
  for (const auto& [text, progress] : todos) {
    update.entries.push_back({text, statuses.at(static_cast<size_t>(progress))});
  }
  send(update);
}

void ClientFrontend::on_usage(const session::Fill& fill) {
  send(UsageUpdate{fill.used, fill.size, fill.model, fill.spent.input, fill.spent.cached,
                   fill.spent.output});
}

void ClientFrontend::on_mode(policy::Mode mode) {
  send(ModeUpdate{std::string(policy::info_of(mode).id)});
  on_options();
}

void ClientFrontend::on_options() {
  send(ConfigUpdate{options_of(session_)});
}

}  // namespace galley::acp
