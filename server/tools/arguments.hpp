#pragma once

#include <fmt/ranges.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "galley/protocol/json.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {

/// A call's arguments. Each fault is thrown in words that the model can act on. Small models quote
/// numbers and flags, and send null for what they omit, so those are taken too.
class Arguments {
 public:
  explicit Arguments(const std::string& json);
  ~Arguments();
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  /// All of the arguments, as one line of JSON.
  std::string json() const;
  std::string text(const char* name) const;
  std::optional<std::string> optional_text(const char* name) const;
  std::optional<std::int64_t> number(const char* name, std::int64_t least, std::int64_t most) const;
  bool flag(const char* name) const;
  /// Returns the member of `values` whose `name_of` equals the argument.
  template <typename Enum, size_t count>
  std::optional<Enum> choice(const char* name, const std::array<Enum, count>& values) const {
    const auto given = optional_text(name);
    if (!given) return std::nullopt;
    std::vector<std::string_view> names;
    for (const Enum value : values) {
      if (name_of(value) == *given) return value;
      names.push_back(name_of(value));
    }
    throw Error("The argument {} must be one of {}.", name, fmt::join(names, ", "));
  }
  /// Visits each object of a list.
  void for_each(const char* name, const std::function<void(const Arguments&)>& visit) const;

 private:
  std::unique_ptr<const Json> values_;
};

}  // namespace galley::tools
