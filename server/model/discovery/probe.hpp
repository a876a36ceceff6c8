#pragma once

#include "http/client.hpp"
#include "model/api/codec.hpp"

namespace galley::model {

enum class ServerKind : std::uint8_t { other, ollama, llama_cpp, lm_studio };

struct ServerInfo {
  /// Why the server gave no list of models, or empty if it gave one.
  std::string failure;
  bool was_reached = false;
  /// Whether asking again would tell no more, unlike with a server that is still loading its model.
  bool is_final = false;
  ServerKind kind = ServerKind::other;
  /// Set for a server that may drop part of a long request in silence: LM Studio, or an old Ollama.
  bool always_truncates = false;
  /// The models that can chat, in the server's order.
  std::vector<ModelInfo> models;
};

/// Asks a server what it is, and what its models can do. It belongs to one thread. Any method
/// throws if the command that prints the key fails.
class Probe {
 public:
  Probe(config::Model model, http::Client& http, std::stop_token stop)
      : model_(std::move(model)), http_(http), stop_(std::move(stop)) {}

  ServerInfo server_info();
  /// The model need not be in the server's list. LM Studio is made to load it.
  ModelInfo model_info(const std::string& name, const ServerInfo& server);
  /// Throws what the user should do if the server cannot be reached, or refuses the key.
  void require_access();

 private:
  /// Returns the body, or an empty string on any failure.
  std::string fetch(const std::string& url, const std::string& body = "",
                    std::chrono::seconds timeout = std::chrono::seconds(10));
  void detect_ollama(ServerInfo& server);
  void read_ollama_tags(ServerInfo& server);
  void detect_lm_studio(ServerInfo& server);
  void ask_ollama(ModelInfo& info);
  void ask_llama_cpp(ModelInfo& info);
  void load_in_lm_studio(ModelInfo& info);

  config::Model model_;
  http::Client& http_;
  std::stop_token stop_;
  http::Response last_;
};

}  // namespace galley::model
