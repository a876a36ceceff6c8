#include "model/probe.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "model/diagnosis.hpp"
#include "model/failure.hpp"
#include "model/quirks.hpp"

namespace galley::model {
namespace {

constexpr auto patience = std::chrono::seconds(10);
constexpr size_t body_limit = size_t{16} << 20;
/// Ollama's own default can be 4096, of which the tools and the system prompt take half.
constexpr std::int64_t least_ollama_context = 32'768;

Thinking thinking_in(const Json& entry) {
  const Json& types = member(entry, "capabilities", "thinking", "types");
  if (types.is_null() || member(types, "adaptive", "supported") == true) return Thinking::adaptive;
  return member(types, "enabled", "supported") == true ? Thinking::budgeted : Thinking::none;
}

Traits traits_in(const Json& entry) {
  Traits traits{.name = text_in(entry, "id"),
                .max_tokens = count_in(entry, "max_tokens"),
                .thinking = thinking_in(entry)};
  for (const char* key : {"max_input_tokens", "max_model_len", "context_length",
                          "max_context_length", "context_window"}) {
    if (traits.context == 0) traits.context = count_in(entry, key);
  }
  return traits;
}

Traits* find_model(std::vector<Traits>& models, const std::string& name) {
  // Ollama adds a tag to a short name, and Anthropic a date.
  const auto is_meant = [&](const Traits& model) {
    return model.name == name + ":latest" || model.name.starts_with(name + "-20");
  };
  auto found = std::ranges::find(models, name, &Traits::name);
  if (found == models.end()) found = std::ranges::find_if(models, is_meant);
  return found != models.end() ? &*found : nullptr;
}

bool predates_truncate_option(const std::string& version) {
  // A build from source calls itself 0.0.0.
  const auto minor = parse_count(version.substr(2, version.find('.', 2) - 2));
  return version.starts_with("0.") && minor > 0 && minor < 13;
}

/// The `num_ctx` of a Modelfile, or 0.
std::int64_t own_context(const std::string& parameters) {
  for (const std::string_view line : split_lines(parameters)) {
    const auto [name, value] = split_first_word(trim(line));
    if (name == "num_ctx") return static_cast<std::int32_t>(parse_count(value).value_or(0));
  }
  return 0;
}

}  // namespace

http::Request request_to(const config::Model& model, std::string url, std::string body) {
  http::Request request{.url = std::move(url), .body = std::move(body)};
  // An empty Expect stops libcurl from waiting for a 100 Continue.
  if (!request.body.empty()) request.headers = {"Content-Type: application/json", "Expect:"};
  const bool is_anthropic = model.api == config::Api::anthropic;
  if (is_anthropic) request.headers.emplace_back("anthropic-version: 2026-10-21");
  if (!model.api_key.empty())
    request.headers.push_back((is_anthropic ? "x-api-key: " : "Authorization: Bearer ") +
                              model.api_key);
  return request;
}

std::string Probe::fetch(const std::string& url, const std::string& body) {
  http::Request request = request_to(model_, url, body);
  request.timeout = patience;
  std::string answer;
  const auto sink = [&](std::string_view piece) {
    answer += piece;
    return answer.size() < body_limit;
  };
  last_ = http_.send(request, sink, stop_);
  return answer;
}

void Probe::require_access() {
  fetch(model_.base_url + "/models");
  if (last_.status == 0 || last_.status == 401) throw Error("{}", diagnose(last_, model_, ""));
}

Survey Probe::survey() {
  const char* query = model_.api == config::Api::anthropic ? "?limit=1000" : "";
  const Json listing = parse_or_null(fetch(model_.base_url + "/models" + query));
  const bool is_busy = last_.status == 429 || last_.status == 502 || last_.status == 503;
  Survey survey{.was_reached = last_.status != 0, .is_final = last_.status != 0 && !is_busy};
  if (!listing.contains("data")) {
    survey.failure = survey.was_reached ? fmt::format("no list of models (HTTP {})", last_.status)
                                        : last_.transport_error;
  }
  for (const Json& entry : list_in(listing, "data")) {
    if (text_in(entry, "owned_by") == "llamacpp") survey.product = Product::llama_cpp;
    Traits traits = traits_in(entry);
    if (!traits.name.empty() && !mentions(traits.name, {"embed"}))
      survey.models.push_back(std::move(traits));
  }
  // Ollama and LM Studio both give a list.
  if (!survey.failure.empty() || is_known_host(http::host_of(model_.base_url))) return survey;
  if (survey.product == Product::other) survey_ollama(survey);
  if (survey.product == Product::other) survey_lm_studio(survey);
  survey.was_reached = !stop_.stop_requested();
  return survey;
}

void Probe::survey_ollama(Survey& survey) {
  const std::string root = root_of(model_.base_url);
  const std::string version = text_in(parse_or_null(fetch(root + "/api/version")), "version");
  if (version.size() < 3) return;
  // Other programs have a version there too.
  const Json running = parse_or_null(fetch(root + "/api/ps"));
  if (!running.contains("models")) return;
  survey.product = Product::ollama;
  survey.always_truncates = predates_truncate_option(version);
  for (const Json& entry : list_in(running, "models")) {
    Traits* model = find_model(survey.models, text_in(entry, "name"));
    if (model == nullptr) continue;
    model->is_loaded = true;
    model->context = count_in(entry, "context_length");
  }
}

void Probe::survey_lm_studio(Survey& survey) {
  const Json listing = parse_or_null(fetch(root_of(model_.base_url) + "/api/v1/models"));
  for (const Json& entry : list_in(listing, "models")) {
    if (entry.contains("loaded_instances")) survey.product = Product::lm_studio;
    for (const Json& instance : list_in(entry, "loaded_instances")) {
      Traits* model = find_model(survey.models, text_in(instance, "id"));
      if (model == nullptr) continue;
      model->is_loaded = true;
      model->context = count_in(instance, "config", "context_length");
    }
  }
}

Traits Probe::traits_of(const std::string& name, const Survey& survey) {
  std::vector<Traits> models = survey.models;
  const Traits* listed = find_model(models, name);
  Traits traits = listed != nullptr ? *listed : Traits{.name = name};
  if (survey.product == Product::ollama) ask_ollama(traits);
  if (survey.product == Product::llama_cpp) ask_llama_cpp(traits);
  return traits;
}

/// The context is the one that Galley will ask for.
void Probe::ask_ollama(Traits& traits) {
  const Json shown = parse_or_null(
      fetch(root_of(model_.base_url) + "/api/show", dump_json({{"model", traits.name}})));
  const Json& abilities = list_in(shown, "capabilities");
  traits.calls_tools =
      abilities.empty() || std::count(abilities.begin(), abilities.end(), "tools") > 0;
  const std::int64_t own = own_context(text_in(shown, "parameters"));
  traits.context = own > 0 ? own : std::max(traits.context, least_ollama_context);
  if (model_.context != 0) traits.context = model_.context;
  const Json& info = member(shown, "model_info");
  const std::int64_t most =
      count_in(info, text_in(info, "general.architecture") + ".context_length");
  if (most != 0) traits.context = std::min(traits.context, most);
}

void Probe::ask_llama_cpp(Traits& traits) {
  // A server with several models needs the name, and one with a single model ignores it.
  const Json properties = parse_or_null(
      fetch(root_of(model_.base_url) + "/props?model=" + http::url_encoded(traits.name)));
  traits.context = count_in(properties, "default_generation_settings", "n_ctx");
  // With such a template it drops the tools and the calls from a request, and reports nothing.
  traits.calls_tools = member(properties, "chat_template_caps", "supports_tools") != false;
}

}  // namespace galley::model
