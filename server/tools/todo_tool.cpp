#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

constexpr size_t item_limit = 50;
constexpr size_t todo_text_limit = 200;

Action prepare_todos(const Arguments& arguments, ToolContext& /*context*/) {
  std::vector<Todo> todos;
  size_t done = 0;
  arguments.for_each("items", [&](const Arguments& item) {
    if (todos.size() == item_limit) throw Error("The list may have {} items.", item_limit);
    const auto progress = static_cast<Progress>(item.choice("status", progress_names).value_or(0));
    todos.push_back({visible_line(shorten(trim(item.text("text")), todo_text_limit)), progress});
    if (progress == Progress::completed) ++done;
  });
  const Result result{.text = "The user sees the list.",
                      .summary = fmt::format("{} of {} done", done, todos.size()),
                      .todos = todos};
  return {.card = {Kind::other, "To do"},
          .request = {policy::Act::report},
          .run = [result](const Grant&) { return Result(result); }};
}

}  // namespace

std::string format_todos(const std::vector<Todo>& todos) {
  constexpr std::array marks = {' ', '>', 'x'};
  std::string text;
  for (const Todo& todo : todos) {
    text += fmt::format("[{}] {}\n", marks.at(static_cast<size_t>(todo.progress)), todo.text);
  }
  return text;
}

Tool todo_write_tool() {
  return {{"todo_write", "Replace your to-do list, which the user sees. For work of several steps.",
           R"({
    "type": "object", "required": ["items"], "properties": {
      "items": {"type": "array", "items": {"type": "object", "required": ["text", "status"], "properties": {
        "text": {"type": "string"},
        "status": {"type": "string", "enum": ["pending", "in_progress", "completed"]}}}}}})"},
          prepare_todos};
}

}  // namespace galley::tools
