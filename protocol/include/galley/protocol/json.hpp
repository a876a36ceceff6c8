#pragma once

#include <nlohmann/json_fwd.hpp>

#include <stdexcept>
#include <string>
#include <string_view>

namespace galley {

using Json = nlohmann::json;

inline constexpr int json_depth_limit = 200;
/// A parsed value takes up to some 200 bytes, however short its text is.
inline constexpr size_t json_value_limit = 500'000;
inline constexpr size_t cbor_size_limit = size_t{256} << 20;

class JsonError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The one way to parse another program's JSON. Throws `JsonError` for bad syntax, for nesting that
/// would exhaust the stack later, and for so many values that they could exhaust memory.
Json parse_json(std::string_view text);
/// Like `parse_json`, for CBOR as `Json::to_cbor` writes it. It allows ten times as many values.
Json parse_cbor(std::string_view bytes);

/// Returns one line of valid UTF-8, in which U+FFFD replaces each invalid byte. Every character
/// that Unicode counts as a line break is escaped.
std::string dump_json(const Json& value);

}  // namespace galley
