#include "model/api/quirks.hpp"

#include <map>

#include "base/text.hpp"
#include "model/api/failure.hpp"

namespace galley::model {
namespace {

const std::map<std::string, Quirks> known_hosts = {
    {"api.anthropic.com", {Quirk::never_prints_calls}},
    {"api.deepseek.com", {Quirk::wants_reasoning}},
    {"api.groq.com", {Quirk::rejects_reasoning}},
    {"api.mistral.ai", {Quirk::strict_history, Quirk::rejects_stream_options}},
    {"api.openai.com",
     {Quirk::never_prints_calls, Quirk::never_prints_thoughts, Quirk::renamed_max_tokens}},
    {"generativelanguage.googleapis.com", {Quirk::signs_calls, Quirk::plain_schemas}},
    {"openrouter.ai", {}},
};

struct QuirkPattern {
  Quirk quirk;
  /// An error that holds any of these lower-case phrases suggests the quirk.
  std::vector<std::string_view> phrases;
};

const std::vector<QuirkPattern> quirk_patterns = {
    {Quirk::rejects_stream_options, {"stream_options"}},
    {Quirk::wants_reasoning,
     {"must be passed back", "missing `reasoning_content`", "reasoning_content is missing"}},
    {Quirk::rejects_reasoning, {"reasoning_content", "reasoning_details", "'reasoning'"}},
    {Quirk::signs_calls, {"thought_signature"}},
    {Quirk::strict_history, {"tool call id", "role 'user' after role 'tool'"}},
    {Quirk::short_call_ids, {"tool_use.id", "].id': string too long"}},
    {Quirk::plain_schemas, {"function_declarations", "functiondeclaration"}},
    {Quirk::renamed_max_tokens, {"max_completion_tokens"}},
    {Quirk::tools_or_reasoning, {"tools with reasoning_effort"}},
    {Quirk::rejects_summaries, {"reasoning.summary", "reasoning summaries"}},
    {Quirk::rejects_thinking,
     {"encrypted content is not supported", "thinking.", "adaptive thinking", "support thinking",
      "expected `thinking`"}},
    {Quirk::rejects_request_cache_mark, {"cache_control"}},
    {Quirk::rejects_cache_marks, {"cache_control", "prompt_cache_key"}},
    {Quirk::rejects_images,
     {"image input", "support images", "image_url is only supported", "variant `image_url`",
      "not a multimodal model"}},
    {Quirk::lacks_tools,
     {"does not support tools", "support tool use", "--enable-auto-tool-choice",
      "tools param requires --jinja"}},
};

}  // namespace

bool is_known_host(const std::string& host) {
  return known_hosts.contains(host);
}

Quirks quirks_of_host(const std::string& host) {
  return is_known_host(host) ? known_hosts.at(host) : Quirks();
}

Quirks quirks_of_model(const std::string& name) {
  // Only the start of a name counts, since other models are named after the one that they were
  // trained on.
  const std::string own = lower_case(name.substr(name.rfind('/') + 1));
  if (own.starts_with("gemini-")) return {Quirk::plain_schemas, Quirk::never_prints_thoughts};
  if (!own.starts_with("claude") && !mentions(own, {"anthropic.claude"})) return {};
  Quirks quirks = {Quirk::never_prints_calls, Quirk::never_prints_thoughts,
                   Quirk::plain_property_names};
  // OpenRouter, and the gateways that copy it, put the vendor first.
  if (mentions(name, {"anthropic/"})) quirks.insert(Quirk::wants_cache_marks);
  return quirks;
}

std::vector<Quirk> quirks_explaining(const std::string& error) {
  std::vector<Quirk> quirks;
  for (const auto& [quirk, phrases] : quirk_patterns) {
    if (mentions(error, phrases)) quirks.push_back(quirk);
  }
  return quirks;
}

std::string_view warning_for(Quirk quirk) {
  if (quirk == Quirk::rejects_images) return "The model cannot see images, so they are left out.";
  if (quirk == Quirk::lacks_tools) {
    return "The server offers this model no tools, so they are described in the prompt. A model "
           "that was trained to call tools will do better.";
  }
  if (quirk == Quirk::tools_or_reasoning) {
    return "In this API the model calls tools only with its reasoning off. model.api = "
           "\"responses\" gives it both.";
  }
  return "";
}

}  // namespace galley::model
