#include "mcp/server.hpp"

#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"
#include "mcp/deadline.hpp"

namespace galley::mcp {
namespace {

/// A first start may have to download the server.
constexpr auto least_start_time = std::chrono::seconds(30);
constexpr auto refresh_timeout = std::chrono::seconds(5);
/// How long the prompts and the resources may each keep the tools waiting.
constexpr auto optional_list_timeout = std::chrono::seconds(10);
/// Keeps a server that announces changes without end from taking a processor.
constexpr auto refresh_pause = std::chrono::milliseconds(100);

}  // namespace

Phase Server::phase() const {
  const std::lock_guard lock(mutex_);
  return status_.phase;
}

Status Server::status() const {
  const std::lock_guard lock(mutex_);
  Status status = status_;
  status.has_resources = status.phase == Phase::ready && has_resources_;
  return status;
}

void Server::set_status(Status status) {
  std::unique_lock lock(mutex_);
  const bool has_new_prompts = status.prompts != status_.prompts;
  status_ = std::move(status);
  changed_.notify_all();
  lock.unlock();
  if (has_new_prompts) on_new_prompts_();
}

void Server::start(const Host& host) {
  if (!definition_.fault.empty()) return set_status({Phase::failed, definition_.fault});
  set_status({Phase::starting});
  thread_ = std::jthread([this, host] { run(host); });
}

void Server::stop() {
  request_stop();
  std::call_once(joined_, [this] {
    if (thread_.joinable()) thread_.join();
  });
}

void Server::run(const Host& host) {
  std::string cause = "it was stopped";
  try {
    connect(host);
    while (wait_for_change()) {
      refresh();
    }
  } catch (const std::exception& failure) {
    cause = "it " + without_credentials(failure.what(), definition_);
  }
  set_status({Phase::failed, cause});
  const std::lock_guard lock(client_mutex_);
  client_.reset();
}

void Server::connect(const Host& host) {
  const std::chrono::seconds limit = std::max(definition_.timeout, least_start_time);
  const Deadline deadline(stop_.get_token(), limit);
  try {
    auto client =
        std::make_unique<Client>(definition_, host, [this] { note_change(); }, deadline.token());
    Status ready = read_lists(*client, deadline.token());
    const std::lock_guard lock(client_mutex_);
    client_ = std::move(client);
    set_status(std::move(ready));
  } catch (const std::exception&) {
    if (!deadline.has_passed()) throw;
    throw Error("was not ready within {} s", limit.count());
  }
}

Status Server::read_lists(Client& client, const std::stop_token& stop) {
  Status ready{Phase::ready, client.version(), client.list_tools(stop), client.instructions()};
  const Deadline deadline(stop, optional_list_timeout);
  try {
    ready.prompts = client.list_prompts(deadline.token());
  } catch (const ServerExited&) {
    throw;
  } catch (const std::exception& failure) {
    ready.prompts = status().prompts;
    ready.prompts_fault = deadline.token().stop_requested()
                              ? "it did not answer in time"
                              : "it " + without_credentials(failure.what(), definition_);
  }
  if (!has_resources_) look_for_resources(client, stop);
  return ready;
}

void Server::look_for_resources(Client& client, const std::stop_token& stop) {
  const Deadline deadline(stop, optional_list_timeout);
  try {
    if (client.lists_any_resource(deadline.token())) has_resources_ = true;
  } catch (const ServerExited&) {
    throw;
  } catch (const std::exception&) {
    // The server may well have resources, and the model is told of the failure if it asks for them.
    has_resources_ = true;
  }
}

void Server::note_change() {
  const std::lock_guard lock(mutex_);
  ++announced_;
  changed_.notify_all();
}

/// Returns false once the server is stopped.
bool Server::wait_for_change() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop_.get_token(), refresh_pause, [] { return false; });
  changed_.wait(lock, stop_.get_token(), [this] { return announced_ > listed_; });
  return !stop_.stop_requested();
}

void Server::refresh() {
  std::unique_lock lock(mutex_);
  const size_t announced = announced_;
  lock.unlock();
  try {
    const Deadline deadline(stop_.get_token(), definition_.timeout);
    set_status(read_lists(*client_, deadline.token()));
  } catch (const ServerExited&) {
    throw;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the old list stays.
  }
  lock.lock();
  listed_ = announced;
  changed_.notify_all();
}

void Server::wait_while_starting(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return status_.phase != Phase::starting; });
}

/// A call may change the server's tools, and the model's next request should list the new ones.
void Server::wait_for_refresh(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, refresh_timeout, [this, announced = announced_] {
    return listed_ >= announced || status_.phase != Phase::ready;
  });
}

Outcome Server::call(const Tool& tool, const std::string& arguments, const std::stop_token& stop) {
  return perform(
      [&](Client& client, const std::stop_token& end) { return client.call(tool, arguments, end); },
      stop);
}

Outcome Server::list_resources(const std::string& cursor, const std::stop_token& stop) {
  return perform([&](Client& client,
                     const std::stop_token& end) { return client.list_resources(cursor, end); },
                 stop);
}

Outcome Server::read_resource(const std::string& uri, const std::stop_token& stop) {
  return perform(
      [&](Client& client, const std::stop_token& end) { return client.read_resource(uri, end); },
      stop);
}

Outcome Server::get_prompt(const std::string& name, const PromptArguments& arguments,
                           const std::stop_token& stop) {
  return perform(
      [&](Client& client, const std::stop_token& end) {
        return client.get_prompt(name, arguments, end);
      },
      stop);
}

Outcome Server::perform(const Request& request, const std::stop_token& stop) {
  Deadline deadline(stop, definition_.timeout);
  const std::stop_callback on_end(stop_.get_token(), [&] { deadline.end(); });
  std::string cause;
  try {
    const std::shared_lock lock(client_mutex_);
    if (!client_) throw Error("is no longer running");
    const size_t handshakes = client_->handshake_count();
    Outcome outcome = request(*client_, deadline.token());
    // A server need not list the resources that it links to.
    if (outcome.has_resource_links && client_->serves_resources()) has_resources_ = true;
    // A server that has forgotten its session may have come back with other tools.
    if (client_->handshake_count() != handshakes) note_change();
    wait_for_refresh(stop);
    return outcome;
  } catch (const ServerExited& failure) {
    cause = failure.what();
    note_change();
    wait_for_refresh(stop);
  } catch (const ErrorResponse& failure) {
    cause = failure.what();
    // The request may have failed because a list has changed unannounced.
    note_change();
    wait_for_refresh(stop);
  } catch (const std::exception& failure) {
    cause = failure.what();
    if (deadline.has_passed())
      cause =
          fmt::format("did not answer within {} s, its timeout_s. The call may have taken effect.",
                      definition_.timeout.count());
  }
  if (stop.stop_requested()) throw Error("Stopped. The call may have taken effect.");
  throw Error("The MCP server {} {}", definition_.name, without_credentials(cause, definition_));
}

}  // namespace galley::mcp
