#pragma once

#include <nlohmann/json_fwd.hpp>

#include <stdexcept>
#include <string>
#include <string_view>

namespace galley {

using Json = nlohmann::json;

inline constexpr int json_depth_limit = 200;

class JsonError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws `JsonError` for bad syntax, and for nesting that would exhaust the stack later.
Json parse_json(std::string_view text);

/// Returns one line of valid UTF-8, in which U+FFFD replaces each invalid byte.
std::string dump_json(const Json& value);

}  // namespace galley
