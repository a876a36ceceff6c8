#include "acp/hosted_session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "acp/config_options.hpp"
#include "acp/editor_frontend.hpp"
#include "acp/plain_frontend.hpp"
#include "acp/prompt_blocks.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::acp {
namespace {

constexpr size_t waiting_prompt_limit = 100;
constexpr size_t waiting_byte_limit = size_t{16} << 20;
constexpr const char* set_up_advice = "\n\n`galley setup`, in a terminal, sets up a model.";

size_t size_of(const agent::Prompt& prompt) {
  size_t size = prompt.typed.size();
  if (prompt.open_file && prompt.open_file->selection)
    size += prompt.open_file->selection->text.size();
  for (const auto& [uri, text] : prompt.attachments) {
    size += uri.size() + text.size();
  }
  for (const model::Image& image : prompt.images) {
    size += image.type.size() + image.base64.size();
  }
  return size;
}

StopReason to_stop_reason(agent::Stop stop) {
  switch (stop) {
    case agent::Stop::out_of_tokens:
      return StopReason::max_tokens;
    case agent::Stop::cut_off:
      return StopReason::max_turn_requests;
    case agent::Stop::refused:
      return StopReason::refusal;
    case agent::Stop::cancelled:
      return StopReason::cancelled;
    case agent::Stop::done:
    case agent::Stop::command_failed:
      break;
  }
  return StopReason::end_turn;
}

struct PromptFailure {
  std::string message;
  std::optional<ModelFault> fault;
};

/// Only Galley's own editors get the fault. Others, such as Zed, would show it as JSON.
PromptFailure failure_of(const std::exception& error, bool is_extended) {
  PromptFailure failure{error.what()};
  if (const auto* unavailable = dynamic_cast<const model::Unavailable*>(&error)) {
    if (is_extended) failure.fault = {unavailable->cause(), unavailable->needs_set_up()};
    if (!is_extended && unavailable->needs_set_up()) failure.message += set_up_advice;
  }
  const auto* login = dynamic_cast<const guest::LoginNeeded*>(&error);
  if (login != nullptr && is_extended)
    failure.fault = {.cause = error.what(), .log_in = login->guest_name()};
  return failure;
}

}  // namespace

HostedSession::HostedSession(Connection& connection, const session::Options& options,
                             Published published)
    : connection_(connection), session_(options), published_(std::move(published)) {
  session_.start_servers();
  if (options.agent.editor == nullptr) {
    frontend_ = std::make_unique<PlainFrontend>(connection, session_);
    frontend_->set_listed_models(model_list_.emplace(session_.config()).offers());
  } else {
    live_draft_ = std::make_unique<LiveDraft>(connection, session_, published_,
                                              [this] { show_new_history(); });
    frontend_ = std::make_unique<EditorFrontend>(connection, session_, *live_draft_);
  }
  port_offers_.emplace(session_, *frontend_);
  session_.set_review_listener([this](const std::string& summary, bool has_new_history) {
    if (has_new_history) show_new_history();
    if (!summary.empty()) frontend_->on_notice("From the terminal: " + summary);
    if (live_draft_) live_draft_->publish();
  });
  session_.set_commands_listener([this] {
    // A client must learn of the session before it gets any update.
    if (is_announced_) announce_commands();
  });
  session_.guest().set_listener([this] {
    if (!is_announced_) return;
    frontend_->emit(frontend::SettingsChanged{});
    announce_commands();
  });
}

void HostedSession::show_new_history() {
  frontend_->emit(frontend::Rewound{session_.conversation().read(&conversation::History::todos)});
}

bool HostedSession::is_busy() {
  const auto work = session_.background_work();
  const std::lock_guard lock(mutex_);
  return is_answering_ || !pending_.empty() ||
         std::ranges::any_of(work, &session::BackgroundWork::is_subagent);
}

void HostedSession::stop_work() {
  turn_ = {};
  model_list_.reset();
  session_.stop_subagents();
  session_.set_review_listener({});
  session_.set_commands_listener({});
  session_.guest().set_listener({});
  port_offers_.reset();
}

HostedSession::Handover HostedSession::hand_over() {
  stop_work();
  frontend_.reset();
  live_draft_.reset();
  return {session_.options_for_successor(), std::move(published_)};
}

SessionInfo HostedSession::info() const {
  return {.id = session_.id(),
          .options = frontend_->options(),
          .roots = session_.jail().roots(),
          .draft_backend = session_.setup().draft,
          .is_sandboxed = session_.is_sandboxed()};
}

void HostedSession::set_option(const std::string& id, const std::string& value) {
  const std::string model = session_.settings().get().model;
  if (id.starts_with(guest::option_prefix)) {
    session_.guest().choose(id, value);
  } else if (id.starts_with(ssh_option_prefix)) {
    if (value != "on" && value != "off") throw Error("An SSH server is on or off.");
    frontend_->on_notice(
        session_.turn_ssh_server(id.substr(ssh_option_prefix.size()), value == "on"));
  } else {
    acp::set_option(session_, id, value);
  }
  if (session_.settings().get().model != model) {
    session_.guest().follow_choice();
    announce_commands();
  }
  frontend::SettingsChanged event;
  if (id == mode_option_id) event.mode = session_.settings().mode();
  frontend_->emit(event);
}

