#include "guest/connection/guest_process.hpp"

#include <sys/socket.h>

#include <algorithm>

#include "agent/approvals/ssh_servers.hpp"
#include "base/text.hpp"
#include "http/event_stream.hpp"
#include "process/ending_text.hpp"

namespace galley::guest {
namespace {

constexpr size_t kept_log_size = size_t{16} * 1024;
constexpr size_t shown_log_size = 1500;
constexpr size_t stray_output_limit = size_t{1} << 20;
/// How long a guest has to save its session and exit, once its input has ended.
constexpr auto guest_exit_timeout = std::chrono::seconds(2);
constexpr timeval guest_send_timeout{
    .tv_usec = std::chrono::microseconds(rpc::LineWriter::stall_interval).count()};

std::string login_advice_for(const config::Guest& guest) {
  if (!guest.login_advice.empty()) return guest.login_advice;
  return fmt::format("run `galley guest --login {}` in a terminal", guest.name);
}

}  // namespace

sandbox::Access access_for_guest(const agent::AgentContext& context) {
  const agent::Settings::Values values = context.settings.get();
  return policy::access_in(values.mode, values.categories);
}

LoginNeeded::LoginNeeded(const config::Guest& guest, std::string_view said)
    : Error("{} needs a login ({}). To log in, {}. Then send your message again.", guest.title,
            said, login_advice_for(guest)),
      name_(guest.name) {}

GuestProcess::GuestProcess(const agent::AgentContext& context, config::Guest guest, Purpose purpose,
                           Offers& offers)
    : context_(context),
      guest_(std::move(guest)),
      purpose_(purpose),
      offers_(offers),
      launch_(context.runtime, guest_, Interface::acp,
              purpose == Purpose::work ? context.workspace.jail().roots().front() : "",
              purpose == Purpose::work ? access_for_guest(context) : sandbox::Access::read_only),
      ssh_servers_(purpose == Purpose::work ? agent::usable_ssh_servers(context)
                                            : std::vector<sandbox::SshServer>()),
      service_(
          purpose == Purpose::work ? context.runtime.environment() : context.runtime.launcher(),
          command(),
          {.on_output = [this](std::string_view bytes) { log(bytes); },
           .on_exit = [this](const process::Exit& exit) { end(process::describe_exit(exit)); }}) {
  ::setsockopt(channel_.ours.get(), SOL_SOCKET, SO_SNDTIMEO, &guest_send_timeout,
               sizeof guest_send_timeout);
  reader_ = std::jthread([this] { read(); });
  context_.settings.set_guest_listener([this] { enforce_access(); });
  enforce_access();
}

GuestProcess::~GuestProcess() {
  context_.settings.set_guest_listener({});
  ::shutdown(channel_.ours.get(), SHUT_WR);
  mailbox_.close();
  service_.wait_for_exit(guest_exit_timeout);
}

sandbox::Command GuestProcess::command() const {
  sandbox::Command command = launch_.command();
  command.channel = channel_.theirs.get();
  command.ssh_servers = ssh_servers_;
  return command;
}

void GuestProcess::enforce_access() {
  const std::vector<sandbox::SshServer> usable = agent::usable_ssh_servers(context_);
  const auto is_usable = [&](const auto& server) { return std::ranges::count(usable, server) > 0; };
  if (access() <= access_for_guest(context_) && std::ranges::all_of(ssh_servers_, is_usable))
    return;
  has_lost_access_ = true;
  end("was stopped, since it may no longer do all that it could");
  service_.request_stop();
  service_.wait_for_exit(guest_exit_timeout);
}

void GuestProcess::read() {
  connection_.serve({
      .on_update = [this](acp::client::Update update) { take_update(std::move(update)); },
      .on_permission = [this](auto request) { mailbox_.put(std::move(request)); },
      .on_form = [this](auto request) { mailbox_.put(std::move(request)); },
      .on_stray_line = std::bind_front(&GuestProcess::take_stray_line, this),
      // JavaScript writes half a character where a guest has cut a string short.
      .repair = [](std::string_view line) { return http::SurrogateJoiner().repair(to_utf8(line)); },
  });
}

void GuestProcess::take_update(acp::client::Update update) {
  stray_bytes_ = 0;
  const auto route = [this]<typename Kind>(Kind& content) {
    if constexpr (std::is_same_v<Kind, acp::client::OptionsUpdate>) {
      offers_.set_options(std::move(content.options));
    } else if constexpr (std::is_same_v<Kind, acp::ModeUpdate>) {
      offers_.set_mode(content.mode_id);
    } else if constexpr (std::is_same_v<Kind, acp::CommandsUpdate>) {
      offers_.set_commands(std::move(content.commands));
    } else {
      mailbox_.put(std::move(content));
    }
  };
  std::visit(route, update);
}

/// Some guests log to their standard output, which does no harm. A damaged message does, since it
/// may have been a request or an answer that the other side now waits for.
void GuestProcess::take_stray_line(std::string_view line, std::string_view fault) {
  if (has_ended()) return;
  log(fmt::format("{}\n", last_bytes(line, kept_log_size)));
  stray_bytes_ += line.size() + 1;
  if (fault.empty() && stray_bytes_ < stray_output_limit) return;
  // The parser's own words quote the line, where a secret could be cut in two.
  const bool is_flood = fault.empty() || line.size() > rpc::message_limit;
  end(is_flood ? "flooded its output with text that is no usable message, and was stopped"
               : "sent a message that is not valid JSON, and was stopped");
  service_.request_stop();
}

void GuestProcess::log(std::string_view bytes) {
  log_.update([&](std::string& log) {
    log += bytes;
    if (log.size() > 2 * kept_log_size) log.erase(0, log.size() - kept_log_size);
  });
}

void GuestProcess::end(const std::string& reason) {
  end_reason_.update([&](std::string& first) {
    if (first.empty()) first = reason;
  });
  ::shutdown(channel_.theirs.get(), SHUT_RDWR);
}

Error GuestProcess::kill(const std::string& reason) {
  end(reason);
  service_.stop();
  const std::string masked = context_.conversation.without_secrets(log_.get());
  const std::string tail = make_visible(to_utf8(trim(last_bytes(masked, shown_log_size))));
  return Error("{} {}. The next message starts it anew.{}{}", guest_.title, end_reason_.get(),
               tail.empty() ? "" : " The last that it printed:\n", tail);
}

void GuestProcess::explain(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const acp::client::NoAnswer& silence) {
    throw kill(fmt::format("{}, and was stopped", silence.what()));
  } catch (const rpc::Error& refusal) {
    if (has_ended()) throw kill("");
    const std::string said = make_visible(
        shorten(context_.conversation.without_secrets(refusal.what()), shown_log_size));
    if (refusal.code() != rpc::Code::auth_required) throw Error("{} says: {}", guest_.title, said);
    // The guest may read its login only when it starts, so it has to be started again.
    kill("needs a login");
    throw LoginNeeded(guest_, said);
  }
}

}  // namespace galley::guest
