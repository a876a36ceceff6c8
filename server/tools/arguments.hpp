#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "galley/protocol/json.hpp"

namespace galley::tools {

/// A call's arguments. Each fault is thrown in words that the model can act on. Small models quote
/// numbers and flags, and send null for what they omit, so those are taken too.
class Arguments {
 public:
  explicit Arguments(const std::string& json);
  ~Arguments();
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;

  /// All of them, on one line.
  std::string json() const;
  std::string text(const char* name) const;
  std::optional<std::string> optional_text(const char* name) const;
  std::optional<std::int64_t> number(const char* name, std::int64_t least, std::int64_t most) const;
  bool flag(const char* name) const;
  /// The position of the value among `choices`.
  std::optional<size_t> choice(const char* name, std::span<const std::string_view> choices) const;
  /// For a list of objects.
  void for_each(const char* name, const std::function<void(const Arguments&)>& visit) const;

 private:
  std::unique_ptr<const Json> values_;
};

}  // namespace galley::tools
