#include "conversation/left_out.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace galley::conversation {
namespace {

using model::Message;
using model::Role;
using Distances = std::vector<size_t>;

/// Each try costs a request.
constexpr size_t single_tries_limit = 4;

const Message& message_at(const History& history, size_t distance) {
  return history.messages.at(history.messages.size() - 1 - distance);
}

size_t bytes_in(std::span<const Message> messages) {
  size_t bytes = 0;
  for (const Message& message : messages) {
    bytes += message.text.size();
  }
  return bytes;
}

/// The messages that may be to blame, the newest first.
struct Suspects {
  Distances new_images;
  Distances old_images;
  Distances new_texts;
};

Suspects suspects_in(const History& history) {
  Suspects suspects;
  bool is_new = true;
  for (size_t distance = 0; distance + 1 < history.messages.size(); ++distance) {
    const Message& message = message_at(history, distance);
    is_new = is_new && message.role != Role::assistant;
    if (!message.images.empty())
      (is_new ? suspects.new_images : suspects.old_images).push_back(distance);
    if (is_new && (distance > 0 || message.role == Role::tool))
      suspects.new_texts.push_back(distance);
  }
  return suspects;
}

void add_way(std::vector<LeftOut>& ways, const Distances& distances, LeftOut::Part part) {
  const auto is_same = [&](const LeftOut& way) {
    return way.distances == distances && way.part == part;
  };
  if (!distances.empty() && std::ranges::none_of(ways, is_same)) ways.push_back({distances, part});
}

void add_each_then_all(std::vector<LeftOut>& ways, const Distances& distances, LeftOut::Part part) {
  for (size_t at = 0; at < std::min(distances.size(), single_tries_limit); ++at) {
    add_way(ways, {distances[at]}, part);
  }
  add_way(ways, distances, part);
}

/// Returns Galley's own notes, which come first in a prompt and last in a tool's result.
std::string notes_in(const Message& message) {
  constexpr std::string_view opening = "<galley>\n";
  constexpr std::string_view closing = "\n</galley>";
  const std::string& text = message.text;
  if (message.role == Role::user) {
    const size_t end = text.starts_with(opening) ? text.find(closing) : std::string::npos;
    return end == std::string::npos ? "" : text.substr(0, end + closing.size()) + "\n";
  }
  const size_t start = text.ends_with(closing) ? text.rfind(opening) : std::string::npos;
  return start == std::string::npos ? "" : text.substr(start) + "\n";
}

void leave_out_of(Message& message, const LeftOut& event) {
  if (event.part == LeftOut::Part::images) {
    message.text += fmt::format("\n[Left out, since the server refused it: {}. It said: {}]",
                                count_of(message.images.size(), "image"), event.reason);
  } else {
    // The server's words are not repeated here, since they may quote what it refuses.
    message.text = (event.part == LeftOut::Part::text ? notes_in(message) : "") +
                   "[This was left out, since the server refused it.]";
  }
  message.images.clear();
}

}  // namespace

std::vector<LeftOut> ways_around(const History& history, model::Refused::Reason reason,
                                 const std::string& said) {
  using enum LeftOut::Part;
  using Reason = model::Refused::Reason;
  auto [new_images, old_images, new_texts] = suspects_in(history);
  std::vector<LeftOut> ways;
  // If the images are too much only together, those that the model has already seen go first.
  if (reason == Reason::size || reason == Reason::image_count) add_way(ways, old_images, images);
  add_each_then_all(ways, new_images, images);
  add_way(ways, old_images, images);
  new_images.insert(new_images.end(), old_images.begin(), old_images.end());
  add_way(ways, new_images, images);
  if (reason == Reason::size) {
    // For smaller messages, a compaction is the better remedy.
    std::erase_if(new_texts, [&](size_t distance) {
      return message_at(history, distance).text.size() < bytes_in(history.messages) / 2;
    });
  }
  add_each_then_all(ways, new_texts, text);
  const auto has_notes = [&](size_t distance) {
    return !notes_in(message_at(history, distance)).empty();
  };
  if (std::ranges::any_of(new_texts, has_notes)) add_way(ways, new_texts, text_and_notes);
  for (LeftOut& way : ways) {
    way.reason = said;
  }
  return ways;
}

bool is_mostly_last_prompt(const History& history) {
  const Message& last = history.messages.back();
  return last.role == Role::user && last.text.size() > bytes_in(history.messages) / 10 * 8;
}

void leave_out(History& history, const LeftOut& event) {
  std::vector<Message>& messages = history.messages;
  for (const size_t distance : event.distances) {
    if (distance + 1 >= messages.size()) continue;
    const size_t position = messages.size() - 1 - distance;
    if (messages[position].role == Role::assistant) continue;
    leave_out_of(messages[position], event);
    // What a provider has signed does not hold with another message before it.
    for (Message& later : std::span(messages).subspan(position)) {
      later.provider_state = {};
    }
    if (event.part == LeftOut::Part::images) continue;
    for (UserPrompt& prompt : history.prompts) {
      if (prompt.position == position) prompt.is_left_out = true;
    }
  }
}

std::string describe(const History& history, const LeftOut& event) {
  size_t images = 0;
  size_t results = 0;
  for (const size_t distance : event.distances) {
    images += message_at(history, distance).images.size();
    results += message_at(history, distance).role == Role::tool ? 1 : 0;
  }
  if (event.part == LeftOut::Part::images) return count_of(images, "image");
  std::vector<std::string> parts;
  if (results > 0) parts.push_back(count_of(results, "tool result"));
  if (const size_t prompts = event.distances.size() - results; prompts > 0)
    parts.push_back(count_of(prompts, "unanswered message"));
  return fmt::to_string(fmt::join(parts, " and "));
}

}  // namespace galley::conversation
