#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/terminal/terminal.hpp"
#include "galley/protocol/json.hpp"
#include "galley/sandbox/confiner.hpp"
#include "session/doctor/doctor.hpp"

namespace galley::cli {
namespace {

using session::Check;

struct StatusLabel {
  std::string_view word;
  Style style;
};

StatusLabel label_for(const Check& check) {
  switch (check.status) {
    case Check::Status::ok:
      return {"ok", Style::green};
    case Check::Status::warning:
      return {"warning", Style::yellow};
    case Check::Status::failure:
      break;
  }
  return {"failure", Style::red};
}

void print_check_as_json(const Check& check) {
  const Json row = {{"check", check.name},
                    {"status", label_for(check).word},
                    {"found", check.found},
                    {"limits", check.limits},
                    {"fix", check.fix}};
  write_raw(dump_json(row) + "\n");
}

void print_check(Terminal& terminal, const Check& check) {
  constexpr std::string_view margin = "         ";
  terminal.write(fmt::format("{:<8} ", check.name), Style::bold);
  terminal.write(label_for(check).word, label_for(check).style);
  terminal.prose(check.found, Style::plain, margin);
  for (const std::string& limit : check.limits) {
    terminal.prose(limit, Style::dim, margin);
  }
  // The fix is not wrapped, so that its commands can be copied.
  std::istringstream lines(check.fix);
  for (std::string line; std::getline(lines, line);) {
    terminal.line(line.empty() ? "" : fmt::format("{}{}", margin, line), Style::cyan);
  }
}

Check check_from_json(const Json& row) {
  Check check{.name = row.at("check").get<std::string>(),
              .found = row.at("found").get<std::string>(),
              .limits = row.at("limits").get<std::vector<std::string>>(),
              .fix = row.at("fix").get<std::string>()};
  if (row.at("status") == "warning") check.status = Check::Status::warning;
  if (row.at("status") == "failure") check.status = Check::Status::failure;
  return check;
}

/// A process gets its AppArmor profile when it starts, so this one could not see the fix work.
std::vector<Check> check_in_new_process() {
  const sandbox::Command command{
      .arguments = {"/bin/sh", "-c", R"(exec "$0" doctor --json 2>/dev/null)",
                    std::filesystem::read_symlink("/proc/self/exe")},
      .folder = std::filesystem::current_path()};
  std::stringstream rows;
  const auto collect = [&](std::string_view chunk) { rows << chunk; };
  sandbox::run_outside(command, sandbox::current_environment(), collect, {});
  std::vector<Check> checks;
  for (std::string row; std::getline(rows, row);) {
    checks.push_back(check_from_json(Json::parse(row)));
  }
  if (checks.empty()) throw Error("the checks could not be run again. Run galley doctor.");
  return checks;
}

bool has_failure(const std::vector<Check>& checks) {
  return std::ranges::count(checks, Check::Status::failure, &Check::status) > 0;
}

/// Root gets namespaces even where AppArmor or a sysctl refuses them to all other users.
bool needs_fix(const std::vector<Check>& checks) {
  return std::ranges::any_of(checks, &Check::lacks_namespaces) ||
         (::geteuid() == 0 && !sandbox::namespace_fix(false).commands.empty());
}

bool confirm_fix(Terminal& terminal, const sandbox::NamespaceFix& fix) {
  terminal.prose(fix.summary + ". This runs:", Style::bold);
  for (const std::string& command : fix.commands) {
    terminal.line("  " + command, Style::cyan);
  }
  terminal.set_input_aside();
  return is_yes(terminal.ask("Run these commands? [y/N] ", {}).value_or(""));
}

int apply_namespace_fix(Terminal& terminal) {
  const bool uses_sudo = ::geteuid() != 0;
  const sandbox::NamespaceFix fix = sandbox::namespace_fix(uses_sudo);
  if (fix.commands.empty())
    throw Error("no command here can allow user namespaces. See draft, above.");
  if (uses_sudo && !sandbox::find_program("sudo", sandbox::current_environment()))
    throw Error("there is no sudo on PATH. Run galley doctor --fix as root.");
  if (!confirm_fix(terminal, fix)) {
    terminal.line("Nothing was changed.");
    return 1;
  }
  for (const std::string& command : fix.commands) {
    // The sandbox library would take it off the terminal, where sudo asks for the password.
    if (std::system(command.c_str()) != 0)
      throw Error("this command failed, so none after it was run: {}", command);
  }
  terminal.paragraph();
  const std::vector<Check> checks = check_in_new_process();
  for (const Check& check : checks) {
    print_check(terminal, check);
  }
  terminal.paragraph();
  if (std::ranges::any_of(checks, &Check::lacks_namespaces))
    throw Error("the commands ran, but user namespaces are still refused. See draft, above.");
  terminal.prose("User namespaces work now. Restart any Galley that is running.", Style::green);
  return has_failure(checks) ? 1 : 0;
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
  Terminal terminal;
  if (options.applies_fix && !terminal.is_interactive())
    throw Error("--fix asks before it acts, so it needs a terminal. galley doctor prints the fix.");
  std::vector<Check> checks;
  session::check_machine(std::filesystem::current_path(), [&](const Check& check) {
    checks.push_back(check);
    if (options.as_json) {
      print_check_as_json(check);
    } else {
      print_check(terminal, check);
    }
  });
  if (options.applies_fix) {
    terminal.paragraph();
    if (needs_fix(checks)) return apply_namespace_fix(terminal);
    terminal.prose("--fix only allows user namespaces, and has nothing to do here.", Style::plain);
  }
  return has_failure(checks) ? 1 : 0;
}

}  // namespace galley::cli
