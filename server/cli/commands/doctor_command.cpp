#include <nlohmann/json.hpp>

#include <filesystem>
#include <sstream>

#include "cli/commands/commands.hpp"
#include "cli/terminal/terminal.hpp"
#include "galley/protocol/json.hpp"
#include "session/doctor.hpp"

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
  terminal.write(fmt::format("{:<9}", check.name), Style::bold);
  terminal.write(label_for(check).word, label_for(check).style);
  terminal.prose(check.found, Style::plain, margin);
  for (const std::string& limit : check.limits) {
    terminal.prose(limit, Style::dim, margin);
  }
  // Not wrapped, so that its commands can be copied.
  std::istringstream lines(check.fix);
  for (std::string line; std::getline(lines, line);) {
    terminal.line(line.empty() ? "" : fmt::format("{}{}", margin, line), Style::cyan);
  }
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
  Terminal terminal;
  bool has_failed = false;
  session::check_machine(std::filesystem::current_path(), [&](const Check& check) {
    has_failed = has_failed || check.status == Check::Status::failure;
    if (options.as_json) {
      print_check_as_json(check);
    } else {
      print_check(terminal, check);
    }
  });
  return has_failed ? 1 : 0;
}

}  // namespace galley::cli
