#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "galley/protocol/json_fields.hpp"

/// Reading a peer's JSON. Each throws an `rpc::Error` that names a missing or mistyped key.
namespace galley::rpc {

[[noreturn]] void refuse_params(const std::string& reason);

/// A missing or null field counts as an empty array.
const Json& optional_array(const Json& object, const char* key);
std::string string_in(const Json& object, const char* key);
std::string optional_string_in(const Json& object, const char* key);
std::vector<std::string> strings_in(const Json& object, const char* key);
std::uint64_t count_in(const Json& object, const char* key);

}  // namespace galley::rpc
