#include "machine/connection.hpp"

#include <sys/socket.h>

#include <array>
#include <utility>

#include "galley/sandbox/error.hpp"

namespace galley::sandbox {
namespace {

constexpr auto time_to_answer = std::chrono::seconds(5);
constexpr auto time_to_shut_down = std::chrono::seconds(10);
/// An honest executor stays well below these. Another could use up descriptors and memory.
constexpr size_t machine_stream_limit = 400;
constexpr size_t unread_message_limit = 4;

void wake(int wakeup) {
  if (wakeup >= 0) wire::write_some(wakeup, "!");
}

bool is_answer(bool expected, const std::optional<std::string>& answer) {
  return answer == wire::Writer().number(expected ? 1 : 0).bytes();
}

std::string describe_slow_start(Confiner kind, std::chrono::minutes limit) {
  const char* advice =
      kind == Confiner::container
          ? "Check that the engine can run the image by itself. If the image is slow to download, "
            "pull it first."
          : "If that happens again, run: galley build-vm";
  return fmt::format("It was still starting after {} minutes, and was stopped. {}", limit.count(),
                     advice);
}

}  // namespace

SocketPair SocketPair::open() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw_errno("cannot create a socket");
  return {Fd::closing_on_exec(ends[0]), Fd::closing_on_exec(ends[1])};
}

MachineConnection::MachineConnection(MachineDriver& driver, MachineSpec spec)
    : driver_(driver),
      spec_(std::move(spec)),
      link_(stream_.near.get(), stream_.near.get(),
            [this](const wire::Message& message) { handle(message); }),
      link_thread_([this](const std::stop_token& stop) { serve_link(stop); }),
      machine_thread_([this](const std::stop_token& stop) { run_machine(stop); }) {}

void MachineConnection::shut_down() {
  std::unique_lock lock(mutex_);
  acceptors_.clear();
  link_.send(wire::Kind::quit, 0);
  link_.flush();
  wake(wake_.far.get());
  if (is_ready_) changed_.wait_for(lock, time_to_shut_down, [&] { return has_driver_returned_; });
  lock.unlock();
  cut_off();
  machine_thread_ = {};
  link_thread_ = {};
}

void MachineConnection::cut_off() const {
  ::shutdown(stream_.near.get(), SHUT_RDWR);
}

void MachineConnection::run_machine(const std::stop_token& stop) {
  std::string failure;
  try {
    driver_.run(spec_, stream_.far.get(), stop);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  ::shutdown(stream_.far.get(), SHUT_RDWR);
  const std::lock_guard lock(mutex_);
  if (failure_.empty()) failure_ = failure;
  has_driver_returned_ = true;
  changed_.notify_all();
}

void MachineConnection::serve_link(const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { wake(wake_.far.get()); });
  std::unique_lock lock(mutex_);
  try {
    for (bool is_open = true; is_open && !stop.stop_requested();) {
      std::vector<pollfd> waits = {{wake_.near.get(), POLLIN, 0}};
      link_.add_waits(waits);
      lock.unlock();
      ::poll(waits.data(), waits.size(), -1);
      std::array<char, 256> wakeups{};
      if (waits.front().revents != 0) ::recv(wake_.near.get(), wakeups.data(), wakeups.size(), 0);
      lock.lock();
      is_open = link_.step(waits);
    }
    end("");
  } catch (const std::exception& failure) {
    end(failure.what());
  }
}

/// The caller holds the mutex, as for `handle` and `accept`.
void MachineConnection::end(const std::string& failure) {
  if (failure_.empty()) failure_ = failure;
  is_link_closed_ = true;
  link_.close_streams();
  cut_off();
  for (const auto& [id, subscription] : subscriptions_) {
    wake(subscription.wakeup);
  }
  changed_.notify_all();
}

void MachineConnection::handle(const wire::Message& message) {
  if (message.kind == wire::Kind::accepted) return accept(message);
  if (message.kind == wire::Kind::ready) is_ready_ = true;
  const auto found = subscriptions_.find(message.id);
  if (found != subscriptions_.end() && found->second.messages.size() < unread_message_limit) {
    found->second.messages.push_back(message);
    wake(found->second.wakeup);
  }
  changed_.notify_all();
}

