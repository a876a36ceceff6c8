#include "config/settings/sandbox_settings.hpp"

#include <algorithm>

#include "galley/sandbox/paths.hpp"

namespace galley::config {
namespace {

bool set_mode(Config& config, const Assignment& assignment) {
  using enum SandboxMode;
  const auto mode = choice_of<SandboxMode>(
      assignment, {{"required", required}, {"workspace", workspace}, {"off", off}});
  return set_or_tighten(config.sandbox.mode, mode, assignment);
}

bool set_draft(Config& config, const Assignment& assignment) {
  using enum sandbox::DraftKind;
  const auto kind = choice_of<sandbox::DraftKind>(
      assignment, {{"auto", automatic}, {"overlay", overlay}, {"mirror", mirror}});
  return replace(config.sandbox.draft, kind, assignment);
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

bool add_hosts(Config& config, const Assignment& assignment) {
  const auto parse = [](const std::string& text, const std::string& /*origin*/) {
    return sandbox::HostPattern::parse(text);
  };
  return extend(config.sandbox.rules.reach.hosts, items_of(assignment, parse), assignment);
}

std::vector<sandbox::Port> ports_of(const Assignment& assignment) {
  if (assignment.value == Value(std::vector<std::string>())) return {};
  const auto* numbers = std::get_if<std::vector<std::int64_t>>(&assignment.value);
  const auto is_port = [](std::int64_t number) { return number >= 1 && number <= 65535; };
  if (numbers == nullptr || !std::ranges::all_of(*numbers, is_port))
    throw Error("must be a list of numbers from 1 to 65535");
  return {numbers->begin(), numbers->end()};
}

bool add_local_ports(Config& config, const Assignment& assignment) {
  return extend(config.sandbox.rules.reach.ports, ports_of(assignment), assignment);
}

bool add_forward_ports(Config& config, const Assignment& assignment) {
  return extend(config.sandbox.forward_ports, ports_of(assignment), assignment);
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

bool set_cache_size(Config& config, const Assignment& assignment) {
  const auto bytes = static_cast<std::uint64_t>(limit_of(assignment)) << 20U;
  return replace(config.sandbox.cache_bytes, bytes, assignment);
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

bool set_idle_timeout(Config& config, const Assignment& assignment) {
  return set_timeout(config.sandbox.idle_timeout, assignment);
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

}  // namespace

std::vector<Setting> sandbox_settings() {
  return {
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
}

}  // namespace galley::config
