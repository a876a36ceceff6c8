#include "galley/protocol/json.hpp"

#include <nlohmann/json.hpp>

#include <utility>

namespace galley {
namespace {

constexpr size_t reason_limit = 300;

constexpr size_t cbor_value_limit = 10 * json_value_limit;

void check_size(size_t depth, size_t values, size_t value_limit) {
  if (depth > json_depth_limit)
    throw JsonError("nested more than " + std::to_string(json_depth_limit) + " deep");
  if (values > value_limit) throw JsonError("more than " + std::to_string(value_limit) + " values");
}

void check_json_limits(std::string_view text) {
  size_t depth = 0;
  size_t values = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (in_string) {
      if (byte == '\\') ++at;
      in_string = byte != '"';
    } else if (byte == '"') {
      in_string = true;
    } else if (byte == '[' || byte == '{' || byte == ',') {
      if (byte != ',') ++depth;
      check_size(depth, ++values, json_value_limit);
    } else if ((byte == ']' || byte == '}') && depth > 0) {
      --depth;
    }
  }
}

/// The start of a CBOR item (RFC 8949, section 3).
struct CborHead {
  enum class Type : std::uint8_t { positive, negative, bytes, text, array, map, tag, simple };

  Type type = Type::simple;
  /// This is the length of a string, an array or a map.
  std::uint64_t argument = 0;
};

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw JsonError("the message is cut off, or too large");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

CborHead take_cbor_head(std::string_view& bytes) {
  const auto first = static_cast<unsigned char>(take_bytes(bytes, 1).front());
  const unsigned information = first & 0x1FU;
  CborHead head{static_cast<CborHead::Type>(first >> 5U), information < 24 ? information : 0};
  if (information < 24) return head;
  // The library recurses into strings of indefinite length without telling a SAX handler.
  if (information > 27) throw JsonError("a value has no stated length");
  for (const char byte : take_bytes(bytes, 1U << (information - 24))) {
    head.argument = (head.argument << 8U) | static_cast<unsigned char>(byte);
  }
  return head;
}

void check_cbor_item(std::string_view& bytes, size_t depth, size_t& values) {
  const auto [type, length] = take_cbor_head(bytes);
  if (type == CborHead::Type::bytes || type == CborHead::Type::text) take_bytes(bytes, length);
  if (type != CborHead::Type::array && type != CborHead::Type::map) return;
  for (std::uint64_t index = 0; index < length; ++index) {
    check_size(depth + 1, ++values, cbor_value_limit);
    if (type == CborHead::Type::map) check_cbor_item(bytes, depth + 1, values);
    check_cbor_item(bytes, depth + 1, values);
  }
}

/// The library starts with its own error number, and quotes the input at any length.
std::string reason_for(const Json::exception& failure) {
  const std::string_view reason = failure.what();
  return std::string(reason.substr(reason.find("] ") + 2, reason_limit));
}

void replace_each(std::string& text, std::string_view from, std::string_view to) {
  size_t found = text.find(from);
  if (found == std::string::npos) return;
  std::string replaced;
  size_t copied = 0;
  for (; found != std::string::npos; found = text.find(from, copied)) {
    replaced.append(text, copied, found - copied).append(to);
    copied = found + from.size();
  }
  text = std::move(replaced.append(text, copied));
}

}  // namespace

Json parse_json(std::string_view text) {
  check_json_limits(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& failure) {
    throw JsonError(reason_for(failure));
  }
}

Json parse_cbor(std::string_view bytes) {
  std::string_view unchecked = bytes;
  size_t values = 0;
  check_cbor_item(unchecked, 0, values);
  try {
    return Json::from_cbor(bytes);
  } catch (const Json::exception& failure) {
    throw JsonError(reason_for(failure));
  }
}

std::string dump_json(const Json& value) {
  std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  // JSON allows these in a string, but Node's readline and Python's splitlines end a line there.
  replace_each(text, "\xE2\x80\xA8", "\\u2028");
  replace_each(text, "\xE2\x80\xA9", "\\u2029");
  replace_each(text, "\xC2\x85", "\\u0085");
  return text;
}

}  // namespace galley
