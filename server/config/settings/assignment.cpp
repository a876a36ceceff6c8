#include "config/settings/assignment.hpp"

#include "galley/sandbox/paths.hpp"

namespace galley::config {

const std::string& text_of(const Assignment& assignment) {
  if (const auto* text = std::get_if<std::string>(&assignment.value)) return *text;
  throw Error("must be a string");
}

const std::vector<std::string>& list_of(const Assignment& assignment) {
  if (const auto* list = std::get_if<std::vector<std::string>>(&assignment.value)) return *list;
  throw Error("must be a list of strings");
}

bool flag_of(const Assignment& assignment) {
  if (const auto* flag = std::get_if<bool>(&assignment.value)) return *flag;
  throw Error("must be true or false");
}

policy::Permission permission_of(const Assignment& assignment) {
  const auto* text = std::get_if<std::string>(&assignment.value);
  if (text == nullptr || std::ranges::count(policy::permission_names, *text) == 0)
    throw Error("must be \"{}\"", fmt::join(policy::permission_names, "\" or \""));
  return policy::permission_named(*text);
}

std::int64_t whole_number_of(const Assignment& assignment, std::int64_t least, std::int64_t most) {
  const auto* number = std::get_if<std::int64_t>(&assignment.value);
  if (number == nullptr || *number < least || *number > most)
    throw Error("must be a whole number from {} to {}", least, most);
  return *number;
}

std::int64_t limit_of(const Assignment& assignment) {
  const auto* number = std::get_if<std::int64_t>(&assignment.value);
  if (number == nullptr || *number < 0 || *number > 1'000'000'000)
    throw Error("must be a whole number, or 0 for no limit");
  return *number;
}

std::int64_t limit_after(std::int64_t current, const Assignment& assignment) {
  const std::int64_t limit = limit_of(assignment);
  const bool is_tighter = limit != 0 && (current == 0 || limit < current);
  return assignment.may_loosen || is_tighter ? limit : current;
}

bool set_timeout(std::chrono::seconds& target, const Assignment& assignment) {
  target = std::chrono::seconds(limit_after(target.count(), assignment));
  return assignment.value == Value(target.count());
}

std::string spelled_path_from(const std::string& text, const Assignment& assignment) {
  if (text == "~" || text.starts_with("~/")) return assignment.sources->user.home + text.substr(1);
  if (text.starts_with('/')) return text;
  if (text.empty() || assignment.folder.empty()) {
    throw Error("has \"{}\", but a path must start with / or ~/", text);
  }
  return sandbox::join(assignment.folder, text);
}

std::string path_from(const std::string& text, const Assignment& assignment) {
  return sandbox::resolve_links(spelled_path_from(text, assignment));
}

std::vector<std::string> command_of(const Assignment& assignment) {
  std::vector<std::string> words = list_of(assignment);
  if (words.empty() || words.front().empty()) throw Error("must start with a program");
  for (std::string& word : words) {
    if (word.starts_with("~/")) word.replace(0, 1, assignment.sources->user.home);
  }
  return words;
}

std::chrono::seconds seconds_of(const Assignment& assignment) {
  constexpr std::int64_t longest_timeout_s = 86400;
  return std::chrono::seconds(whole_number_of(assignment, 1, longest_timeout_s));
}

std::vector<policy::Rule> rules_of(const Assignment& assignment, policy::Verdict verdict) {
  return items_of(assignment, [&](const std::string& text, const std::string& origin) {
    return policy::Rule::parse(verdict, text, origin);
  });
}

void check_name(const std::string& name) {
  constexpr size_t name_limit = 32;
  if (name.empty() || name.size() > name_limit || plain_name(name) != name)
    throw Error("needs a name of at most {} letters, digits, _ and -", name_limit);
}

bool ignore_in_project(Config& config, const Assignment& assignment, std::string_view key,
                       std::string_view action) {
  config.warnings.push_back(
      fmt::format("{}: {} is ignored, since a project cannot {}. Set it in {}.", assignment.origin,
                  key, action, config.path));
  return true;
}

}  // namespace galley::config
