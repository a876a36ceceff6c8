#include "model/local/local_model.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <filesystem>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"
#include "model/local/hugging_face.hpp"
#include "model/remote_model.hpp"
#include "process/service.hpp"
#include "secrets/masker.hpp"

namespace galley::model {
namespace {

constexpr std::int64_t default_context = 32'768;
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

/// Owns a `llama-server` process on a loopback port, which answers only requests that carry its
/// key. Any thread may call it.
class LlamaServer {
 public:
  /// Sessions with the same command share a server, since each would fill the memory again.
  static std::shared_ptr<LlamaServer> share(const std::vector<std::string>& command) {
    static std::mutex mutex;
    static std::map<std::vector<std::string>, std::weak_ptr<LlamaServer>> servers;
    const std::lock_guard lock(mutex);
    std::shared_ptr<LlamaServer> server = servers[command].lock();
    if (!server || server->has_ended())
      servers[command] = server = std::make_shared<LlamaServer>(command);
    return server;
  }

  explicit LlamaServer(std::vector<std::string> command)
      : port_(free_port()),
        key_(random_id() + random_id() + random_id()),
        launcher_(sandbox::without_secrets(sandbox::current_environment(), {})),
        service_(launcher_, server_command(std::move(command), port_, key_)) {}

  std::string url() const { return "http://127.0.0.1:" + port_; }
  const std::string& key() const { return key_; }
  bool has_ended() const { return service_.wait_for_exit().has_value(); }

  std::string exit_message() const {
    const std::optional<process::Exit> exit = service_.wait_for_exit();
    if (!exit) return "";
    if (!exit->start_error.empty()) return exit->start_error;
    std::string_view output = last_bytes(exit->output_tail, shown_output);
    if (output.size() == shown_output) output.remove_prefix(output.find('\n') + 1);
    return fmt::format("llama-server ended with status {}:\n{}", exit->outcome.status,
                       secrets::Masker({{"LLAMA_API_KEY", key_}}).mask(to_utf8(trim(output))));
  }

  void wait_until_ready(const std::stop_token& stop) const {
    const http::Request request{.url = url() + "/health", .timeout = std::chrono::seconds(5)};
    const auto ignore = [](std::string_view) { return true; };
    for (http::Client http; !stop.stop_requested();
         sleep_for(std::chrono::milliseconds(100), stop)) {
      const bool is_healthy = http.send(request, ignore, stop).is_success();
      if (has_ended()) throw Error("{}", exit_message());
      if (is_healthy) return;
    }
    throw Error("Stopped while the model was loading.");
  }

 private:
  std::string port_;
  std::string key_;
  process::HostLauncher launcher_;
  process::Service service_;
};

class LocalModel final : public Model {
 public:
  LocalModel(config::Model model, std::vector<std::string> command)
      : model_(std::move(model)), command_(std::move(command)) {}

  void start(Listener& listener, const std::stop_token& stop) {
    listener.on_notice(fmt::format("Loading {} in llama-server.", model_.name));
    std::shared_ptr<LlamaServer> server = LlamaServer::share(command_);
    server->wait_until_ready(stop);
    server_ = std::move(server);
    model_.base_url = server_->url() + "/v1";
    model_.api_key = server_->key();
    remote_ = make_remote_model(model_);
  }

  std::string name() const override { return model_.name; }
  std::int64_t context_size(const std::stop_token& stop) override {
    return server_->has_ended() ? model_.context : remote_->context_size(stop);
  }

  Reply complete(const std::vector<Message>& history, const std::vector<ToolSpec>& tools,
                 Listener& listener, const std::stop_token& stop) override {
    if (server_->has_ended()) start(listener, stop);
    try {
      return remote_->complete(history, tools, listener, stop);
    } catch (const Error&) {
      if (!server_->has_ended()) throw;
      throw Error("{}\nAsking again starts it anew.", server_->exit_message());
    }
  }

  Usage take_failed_usage() override { return remote_->take_failed_usage(); }

 private:
  config::Model model_;
  std::vector<std::string> command_;
  std::shared_ptr<LlamaServer> server_;
  std::unique_ptr<Model> remote_;
};

}  // namespace

std::string find_llama_server() {
  if (auto program = sandbox::find_program("llama-server", sandbox::current_environment()))
    return *std::move(program);
  const std::string cause =
      "A local model needs llama-server, which is not on PATH. Install llama.cpp, with `brew "
      "install llama.cpp`, with `conda install -c conda-forge llama.cpp`, or from "
      "https://github.com/ggml-org/llama.cpp/releases.";
  throw Unavailable(cause, cause);
}

std::unique_ptr<Model> make_local_model(config::Model model, Listener& listener,
                                        const std::stop_token& stop) {
  // This comes first, so that nobody downloads gigabytes only to hear that the program is missing.
  const std::string program = find_llama_server();
  const std::string file = fetch_gguf(model.gguf, listener, stop);
  const std::string context = std::to_string(model.context != 0 ? model.context : default_context);
  std::vector<std::string> command = {program, "--model",    file, "--ctx-size",
                                      context, "--parallel", "1",  "--jinja"};
  command.insert(command.end(), model.server_args.begin(), model.server_args.end());
  model.api = config::Api::chat;
  model.name = std::filesystem::path(file).stem();
  auto local = std::make_unique<LocalModel>(std::move(model), std::move(command));
  local->start(listener, stop);
  return local;
}

}  // namespace galley::model
