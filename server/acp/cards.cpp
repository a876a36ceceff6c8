#include "acp/cards.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "acp/file_review.hpp"
#include "base/markdown.hpp"
#include "base/text.hpp"

namespace galley::acp {
namespace {

ToolKind to_tool_kind(tools::Kind kind) {
  switch (kind) {
    case tools::Kind::read:
      return ToolKind::read;
    case tools::Kind::edit:
      return ToolKind::edit;
    case tools::Kind::search:
      return ToolKind::search;
    case tools::Kind::execute:
      return ToolKind::execute;
    case tools::Kind::fetch:
      return ToolKind::fetch;
    case tools::Kind::other:
      break;
  }
  return ToolKind::other;
}

std::optional<Diff> diff_for(const std::string& path, const tools::Edit& edit) {
  if (std::max(edit.after.size(), edit.before.value_or("").size()) > diff_size_limit)
    return std::nullopt;
  return Diff{path, edit.before, edit.after};
}

/// Empty if any is too large, since a card with only some would hide the others.
std::vector<ToolContent> diffs_for(const std::vector<tools::Edit>& edits) {
  std::vector<ToolContent> diffs;
  for (const tools::Edit& edit : edits) {
    auto diff = diff_for(edit.path, edit);
    if (!diff) return {};
    diffs.emplace_back(*std::move(diff));
  }
  return diffs;
}

/// A diff cannot show a move or a deletion, and the card's title names only the first few files.
std::string headings_of(const std::vector<tools::Edit>& edits) {
  std::string list;
  for (const tools::Edit& edit : edits) {
    if (!edit.heading.empty()) list += "- " + escape_markdown(visible_line(edit.heading)) + "\n";
  }
  return list.empty() ? list : list + "\n";
}

}  // namespace

const char* label_of(policy::AllCommands choice) {
  return choice == policy::AllCommands::draft_mode
             ? "Allow, and switch to draft mode: sandboxed commands run unasked"
             : "Allow all sandboxed commands for this session";
}

const char* plan_label_of(frontend::Choice choice) {
  if (choice == frontend::Choice::draft) return "Yes, in draft mode: commands run unasked";
  return choice == frontend::Choice::all ? "Yes, and land changes at once"
                                         : "Yes, and ask before commands";
}

std::vector<PermissionOption> options_for(const frontend::PlanQuestion& /*question*/) {
  return {{OptionKind::allow_once, plan_label_of(frontend::Choice::once)},
          {OptionKind::allow_always, plan_label_of(frontend::Choice::all)},
          {OptionKind::draft, plan_label_of(frontend::Choice::draft)},
          {OptionKind::reject_once, "No, keep planning"}};
}

ToolCall card_for(const frontend::Call& call) {
  ToolCall card{.id = call.id,
                .title = visible_line(shorten(call.card.title, 200)),
                .kind = to_tool_kind(call.card.kind),
                .raw_input = call.arguments};
  if (card.kind == ToolKind::read || card.kind == ToolKind::edit) card.locations = {call.card.path};
  return card;
}

bool shows_text(const frontend::Call& call, const tools::Result& result) {
  if (result.text.empty() || result.todos) return false;
  return result.failed || result.summary.empty() || call.card.kind == tools::Kind::execute ||
         call.card.kind == tools::Kind::search || call.card.kind == tools::Kind::other;
}

std::vector<ToolContent> content_for(const frontend::Call& call, const tools::Result& result) {
  if (auto diffs = diffs_for(result.edits); !diffs.empty()) return diffs;
  if (result.finding) return {TextBlock{code_block(make_visible(format_finding(*result.finding)))}};
  if (!shows_text(call, result)) return {TextBlock{escape_markdown(result.summary)}};
  return {TextBlock{code_block(result.text)}};
}

/// What matters most comes first, since some clients show only that.
std::vector<ToolContent> content_for(const frontend::CallQuestion& question) {
  const frontend::Call& call = question.call;
  const std::string reason =
      headings_of(question.edits) + escape_markdown(make_visible(question.reason));
  if (auto content = diffs_for(question.edits); !content.empty()) {
    content.emplace_back(TextBlock{reason});
    return content;
  }
  const std::string folder =
      call.card.kind == tools::Kind::execute
          ? fmt::format("In {}. ", escape_markdown(visible_line(call.card.path)))
          : "";
  return {TextBlock{
      fmt::format("{}\n{}{}", code_block(make_visible(call.card.title)), folder, reason)}};
}

std::vector<PermissionOption> options_for(const frontend::CallQuestion& question) {
  std::vector<PermissionOption> options = {{OptionKind::allow_once, "Allow once"}};
  if (!question.rememberable.empty()) {
    options.push_back({OptionKind::allow_always, fmt::format("Allow {} for this session",
                                                             visible_line(question.rememberable))});
    if (question.all_commands == policy::AllCommands::draft_mode)
      options.push_back({OptionKind::draft, label_of(question.all_commands)});
  } else if (question.all_commands != policy::AllCommands::not_offered) {
    options.push_back({OptionKind::allow_always, label_of(question.all_commands)});
  }
  options.push_back({OptionKind::reject_once, "Refuse"});
  options.push_back({OptionKind::reject_always, "Refuse and stop"});
  return options;
}

ToolCall card_for(const frontend::AccessQuestion& question) {
  const std::string& agent = question.call.agent;
  return {.id = random_id(),
          .title = fmt::format("{}{}{} {}", agent, agent.empty() ? "" : ": ", question.title(),
                               question.subject),
          .content = {TextBlock{escape_markdown(question.detail)}}};
}

/// ACP has one kind of lasting yes, which stands for the session.
std::vector<PermissionOption> options_for(const frontend::AccessQuestion& question) {
  std::vector<PermissionOption> options;
  for (const auto& [choice, label] : question.approvals) {
    if (choice == frontend::Choice::once) options.push_back({OptionKind::allow_once, label});
    if (choice == frontend::Choice::session) options.push_back({OptionKind::allow_always, label});
  }
  options.push_back({OptionKind::reject_once, "Refuse"});
  options.push_back({OptionKind::reject_always, "Refuse and stop"});
  return options;
}

std::vector<ToolContent> content_for(const frontend::RewindQuestion& question) {
  std::vector<ToolContent> content = {TextBlock{escape_markdown(question.summary)}};
  for (const auto& [path, edit] : question.edits) {
    if (auto diff = diff_for(path, edit)) content.emplace_back(*std::move(diff));
  }
  return content;
}

std::string shown_text(const frontend::TrustQuestion& question) {
  std::string text(without_bom(question.text));
  std::erase(text, '\r');
  return make_visible(text);
}

}  // namespace galley::acp
