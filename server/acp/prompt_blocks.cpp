#include "acp/prompt_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace galley::acp {
namespace {

using Blocks = std::span<const PromptBlock>;

agent::OpenFile to_open_file(const extension::OpenFile& given) {
  agent::OpenFile file{.path = given.path, .cursor_line = given.line};
  if (const auto& selected = given.selection)
    file.selection = {selected->first_line, selected->last_line, selected->text};
  return file;
}

/// Returns an empty string for a block of another kind.
std::string_view words_in(const PromptBlock& block) {
  const auto* text = std::get_if<TextBlock>(&block);
  return text == nullptr ? std::string_view() : trim(text->text);
}

/// A client splits one message only at its mentions, so two texts in a row are two messages.
bool follows_words(Blocks blocks, size_t index) {
  return index > 0 && !words_in(blocks[index - 1]).empty() && !words_in(blocks[index]).empty();
}

void add_blocks(agent::Prompt& prompt, Blocks blocks) {
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (const auto* text = std::get_if<TextBlock>(&blocks[index])) {
      prompt.typed += follows_words(blocks, index) ? "\n\n" + text->text : text->text;
    } else if (const auto* image = std::get_if<ImageBlock>(&blocks[index])) {
      prompt.images.push_back({image->mime_type, image->base64});
    } else {
      const auto& [uri, content] = std::get<ResourceBlock>(blocks[index]);
      prompt.typed += fmt::format(" <{}> ", uri);
      if (content) prompt.attachments.push_back({uri, *content});
    }
  }
}

/// Attaches the blocks before a command, without making them its arguments.
void attach_blocks(agent::Prompt& prompt, Blocks blocks) {
  agent::Prompt context;
  add_blocks(context, blocks);
  if (!trim(context.typed).empty())
    prompt.attachments.push_back({"what the editor attached", std::string(trim(context.typed))});
  prompt.attachments.insert(prompt.attachments.end(), context.attachments.begin(),
                            context.attachments.end());
  prompt.images.insert(prompt.images.end(), context.images.begin(), context.images.end());
}

/// Returns where the user's own words may start: at the first text, or at a last one that follows
/// another. CodeCompanion sends its context as text, ahead of the message.
std::vector<size_t> starts_of_message(Blocks blocks) {
  const auto has_words = [](const PromptBlock& block) { return !words_in(block).empty(); };
  const auto first = std::ranges::find_if(blocks, has_words);
  if (first == blocks.end()) return {};
  std::vector<size_t> starts = {static_cast<size_t>(first - blocks.begin())};
  if (follows_words(blocks, blocks.size() - 1)) starts.push_back(blocks.size() - 1);
  return starts;
}

struct FoundCommand {
  size_t index = 0;
  session::CommandInfo info;
};

/// Only a command that exists counts, since words after a mention may start with a path.
std::optional<FoundCommand> find_command(Blocks blocks, const session::Session& session) {
  for (const size_t index : starts_of_message(blocks)) {
    const std::string_view words = words_in(blocks[index]);
    if (!session::is_slash_command(words)) continue;
    const std::string name(split_first_word(words).first.substr(1));
    for (const session::CommandInfo& command : session.commands()) {
      if (command.name == name || command.name.ends_with(":" + name))
        return FoundCommand{index, command};
    }
  }
  return std::nullopt;
}

bool takes_mentions(const session::CommandInfo& built_in) {
  return built_in.hint.find("PATH") != std::string::npos ||
         built_in.hint.find("FOCUS") != std::string::npos;
}

}  // namespace

agent::Prompt to_session_prompt(const Prompt& request, const session::Session& session) {
  const Blocks blocks = request.blocks;
  // A further block is the editor's doing, and could hold a file's text.
  agent::Prompt prompt{.is_from_keyboard = blocks.size() == 1};
  if (request.open_file) prompt.open_file = to_open_file(*request.open_file);
  const auto command = blocks.size() > 1 ? find_command(blocks, session) : std::nullopt;
  if (!command) {
    add_blocks(prompt, blocks);
  } else if (!session::is_built_in_command(words_in(blocks[command->index]))) {
    add_blocks(prompt, blocks.subspan(command->index));
    attach_blocks(prompt, blocks.first(command->index));
  } else if (takes_mentions(command->info)) {
    add_blocks(prompt, blocks.subspan(command->index));
  } else {
    // Clients attach the open file unasked, and it is no argument of such a command.
    for (const PromptBlock& block : blocks.subspan(command->index)) {
      if (const auto* text = std::get_if<TextBlock>(&block)) prompt.typed += text->text;
    }
  }
  return prompt;
}

}  // namespace galley::acp
