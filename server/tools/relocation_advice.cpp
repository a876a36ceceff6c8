#include "tools/relocation_advice.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::tools {
namespace {

bool has_any_of(std::string_view text, const std::vector<std::string>& parts) {
  return std::ranges::any_of(
      parts, [&](const std::string& part) { return text.find(part) != std::string_view::npos; });
}

/// The shell works such a path out, so it is not translated. Listing it even succeeds.
bool names_root_from_home(std::string_view script, const std::vector<std::string>& roots,
                          const std::string& home) {
  return std::ranges::any_of(roots, [&](const std::string& root) {
    if (!sandbox::is_within(root, home)) return false;
    const std::string rest(sandbox::relative_to(root, home));
    return has_any_of(script, {"~/" + rest, "$HOME/" + rest, "${HOME}/" + rest, "$HOME\"/" + rest});
  });
}

/// Seatbelt denies with EPERM, and the loader does not say why it cannot open a library.
bool is_denial(std::string_view text) {
  return has_any_of(text, {"ermission denied", "EACCES", "peration not permitted",
                           "cannot open shared object", "Library not loaded"});
}

bool was_denied(const RelocatedRun& run, const std::vector<std::string>& roots) {
  if (!run.is_confined || !is_denial(run.output)) return false;
  // A pipe or a later command may have hidden the status.
  return run.has_failed || std::ranges::any_of(split_lines(run.output), [&](std::string_view line) {
           return is_denial(line) && has_any_of(line, roots);
         });
}

}  // namespace

std::string relocation_advice(const RelocatedRun& run, const std::vector<std::string>& roots,
                              const std::string& home) {
  if (names_root_from_home(run.script, roots, home)) {
    return "On this machine commands run in a copy of the workspace. A path through ~ or $HOME "
           "leads to the user's own files instead, which lack your changes. Use a relative path.";
  }
  if (!was_denied(run, roots)) return "";
  return fmt::format(
      "On this machine commands run in a copy of the workspace, and cannot read {} itself. That "
      "path leads to the copy only in your command and in generated files. If a source file or a "
      "link holds it, make it relative. If a compiled program does, rebuild that from clean. If a "
      "virtualenv outside the workspace does, set PYTHONPATH or make one inside.",
      fmt::join(roots, " or "));
}

}  // namespace galley::tools
