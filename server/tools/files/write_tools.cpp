#include <functional>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "tools/files/draft_file.hpp"
#include "tools/text/seen_file.hpp"
#include "tools/text/text_edit.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

using changes::Draft;
using sandbox::Intent;

File file_to_write(const Arguments& arguments, const ToolContext& context) {
  return file_at(context.jail.resolve(arguments.text("path"), Intent::write), context);
}

using Proposer = std::function<Proposal(const Draft&)>;

/// One hold of the lock covers the read and the write, so that nothing comes between them.
Proposal write_to_draft(workspace::Workspace& workspace, const File& file,
                        const Proposer& propose) {
  const workspace::LockedWorkspace locked = workspace.lock();
  Proposal proposal = propose(locked.draft());
  locked.draft().write_file(file.place, proposal.bytes);
  return proposal;
}

Result write(ToolContext& context, const File& file, const Proposer& propose) {
  Proposal proposal = write_to_draft(context.workspace, file, propose);
  note_written(context, file, proposal);
  std::string report = proposal.report;
  return result_of_edits(std::move(report), {std::move(proposal).edit(file)});
}

Proposal rewrite(const ToolContext& context, const Draft& draft, const File& file,
                 const std::string& content) {
  Content before = read_content(context, draft, file);
  require_fresh(context, file, before);
  std::string after =
      before.shown.unmask(before.text ? rewrite_text(before.shown_with_bom(), content) : content);
  seen_of(context, file, before).require_unseen_kept(before.body(), without_bom(after));
  std::string report = fmt::format("{} {}.", before.text ? "Rewrote" : "Created", file.name);
  Proposal proposal = propose_text(std::move(before), std::move(after), std::move(report));
  proposal.is_whole = true;
  return proposal;
}

Action edit_action(ToolContext& context, const File& file, const char* verb,
                   const Proposer& propose) {
  return {.card = Card{Kind::edit, fmt::format("{} {}", verb, file.name), file.absolute_path},
          .request = policy::Request{policy::Act::write, file.absolute_path},
          .run = [=, &context](const Grant&) { return write(context, file, propose); },
          .preview =
              [=, &context] {
                return std::vector{propose(context.workspace.lock().draft()).edit(file)};
              }};
}

Action prepare_write(const Arguments& arguments, ToolContext& context) {
  const File file = file_to_write(arguments, context);
  const std::string content = arguments.text("content");
  return edit_action(context, file, "Write", [=, &context](const Draft& draft) {
    return rewrite(context, draft, file, content);
  });
}

Action prepare_edit(const Arguments& arguments, ToolContext& context) {
  const File file = file_to_write(arguments, context);
  if (!arguments.optional_text("old_text") && arguments.optional_text("content"))
    throw Error(
        "The argument old_text is missing. To give a file's whole content, use file_write.");
  const std::string old_text = arguments.text("old_text");
  const std::string new_text = arguments.text("new_text");
  const bool replace_all = arguments.flag("replace_all");
  Action action = edit_action(context, file, "Edit", [=, &context](const Draft& draft) {
    Content before = read_existing(context, draft, file);
    require_read_for_redo(context, file, before);
    const std::string shown = before.shown_with_bom();
    // The model may know a real value, as when it has written that itself.
    const bool is_shown = shown.find(old_text) != std::string::npos;
    const EditedText edited = replace_text(
        shown, is_shown ? old_text : context.secrets.mask(old_text), new_text, replace_all);
    std::string after = before.shown.unmask(edited.content);
    std::string report = fmt::format(
        "Edited {}: {}, from line {}{}{}.", file.name, count_of(edited.replacements, "replacement"),
        edited.line, edited.ignored.empty() ? "" : ", matched by ignoring ", edited.ignored);
    return propose_text(std::move(before), std::move(after), std::move(report));
  });
  action.prerequisites = {read_before_edit(file)};
  return action;
}

}  // namespace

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
