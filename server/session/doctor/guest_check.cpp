#include "session/doctor/guest_check.hpp"

#include <fmt/ranges.h>

#include <set>

#include "galley/sandbox/error.hpp"
#include "guest/launch/home.hpp"
#include "guest/launch/keys.hpp"
#include "guest/launch/program.hpp"
#include "http/client.hpp"

namespace galley::session {
namespace {

using guest::Interface;

void check_guest_programs(Check& check, const config::Guest& guest) {
  std::set<std::string> programs;
  std::set<std::string> faults;
  for (const Interface interface : {Interface::acp, Interface::terminal}) {
    if ((interface == Interface::acp ? guest.command : guest.terminal_command).empty()) continue;
    try {
      const guest::Program program = guest::find_installed(guest, interface);
      programs.insert(program.node_version.empty()
                          ? program.path
                          : fmt::format("{} on Node {}", program.path, program.node_version));
    } catch (const Error& fault) {
      faults.insert(fault.what());
    }
  }
  check.found = programs.empty() ? guest.title + " cannot start"
                                 : fmt::format("{}", fmt::join(programs, ", "));
  check.fix = fmt::format("{}", fmt::join(faults, "\n"));
  if (!faults.empty()) check.status = Check::Status::warning;
}

void check_guest_account(Check& check, const config::Guest& guest,
                         const sandbox::UserFolders& user) {
  bool has_key = false;
  for (const guest::Provider& provider : guest::find_providers(guest, user)) {
    if (!provider.remark.empty()) check.limits.push_back(provider.remark);
    if (provider.server.key.empty()) continue;
    has_key = true;
    check.limits.push_back(fmt::format("The key from {} is added to its requests to {}.",
                                       provider.key_source,
                                       http::printable_url(provider.server.base_url)));
  }
  if (guest::has_login(guest, user)) {
    check.limits.emplace_back(has_key ? "It has a login too, which use_key = false selects."
                                      : "It has a login.");
  } else if (!has_key && !guest.login_advice.empty()) {
    check.limits.push_back(
        fmt::format("It has no key and no login. To log in, {}.", guest.login_advice));
  }
}

Check check_of_missing_preset(const config::Guest& guest) {
  Check check{.found = "not installed (optional)"};
  if (guest.install_command == guest.terminal_install_command) {
    check.found += ": " + guest.install_command;
  } else {
    check.limits = {
        fmt::format("For galley guest {}: {}", guest.name, guest.terminal_install_command),
        fmt::format("For --agent {}: {}", guest.name, guest.install_command)};
  }
  return check;
}

}  // namespace

Check check_guest(const config::Guest& guest, const sandbox::UserFolders& user) {
  // Few people want all of the presets, so a missing one is no fault.
  const bool is_preset = !guest.install_command.empty() && !guest.terminal_install_command.empty();
  if (is_preset && !is_installed(guest, Interface::acp) &&
      !is_installed(guest, Interface::terminal))
    return check_of_missing_preset(guest);
  Check check;
  check_guest_programs(check, guest);
  try {
    check_guest_account(check, guest, user);
  } catch (const Error& fault) {
    check.status = Check::Status::warning;
    check.limits.emplace_back(fault.what());
  }
  return check;
}

}  // namespace galley::session
