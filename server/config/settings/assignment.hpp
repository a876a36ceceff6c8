#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <variant>

#include "config/types.hpp"
#include "galley/sandbox/error.hpp"

/// Reads the value of one setting, and applies it as far as its source is trusted.
namespace galley::config {

/// A value of one of the types that settings have. Anything else is `monostate`.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                           std::vector<std::string>, std::vector<std::int64_t>>;

/// One value on its way into the configuration.
struct Assignment {
  Value value;
  /// Relative paths start from this folder. If it is empty, they are refused.
  std::string folder;
  /// This is false for an untrusted project file, which can only make settings stricter.
  bool may_loosen = true;
  /// Says where the value came from, such as a file and line.
  std::string origin;
  /// For a list, this has the origin of each item.
  std::vector<std::string> item_origins;
  const Sources* sources = nullptr;
  /// A model's setting is for this profile, or for `[model]` if it is empty.
  std::string profile;
  /// In a model's table of headers, this is the header's name.
  std::string entry;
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
  /// The key has the form `section.name`.
  std::string_view key;
  /// Returns false, changing nothing, if the value would loosen the setting without `may_loosen`.
  /// Throws for an invalid value.
  std::function<bool(Config&, const Assignment&)> assign;
};

/// These functions return the value as one type, or throw an error that says what was expected.
const std::string& text_of(const Assignment& assignment);
const std::vector<std::string>& list_of(const Assignment& assignment);
bool flag_of(const Assignment& assignment);
policy::Permission permission_of(const Assignment& assignment);
std::int64_t whole_number_of(const Assignment& assignment, std::int64_t least, std::int64_t most);
/// Reads a whole number, where zero means no limit.
std::int64_t limit_of(const Assignment& assignment);
/// Returns a limit's new value. An untrusted file may only tighten it.
std::int64_t limit_after(std::int64_t current, const Assignment& assignment);
/// Sets a limit in seconds. Returns whether it now has the assigned value.
bool set_timeout(std::chrono::seconds& target, const Assignment& assignment);

/// Returns an absolute path, with its links as they are spelled.
std::string spelled_path_from(const std::string& text, const Assignment& assignment);
/// Returns an absolute path, with its links resolved.
std::string path_from(const std::string& text, const Assignment& assignment);
/// Reads a program and its arguments, in which a leading `~/` is the home folder.
std::vector<std::string> command_of(const Assignment& assignment);
/// Reads a time limit that cannot be turned off.
std::chrono::seconds seconds_of(const Assignment& assignment);
/// Reads a list of rules, and names the one that is wrong.
std::vector<policy::Rule> rules_of(const Assignment& assignment, policy::Verdict verdict);
/// Throws unless the user may give this name to a server, a category or a hook.
void check_name(const std::string& name);

inline bool is_from_project(const Assignment& assignment) {
  return !assignment.folder.empty();
}
/// Warns that a project cannot do `action` with `key`. Returns true, since trust would change
/// nothing, and so must not be suggested.
bool ignore_in_project(Config& config, const Assignment& assignment, std::string_view key,
                       std::string_view action);

/// Reads one of several words, and lists them all if the value is another.
template <typename T>
T choice_of(const Assignment& assignment, const std::vector<std::pair<std::string, T>>& choices) {
  for (const auto& [name, choice] : choices) {
    if (assignment.value == Value(name)) return choice;
  }
  throw Error("must be \"{}\"", fmt::join(std::views::keys(choices), "\" or \""));
}

/// Sets a value that an untrusted file may not change. Returns whether it now has that value.
template <typename T>
bool replace(T& target, const T& value, const Assignment& assignment) {
  if (assignment.may_loosen) target = value;
  return target == value;
}

/// Adds to a list that an untrusted file may not add to.
template <typename T>
bool extend(std::vector<T>& target, const std::vector<T>& additions, const Assignment& assignment) {
  if (!assignment.may_loosen) return additions.empty();
  target.insert(target.end(), additions.begin(), additions.end());
  return true;
}

/// Sets an enum that is ordered from the strictest value. An untrusted file may only lower it.
template <typename T>
bool set_or_tighten(T& target, T value, const Assignment& assignment) {
  target = assignment.may_loosen ? value : std::min(target, value);
  return target == value;
}

/// Parses each string of a list, and names the one that is wrong.
template <typename Parse>
auto items_of(const Assignment& assignment, Parse parse) {
  std::vector<std::invoke_result_t<Parse, const std::string&, const std::string&>> items;
  for (const std::string& text : list_of(assignment)) {
    const std::string& origin = assignment.item_origins.empty()
                                    ? assignment.origin
                                    : assignment.item_origins.at(items.size());
    try {
      items.push_back(parse(text, origin));
    } catch (const Error& failure) {
      throw ItemError(origin, fmt::format("has \"{}\", which {}", text, failure.what()));
    }
  }
  return items;
}

}  // namespace galley::config
