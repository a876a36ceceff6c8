#include "tools/advice/relocation_advice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "policy/shell_script.hpp"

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

/// The first operand of these programs is a pattern, in which the path gets translated too.
bool has_root_in_pattern(std::string_view script, const std::vector<std::string>& roots) {
  const std::set<std::string> programs = {"awk", "grep", "perl", "rg", "sed"};
  for (const policy::Words& words : policy::parse_shell(script).commands) {
    const auto is_program = [&](const std::string& word) { return programs.contains(word); };
    const auto is_operand = [](const std::string& word) { return !word.starts_with('-'); };
    const auto program = std::ranges::find_if(words, is_program);
    if (program == words.end()) continue;
    const auto pattern = std::find_if(std::next(program), words.end(), is_operand);
    if (pattern != words.end() && has_any_of(*pattern, roots)) return true;
  }
  return false;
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
  if (!run.is_confined && names_root_from_home(run.script, roots, home)) {
    return "On this machine commands run in a copy of the workspace. A path through ~ or $HOME "
           "leads to the user's own files instead, which lack your changes. Use a relative path.";
  }
  if (has_root_in_pattern(run.script, roots)) {
    return "On this machine commands run in a copy of the workspace, whose path replaces the "
           "workspace's in your command. So this pattern may have missed the path in source files. "
           "Use file_search and the other file tools for it.";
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
