#pragma once

#include <functional>
#include <span>
#include <variant>

#include "config/config.hpp"

namespace galley::config {

/// A value of one of the types that settings have. Anything else is `monostate`.
using Value = std::variant<std::monostate, bool, std::int64_t, std::string,
                           std::vector<std::string>, std::vector<std::int64_t>>;

/// One value on its way into the configuration.
struct Assignment {
  Value value;
  /// The folder that relative paths start from. Empty where they make no sense.
  std::string folder;
  bool may_loosen = true;
  /// Such as a file and line.
  std::string origin;
  /// That of each item, where they differ.
  std::vector<std::string> item_origins;
  const Sources* sources = nullptr;
  /// The profile that a model's setting is for. Empty for `[model]`.
  std::string profile;
};

/// A fault in one item of a list, which may be on a later line than its key.
class ItemError : public std::runtime_error {
 public:
  ItemError(std::string origin, const std::string& message)
      : std::runtime_error(message), origin_(std::move(origin)) {}
  const std::string& origin() const { return origin_; }

 private:
  std::string origin_;
};

struct Setting {
  /// `section.name`
  std::string_view key;
  /// Returns false, changing nothing, if the value would loosen and may not. Throws what the
  /// value should have been.
  std::function<bool(Config&, const Assignment&)> assign;
};

/// Each throws what the value should have been.
const std::string& text_of(const Assignment& assignment);
const std::vector<std::string>& list_of(const Assignment& assignment);
bool flag_of(const Assignment& assignment);
policy::Permission permission_of(const Assignment& assignment);

size_t edit_distance(std::string_view left, std::string_view right);

/// Throws for an unknown key, naming the nearest known one.
const Setting& find_setting(std::string_view key);

}  // namespace galley::config
