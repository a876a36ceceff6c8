#include <nlohmann/json.hpp>
#include <sys/socket.h>

#include <filesystem>
#include <thread>

#include "base/text.hpp"
#include "galley/protocol/rpc.hpp"
#include "galley/sandbox/error.hpp"
#include "http/event_stream.hpp"
#include "mcp/credentials.hpp"
#include "mcp/transport.hpp"
#include "process/ending_text.hpp"
#include "process/program.hpp"
#include "process/service.hpp"

namespace galley::mcp {
namespace {

constexpr size_t shown_log_size = 1000;
/// How long a server has to exit once its input has ended.
constexpr auto exit_timeout = std::chrono::seconds(1);
constexpr timeval send_timeout{
    .tv_usec = std::chrono::microseconds(rpc::LineWriter::stall_interval).count()};

/// Outside the sandbox the default is not the project, whose files many programs would run.
std::string folder_for(const config::McpServer& server, const Host& host) {
  if (server.cwd.empty()) return server.is_sandboxed ? host.root : host.home;
  std::string folder = (std::filesystem::path(host.root) / server.cwd).lexically_normal();
  if (!std::filesystem::is_directory(folder))
    throw Error("has the cwd {}, which is no folder", folder);
  return folder;
}

sandbox::Command command_for(const config::McpServer& server, const Host& host,
                             const process::Channel& channel) {
  if (server.is_sandboxed && !host.sandbox.is_confined())
    throw Error("has sandbox = true, and there is no sandbox");
  sandbox::Command command{.arguments = server.args,
                           .folder = folder_for(server, host),
                           .access = host.access,
                           .timeout = {},
                           .channel = channel.theirs.get(),
                           .variables = server.env};
  command.arguments.insert(command.arguments.begin(), server.command);
  // The server's own program and script may lie anywhere.
  for (const std::string& word : command.arguments) {
    std::error_code no_path;
    if (word.starts_with('/') && std::filesystem::is_regular_file(word, no_path))
      command.reach.readable.push_back(word);
  }
  return command;
}

void answer_server(const std::string& method, const Json& /*params*/,
                   const std::shared_ptr<rpc::Reply>& reply) {
  if (method != "ping") throw rpc::Error(rpc::Code::method_not_found, "Method not found");
  reply->result(Json::object());
}

class StdioTransport final : public Transport {
 public:
  StdioTransport(const config::McpServer& server, const Host& host, ChangeListener on_change)
      : server_(server),
        on_change_(std::move(on_change)),
        // Wrappers such as `npx` run the real server as a child.
        host_launcher_(host.sandbox.outside_environment(), sandbox::KillOnCrash::process_group),
        service_(server.is_sandboxed ? host.launcher : host_launcher_,
                 command_for(server, host, channel_),
                 {.on_exit = [this](const process::Exit& exit) { close(describe(exit)); }}) {
    ::setsockopt(channel_.ours.get(), SOL_SOCKET, SO_SNDTIMEO, &send_timeout, sizeof send_timeout);
    reader_ = std::jthread([this] { read(); });
  }

  ~StdioTransport() override {
    ::shutdown(channel_.ours.get(), SHUT_WR);
    service_.wait_for_exit(exit_timeout);
  }

  Json request(const std::string& method, const Json& params,
               const std::vector<std::string>& /*headers*/, const std::stop_token& stop) override {
    const auto [id, response] = connection_.exchange(method, params, stop);
    if (response) return parse_json(*response);
    if (!stop.stop_requested()) throw ServerExited(close("stopped reading its input"));
    if (can_be_cancelled(method))
      connection_.notify("notifications/cancelled", {{"requestId", id}}, stop);
    return nullptr;
  }

  void notify(const std::string& method, const std::stop_token& stop) override {
    connection_.notify(method, Json::object(), stop);
  }

 private:
  std::string describe(const process::Exit& exit) const {
    const std::string log = without_credentials(trim(exit.output_tail), server_);
    return process::describe_exit(exit, to_utf8(last_bytes(log, shown_log_size)));
  }

  /// Ends the connection, and returns the first reason that was given for doing so.
  std::string close(const std::string& reason) {
    const std::lock_guard lock(mutex_);
    if (close_reason_.empty()) close_reason_ = reason;
    ::shutdown(channel_.theirs.get(), SHUT_RDWR);
    return close_reason_;
  }

  void read() {
    const auto on_notification = [this](const std::string& method, const Json& /*params*/) {
      if (announces_list_change(method)) on_change_();
    };
    // JavaScript writes half a character where a server has cut a string short.
    const auto repair = [](std::string_view line) { return http::SurrogateJoiner().repair(line); };
    connection_.serve_as_client({answer_server, on_notification, repair});
    on_change_();
  }

  const config::McpServer& server_;
  ChangeListener on_change_;
  process::Channel channel_;
  rpc::Connection connection_{channel_.ours.get(), channel_.ours.get()};
  std::mutex mutex_;
  std::string close_reason_;
  process::HostLauncher host_launcher_;
  std::jthread reader_;
  /// Destroyed first, since the process's exit is what ends `reader_`.
  process::Service service_;
};

}  // namespace

std::unique_ptr<Transport> open_stdio(const config::McpServer& server, const Host& host,
                                      ChangeListener on_change) {
  return std::make_unique<StdioTransport>(server, host, std::move(on_change));
}

}  // namespace galley::mcp
