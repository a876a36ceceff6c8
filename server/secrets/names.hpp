#pragma once

#include <string_view>

#include "galley/sandbox/secret_names.hpp"

namespace galley::secrets {

using sandbox::kind_of_name;
using sandbox::NameKind;

inline bool is_secret_name(std::string_view name) {
  return kind_of_name(name) >= NameKind::ambiguous;
}

bool is_name_byte(char byte);
/// Returns the name that the text ends in, which may be empty.
std::string_view trailing_name(std::string_view text);

}  // namespace galley::secrets
