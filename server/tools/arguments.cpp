#include "tools/arguments.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {
namespace {

Json parse_arguments(const std::string& json) {
  try {
    Json values = trim(json).empty() ? Json::object() : parse_json(json);
    if (!values.is_object()) throw Error("The arguments must be one JSON object.");
    return values;
  } catch (const JsonError& failure) {
    throw Error("The arguments are not valid JSON: {}. Send the call again.", failure.what());
  }
}

/// The number or flag that a short string spells, or else the value itself.
Json unquoted(const Json& value) {
  if (!value.is_string() || value.get_ref<const std::string&>().size() > 20) return value;
  return Json::parse(value.get<std::string>(), nullptr, false);
}

}  // namespace

Arguments::Arguments(const std::string& json)
    : values_(std::make_unique<Json>(parse_arguments(json))) {}

Arguments::~Arguments() = default;

std::string Arguments::json() const {
  return dump_json(*values_);
}

std::optional<std::string> Arguments::optional_text(const char* name) const {
  const Json& value = member(*values_, name);
  if (value.is_null()) return std::nullopt;
  if (!value.is_string()) throw Error("The argument {} must be a string.", name);
  return value.get<std::string>();
}

std::string Arguments::text(const char* name) const {
  if (auto value = optional_text(name)) return *std::move(value);
  throw Error("The argument {} is missing.", name);
}

std::optional<std::int64_t> Arguments::number(const char* name, std::int64_t least,
                                              std::int64_t most) const {
  const Json value = unquoted(member(*values_, name));
  if (value.is_null()) return std::nullopt;
  const double number = value.is_number() ? std::ceil(value.get<double>()) : 0;
  if (!value.is_number() || number < static_cast<double>(least) ||
      number > static_cast<double>(most)) {
    throw Error("The argument {} must be a number from {} to {}.", name, least, most);
  }
  return static_cast<std::int64_t>(number);
}

bool Arguments::flag(const char* name) const {
  const Json value = unquoted(member(*values_, name));
  if (!value.is_null() && !value.is_boolean())
    throw Error("The argument {} must be true or false.", name);
  return value.is_boolean() && value.get<bool>();
}

void Arguments::for_each(const char* name,
                         const std::function<void(const Arguments&)>& visit) const {
  const Json& value = member(*values_, name);
  const Json list = value.is_string() ? parse_json(value.get<std::string>()) : value;
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_object))
    throw Error("The argument {} must be a list of objects.", name);
  for (const Json& item : list) {
    visit(Arguments(dump_json(item)));
  }
}

}  // namespace galley::tools
