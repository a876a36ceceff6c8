#include "policy/categories.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "galley/sandbox/error.hpp"

namespace galley::policy {

std::vector<std::string> Categories::names() const {
  std::vector<std::string> all;
  all.reserve(categories.size() + named.size());
  for (const Category& category : categories) {
    all.emplace_back(category.name);
  }
  for (const auto& [name, permission] : named) {
    all.push_back(name);
  }
  return all;
}

bool Categories::has(std::string_view name) const {
  return std::ranges::count(names(), name) > 0;
}

Permission Categories::get(std::string_view name) const {
  const auto* own = std::ranges::find(categories, name, &Category::name);
  if (own != categories.end()) return this->*own->field;
  if (const auto found = named.find(name); found != named.end()) return found->second;
  const std::vector<std::string> all = names();
  throw Error("There is no category {}. Use {} or {}.", name,
              fmt::join(all.begin(), all.end() - 1, ", "), all.back());
}

void Categories::set(std::string_view name, Permission permission) {
  std::ignore = get(name);
  const auto* own = std::ranges::find(categories, name, &Category::name);
  (own != categories.end() ? this->*own->field : named.find(name)->second) = permission;
}

Categories Categories::after_reload(const Categories& before, Categories now) const {
  for (const std::string& name : now.names()) {
    if (has(name) && before.has(name) && before.get(name) == now.get(name))
      now.set(name, get(name));
  }
  return now;
}

std::string_view title_of_category(std::string_view name) {
  const auto* own = std::ranges::find(categories, name, &Category::name);
  return own != categories.end() ? own->title : name;
}

Permission permission_named(std::string_view name) {
  for (const auto permission : {Permission::blocked, Permission::ask, Permission::automatic}) {
    if (name_of(permission) == name) return permission;
  }
  throw Error("There is no permission {}. Use blocked, ask or auto.", name);
}

}  // namespace galley::policy
