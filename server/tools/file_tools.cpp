#include <algorithm>
#include <limits>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "tools/text/text_edit.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

using changes::Draft;
using sandbox::Intent;
using sandbox::Place;

constexpr std::int64_t default_lines = 2000;
constexpr size_t read_limit = size_t{50} * 1024;
constexpr size_t line_limit = 2000;

struct File {
  Place place;
  std::string name;
  std::string absolute_path;
};

File file_in(const Arguments& arguments, const ToolContext& context, Intent intent) {
  const Place place = context.jail.resolve(arguments.text("path"), intent);
  return {place, context.jail.display(place), context.jail.absolute(place)};
}

[[noreturn]] void refuse_binary(const File& file, std::string_view start, std::uint64_t size) {
  // ASCII in UTF-16 or UTF-32 is half NULs or more.
  const auto nuls = static_cast<size_t>(std::ranges::count(start, '\0'));
  const bool may_be_wide =
      has_utf16_bom(start) || (nuls * 5 >= start.size() * 2 && nuls < start.size());
  throw Error("{} is a binary file of {}{}. Use a command to inspect or convert it.", file.name,
              size_text(size),
              may_be_wide ? ", or else UTF-32, or UTF-16 that is damaged or has no BOM" : "");
}

/// A text file's content, in its own encoding. Unset if there is no such file.
std::optional<std::string> read_bytes(const Draft& draft, const File& file) {
  if (auto text = draft.read_unsaved(file.place)) return text;
  const sandbox::ReadOnlyTree& view = draft.backend().view(file.place.layer);
  const sandbox::Stat stat = view.stat(file.place.path);
  if (stat.kind == sandbox::Kind::absent) return std::nullopt;
  if (stat.kind == sandbox::Kind::folder) throw Error("{} is a folder. Use file_list.", file.name);
  if (stat.kind == sandbox::Kind::special)
    throw Error("{} is a pipe, socket or device.", file.name);
  const sandbox::Fd fd = view.open_file(file.place.path);
  const std::string start = fd.read(8000);
  if (is_binary(start) && !has_utf16_bom(start)) refuse_binary(file, start, stat.size);
  if (stat.size > changes::text_limit) {
    throw Error(
        "{} is {}, too large for the file tools. Use file_search, or a command such as head.",
        file.name, size_text(stat.size));
  }
  std::string content = start + fd.read(changes::text_limit);
  if (encoding_of(content) == Encoding::binary) refuse_binary(file, start, stat.size);
  return content;
}

std::string read_existing_bytes(const Draft& draft, const File& file) {
  if (auto content = read_bytes(draft, file)) return *std::move(content);
  throw Error("{} does not exist. Use file_list to find it.", file.name);
}

Result read_lines(ToolContext& context, const File& file, size_t first, size_t count) {
  std::string bytes = read_existing_bytes(context.workspace.lock().draft(), file);
  context.seen[file.absolute_path] = changes::hash_of(bytes);
  const std::string content = decode_text(std::move(bytes));
  const auto lines = split_lines(without_bom(content));
  if (lines.empty()) return {.text = fmt::format("{} is empty.", file.name), .summary = "empty"};
  if (first > lines.size())
    throw Error("{} has only {}.", file.name, count_of(lines.size(), "line"));

  std::string text;
  size_t next = first;
  for (; next <= lines.size() && next - first < count && text.size() < read_limit; ++next) {
    text += fmt::format("{}\t{}\n", next, shorten(without_ending(lines[next - 1]), line_limit));
  }
  if (to_utf8(text) != text) {
    text += fmt::format("[{} is not UTF-8. Each {} stands for bytes that cannot be shown.]\n",
                        file.name, replacement_character);
  }
  if (next <= lines.size()) {
    text += fmt::format("[{} has {} lines. Go on with offset {}.]", file.name, lines.size(), next);
  }
  return {.text = std::move(text), .summary = count_of(next - first, "line")};
}

bool is_stale(const ToolContext& context, const File& file,
              const std::optional<std::string>& content) {
  const auto seen = context.seen.find(file.absolute_path);
  return content && seen != context.seen.end() && seen->second != changes::hash_of(*content);
}

/// An edit that has been worked out, with what to tell the model once it is made.
struct Proposal {
  /// In the file's own encoding.
  Edit edit;
  std::string report;
};

Edit decoded(Edit edit) {
  if (edit.before) edit.before = decode_text(*std::move(edit.before));
  edit.after = decode_text(std::move(edit.after));
  return edit;
}

using Proposer = std::function<Proposal(const Draft&)>;

/// One hold of the lock covers the read and the write, so that nothing comes between them.
Proposal write_to_draft(workspace::Workspace& workspace, const File& file,
                        const Proposer& propose) {
  const workspace::LockedWorkspace locked = workspace.lock();
  Proposal proposal = propose(locked.draft());
  if (proposal.edit.after.size() > changes::text_limit)
    throw Error("The file would be larger than 16 MiB.");
  locked.draft().write_file(file.place, proposal.edit.after);
  return proposal;
}

