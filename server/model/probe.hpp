#pragma once

#include "config/config.hpp"
#include "http/client.hpp"

/// Asks a server what it is, and what its models can do.
namespace galley::model {

enum class Product : std::uint8_t { other, ollama, llama_cpp, lm_studio };
enum class Thinking : std::uint8_t { adaptive, budgeted, none };

/// A size is in tokens, and zero where the server does not say.
struct Traits {
  std::string name;
  std::int64_t context = 0;
  std::int64_t max_tokens = 0;
  Thinking thinking = Thinking::adaptive;
  bool calls_tools = true;
  bool is_loaded = false;
};

struct Survey {
  /// Empty if the server gave a list.
  std::string failure;
  bool was_reached = false;
  /// Asking again would tell no more, unlike with a server that is still loading its model.
  bool is_final = false;
  Product product = Product::other;
  /// An Ollama so old that it drops messages even when told not to.
  bool always_truncates = false;
  /// Those that can chat, in the server's order.
  std::vector<Traits> models;
};

/// The address without its `/v1`.
inline std::string root_of(const std::string& base_url) {
  return base_url.substr(0, base_url.size() - (base_url.ends_with("/v1") ? 3 : 0));
}

/// A request with the key and the headers that the model's API wants.
http::Request request_to(const config::Model& model, std::string url, std::string body = "");

class Probe {
 public:
  Probe(const config::Model& model, http::Client& http, std::stop_token stop)
      : model_(model), http_(http), stop_(std::move(stop)) {}

  Survey survey();
  /// What can be learnt of one model, which need not be listed.
  Traits traits_of(const std::string& name, const Survey& survey);
  /// Throws what the user should do if the server cannot be reached, or refuses the key.
  void require_access();

 private:
  /// The body, or nothing on any failure.
  std::string fetch(const std::string& url, const std::string& body = "");
  void survey_ollama(Survey& survey);
  void survey_lm_studio(Survey& survey);
  void ask_ollama(Traits& traits);
  void ask_llama_cpp(Traits& traits);

  const config::Model& model_;
  http::Client& http_;
  std::stop_token stop_;
  http::Response last_;
};

}  // namespace galley::model
