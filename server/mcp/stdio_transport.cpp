#include <nlohmann/json.hpp>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "base/text.hpp"
#include "galley/protocol/rpc.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/program.hpp"
#include "http/surrogates.hpp"
#include "mcp/credentials.hpp"
#include "mcp/transport.hpp"

namespace galley::mcp {
namespace {

constexpr size_t kept_log_size = size_t{16} * 1024;
constexpr size_t shown_log_size = 1000;
/// How long a server has to exit once its input has ended.
constexpr auto exit_patience = std::chrono::seconds(1);
constexpr timeval send_timeout{
    .tv_usec = std::chrono::microseconds(rpc::LineWriter::stall_interval).count()};

/// Sockets rather than pipes, since shutting one down wakes whoever waits on it.
struct Channel {
  Channel() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
      throw_errno("could not be given a socket");
    ours = sandbox::Fd::closing_on_exec(ends[0]);
    theirs = sandbox::Fd::closing_on_exec(ends[1]);
    ::setsockopt(ours.get(), SOL_SOCKET, SO_SNDTIMEO, &send_timeout, sizeof send_timeout);
  }

  sandbox::Fd ours;
  sandbox::Fd theirs;
};

/// Outside the sandbox the default is not the project, whose files many programs would run.
std::string folder_for(const config::McpServer& server, const Site& site) {
  if (server.cwd.empty()) return server.is_sandboxed ? site.root : site.home;
  std::string folder = (std::filesystem::path(site.root) / server.cwd).lexically_normal();
  if (!std::filesystem::is_directory(folder))
    throw Error("has the cwd {}, which is no folder", folder);
  return folder;
}

void answer_server(const std::string& method, const Json& /*params*/,
                   const std::shared_ptr<rpc::Reply>& reply) {
  if (method != "ping") throw rpc::Error(rpc::Code::method_not_found, "Method not found");
  reply->result(Json::object());
}

class StdioTransport final : public Transport {
 public:
  StdioTransport(const config::McpServer& server, const Site& site, ChangeListener on_change)
      : server_(server), site_(site), on_change_(std::move(on_change)) {
    if (server.is_sandboxed && !site.sandbox.is_confined())
      throw Error("has sandbox = true, and there is no sandbox");
    sandbox::Command command{.arguments = server.args,
                             .folder = folder_for(server, site),
                             .access = site.access,
                             .timeout = {},
                             .channel = channel_.theirs.get(),
                             .variables = server.env};
    command.arguments.insert(command.arguments.begin(), server.command);
    process_ = std::jthread([this, command](const std::stop_token& stop) { run(command, stop); });
    reader_ = std::jthread([this] { read(); });
  }

  ~StdioTransport() override {
    ::shutdown(channel_.ours.get(), SHUT_WR);
    std::unique_lock lock(mutex_);
    exited_.wait_for(lock, exit_patience, [this] { return !ending_.empty(); });
  }

  Json request(const std::string& method, const Json& params,
               const std::vector<std::string>& /*headers*/, const std::stop_token& stop) override {
    const auto [id, response] = connection_.exchange(method, params, stop);
    if (response) return parse_json(*response);
    if (!stop.stop_requested()) throw Ended(end("stopped reading its input"));
    if (can_be_cancelled(method))
      connection_.notify("notifications/cancelled", {{"requestId", id}}, stop);
    return nullptr;
  }

  void notify(const std::string& method, const std::stop_token& stop) override {
    connection_.notify(method, Json::object(), stop);
  }

 private:
  /// The process dies with this thread.
  void run(const sandbox::Command& command, const std::stop_token& stop) {
    std::string log;
    const auto keep = [&](std::string_view bytes) {
      log += bytes;
      log.erase(0, log.size() - std::min(log.size(), kept_log_size));
    };
    try {
      const sandbox::Outcome outcome =
          server_.is_sandboxed
              ? site_.sandbox.run(command, keep, stop)
              : sandbox::run_tethered(command, site_.sandbox.outside_environment(), keep, stop);
      end(fmt::format("exited with status {}{}", outcome.status, last_words(log)));
    } catch (const std::exception& failure) {
      end(fmt::format("could not be started: {}", failure.what()));
    }
  }

  std::string last_words(const std::string& log) const {
    const std::string clean = without_credentials(std::string(trim(log)), server_);
    if (clean.empty()) return "";
    return ": " + to_utf8(clean.substr(clean.size() - std::min(clean.size(), shown_log_size)));
  }

  /// Returns the first cause that was given.
  std::string end(const std::string& cause) {
    const std::lock_guard lock(mutex_);
    if (ending_.empty()) ending_ = cause;
    ::shutdown(channel_.theirs.get(), SHUT_RDWR);
    exited_.notify_all();
    return ending_;
  }

  void read() {
    const auto hear = [this](const std::string& method, const Json& /*params*/) {
      if (tells_of_change(method)) on_change_();
    };
    // JavaScript writes half a character where a server has cut a string short.
    const auto mend = [](std::string_view line) { return http::SurrogateJoiner().mend(line); };
    connection_.serve_as_client({answer_server, hear, mend});
    on_change_();
  }

  const config::McpServer& server_;
  Site site_;
  ChangeListener on_change_;
  Channel channel_;
  rpc::Connection connection_{channel_.ours.get(), channel_.ours.get()};
  std::mutex mutex_;
  std::condition_variable exited_;
  std::string ending_;
  /// The process is ended first, which ends the reading.
  std::jthread reader_;
  std::jthread process_;
};

}  // namespace

std::unique_ptr<Transport> open_stdio(const config::McpServer& server, const Site& site,
                                      ChangeListener on_change) {
  return std::make_unique<StdioTransport>(server, site, std::move(on_change));
}

}  // namespace galley::mcp