Result write(ToolContext& context, const File& file, const Proposer& propose) {
  auto [edit, report] = write_to_draft(context.workspace, file, propose);
  // An edit does not show the model what else has changed.
  if (!is_stale(context, file, edit.before))
    context.seen[file.absolute_path] = changes::hash_of(edit.after);
  edit = decoded(std::move(edit));
  const auto counts =
      changes::count_lines(changes::diff_lines(edit.before.value_or(""), edit.after, 0));
  return {.text = std::move(report),
          .summary = fmt::format("+{} -{}", counts.added, counts.removed),
          .edit = std::move(edit)};
}

Proposal rewrite(const ToolContext& context, const Draft& draft, const File& file,
                 const std::string& content) {
  std::optional<std::string> before = read_bytes(draft, file);
  if (is_stale(context, file, before)) {
    throw Error("Nothing changed: {} has changed since you read it. Read it again first.",
                file.name);
  }
  std::string after =
      before ? encode_text(rewrite_text(decode_text(*before), content), encoding_of(*before))
             : content;
  std::string report = fmt::format("{} {}.", before ? "Rewrote" : "Created", file.name);
  return {{std::move(before), std::move(after)}, std::move(report)};
}

Action edit_action(ToolContext& context, const File& file, const char* verb,
                   const Proposer& propose) {
  return {
      .card = {Kind::edit, fmt::format("{} {}", verb, file.name), file.absolute_path},
      .request = {policy::Act::write, file.absolute_path},
      .run = [=, &context](const Grant&) { return write(context, file, propose); },
      .preview = [propose,
                  &context] { return decoded(propose(context.workspace.lock().draft()).edit); }};
}

Action prepare_read(const Arguments& arguments, ToolContext& context) {
  constexpr std::int64_t most = std::numeric_limits<int>::max();
  const File file = file_in(arguments, context, Intent::read);
  const auto first = static_cast<size_t>(
      std::max<std::int64_t>(arguments.number("offset", 0, most).value_or(1), 1));
  const auto count =
      static_cast<size_t>(arguments.number("limit", 1, most).value_or(default_lines));
  return {.card = {Kind::read, "Read " + file.name, file.absolute_path},
          .request = {policy::Act::read, file.absolute_path},
          .run = [=, &context](const Grant&) { return read_lines(context, file, first, count); }};
}

Action prepare_write(const Arguments& arguments, ToolContext& context) {
  const File file = file_in(arguments, context, Intent::write);
  const std::string content = arguments.text("content");
  return edit_action(context, file, "Write", [=, &context](const Draft& draft) {
    return rewrite(context, draft, file, content);
  });
}

Action prepare_edit(const Arguments& arguments, ToolContext& context) {
  const File file = file_in(arguments, context, Intent::write);
  if (!arguments.optional_text("old_text") && arguments.optional_text("content"))
    throw Error(
        "The argument old_text is missing. To give a file's whole content, use file_write.");
  const std::string old_text = arguments.text("old_text");
  const std::string new_text = arguments.text("new_text");
  const bool replace_all = arguments.flag("replace_all");
  Action action = edit_action(context, file, "Edit", [=](const Draft& draft) {
    std::string before = read_existing_bytes(draft, file);
    EditedText edited = replace_text(decode_text(before), old_text, new_text, replace_all);
    std::string report = fmt::format("Edited {}: {}, from line {}{}.", file.name,
                                     count_of(edited.replacements, "replacement"), edited.line,
                                     edited.was_exact ? "" : ", matched by ignoring whitespace");
    std::string after = encode_text(std::move(edited.content), encoding_of(before));
    return Proposal{{std::move(before), std::move(after)}, std::move(report)};
  });
  // A failed match quotes the file, so an edit is a read too.
  action.prerequisite = {{Kind::read, "Read " + file.name, file.absolute_path},
                         {policy::Act::read, file.absolute_path}};
  return action;
}

}  // namespace

Tool file_read_tool() {
  return {{"file_read", "Read a text file. Each line is shown after its number and a tab.", R"({
    "type": "object", "required": ["path"], "properties": {
      "path": {"type": "string"},
      "offset": {"type": "integer", "description": "First line, from 1"},
      "limit": {"type": "integer", "description": "Number of lines"}}})"},
          prepare_read};
}

Tool file_write_tool() {
  return {{"file_write", "Create a file, with its folders, or replace all of its text.", R"({
    "type": "object", "required": ["path", "content"], "properties": {
      "path": {"type": "string"},
      "content": {"type": "string"}}})"},
          prepare_write};
}

Tool file_edit_tool() {
  return {{"file_edit",
           "Replace text in a file. old_text must occur once, unless replace_all is set.", R"({
    "type": "object", "required": ["path", "old_text", "new_text"], "properties": {
      "path": {"type": "string"},
      "old_text": {"type": "string", "description": "Exact text, without line numbers"},
      "new_text": {"type": "string"},
      "replace_all": {"type": "boolean"}}})"},
          prepare_edit};
}

}  // namespace galley::tools
