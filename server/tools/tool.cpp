#include "tools/tool.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::tools {
namespace {

/// The order is fixed, since providers cache the start of a request.
const std::vector<Tool>& all_tools() {
  static const std::vector<Tool> tools = {
      file_read_tool(),  file_write_tool(),         file_edit_tool(),     apply_patch_tool(),
      file_list_tool(),  file_search_tool(),        shell_execute_tool(), shell_output_tool(),
      shell_stop_tool(), web_fetch_tool(),          todo_write_tool(),    report_finding_tool(),
      skill_load_tool(), editor_diagnostics_tool(), agent_start_tool(),   agent_wait_tool(),
      ask_user_tool(),   code_symbol_tool(),        git_push_tool()};
  return tools;
}

bool is_available(const Tool& tool, const ToolContext& context) {
  if (tool.spec.name == "skill_load") return !context.skills.empty();
  if (tool.spec.name == "code_symbol") return context.runtime.languages().is_any_installed();
  // A sub-agent leaves its questions to the agent, which knows what the user has said.
  if (tool.spec.name.starts_with("agent_") || tool.spec.name == "ask_user" ||
      tool.spec.name == "git_push")
    return context.subagents != nullptr;
  return tool.spec.name != "editor_diagnostics" || context.editor != nullptr;
}

/// OpenAI's models from GPT-5 on, also under a gateway's name such as `openai/gpt-5-mini`.
bool is_trained_on_patches(std::string_view model_name) {
  const std::string name = lower_case(model_name);
  if (name.find("codex") != std::string::npos) return true;
  constexpr std::string_view family = "gpt-";
  const size_t start = name.find(family);
  if (start == std::string::npos) return false;
  const char version = name[start + family.size()];
  return version >= '5' && version <= '9';
}

bool is_offered(const Tool& tool, const ToolContext& context) {
  if (tool.spec.name == "apply_patch") return is_trained_on_patches(context.model_name);
  if (tool.spec.name == "file_edit" || tool.spec.name == "file_write")
    return !is_trained_on_patches(context.model_name);
  if (tool.spec.name == "git_push" && !has_git_remote(context.jail.roots().front())) return false;
  return is_available(tool, context);
}

}  // namespace

std::vector<policy::Request> Action::requests() const {
  if (parts.empty()) return {request};
  std::vector<policy::Request> all;
  all.reserve(parts.size());
  for (const CallPart& part : parts) {
    all.push_back(part.request);
  }
  return all;
}

Result result_or_failure(const std::function<Result()>& work) {
  try {
    return work();
  } catch (const std::exception& failure) {
    return {.text = failure.what(), .failed = true};
  }
}

std::vector<model::ToolSpec> specs_for(const ToolContext& context) {
  std::vector<model::ToolSpec> specs;
  for (const Tool& tool : all_tools()) {
    if (is_offered(tool, context)) specs.push_back(tool.spec);
  }
  return specs;
}

Action prepare(const model::ToolCall& call, ToolContext& context) {
  std::vector<std::string_view> names;
  for (const Tool& tool : all_tools()) {
    if (tool.spec.name == call.name && is_available(tool, context))
      return tool.prepare(Arguments(call.arguments), context);
    if (is_offered(tool, context)) names.emplace_back(tool.spec.name);
  }
  throw Error("There is no tool {}. Use one of {}.", shorten(call.name, 64),
              fmt::join(names, ", "));
}

}  // namespace galley::tools