void HostedSession::prompt(const Prompt& request, PromptReply reply) {
  Pending next{to_session_prompt(request, session_), std::move(reply), request.message_id};
  next.can_steer = session::is_message(next.prompt);
  // Editors send a new prompt right after cancelling, without waiting for the old one's answer.
  if (turn_.joinable() && turn_.get_stop_token().stop_requested()) turn_.join();
  {
    const std::lock_guard lock(mutex_);
    require_room();
    pending_.push_back(std::move(next));
    if (std::exchange(is_busy_, true)) return;
  }
  if (turn_.joinable()) turn_.join();
  turn_ = std::jthread([this](const std::stop_token& stop) {
    while (const auto pending = take_next()) {
      run_turn(*pending, stop);
    }
  });
}

bool HostedSession::withdraw(const std::string& message_id) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(pending_, message_id, &Pending::message_id);
  if (message_id.empty() || found == pending_.end()) return false;
  const PromptReply reply = std::move(found->reply);
  pending_.erase(found);
  lock.unlock();
  reply.finish(StopReason::cancelled);
  return true;
}

/// A prompt that waits needs no answer yet, so nothing else would slow a client that floods us.
void HostedSession::require_room() const {
  size_t bytes = 0;
  for (const Pending& waiting : pending_) {
    bytes += size_of(waiting.prompt);
  }
  if (pending_.size() < waiting_prompt_limit && bytes < waiting_byte_limit) return;
  throw Error("Too much is waiting for the running turn. Send this again once that has ended.");
}

std::optional<HostedSession::Pending> HostedSession::take_next() {
  const std::lock_guard lock(mutex_);
  is_answering_ = is_busy_ = !pending_.empty();
  if (!is_busy_) return std::nullopt;
  Pending next = std::move(pending_.front());
  pending_.pop_front();
  replies_.push_back(next.reply);
  return next;
}

std::vector<agent::Prompt> HostedSession::take_steering() {
  std::vector<Pending> taken;
  {
    const std::lock_guard lock(mutex_);
    for (; !pending_.empty() && pending_.front().can_steer; pending_.pop_front()) {
      taken.push_back(std::move(pending_.front()));
    }
  }
  std::vector<agent::Prompt> prompts;
  for (Pending& pending : taken) {
    report_delivery(pending, 0);
    prompts.push_back(std::move(pending.prompt));
    replies_.push_back(std::move(pending.reply));
  }
  return prompts;
}

void HostedSession::report_delivery(const Pending& pending, size_t turn_number) {
  if (pending.message_id.empty()) return;
  connection_.send_delivered(session_.id(), pending.message_id, turn_number,
                             session_.seems_to_hold_secret(pending.prompt.typed));
}

void HostedSession::announce_commands() {
  const std::lock_guard lock(announced_mutex_);
  const std::vector<session::CommandInfo> commands = session_.commands();
  if (std::exchange(announced_, commands) == commands) return;
  CommandsUpdate update;
  for (const session::CommandInfo& command : commands) {
    update.commands.push_back({command.name, command.description, command.hint});
  }
  frontend_->send(update);
}

void HostedSession::announce() {
  // The user may want to set a guest's options before the first prompt.
  if (!is_announced_.exchange(true)) session_.guest().follow_choice();
  announce_commands();
  if (const std::string title = session_.title(); std::exchange(title_, title) != title)
    frontend_->send(TitleUpdate{title});
}

void HostedSession::watch_models() {
  if (!model_list_) return;
  model_list_->watch([this, &list = *model_list_] {
    frontend_->set_listed_models(list.offers());
    frontend_->emit(frontend::SettingsChanged{});
  });
}

agent::Stop HostedSession::run_prompt(const Pending& pending, const std::stop_token& stop) {
  const auto go_to_session = [this](const std::string& id) {
    if (!live_draft_) return frontend_->on_notice("Open it from your editor's list of sessions.");
    frontend_->send(MessageChunk{.text = "The conversation goes on there.",
                                 .speaker = Speaker::notice,
                                 .opens_session = id});
  };
  const agent::Turn turn{*frontend_, stop, [this] { return take_steering(); },
                         [&](size_t turn_number) { report_delivery(pending, turn_number); },
                         go_to_session};
  const bool is_command = !pending.can_steer;
  if (is_command) report_delivery(pending, 0);
  return session_.prompt(pending.prompt, turn);
}

void HostedSession::run_turn(const Pending& pending, const std::stop_token& stop) {
  std::optional<PromptFailure> failure;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (!failure) failure = failure_of(error, live_draft_ != nullptr);
    }
  };
  agent::Stop ending = agent::Stop::cancelled;
  if (live_draft_) live_draft_->resources().begin_turn();
  if (!stop.stop_requested()) attempt([&] { ending = run_prompt(pending, stop); });
  if (live_draft_) live_draft_->resources().end_turn();
  attempt([this] {
    frontend_->on_prompt_end();
    announce();
  });
  {
    const std::lock_guard lock(mutex_);
    is_answering_ = false;
  }
  for (const PromptReply& reply : std::exchange(replies_, {})) {
    if (failure && !stop.stop_requested()) {
      reply.fail(failure->message, failure->fault);
    } else {
      reply.finish(to_stop_reason(stop.stop_requested() ? agent::Stop::cancelled : ending));
    }
  }
}

}  // namespace galley::acp
