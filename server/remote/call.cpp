#include "remote/call.hpp"

#include <fmt/ranges.h>

#include <cstdint>

#include "base/text.hpp"
#include "galley/sandbox/base64.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::remote {
namespace {

/// The command line's words follow these fields, and a NUL ends each.
enum CallField : std::uint8_t {
  version_field,
  id_field,
  dropped_field,
  folder_field,
  size_field,
  path_field,
  field_count
};
constexpr const char* call_version = "1";

}  // namespace

std::string Call::encode() const {
  std::vector<std::string> fields = {call_version,
                                     id,
                                     fmt::format("{}", fmt::join(dropped_ids, ",")),
                                     folder,
                                     input_size ? std::to_string(*input_size) : "",
                                     input_path};
  fields.insert(fields.end(), words.begin(), words.end());
  std::string bytes;
  for (const std::string& field : fields) {
    bytes += field + '\0';
  }
  return sandbox::to_base64(bytes);
}

Call Call::decode(const std::string& encoded) {
  const std::vector<std::string> fields = split(sandbox::from_base64(encoded).value_or(""), '\0');
  if (fields.size() < field_count || fields[version_field] != call_version)
    throw Error("its Galley is " GALLEY_VERSION
                ", which is too far from yours. Install the same version on both.");
  return {.id = fields[id_field],
          .dropped_ids = split(fields[dropped_field], ','),
          .folder = fields[folder_field],
          .words = {fields.begin() + field_count, fields.end()},
          .input_size = parse_count(fields[size_field]),
          .input_path = fields[path_field]};
}

}  // namespace galley::remote
