#include "config/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "config/model_settings.hpp"
#include "config/runtime_settings.hpp"
#include "galley/sandbox/error.hpp"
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

std::chrono::seconds seconds_of(const Assignment& assignment) {
  constexpr std::int64_t longest_timeout_s = 86400;
  const auto* number = std::get_if<std::int64_t>(&assignment.value);
  if (number == nullptr || *number < 1 || *number > longest_timeout_s)
    throw Error("must be a whole number from 1 to {}", longest_timeout_s);
  return std::chrono::seconds(*number);
}

void check_name(const std::string& name) {
  constexpr size_t name_limit = 32;
  if (name.empty() || name.size() > name_limit || plain_name(name) != name)
    throw Error("needs a name of at most {} letters, digits, _ and -", name_limit);
}

size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter == right[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

namespace {

std::string spelled_path_from(const std::string& text, const Assignment& assignment) {
  if (text == "~" || text.starts_with("~/")) return assignment.sources->user.home + text.substr(1);
  if (text.starts_with('/')) return text;
  if (text.empty() || assignment.folder.empty()) {
    throw Error("has \"{}\", but a path must start with / or ~/", text);
  }
  return sandbox::join(assignment.folder, text);
}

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

/// Returns a limit's new value, where zero means none. An untrusted file may only tighten it.
std::int64_t limit_after(std::int64_t current, const Assignment& assignment) {
  const auto* number = std::get_if<std::int64_t>(&assignment.value);
  if (number == nullptr || *number < 0 || *number > 1'000'000'000)
    throw Error("must be a whole number, or 0 for no limit");
  const bool is_tighter = *number != 0 && (current == 0 || *number < current);
  return assignment.may_loosen || is_tighter ? *number : current;
}

bool set_timeout(std::chrono::seconds& target, const Assignment& assignment) {
  target = std::chrono::seconds(limit_after(target.count(), assignment));
  return assignment.value == Value(target.count());
}

std::vector<sandbox::Port> ports_of(const Assignment& assignment) {
  if (assignment.value == Value(std::vector<std::string>())) return {};
  const auto* numbers = std::get_if<std::vector<std::int64_t>>(&assignment.value);
  const auto is_port = [](std::int64_t number) { return number >= 1 && number <= 65535; };
  if (numbers == nullptr || !std::ranges::all_of(*numbers, is_port))
    throw Error("must be a list of numbers from 1 to 65535");
  return {numbers->begin(), numbers->end()};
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

Setting permission(std::string_view key, policy::Permission policy::Categories::* field) {
  return {key, [field](Config& config, const Assignment& assignment) {
            return set_or_tighten(config.categories.*field, permission_of(assignment), assignment);
          }};
}

Setting rule_list(std::string_view key, policy::Verdict verdict) {
  return {key, [verdict](Config& config, Assignment assignment) {
            assignment.may_loosen = assignment.may_loosen || verdict != policy::Verdict::allow;
            return extend(config.rules, rules_of(assignment, verdict), assignment);
          }};
}

Setting limit(std::string_view key, std::uint64_t sandbox::Limits::* field, std::uint64_t unit) {
  return {key, [=](Config& config, const Assignment& assignment) {
            std::uint64_t& target = config.sandbox.rules.limits.*field;
            const std::int64_t value =
                limit_after(static_cast<std::int64_t>(target / unit), assignment);
            target = static_cast<std::uint64_t>(value) * unit;
            return assignment.value == Value(value);
          }};
}

bool set_draft(Config& config, const Assignment& assignment) {
  using enum sandbox::DraftKind;
  const auto kind = choice_of<sandbox::DraftKind>(
      assignment, {{"auto", automatic}, {"overlay", overlay}, {"mirror", mirror}});
  return replace(config.sandbox.draft, kind, assignment);
}

/// Anyone may add to these lists, since they only take paths away from the agent.
Setting path_list(std::string_view key, std::vector<std::string> Sandbox::* field) {
  return {key, [field](Config& config, const Assignment& assignment) {
            for (const std::string& text : list_of(assignment)) {
              (config.sandbox.*field).push_back(path_from(text, assignment));
            }
            return true;
          }};
}

bool add_env_pass(Config& config, const Assignment& assignment) {
  return extend(config.sandbox.rules.env_pass, list_of(assignment), assignment);
}

bool add_readable(Config& config, const Assignment& assignment) {
  const sandbox::UserFolders& user = assignment.sources->user;
  std::vector<std::string> paths;
  for (const std::string& text : list_of(assignment)) {
    paths.push_back(spelled_path_from(text, assignment));
    try {
      if (assignment.may_loosen)
        sandbox::check_readable(sandbox::resolve_links(paths.back()), user.secrets(), user);
    } catch (const Error& failure) {
      throw Error("is refused: {}", failure.what());
    }
  }
  return extend(config.sandbox.rules.reach.readable, paths, assignment);
}

bool set_cache_size(Config& config, const Assignment& assignment) {
  Assignment any = assignment;
  any.may_loosen = true;
  const auto bytes = static_cast<std::uint64_t>(limit_after(0, any)) << 20U;
  return replace(config.sandbox.cache_bytes, bytes, assignment);
}

bool add_writable(Config& config, const Assignment& assignment) {
  const Sources& sources = *assignment.sources;
  std::vector<std::string> paths;
  for (const std::string& text : list_of(assignment)) {
    paths.push_back(path_from(text, assignment));
    if (!assignment.may_loosen) continue;
    try {
      sandbox::check_writable(paths.back(), sandbox::layers_for(sources.roots, sources.user),
                              sources.user);
    } catch (const Error& failure) {
      throw Error("is refused: {}", failure.what());
    }
  }
  return extend(config.sandbox.rules.reach.writable, paths, assignment);
}

bool add_hosts(Config& config, const Assignment& assignment) {
  const auto parse = [](const std::string& text, const std::string& /*origin*/) {
    return sandbox::HostPattern::parse(text);
  };
  return extend(config.sandbox.rules.reach.hosts, items_of(assignment, parse), assignment);
}

bool add_local_ports(Config& config, const Assignment& assignment) {
  return extend(config.sandbox.rules.reach.ports, ports_of(assignment), assignment);
}

bool add_forward_ports(Config& config, const Assignment& assignment) {
  return extend(config.sandbox.forward_ports, ports_of(assignment), assignment);
}

bool set_mode(Config& config, const Assignment& assignment) {
  using enum SandboxMode;
  const auto mode = choice_of<SandboxMode>(
      assignment, {{"required", required}, {"workspace", workspace}, {"off", off}});
  return set_or_tighten(config.sandbox.mode, mode, assignment);
}

/// Whatever comes later cannot lift it, so that a launcher's flags cannot either.
bool set_review_only(Config& config, const Assignment& assignment) {
  const bool flag = flag_of(assignment);
  if (config.is_review_only && !flag && assignment.may_loosen)
    throw Error("is true in {}, and cannot be lifted elsewhere",
                config.origins.at("permissions.review_only"));
  config.is_review_only = config.is_review_only || flag;
  return config.is_review_only == flag;
}

sandbox::Openness openness_of(const Assignment& assignment) {
  if (assignment.value == Value(false)) return sandbox::Openness::closed;
  if (assignment.value == Value(std::string("public"))) return sandbox::Openness::public_web;
  if (assignment.value == Value(true)) return sandbox::Openness::open;
  throw Error("must be false, \"public\" or true");
}

bool set_network(Config& config, const Assignment& assignment) {
  return set_or_tighten(config.sandbox.rules.network, openness_of(assignment), assignment);
}

bool set_terminal_notifications(Config& config, const Assignment& assignment) {
  config.terminal_notifies = flag_of(assignment);
  return true;
}

bool set_idle_timeout(Config& config, const Assignment& assignment) {
  return set_timeout(config.sandbox.idle_timeout, assignment);
}

bool set_agent_mode(Config& config, const Assignment& assignment) {
  using enum policy::Mode;
  const auto mode = choice_of<policy::Mode>(
      assignment,
      {{"plan", plan}, {"ask", ask}, {"draft", draft}, {"bypass", bypass}, {"review", review}});
  if (assignment.folder.empty()) {
    config.mode = mode;
  } else {
    config.warnings.push_back(fmt::format(
        "{}: agent.mode is ignored, since a project cannot choose the mode. Set it in {}.",
        assignment.origin, config.path));
  }
  // Trust would change nothing, so the file's list of untrusted keys must not name this one.
  return true;
}

bool set_turn_timeout(Config& config, const Assignment& assignment) {
  return set_timeout(config.turn_timeout, assignment);
}

std::vector<Setting> all_settings() {
  std::vector<Setting> all = model_settings();
  const std::vector<Setting> others = {
      {"agent.mode", set_agent_mode},
      {"agent.turn_timeout_s", set_turn_timeout},
      permission("permissions.shell", &policy::Categories::shell),
      permission("permissions.filesystem", &policy::Categories::filesystem),
      permission("permissions.web", &policy::Categories::web),
      permission("permissions.mcp", &policy::Categories::mcp),
      {"permissions.review_only", set_review_only},
      rule_list("permissions.allow", policy::Verdict::allow),
      rule_list("permissions.ask", policy::Verdict::ask),
      rule_list("permissions.deny", policy::Verdict::refuse),
      {"terminal.notifications", set_terminal_notifications},
      {"sandbox.mode", set_mode},
      {"sandbox.draft", set_draft},
      {"sandbox.network", set_network},
      {"sandbox.allow_hosts", add_hosts},
      {"sandbox.local_ports", add_local_ports},
      {"sandbox.forward_ports", add_forward_ports},
      {"sandbox.readable", add_readable},
      {"sandbox.writable", add_writable},
      {"sandbox.cache_mb", set_cache_size},
      path_list("sandbox.hide", &Sandbox::hide),
      path_list("sandbox.omit", &Sandbox::omit),
      {"sandbox.env_pass", add_env_pass},
      {"sandbox.idle_timeout_s", set_idle_timeout},
      limit("sandbox.cpu_s", &sandbox::Limits::cpu_seconds, 1),
      limit("sandbox.cpus", &sandbox::Limits::cpus, 1),
      limit("sandbox.disk_mb", &sandbox::Limits::disk_bytes, std::uint64_t{1} << 20),
      limit("sandbox.memory_mb", &sandbox::Limits::memory_bytes, std::uint64_t{1} << 20),
      limit("sandbox.processes", &sandbox::Limits::processes, 1),
  };
  all.insert(all.end(), others.begin(), others.end());
  std::ranges::move(runtime_settings(), std::back_inserter(all));
  return all;
}

const std::vector<Setting>& settings() {
  static const std::vector<Setting> all = all_settings();
  return all;
}

std::string_view name_in_section(std::string_view key) {
  return key.substr(key.find('.') + 1);
}

}  // namespace

std::string path_from(const std::string& text, const Assignment& assignment) {
  return sandbox::resolve_links(spelled_path_from(text, assignment));
}

std::vector<policy::Rule> rules_of(const Assignment& assignment, policy::Verdict verdict) {
  return items_of(assignment, [&](const std::string& text, const std::string& origin) {
    return policy::Rule::parse(verdict, text, origin);
  });
}

const Setting& find_setting(std::string_view key) {
  const auto distance = [&](const Setting& setting) -> size_t {
    if (setting.key == key) return 0;
    const bool is_misplaced = name_in_section(setting.key) == name_in_section(key);
    return is_misplaced ? 1 : edit_distance(setting.key, key);
  };
  const Setting& nearest = *std::ranges::min_element(settings(), {}, distance);
  if (nearest.key == key) return nearest;
  if (distance(nearest) > 4) throw Error("is not a setting");
  throw Error("is not a setting. Did you mean {}?", nearest.key);
}

}  // namespace galley::config
