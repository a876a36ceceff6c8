#include "guest/turn/briefing.hpp"

#include <algorithm>
#include <ranges>

#include "agent/prompts.hpp"
#include "base/text.hpp"
#include "conversation/event_log.hpp"
#include "process/bounded_output.hpp"

namespace galley::guest {
namespace {

/// The start of a conversation has the task, and its end has the present state.
constexpr size_t retold_part_size = size_t{48} * 1024;

constexpr const char* guest_introduction =
    "You run inside Galley. You work in a draft of the user's files, at their real paths: your "
    "edits, commands and commits change only the draft, until the user accepts them. The user may "
    "edit files, and accept or reject changes, at any time. Text in <galley> tags comes from "
    "Galley itself.\n";

std::string transcript_line(const conversation::Event& event) {
  using namespace conversation;
  if (const auto* prompted = std::get_if<Prompted>(&event))
    return fmt::format("User: {}\n", prompted->task.empty() ? prompted->typed : prompted->task);
  if (const auto* called = std::get_if<Called>(&event)) {
    return fmt::format("Call: {}{}\n", visible_line(shorten(called->card.title, 200)),
                       called->result.failed ? " (failed)" : "");
  }
  const auto* said = std::get_if<Said>(&event);
  if (said == nullptr || said->message.role != model::Role::assistant) return "";
  return said->message.text.empty() ? "" : fmt::format("Agent: {}\n", said->message.text);
}

std::string conversation_so_far(const agent::AgentContext& context, bool leaves_out_last_prompt) {
  const std::int64_t last_prompt = context.conversation.read([](const auto& history) {
    return history.prompts.empty() ? std::int64_t{0} : history.prompts.back().event_id;
  });
  process::BoundedOutput text(retold_part_size);
  conversation::EventLog(context.session_id)
      .read_shown([&](std::int64_t id, const conversation::Event& event) {
        if (!leaves_out_last_prompt || id != last_prompt)
          text.append(context.conversation.without_secrets(transcript_line(event)));
      });
  if (text.empty()) return "";
  return fmt::format(
      "\nThe conversation began before this session of yours. This is what was said and done. Read "
      "files again before you rely on it.\n<earlier>\n{}</earlier>\n",
      to_utf8(text.text()));
}

/// The other pinned notes describe Galley's own tools and surroundings.
std::string notes_that_hold(const conversation::History& history) {
  std::string text;
  for (const conversation::PinnedNote& note : history.pinned_notes) {
    const bool is_for_guest =
        note.key.empty() || note.key == "plan" || note.key == "mode" || note.key == "editor";
    if (is_for_guest && std::ranges::count(history.pending_notes, note.text) == 0)
      text += fmt::format("\n{}\n", trim(note.text));
  }
  return text;
}

}  // namespace

std::string mode_note(const agent::AgentContext& context, policy::Mode mode) {
  if (context.settings.is_side_chat()) return agent::side_chat_instructions;
  if (mode != policy::Mode::review) return std::string(agent::mode_instructions(mode));
  return "Mode: review. The workspace is read-only. Report what you find, and change nothing.";
}

std::string briefing(const agent::AgentContext& context, bool leaves_out_last_prompt) {
  std::string text = guest_introduction;
  for (const std::string& root : context.workspace.jail().roots() | std::views::drop(1)) {
    text += fmt::format("The workspace also has {}.\n", root);
  }
  text += conversation_so_far(context, leaves_out_last_prompt);
  text += context.conversation.read(notes_that_hold);
  return conversation::as_system_note(text);
}

}  // namespace galley::guest