void MachineConnection::accept(const wire::Message& message) {
  const auto found = acceptors_.find(wire::Reader(message.body).number());
  const bool is_welcome = found != acceptors_.end() && link_.stream_count() < machine_stream_limit;
  Fd socket = is_welcome ? found->second() : Fd();
  if (socket) return link_.attach(message.id, std::move(socket));
  link_.abandon(message.id);
}

bool MachineConnection::wait_until_ready(const std::stop_token& stop, std::chrono::minutes limit) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, stop, limit, [&] { return is_ready_ || is_link_closed_; })) {
    if (stop.stop_requested()) return false;
    failure_ = describe_slow_start(driver_.kind(), limit);
    cut_off();
    machine_thread_.request_stop();
  }
  if (is_ready_) return true;
  changed_.wait_for(lock, time_to_shut_down,
                    [&] { return has_driver_returned_ && is_link_closed_; });
  throw Error("The {} could not start, so nothing was run. {}", driver_.describe(),
              failure_.empty() ? "It ended without a word." : failure_);
}

bool MachineConnection::is_ready() const {
  const std::lock_guard lock(mutex_);
  return is_ready_ && !is_link_closed_;
}

bool MachineConnection::has_ended() const {
  const std::lock_guard lock(mutex_);
  return is_link_closed_;
}

wire::Id MachineConnection::reserve(wire::Id count) {
  const std::lock_guard lock(mutex_);
  return std::exchange(next_id_, next_id_ + count);
}

void MachineConnection::send(wire::Kind kind, wire::Id id, std::string_view body) {
  const std::lock_guard lock(mutex_);
  link_.send(kind, id, body);
  wake(wake_.far.get());
}

std::optional<std::string> MachineConnection::ask(wire::Kind kind, wire::Id id,
                                                  std::string_view body) {
  subscribe(id, -1);
  send(kind, id, body);
  std::unique_lock lock(mutex_);
  const std::deque<wire::Message>& answers = subscriptions_[id].messages;
  changed_.wait_for(lock, time_to_answer, [&] { return !answers.empty() || is_link_closed_; });
  std::optional<std::string> answer;
  if (!answers.empty()) answer = answers.front().body;
  subscriptions_.erase(id);
  return answer;
}

Fd MachineConnection::open_stream(wire::Id id) {
  SocketPair ends = SocketPair::open();
  const std::lock_guard lock(mutex_);
  if (!is_link_closed_) link_.attach(id, std::move(ends.far));
  return std::move(ends.near);
}

void MachineConnection::abandon_stream(wire::Id id) {
  const std::lock_guard lock(mutex_);
  link_.abandon(id);
  wake(wake_.far.get());
}

void MachineConnection::subscribe(wire::Id id, int wakeup) {
  const std::lock_guard lock(mutex_);
  subscriptions_[id].wakeup = wakeup;
}

std::deque<wire::Message> MachineConnection::take_messages(wire::Id id) {
  const std::lock_guard lock(mutex_);
  return std::exchange(subscriptions_.at(id).messages, {});
}

void MachineConnection::accept_for(wire::Id id, Acceptor acceptor) {
  const std::lock_guard lock(mutex_);
  acceptors_[id] = std::move(acceptor);
}

void MachineConnection::forget(wire::Id id) {
  const std::lock_guard lock(mutex_);
  subscriptions_.erase(id);
  acceptors_.erase(id);
}

std::optional<wire::Id> MachineConnection::listen(Port port, std::function<void(Fd)> take) {
  const wire::Id id = reserve();
  accept_for(id, [take = std::move(take)] {
    SocketPair ends = SocketPair::open();
    take(std::move(ends.near));
    return std::move(ends.far);
  });
  // A busy machine may not answer in time, and still listens before it starts the next command.
  const std::string question = wire::Writer().number(port).bytes();
  if (!is_answer(false, ask(wire::Kind::listen, id, question))) return id;
  forget(id);
  return std::nullopt;
}

void MachineConnection::stop_listening(wire::Id id) {
  forget(id);
  send(wire::Kind::stop_listening, id);
}

Fd MachineConnection::dial(Port port) {
  const wire::Id id = reserve();
  Fd socket = open_stream(id);
  if (is_answer(true, ask(wire::Kind::dial, id, wire::Writer().number(port).bytes())))
    return socket;
  abandon_stream(id);
  return {};
}

}  // namespace galley::sandbox
