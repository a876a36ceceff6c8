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
  /// Set for an Ollama so old that it drops messages even when told not to.
  bool always_truncates = false;
  /// The models that can chat, in the server's order.
  std::vector<ModelInfo> models;
};

/// Makes a request with the key and the headers that the model's API wants.
http::Request request_to(const config::Model& model, std::string url, std::string body = "");

/// Asks a server what it is, and what its models can do. It belongs to one thread.
class Probe {
 public:
  Probe(const config::Model& model, http::Client& http, std::stop_token stop)
      : model_(model), http_(http), stop_(std::move(stop)) {}

  ServerInfo server_info();
  /// The model need not be in the server's list.
  ModelInfo model_info(const std::string& name, const ServerInfo& server);
  /// Throws what the user should do if the server cannot be reached, or refuses the key.
  void require_access();

 private:
  /// Returns the body, or an empty string on any failure.
  std::string fetch(const std::string& url, const std::string& body = "");
  void detect_ollama(ServerInfo& server);
  void detect_lm_studio(ServerInfo& server);
  void ask_ollama(ModelInfo& info);
  void ask_llama_cpp(ModelInfo& info);

  const config::Model& model_;
  http::Client& http_;
  std::stop_token stop_;
  http::Response last_;
};

}  // namespace galley::model
