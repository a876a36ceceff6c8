#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::fuzz {

/// Properties that hold for any input. libFuzzer searches for an input that breaks one, and the
/// unit tests try the seeds.
struct Target {
  std::string name;
  /// Throws if a property does not hold.
  void (*check)(std::string_view input);
  std::vector<std::string> seeds;
};

Target edit_target();
Target printed_target();
Target proxy_target();
Target rule_target();
Target shell_target();
Target stream_target();

inline std::vector<Target> all_targets() {
  return {edit_target(), printed_target(), proxy_target(),
          rule_target(), shell_target(),   stream_target()};
}

/// What this throws is no `runtime_error`, so that it cannot pass for a parser's refusal.
inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("It is not true that ") + property);
}

/// Returns nothing if the parser refuses its input, as it may.
template <typename Parse>
auto unless_refused(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Splits an input at its form feeds. Fields that it lacks are empty.
template <size_t count>
std::array<std::string, count> fields_of(std::string_view input) {
  std::array<std::string, count> fields;
  const std::vector<std::string> pieces = split(input, '\f');
  std::copy_n(pieces.begin(), std::min(pieces.size(), count), fields.begin());
  return fields;
}

inline bool has_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != std::string_view::npos;
}

inline bool has_nul(std::string_view text) {
  return text.find('\0') != std::string_view::npos;
}

}  // namespace galley::fuzz
