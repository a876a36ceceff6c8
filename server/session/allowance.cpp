#include "session/allowance.hpp"

#include <fmt/ranges.h>

#include "galley/sandbox/error.hpp"
#include "session/trust.hpp"
#include "tools/reach.hpp"

namespace galley::session {
namespace {

using policy::Need;

std::string with_allowance(std::string toml, const Allowance& allowance) {
  for (const std::string& rule : allowance.rules) {
    toml = config::add_to_list(toml, "permissions.allow", config::to_toml_string(rule));
  }
  if (!allowance.need) return toml;
  const auto& [kind, value, reason] = *allowance.need;
  if (kind == Need::Kind::port) return config::add_to_list(toml, "sandbox.local_ports", value);
  const char* key = kind == Need::Kind::host ? "sandbox.allow_hosts" : "sandbox.writable";
  return config::add_to_list(toml, key, config::to_toml_string(value));
}

/// Returns whether the new text is trusted.
bool write_to_file(Workspace& workspace, const std::string& path, const Allowance& allowance) {
  const auto before = config::read_file(path);
  const std::string after = with_allowance(before.value_or(""), allowance);
  // Otherwise one keystroke would also trust whatever a cloned repository put there.
  const bool keeps_trust = !before || is_trusted(workspace.database(), path, *before);
  const auto place = sandbox::locate(workspace.draft().backend().layers(), path);
  if (!place) throw Error("it is outside the workspace.");
  workspace.draft().land_for_user(*place, before, after);
  if (keeps_trust) trust(workspace.database(), path, after);
  return keeps_trust;
}

}  // namespace

Allowance Allowance::of(const policy::Request& request, const policy::Decision& decision) {
  if (!request.need) return {.rules = decision.shapes};
  if (request.need->kind == Need::Kind::no_sandbox) return {};
  return {.need = request.need, .is_for_fetch = request.act == policy::Act::fetch};
}

std::string Allowance::text() const {
  if (!need) return fmt::format("{}", fmt::join(rules, ", "));
  if (need->kind == Need::Kind::port) return "port " + need->value;
  return need->kind == Need::Kind::host ? need->value : "writing " + need->value;
}

void allow_for_session(State& state, const Allowance& allowance) {
  for (const std::string& rule : allowance.rules) {
    state.shared->rules.push_back(
        policy::Rule::parse(policy::Verdict::allow, rule, "this session"));
  }
  if (!allowance.need) return;
  const sandbox::Reach reach = tools::reach_for(*allowance.need);
  if (allowance.is_for_fetch) {
    state.bench.fetch_reach.add(reach);
  } else {
    state.workspace.grant(reach);
  }
}

std::string allow_for_project(State& state, const Allowance& allowance) {
  allow_for_session(state, allowance);
  const std::string path = config::project_file_of(state.workspace.jail().roots().front());
  try {
    state.require_writable();
    if (state.fixed_mode.value_or(state.shared->mode) == policy::Mode::review)
      throw Error("a review changes nothing.");
    const bool keeps_trust = write_to_file(state.workspace, path, allowance);
    return fmt::format("Added {} to {}.{}", allowance.text(), path,
                       keeps_trust ? ""
                                   : " That file is not trusted, so later sessions ignore this "
                                     "until you run /trust or `galley trust`.");
  } catch (const std::exception& failure) {
    return fmt::format("Allowed {} for this session only, since {} was not written: {}",
                       allowance.text(), path, failure.what());
  }
}

}  // namespace galley::session
