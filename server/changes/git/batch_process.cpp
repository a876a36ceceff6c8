#include "changes/git/batch_process.hpp"

#include <fmt/ranges.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <utility>

#include "process/service.hpp"

namespace galley::changes {
namespace {

constexpr auto batch_idle_limit = std::chrono::seconds(1);
constexpr auto time_per_request = std::chrono::milliseconds(10);
constexpr auto pause_after_failure = std::chrono::minutes(1);

sandbox::Command with_channel(sandbox::Command command, const sandbox::Fd& socket) {
  command.channel = socket.get();
  command.timeout = {};
  return command;
}

bool wait_for_input(int socket, std::chrono::steady_clock::time_point deadline) {
  while (true) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    pollfd wanted{.fd = socket, .events = POLLIN, .revents = 0};
    const int ready = ::poll(&wanted, 1, static_cast<int>(left.count()));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

}  // namespace

struct BatchProcess::Running {
  explicit Running(const sandbox::Command& command)
      : service(git_launcher(), with_channel(command, channel.theirs),
                {.on_exit = [this](const process::Exit& /*exit*/) {
                  ::shutdown(channel.theirs.get(), SHUT_RDWR);
                }}) {}

  process::Channel channel;
  process::Service service;
};

BatchProcess::BatchProcess(sandbox::Command command)
    : command_(std::move(command)), idle_check_([this] { stop_if_idle(); }) {}

BatchProcess::~BatchProcess() = default;

std::optional<std::string> BatchProcess::ask(std::string_view request,
                                             const IsComplete& is_complete) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point started = Clock::now();
  if (!has_git() || started < next_attempt_) return std::nullopt;
  time_left_ = std::min<Clock::duration>(time_left_ + time_per_request, git_time_limit);
  auto reply = exchange(request, is_complete);
  // Somebody may have killed the process since its last reply.
  if (!reply && Clock::now() < started + time_left_) reply = exchange(request, is_complete);
  last_request_ = Clock::now();
  time_left_ -= last_request_ - started;
  if (reply) return reply;
  spdlog::warn("{} gave no answer", fmt::join(command_.arguments, " "));
  next_attempt_ = last_request_ + pause_after_failure;
  time_left_ = git_time_limit;
  return std::nullopt;
}

std::optional<std::string> BatchProcess::exchange(std::string_view request,
                                                  const IsComplete& is_complete) {
  if (!running_) {
    running_ = std::make_unique<Running>(command_);
    idle_check_.start(batch_idle_limit);
  }
  const int socket = running_->channel.ours.get();
  const Clock::time_point deadline = Clock::now() + time_left_;
  // Git has read all earlier requests, so this one fits in the socket's buffer.
  const ssize_t sent = ::send(socket, request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  std::string reply;
  while (std::cmp_equal(sent, request.size()) && wait_for_input(socket, deadline)) {
    std::array<char, size_t{16} * 1024> chunk;  // NOLINT(*-member-init): recv fills it.
    const ssize_t size = ::recv(socket, chunk.data(), chunk.size(), MSG_DONTWAIT);
    if (size <= 0) break;
    reply.append(chunk.data(), static_cast<size_t>(size));
    if (is_complete(reply)) return reply;
  }
  running_.reset();
  return std::nullopt;
}

void BatchProcess::stop_if_idle() {
  const std::lock_guard lock(mutex_);
  const Clock::duration left = last_request_ + batch_idle_limit - Clock::now();
  if (left.count() > 0) {
    idle_check_.start(left);
  } else {
    running_.reset();
  }
}

}  // namespace galley::changes
