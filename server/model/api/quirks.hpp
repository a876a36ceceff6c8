#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

/// How servers deviate from the API that they speak. A vendor's own host is known by name. Behind
/// a gateway a quirk is learnt from the first request that is refused.
namespace galley::model {

enum class Quirk : std::uint8_t {
  rejects_stream_options,
  /// The server refuses reasoning in the history.
  rejects_reasoning,
  /// Every reply in the history needs a `reasoning_content`, if only an empty one.
  wants_reasoning,
  /// Each reply's first call needs a signature.
  signs_calls,
  /// Call ids must be nine letters or digits, and no user's message may follow a result.
  strict_history,
  renamed_max_tokens,
  /// The model calls tools only with reasoning turned off.
  tools_or_reasoning,
  rejects_thinking,
  rejects_summaries,
  /// The Messages API takes a cache mark on a block, but not on the whole request.
  rejects_request_cache_mark,
  rejects_cache_marks,
  /// Through Chat Completions, nothing is cached unless it is marked.
  wants_cache_marks,
  /// Call ids that another server has made may be too long, or have odd characters.
  short_call_ids,
  /// A tool's schema may use only the keywords that Gemini has.
  plain_schemas,
  /// The names of a tool's arguments may have only letters, digits and `_.-`.
  plain_property_names,
  rejects_images,
  /// The tools have to be described in the prompt.
  lacks_tools,
  /// What looks like a call in the model's text is only ever a quotation.
  never_prints_calls,
  /// `<think>` and `</think>` in the model's text are only ever a quotation.
  never_prints_thoughts,
};

using Quirks = std::set<Quirk>;

/// Whether the host is a hosted service, rather than a server that people run themselves.
bool is_known_host(const std::string& host);
Quirks quirks_of_host(const std::string& host);
/// Returns the quirks that a model has wherever it is served.
Quirks quirks_of_model(const std::string& name);

/// Returns the quirks that could explain an error, the likeliest first.
std::vector<Quirk> quirks_explaining(const std::string& error);

/// Says what the user loses by a quirk, or returns an empty string if that is nothing.
std::string_view warning_for(Quirk quirk);

}  // namespace galley::model
