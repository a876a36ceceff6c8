#include "model/local_model.hpp"

#include <filesystem>

#include "galley/sandbox/error.hpp"
#include "model/hub.hpp"
#include "model/llama_server.hpp"
#include "model/remote_model.hpp"

namespace galley::model {
namespace {

constexpr std::int64_t usual_context = 32'768;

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

 private:
  config::Model model_;
  std::vector<std::string> command_;
  std::shared_ptr<LlamaServer> server_;
  std::unique_ptr<Model> remote_;
};

}  // namespace

std::unique_ptr<Model> make_local_model(config::Model model, Listener& listener,
                                        const std::stop_token& stop) {
  // First, so that nobody waits for gigabytes only to hear that this is missing.
  const std::string program = LlamaServer::find_program();
  const std::string file = fetch_gguf(model.gguf, listener, stop);
  const std::string context = std::to_string(model.context != 0 ? model.context : usual_context);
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
