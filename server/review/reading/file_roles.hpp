#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// What a file is for, as far as its name and its first lines tell.
namespace galley::review {

/// The order is that of reading.
enum class FileRole : std::uint8_t { source, test, documentation };

FileRole role_of_file(std::string_view path);
bool is_lock_file(std::string_view path);
bool has_generated_name(std::string_view path);
bool has_generated_header(std::string_view text);

}  // namespace galley::review
