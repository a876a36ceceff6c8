#pragma once

#include <cstdint>
#include <string_view>

namespace galley::secrets {

/// What a variable's or a setting's name says about its value.
enum class NameKind : std::uint8_t {
  /// The value describes something, as with `BASE_URL` or `CLIENT_ID`.
  descriptive,
  neutral,
  /// The name has a word such as "key" somewhere in it, as `KEYCLOAK_ADMIN` and `TOKEN_URL` do.
  suspect,
  /// The name may be a secret's or not: compare `APP_KEY` with `SORT_KEY`, and `PASSWORD_PROD`
  /// with `PASSWORD_HASHER`.
  ambiguous,
  token,
  password,
};

NameKind kind_of_name(std::string_view name);

inline bool is_secret_name(std::string_view name) {
  return kind_of_name(name) >= NameKind::ambiguous;
}

bool is_name_byte(char byte);
/// Returns the name that the text ends in, which may be empty.
std::string_view trailing_name(std::string_view text);

}  // namespace galley::secrets
