#include "guest/connection/guest_session.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "agent/approvals/ssh_servers.hpp"
#include "base/text.hpp"
#include "frontend/copy_progress.hpp"

namespace galley::guest {
namespace {

using acp::client::Deadline;
using conversation::History;

constexpr auto start_timeout = std::chrono::seconds(60);

std::chrono::seconds start_timeout_in(const config::Config& config) {
  const std::chrono::seconds limit = config.turn_timeout;
  return limit.count() == 0 ? start_timeout : std::min(limit, start_timeout);
}

std::string choice_ids(const acp::ConfigOption& option) {
  std::vector<std::string> ids;
  std::ranges::transform(option.choices, std::back_inserter(ids), &acp::Choice::id);
  return visible_line(shorten(fmt::to_string(fmt::join(ids, ", ")), 600));
}

}  // namespace

bool has_set_time_limit(const config::Config& config) {
  return config.origins.contains("agent.turn_timeout_s");
}

GuestProcess& GuestSession::ready(const config::GuestChoice& choice, frontend::Frontend& frontend,
                                  const std::stop_token& stop, Purpose purpose) {
  const Deadline deadline{stop, start_timeout_in(*context_.runtime.config())};
  if (!context_.runtime.sandbox().is_confined())
    throw Error("{} runs only in a sandbox, and there is none. galley doctor names the fix.",
                choice.guest.title);
  if (context_.settings.get().categories.filesystem == policy::Permission::blocked)
    throw Error("{} cannot start while filesystem is blocked, since it reads files by itself.",
                choice.guest.title);
  for (;;) {
    try {
      if (!can_keep_process(choice.guest, purpose)) {
        end_process();
        context_.workspace.prepare(frontend::copy_progress(frontend, stop));
        context_.workspace.refresh();
        start(choice.guest, purpose, deadline);
      }
      send_choices(choice, deadline);
      return *process_;
    } catch (const std::runtime_error&) {
      if (!process_) throw;
      // The user may tighten the mode while it starts.
      if (!process_->has_lost_access()) process_->explain(std::current_exception());
    }
  }
}

void GuestSession::end_process() {
  if (!process_) return;
  // A guest that was started for a preview has no session to save, and some take seconds to exit.
  if (process_->purpose() == Purpose::preview) process_->kill("was stopped");
  if (process_->has_lost_access() && !is_new_) {
    context_.conversation.tell_model_once(fmt::format(
        "You were restarted, since {}. Any background commands have ended.",
        process_->access() > access_for_guest(context_) ? "the workspace became read-only"
                                                        : "your access has changed"));
  }
  process_.reset();
}

/// A fork has the events of its parent, but must not write to the same session of the guest's.
std::string GuestSession::stored_id(const config::Guest& guest) const {
  const conversation::GuestLinked link = context_.conversation.read(&History::guest_link);
  return link.guest == guest.name && link.owner == context_.session_id ? link.id : "";
}

bool GuestSession::can_keep_process(const config::Guest& guest, Purpose purpose) const {
  if (!process_ || id_.empty() || process_->has_ended()) return false;
  if (process_->guest().name != guest.name) return false;
  if (purpose == Purpose::preview) return true;
  if (!process_->has_current_environment()) return false;
  return process_->purpose() == Purpose::work && process_->access() == access_for_guest(context_) &&
         process_->ssh_servers() == agent::usable_ssh_servers(context_) &&
         (is_new_ || id_ == stored_id(guest));
}

void GuestSession::start(const config::Guest& guest, Purpose purpose, const Deadline& deadline) {
  id_.clear();
  sent_model_.clear();
  offers_.begin(guest.name, purpose == Purpose::preview);
  process_ = std::make_unique<GuestProcess>(context_, guest, purpose, offers_);
  for (const std::string& notice : process_->notices()) {
    notice_once(notice);
  }
  capabilities_ = process_->connection().initialize(GALLEY_VERSION, deadline);
  if (purpose == Purpose::preview)
    return adopt(process_->connection().open({.cwd = process_->folder()}, deadline), true);

  const std::vector<std::string>& roots = context_.workspace.jail().roots();
  acp::OpenSession request{.session_id = stored_id(guest), .cwd = roots.front()};
  if (capabilities_.takes_more_folders)
    request.additional_directories.assign(roots.begin() + 1, roots.end());
  if (!request.session_id.empty()) {
    if (resume(request, deadline)) return;
    notices_.push_back(fmt::format(
        "{} cannot resume its own session, so it is told the conversation so far.", guest.title));
  }
  adopt(process_->connection().open(request, deadline), true);
}

bool GuestSession::resume(acp::OpenSession request, const Deadline& deadline) {
  std::vector<acp::Opening> ways;
  if (capabilities_.resumes_sessions) ways.push_back(acp::Opening::resume);
  if (capabilities_.loads_sessions) ways.push_back(acp::Opening::load);
  for (const acp::Opening way : ways) {
    request.opening = way;
    try {
      adopt(process_->connection().open(request, deadline), false);
      return true;
    } catch (const rpc::Error& refusal) {
      if (refusal.code() == rpc::Code::auth_required || process_->has_lost_access()) throw;
    } catch (const acp::client::NoAnswer&) {
      // A session that makes the guest crash or hang would do so at each start.
      if (!deadline.stop.stop_requested() && !process_->has_lost_access())
        context_.conversation.unlink_guest();
      throw;
    }
  }
  return false;
}

void GuestSession::adopt(acp::client::OpenedSession opened, bool is_new) {
  id_ = std::move(opened.id);
  is_new_ = is_new;
  // Some guests list no options when they resume a session.
  if (is_new || !opened.options.empty()) offers_.set_options(std::move(opened.options));
  const config::Guest& guest = process_->guest();
  const Offers::Values offered = offers_.get();
  const acp::client::Option* mode = offered.of_category("mode");
  if (mode != nullptr && !guest.mode.empty()) offers_.choose(mode->shown.id, guest.mode);
  auto chosen = context_.conversation.read(&History::guest_options);
  for (const auto& [id, value] : chosen[guest.name]) {
    offers_.choose(id, value);
  }
}

/// The model goes first, since it decides which other options there are.
void GuestSession::send_choices(const config::GuestChoice& choice, const Deadline& deadline) {
  const std::string& title = choice.guest.title;
  const Offers::Values offered = offers_.get();
  const acp::client::Option* model = offered.of_category("model");
  if (!choice.model.empty() && model == nullptr)
    throw Error("{} offers no choice of model. Choose agent:{} alone.", title, choice.guest.name);
  if (!choice.model.empty() && choice.model != sent_model_) {
    try {
      send_choice(*model, choice.model, deadline);
    } catch (const rpc::Error& refusal) {
      if (refusal.code() == rpc::Code::auth_required) throw;
      throw Error("{} does not take the model {}. It has {}.", title, visible_line(choice.model),
                  choice_ids(model->shown));
    }
    sent_model_ = choice.model;
  }
  std::vector<std::pair<std::string, std::string>> unsent(offered.unsent.begin(),
                                                          offered.unsent.end());
  const auto is_model = [&](const auto& each) {
    return model != nullptr && each.first == model->shown.id;
  };
  std::ranges::stable_partition(unsent, is_model);
  for (const auto& each : unsent) {
    const std::vector<acp::client::Option> options = offers_.get().options;
    const auto option = std::ranges::find_if(
        options, [&](const acp::client::Option& other) { return other.shown.id == each.first; });
    try {
      if (option != options.end() && (choice.model.empty() || !is_model(each)))
        send_choice(*option, each.second, deadline);
    } catch (const rpc::Error&) {
      notice_once(fmt::format("{} does not take {} for its option {}. It has {}.", title,
                              each.second, option->shown.name, choice_ids(option->shown)));
    }
    offers_.mark_sent(each.first, each.second);
  }
}

/// A choice is sent even if it seems to be current, since that may be known only from an earlier
/// run.
void GuestSession::send_choice(const acp::client::Option& option, const std::string& value,
                               const Deadline& deadline) {
  std::vector<acp::client::Option> options =
      process_->connection().set_option(id_, option, value, deadline);
  if (options.empty()) return offers_.set_current(option.shown.id, value);
  offers_.set_options(std::move(options));
}

void GuestSession::mark_told() {
  if (!std::exchange(is_new_, false)) return;
  context_.conversation.add(
      conversation::GuestLinked{process_->guest().name, id_, context_.session_id});
}

void GuestSession::notice_once(const std::string& text) {
  if (given_notices_.insert(text).second) notices_.push_back(text);
}

}  // namespace galley::guest
