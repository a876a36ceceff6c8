#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace galley::policy {

/// The permissions are ordered from the strictest to the loosest.
enum class Permission : std::uint8_t { blocked, ask, automatic };

constexpr std::string_view name_of(Permission permission) {
  switch (permission) {
    case Permission::blocked:
      return "blocked";
    case Permission::ask:
      return "ask";
    case Permission::automatic:
      return "auto";
  }
  return "";
}

inline constexpr std::array permission_names = {
    name_of(Permission::blocked), name_of(Permission::ask), name_of(Permission::automatic)};

/// The permission that each category of tools has.
struct Categories {
  Permission shell = Permission::ask;
  Permission filesystem = Permission::ask;
  Permission web = Permission::automatic;
  Permission mcp = Permission::ask;
  /// The user defines these categories for MCP servers and tools.
  std::map<std::string, Permission, std::less<>> named;

  /// Returns the names of all categories, the built-in ones first.
  std::vector<std::string> names() const;
  bool has(std::string_view name) const;
  /// These two throw for an unknown name, listing the known ones.
  Permission get(std::string_view name) const;
  void set(std::string_view name, Permission permission);
  /// Returns `now`, with this object's values wherever the configuration is the same as `before`.
  Categories after_reload(const Categories& before, Categories now) const;

  bool operator==(const Categories&) const = default;
};

struct Category {
  std::string_view name;
  std::string_view title;
  Permission Categories::* field;
};

inline constexpr std::array<Category, 4> categories = {
    {{"shell", "Shell", &Categories::shell},
     {"filesystem", "Files", &Categories::filesystem},
     {"web", "Web", &Categories::web},
     {"mcp", "MCP", &Categories::mcp}}};

std::string_view title_of_category(std::string_view name);
/// Throws for an unknown name, listing the known ones.
Permission permission_named(std::string_view name);

}  // namespace galley::policy
