#include <fmt/core.h>

#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

constexpr size_t diagnostics_limit = size_t{20} * 1024;
constexpr size_t message_limit = 500;

using ByFile = std::map<sandbox::Place, std::vector<Diagnostic>>;

/// A message quotes its file, so only files that the model may read count.
ByFile readable_diagnostics(const ToolContext& context, const Grant& grant,
                            const std::string& below) {
  ByFile files;
  for (Diagnostic& diagnostic : context.editor->diagnostics()) {
    try {
      const sandbox::Place place = context.jail.resolve(diagnostic.path, sandbox::Intent::read);
      const std::string path = context.jail.absolute(place);
      if (sandbox::is_within(path, below) && grant.may_show(policy::Act::search, path))
        files[place].push_back(std::move(diagnostic));
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  return files;
}

std::string heading_for(const ToolContext& context, const sandbox::Place& place) {
  const workspace::LockedWorkspace locked = context.workspace.lock();
  return fmt::format(
      "{} ({}{}):\n", context.jail.display(place),
      locked.draft().buffers().has(place) ? "the user's unsaved text" : "the user's saved file",
      locked.draft().has_change_at(place) ? ", WITHOUT your changes, which wait for review" : "");
}

Result report(const ToolContext& context, const ByFile& files) {
  std::string text;
  size_t count = 0;
  for (const auto& [place, diagnostics] : files) {
    text += heading_for(context, place);
    for (const auto& [path, line, severity, message, source] : diagnostics) {
      text += fmt::format("  {}: {}: {}{}\n", line, severity,
                          shorten(context.secrets.mask(message), message_limit),
                          source.empty() ? "" : fmt::format(" [{}]", source));
    }
    count += diagnostics.size();
  }
  if (count == 0)
    text =
        "The editor shows no problem. It checks the user's version of the files, not your draft.";
  return {.text = shorten(text, diagnostics_limit), .summary = count_of(count, "problem")};
}

Action prepare_diagnostics(const Arguments& arguments, ToolContext& context) {
  const std::string name = arguments.optional_text("path").value_or("");
  const sandbox::Place place =
      context.jail.resolve(name.empty() ? "." : name, sandbox::Intent::read);
  const std::string path = context.jail.absolute(place);
  const std::string below = name.empty() ? "/" : path;
  return {
      .card = Card{Kind::search,
                   name.empty() ? "Read the editor's problems"
                                : "Read the editor's problems in " + context.jail.display(place),
                   path},
      .request = policy::Request{policy::Act::search, path},
      .run = [&context, below](const Grant& grant) {
        return report(context, readable_diagnostics(context, grant, below));
      }};
}

}  // namespace

Tool editor_diagnostics_tool() {
  return {{"editor_diagnostics",
           "List the errors and warnings that the user's editor shows. It sees their version of "
           "the files, not your draft.",
           R"({"type": "object", "properties": {"path": {"type": "string"}}})"},
          prepare_diagnostics};
}

}  // namespace galley::tools
