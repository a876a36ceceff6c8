#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>

#include "galley/protocol/json.hpp"

/// Lenient reading of another program's JSON: a field that is missing or of another type is empty.
namespace galley {

inline const Json& member(const Json& object, std::string_view key) {
  static const Json missing;
  const auto found = object.find(key);
  return found != object.end() ? *found : missing;
}

template <typename... Keys>
const Json& member(const Json& object, std::string_view key, std::string_view next,
                   const Keys&... rest) {
  return member(member(object, key), next, rest...);
}

template <typename... Keys>
std::string text_in(const Json& object, const Keys&... keys) {
  const Json& value = member(object, keys...);
  return value.is_string() ? value.get<std::string>() : "";
}

/// The count is clamped, so that sums of counts cannot overflow.
template <typename... Keys>
std::int64_t count_in(const Json& object, const Keys&... keys) {
  const Json& value = member(object, keys...);
  return value.is_number() ? static_cast<std::int64_t>(std::clamp(value.get<double>(), 0.0, 1e9))
                           : 0;
}

template <typename... Keys>
const Json& list_in(const Json& object, const Keys&... keys) {
  static const Json empty = Json::array();
  const Json& value = member(object, keys...);
  return value.is_array() ? value : empty;
}

inline Json parse_or_null(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const JsonError&) {
    return nullptr;
  }
}

}  // namespace galley
