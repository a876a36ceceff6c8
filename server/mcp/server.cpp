#include "mcp/server.hpp"

#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"
#include "mcp/deadline.hpp"

namespace galley::mcp {
namespace {

/// A first start may have to download the server.
constexpr auto least_start_time = std::chrono::seconds(30);
constexpr auto catch_up_patience = std::chrono::seconds(5);
/// Keeps a server that announces changes without end from taking a processor.
constexpr auto refresh_pause = std::chrono::milliseconds(100);

}  // namespace

Phase Server::phase() const {
  const std::lock_guard lock(mutex_);
  return status_.phase;
}

Status Server::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Server::publish(Status status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
  changed_.notify_all();
}

void Server::start(const Host& host) {
  if (!definition_.fault.empty()) return publish({Phase::failed, definition_.fault});
  publish({Phase::starting});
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
  publish({Phase::failed, cause});
  const std::lock_guard lock(client_mutex_);
  client_.reset();
}

void Server::connect(const Host& host) {
  const std::chrono::seconds limit = std::max(definition_.timeout, least_start_time);
  const Deadline deadline(life_.get_token(), limit);
  try {
    auto client =
        std::make_unique<Client>(definition_, host, [this] { note_change(); }, deadline.token());
    Status ready{Phase::ready, client->version(), client->list_tools(deadline.token())};
    const std::lock_guard lock(client_mutex_);
    client_ = std::move(client);
    publish(std::move(ready));
  } catch (const std::exception&) {
    if (!deadline.has_passed()) throw;
    throw Error("was not ready within {} s", limit.count());
  }
}

void Server::note_change() {
  const std::lock_guard lock(mutex_);
  ++heard_;
  changed_.notify_all();
}

/// Returns false once it is stopped.
bool Server::wait_for_change() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, life_.get_token(), refresh_pause, [] { return false; });
  changed_.wait(lock, life_.get_token(), [this] { return heard_ > listed_; });
  return !life_.stop_requested();
}

void Server::refresh() {
  std::unique_lock lock(mutex_);
  const size_t heard = heard_;
  lock.unlock();
  try {
    const Deadline deadline(life_.get_token(), definition_.timeout);
    publish({Phase::ready, client_->version(), client_->list_tools(deadline.token())});
  } catch (const Ended&) {
    throw;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it may be back, as it was.
  }
  lock.lock();
  listed_ = heard;
  changed_.notify_all();
}

void Server::wait_while_starting(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return status_.phase != Phase::starting; });
}

/// So that the model's next request has what a call has done to the server.
void Server::catch_up(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, catch_up_patience, [this, heard = heard_] {
    return listed_ >= heard || status_.phase != Phase::ready;
  });
}

Outcome Server::call(const Tool& tool, const std::string& arguments, const std::stop_token& stop) {
  Deadline deadline(stop, definition_.timeout);
  const std::stop_callback on_end(life_.get_token(), [&] { deadline.end(); });
  std::string cause;
  try {
    const std::shared_lock lock(client_mutex_);
    if (!client_) throw Error("is no longer running");
    Outcome outcome = client_->call(tool, arguments, deadline.token());
    catch_up(stop);
    return outcome;
  } catch (const Ended& failure) {
    cause = failure.what();
    note_change();
    catch_up(stop);
  } catch (const std::exception& failure) {
    cause = deadline.has_passed() ? out_of_time() : failure.what();
  }
  if (stop.stop_requested()) throw Error("Stopped. The call may have taken effect.");
  throw Error("The MCP server {} {}", definition_.name, without_credentials(cause, definition_));
}

std::string Server::out_of_time() const {
  return fmt::format("did not answer within {} s, its timeout_s. The call may have taken effect.",
                     definition_.timeout.count());
}

}  // namespace galley::mcp
