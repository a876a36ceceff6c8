#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace galley::policy {

enum class Mode : std::uint8_t { plan, ask, draft, bypass, review };

struct ModeInfo {
  Mode mode;
  std::string_view id;
  std::string_view name;
  std::string_view description;
};

inline constexpr std::array<ModeInfo, 5> modes = {{
    {Mode::plan, "plan", "Plan", "Reads only, and ends with a plan for you to approve"},
    {Mode::ask, "ask", "Ask", "Asks before commands; changes wait for your review"},
    {Mode::draft, "draft", "Draft", "Runs commands unasked; changes wait for your review"},
    {Mode::bypass, "bypass", "Bypass", "Runs commands unasked; changes land at once, undoably"},
    {Mode::review, "review", "Review", "Reads only, and reports what it finds"},
}};

inline const ModeInfo& info_of(Mode mode) {
  return *std::ranges::find(modes, mode, &ModeInfo::mode);
}

inline std::optional<Mode> parse_mode(std::string_view id) {
  for (const ModeInfo& info : modes) {
    if (info.id == id) return info.mode;
  }
  return std::nullopt;
}

inline bool is_read_only(Mode mode) {
  return mode == Mode::plan || mode == Mode::review;
}

/// Whether the agent makes changes in this mode, and they wait for the user's review.
inline bool is_reviewed(Mode mode) {
  return mode == Mode::ask || mode == Mode::draft;
}

}  // namespace galley::policy
