#pragma once

#include <cstdint>
#include <string_view>

/// The one list of names that look secret, for masking and for the stand-ins of tools' settings.
namespace galley::sandbox {

/// What a variable's or a setting's name says about its value.
enum class NameKind : std::uint8_t {
  /// The value describes something, as with `BASE_URL` or `CLIENT_ID`.
  descriptive,
  neutral,
  /// The name has a part such as "key" somewhere in it, as `KEYCLOAK_ADMIN` and `TOKEN_URL` do.
  suspect,
  /// The name may be a secret's or not: compare `APP_KEY` with `SORT_KEY`, and `PASSWORD_PROD`
  /// with `PASSWORD_HASHER`.
  ambiguous,
  token,
  password,
};

NameKind kind_of_name(std::string_view name);

}  // namespace galley::sandbox
