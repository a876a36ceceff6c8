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
  rejects_cache_marks,
  rejects_images,
  /// The tools have to be described in the prompt.
  lacks_tools,
  /// What looks like a call in the model's text is only ever a quotation.
  never_prints_calls,
};

using Quirks = std::set<Quirk>;

/// Whether the host is a hosted service, rather than a server that people run themselves.
bool is_known_host(const std::string& host);
Quirks quirks_of_host(const std::string& host);

/// Returns the quirks that could explain an error, the likeliest first.
std::vector<Quirk> quirks_explaining(const std::string& error);

/// Says what the user loses by a quirk, or returns an empty string if that is nothing.
std::string_view warning_for(Quirk quirk);

}  // namespace galley::model
