#include "remote/acp_relay.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <functional>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"
#include "http/event_stream.hpp"
#include "remote/acp_sessions.hpp"
#include "remote/connection.hpp"

namespace galley::remote {
namespace {

constexpr int internal_error_code = -32603;

/// Returns at the end of the stream, and drops a last line that was cut off.
void for_each_line(int stream, const std::function<void(const std::string&)>& take) {
  std::array<char, 65536> piece{};
  std::string line;
  for (;;) {
    const ssize_t size = ::read(stream, piece.data(), piece.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return;
    for (const std::string_view part : split_lines({piece.data(), static_cast<size_t>(size)})) {
      line += part;
      if (line.ends_with('\n')) take(std::exchange(line, {}));
    }
  }
}

/// The main thread carries the editor's messages, and a thread for each connection carries
/// Galley's.
class AcpRelay {
 public:
  AcpRelay(const Address& address, const Call& call) : address_(address), call_(call) {}

  void run() {
    for_each_line(STDIN_FILENO, [this](const std::string& line) { take_from_editor(line); });
    if (connection_) connection_->end_input();
  }

 private:
  void take_from_editor(const std::string& line) {
    Json message = parse_or_null(http::SurrogateJoiner().repair(line));
    std::unique_lock lock(mutex_);
    const bool is_request = message.contains("method") && message.contains("id");
    try {
      require_plain_client(message);
      if (is_request && !is_connected_) connect(lock);
    } catch (const std::exception& failure) {
      if (!lock) lock.lock();
      spdlog::warn("{}", failure.what());
      return fail(member(message, "id"), failure.what());
    }
    if (!is_connected_) {
      if (is_request) fail(member(message, "id"), describe_ending(ssh_failure_status));
      return;
    }
    // Galley says what is wrong with a line that is no message.
    const bool is_message = message.is_object();
    if (is_message) message = sessions_.from_editor(std::move(message));
    lock.unlock();
    if (!is_message) return connection_->send(line);
    if (!message.is_null()) connection_->send(dump_json(message) + '\n');
  }

  /// Galley's own adapters share their buffers, into which another machine's changes must not land.
  void require_plain_client(const Json& message) const {
    if (member(message, "params", "clientCapabilities", "_meta", "galley", "version").is_null())
      return;
    throw Error(
        "Galley's own editor plug-ins must run where the files are. Open the folder with VS Code's "
        "Remote - SSH, or run Neovim on {}.",
        address_.host);
  }

  void connect(std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    reader_ = {};
    connection_.reset();
    connection_ = std::make_unique<Connection>(address_, call_, Input::pipe);
    std::string project = connection_->wait_until_ready();
    lock.lock();
    const std::vector<Json> requests = sessions_.begin_connection(std::move(project));
    is_connected_ = true;
    lock.unlock();
    reader_ = std::jthread([this] { read_from_galley(); });
    for (const Json& request : requests) {
      connection_->send(dump_json(request) + '\n');
    }
    lock.lock();
  }

  void read_from_galley() {
    for_each_line(connection_->output().get(), [this](const std::string& line) {
      Json message = parse_or_null(line);
      const std::lock_guard lock(mutex_);
      if (!message.is_object()) return write_to_editor(line);
      for (const Json& next : sessions_.from_galley(std::move(message))) {
        write_to_editor(dump_json(next) + '\n');
      }
    });
    const int status = connection_->wait();
    const std::lock_guard lock(mutex_);
    is_connected_ = false;
    for (const Json& id : sessions_.end_connection()) {
      fail(id, describe_ending(status));
    }
  }

  std::string describe_ending(int status) const {
    const std::string cause =
        status == ssh_failure_status
            ? fmt::format("The connection to {} was lost.", address_.host)
            : fmt::format("Galley on {} ended with status {}.", address_.host, status);
    return cause +
           " The session and its draft are kept there. Your next message connects again, and "
           "/retry goes on with a turn that was cut off.";
  }

  void fail(const Json& id, const std::string& text) const {
    const Json response = {{"jsonrpc", "2.0"},
                           {"id", id},
                           {"error", {{"code", internal_error_code}, {"message", text}}}};
    write_to_editor(dump_json(response) + '\n');
  }

  void write_to_editor(std::string_view line) const {
    try {
      editor_.write(line);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): its input ends too.
    }
  }

  const Address& address_;
  const Call& call_;
  const sandbox::Fd editor_ = sandbox::Fd::closing_on_exec(::dup(STDOUT_FILENO));
  /// The mutex guards the next two members, and writing to the editor. It is never held while
  /// sending to Galley.
  std::mutex mutex_;
  AcpSessions sessions_;
  bool is_connected_ = false;
  std::unique_ptr<Connection> connection_;
  std::jthread reader_;
};

}  // namespace

void relay_acp(const Address& address, const Call& call) {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    ::fcntl(stream, F_SETFL, ::fcntl(stream, F_GETFL) & ~O_NONBLOCK);
  }
  AcpRelay(address, call).run();
}

}  // namespace galley::remote
