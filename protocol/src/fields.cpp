#include "fields.hpp"

#include <nlohmann/json.hpp>

#include "galley/protocol/rpc.hpp"

namespace galley::rpc {

void refuse_params(const std::string& reason) {
  throw Error(Code::invalid_params, reason);
}

const Json& optional_array(const Json& object, const char* key) {
  const Json& value = member(object, key);
  if (!value.is_array() && !value.is_null()) refuse_params(std::string(key) + " must be an array");
  return value;
}

std::string string_in(const Json& object, const char* key) {
  const Json& value = member(object, key);
  if (!value.is_string()) refuse_params(std::string(key) + " must be a string");
  return value.get<std::string>();
}

std::string optional_string_in(const Json& object, const char* key) {
  return member(object, key).is_null() ? "" : string_in(object, key);
}

std::vector<std::string> strings_in(const Json& object, const char* key) {
  std::vector<std::string> strings;
  for (const Json& value : optional_array(object, key)) {
    if (!value.is_string()) refuse_params(std::string(key) + " must hold strings");
    strings.push_back(value.get<std::string>());
  }
  return strings;
}

std::uint64_t count_in(const Json& object, const char* key) {
  const Json& value = member(object, key);
  if (!value.is_number_unsigned()) refuse_params(std::string(key) + " must be a whole number");
  return value.get<std::uint64_t>();
}

}  // namespace galley::rpc
