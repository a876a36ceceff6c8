#include "model/llama_server.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <map>
#include <mutex>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"
#include "http/client.hpp"

namespace galley::model {
namespace {

constexpr size_t shown_output = 1200;

std::string free_port() {
  const auto socket = sandbox::Fd::closing_on_exec(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 || ::getsockname(socket.get(), generic, &size) != 0)
    throw_errno("cannot find a port for llama-server");
  return std::to_string(ntohs(address.sin_port));
}

sandbox::Command server_command(std::vector<std::string> arguments, const std::string& port,
                                const std::string& key) {
  arguments.insert(arguments.end(),
                   {"--host", "127.0.0.1", "--port", port, "--no-webui", "--no-slots"});
  // The key is not an argument, since every user of the machine can read those.
  return {.arguments = std::move(arguments),
          .folder = ".",
          .timeout = {},
          .variables = {{"LLAMA_API_KEY", key}}};
}

}  // namespace

std::string LlamaServer::find_program() {
  if (auto program = sandbox::find_program("llama-server", sandbox::current_environment()))
    return *std::move(program);
  throw Error(
      "A local model needs llama-server, which is not on PATH. Install llama.cpp, with `brew "
      "install llama.cpp`, with `conda install -c conda-forge llama.cpp`, or from "
      "https://github.com/ggml-org/llama.cpp/releases.");
}

std::shared_ptr<LlamaServer> LlamaServer::share(const std::vector<std::string>& command) {
  static std::mutex mutex;
  static std::map<std::vector<std::string>, std::weak_ptr<LlamaServer>> servers;
  const std::lock_guard lock(mutex);
  std::shared_ptr<LlamaServer> server = servers[command].lock();
  if (!server || server->has_ended())
    servers[command] = server = std::make_shared<LlamaServer>(command);
  return server;
}

LlamaServer::LlamaServer(std::vector<std::string> command)
    : port_(free_port()),
      key_(random_id() + random_id() + random_id()),
      launcher_(sandbox::without_secrets(sandbox::current_environment(), {})),
      service_(launcher_, server_command(std::move(command), port_, key_)) {}

std::string LlamaServer::exit_message() const {
  const std::optional<process::Exit> exit = service_.wait_for_exit();
  if (!exit) return "";
  if (!exit->start_error.empty()) return exit->start_error;
  std::string_view output = last_bytes(exit->output_tail, shown_output);
  if (output.size() == shown_output) output.remove_prefix(output.find('\n') + 1);
  return fmt::format("llama-server ended with status {}:\n{}", exit->outcome.status,
                     without_key(to_utf8(trim(output)), key_));
}

void LlamaServer::wait_until_ready(const std::stop_token& stop) const {
  const http::Request request{.url = url() + "/health", .timeout = std::chrono::seconds(5)};
  const auto ignore = [](std::string_view) { return true; };
  for (http::Client http; !stop.stop_requested(); sleep_for(std::chrono::milliseconds(100), stop)) {
    const bool is_healthy = http.send(request, ignore, stop).is_success();
    if (has_ended()) throw Error("{}", exit_message());
    if (is_healthy) return;
  }
  throw Error("Stopped while the model was loading.");
}

}  // namespace galley::model
