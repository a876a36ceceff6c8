#include "model/choice.hpp"

#include <algorithm>

#include "model/discovery/probe.hpp"
#include "model/discovery/resolver.hpp"
#include "model/discovery/trial_prompt.hpp"
#include "model/local/local_model.hpp"
#include "model/remote_model.hpp"

namespace galley::model {

using config::Config;

std::string check_default(const Config& config, const std::stop_token& stop) {
  config::Model model = resolve_model(config, {"default"}, stop).model;
  if (!model.gguf.empty()) return fmt::format("{}, run by {}", model.gguf, find_llama_server());
  http::Client http;
  Probe probe(model, http, stop);
  probe.require_access();
  if (model.name.empty()) model.name = only_model(model, stop);
  const std::vector<ModelInfo> listed = probe.server_info().models;
  // A server may answer to names that it does not list.
  const bool is_missing =
      !listed.empty() && std::ranges::count(listed, model.name, &ModelInfo::name) == 0;
  return fmt::format(
      "{}, at {}{}", model.name, http::printable_url(model.base_url),
      is_missing ? ", which does not list that name. `galley models` shows what it has." : "");
}

std::string check_choice(const Config& config, const std::string& choice, bool sends_prompt,
                         const std::stop_token& stop) {
  config::Model model = resolve_model(config, target_of(config, choice), stop).model;
  if (!model.gguf.empty()) return fmt::format("{}, run by {}", model.gguf, find_llama_server());
  if (!sends_prompt) return describe(model);
  if (model.name.empty()) model.name = only_model(model, stop);
  send_trial_prompt(model, stop);
  return model.name;
}

std::unique_ptr<Model> connect(const Config& config, const std::string& choice, Listener& listener,
                               const std::stop_token& stop) {
  auto [model, reason] = resolve_model(config, target_of(config, choice), stop);
  if (!model.gguf.empty()) return make_local_model(std::move(model), listener, stop);

  if (model.name.empty()) {
    model.name = only_model(model, stop);
    reason = http::printable_url(model.base_url) + " has it";
  }
  if (!reason.empty()) {
    listener.on_notice(
        fmt::format("Using {}, since {}. `galley models` lists the others.", model.name, reason));
  }
  return make_remote_model(std::move(model));
}

}  // namespace galley::model
