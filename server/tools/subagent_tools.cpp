#include <fmt/core.h>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

constexpr size_t agent_name_limit = 32;

Action prepare_agent_start(const Arguments& arguments, ToolContext& context) {
  const SubagentTask assignment{
      .name = visible_line(shorten(trim(arguments.text("name")), agent_name_limit)),
      .task = std::string(trim(arguments.text("task"))),
      .in_background = arguments.flag("background")};
  if (assignment.name.empty() || assignment.task.empty())
    throw Error("The name and the task must not be empty.");
  const auto run = [assignment, &context](const Grant&) {
    context.subagents->start(assignment);
    return Result{
        .text = fmt::format("Started {}. Its report comes {}.", assignment.name,
                            assignment.in_background ? "when it is done" : "before your next step"),
        .summary = assignment.in_background ? "in the background" : "started"};
  };
  return {.card = Card{Kind::other, fmt::format("Hand to {}: {}", assignment.name,
                                                shorten(visible_line(assignment.task), 160))},
          .request = {.act = policy::Act::internal, .in_background = assignment.in_background},
          .run = run};
}

Action prepare_agent_wait(const Arguments& /*arguments*/, ToolContext& context) {
  const auto run = [&context](const Grant&) {
    const size_t count = context.subagents->await_all();
    if (count == 0) throw Error("No sub-agent is running.");
    return Result{.text = "Their reports come before your next step.",
                  .summary = count_of(count, "sub-agent")};
  };
  return {.card = Card{Kind::other, "Wait for the sub-agents"},
          .request = policy::Request{policy::Act::internal},
          .run = run};
}

}  // namespace

Tool agent_start_tool() {
  return {{"agent_start",
           "Hand a separate piece of work to a sub-agent, which shares your files but sees only "
           "this task, and reports back. Up to 4 run at once.",
           R"({
    "type": "object", "required": ["name", "task"], "properties": {
      "name": {"type": "string", "description": "A word or two"},
      "task": {"type": "string"},
      "background": {"type": "boolean", "description": "Go on without waiting for it"}}})"},
          prepare_agent_start};
}

Tool agent_wait_tool() {
  return {{"agent_wait", "Wait for your background sub-agents.",
           R"({"type": "object", "properties": {}})"},
          prepare_agent_wait};
}

}  // namespace galley::tools
