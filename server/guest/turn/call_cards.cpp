#include "guest/turn/call_cards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/text.hpp"

namespace galley::guest {
namespace {

using acp::ToolKind;
using acp::client::CallUpdate;

constexpr size_t call_field_limit = size_t{128} * 1024;
constexpr size_t call_diffs_limit = size_t{1} << 20;
constexpr size_t plan_entry_limit = 50;

size_t total_size(const std::vector<acp::Diff>& diffs) {
  size_t size = 0;
  for (const acp::Diff& diff : diffs) {
    size += sizeof diff + diff.path.size() + diff.new_text.size() +
            (diff.old_text ? diff.old_text->size() : 0);
  }
  return size;
}

tools::Kind kind_of(ToolKind kind) {
  switch (kind) {
    case ToolKind::read:
      return tools::Kind::read;
    case ToolKind::edit:
    case ToolKind::remove:
    case ToolKind::move:
      return tools::Kind::edit;
    case ToolKind::search:
      return tools::Kind::search;
    case ToolKind::execute:
      return tools::Kind::execute;
    case ToolKind::fetch:
      return tools::Kind::fetch;
    default:
      return tools::Kind::other;
  }
}

}  // namespace

std::string absolute_path(const std::string& path, const std::string& root) {
  return (std::filesystem::path(root) / path).lexically_normal();
}

void merge_update(CallUpdate& known, CallUpdate update) {
  for (const auto field :
       {&CallUpdate::title, &CallUpdate::input, &CallUpdate::command, &CallUpdate::url}) {
    if (!(update.*field).empty()) known.*field = shorten(update.*field, call_field_limit);
  }
  if (update.kind) known.kind = update.kind;
  if (update.status) known.status = update.status;
  if (!update.diffs.empty() && total_size(update.diffs) <= call_diffs_limit)
    known.diffs = std::move(update.diffs);
  if (!update.paths.empty()) known.paths.clear();
  size_t size = 0;
  for (std::string& path : update.paths) {
    size += path.size();
    if (size < call_field_limit && std::ranges::count(known.paths, path) == 0)
      known.paths.push_back(std::move(path));
  }
}

tools::Card card_of(const CallUpdate& call, const std::string& root) {
  const tools::Kind kind = kind_of(call.kind.value_or(ToolKind::other));
  if (kind == tools::Kind::execute)
    return {kind, call.command.empty() ? call.title : call.command, root};
  return {kind, call.title.empty() ? "Tool call" : call.title,
          call.paths.empty() ? root : absolute_path(call.paths.front(), root)};
}

std::string tool_name_of(const CallUpdate& call) {
  switch (kind_of(call.kind.value_or(ToolKind::other))) {
    case tools::Kind::read:
      return "read";
    case tools::Kind::edit:
      return "edit";
    case tools::Kind::search:
      return "search";
    case tools::Kind::execute:
      return "execute";
    case tools::Kind::fetch:
      return "fetch";
    case tools::Kind::other:
      break;
  }
  return "other";
}

std::vector<tools::Edit> edits_of(const CallUpdate& call, const std::string& root) {
  std::vector<tools::Edit> edits;
  edits.reserve(call.diffs.size());
  for (const acp::Diff& diff : call.diffs) {
    edits.push_back({diff.old_text, diff.new_text, absolute_path(diff.path, root)});
  }
  return edits;
}

std::string_view without_fence(std::string_view text) {
  const std::string_view block = trim(text);
  const size_t first_end = block.find('\n');
  if (!block.starts_with("```") || !block.ends_with("```") || first_end == std::string_view::npos)
    return text;
  return block.substr(first_end + 1, block.rfind('\n') - first_end);
}

tools::Result result_of(const acp::PlanUpdate& plan) {
  std::vector<tools::Todo> todos;
  for (const auto& [content, status] : plan.entries | std::views::take(plan_entry_limit)) {
    tools::Todo todo{visible_line(shorten(trim(content), 200))};
    if (status == acp::ToolStatus::in_progress) todo.progress = tools::Progress::in_progress;
    if (status == acp::ToolStatus::completed) todo.progress = tools::Progress::completed;
    todos.push_back(std::move(todo));
  }
  const auto done = std::ranges::count(todos, tools::Progress::completed, &tools::Todo::progress);
  return {.summary = fmt::format("{} of {} done", done, todos.size()), .todos = todos};
}

}  // namespace galley::guest
