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
    const auto progress = item.choice("status", progress_values).value_or(Progress::pending);
    todos.push_back({visible_line(shorten(trim(item.text("text")), todo_text_limit)), progress});
    if (progress == Progress::completed) ++done;
  });
  const Result result{.text = "The user sees the list.",
                      .summary = fmt::format("{} of {} done", done, todos.size()),
                      .todos = todos};
  return {.card = Card{Kind::other, "To do"},
          .request = policy::Request{policy::Act::internal},
          .run = [result](const Grant&) { return Result(result); }};
}

}  // namespace

std::string_view name_of(Progress progress) {
  switch (progress) {
    case Progress::pending:
      return "pending";
    case Progress::in_progress:
      return "in_progress";
    case Progress::completed:
      break;
  }
  return "completed";
}

std::string format_todos(const std::vector<Todo>& todos) {
  std::string text;
  for (const Todo& todo : todos) {
    const char unfinished = todo.progress == Progress::in_progress ? '>' : ' ';
    text += fmt::format("[{}] {}\n", todo.progress == Progress::completed ? 'x' : unfinished,
                        todo.text);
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
