#include "model/api/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "model/api/printed_calls.hpp"

namespace galley::model {
namespace {

using History = std::vector<Message>;

bool is_plain_id(const std::string& id) {
  return id.size() <= 64 && std::ranges::all_of(id, [](unsigned char byte) {
           return std::isalnum(byte) != 0 || byte == '_' || byte == '-';
         });
}

bool is_short_id(const std::string& id) {
  return id.size() == 9 &&
         std::ranges::all_of(id, [](unsigned char byte) { return std::isalnum(byte) != 0; });
}

/// Replaces the ids that are not valid, or that an earlier call has had.
void replace_ids(History& history, bool (*is_valid)(const std::string&)) {
  std::set<std::string> used;
  std::map<std::string, std::string> replaced;
  for (Message& message : history) {
    if (message.role == Role::tool) message.call_id = replaced[message.call_id];
    for (ToolCall& call : message.calls) {
      std::string id = call.id;
      for (size_t serial = used.size(); !is_valid(id) || !used.insert(id).second; ++serial) {
        id = fmt::format("g{:08}", serial);
      }
      call.id = replaced[call.id] = id;
    }
  }
}

/// A model may have made up a name that the APIs refuse, in the history too.
void replace_odd_names(History& history) {
  for (Message& message : history) {
    for (ToolCall& call : message.calls) {
      if (!is_plain_id(call.name)) call.name = "invalid_tool_name";
    }
  }
}

void separate_results_from_prompts(History& history) {
  for (size_t at = 1; at < history.size(); ++at) {
    if (history[at - 1].role == Role::tool && history[at].role == Role::user)
      history.insert(history.begin() + static_cast<long>(at), {Role::assistant, "Noted."});
  }
}

void drop_images(History& history) {
  for (Message& message : history) {
    if (message.images.empty()) continue;
    message.text += fmt::format("\n[Left out, since you cannot see it: {}.]",
                                count_of(message.images.size(), "image"));
    message.images.clear();
  }
}

/// Chat Completions takes images only from the user, and nothing between the results of one reply.
void move_images_after_results(History& history) {
  History moved;
  Message shown{Role::user, "These are the images that your calls have read, in order."};
  for (size_t at = 0; at < history.size(); ++at) {
    Message& message = moved.emplace_back(std::move(history[at]));
    if (message.role != Role::tool) continue;
    std::ranges::move(std::exchange(message.images, {}), std::back_inserter(shown.images));
    const bool is_last_result = at + 1 == history.size() || history[at + 1].role != Role::tool;
    if (!is_last_result || shown.images.empty()) continue;
    moved.push_back(shown);
    shown.images.clear();
  }
  history = std::move(moved);
}

/// Leaves only text, with the user and the model taking turns, as the simplest templates require.
void write_tools_as_text(History& history, const std::vector<ToolSpec>& tools) {
  History plain;
  for (Message& message : history) {
    if (message.role == Role::system && !tools.empty())
      message.text += "\n" + describe_tools(tools);
    for (const ToolCall& call : message.calls) {
      message.text += print_call(call);
    }
    if (message.role == Role::tool)
      message = {Role::user, fmt::format("<tool_response>\n{}\n</tool_response>", message.text)};
    if (plain.empty() || plain.back().role != message.role) {
      plain.push_back({.role = message.role, .text = message.text});
    } else {
      plain.back().text += "\n" + message.text;
    }
    std::ranges::move(message.images, std::back_inserter(plain.back().images));
  }
  history = std::move(plain);
}

}  // namespace

void adapt_history(History& history, const std::vector<ToolSpec>& tools, config::Api api,
                   const Quirks& quirks) {
  replace_odd_names(history);
  if (quirks.contains(Quirk::rejects_images)) drop_images(history);
  if (api == config::Api::chat) move_images_after_results(history);
  if (quirks.contains(Quirk::lacks_tools)) write_tools_as_text(history, tools);
  if (quirks.contains(Quirk::strict_history)) {
    replace_ids(history, is_short_id);
    separate_results_from_prompts(history);
  } else if (quirks.contains(Quirk::short_call_ids)) {
    replace_ids(history, is_short_id);
  } else if (api != config::Api::chat) {
    replace_ids(history, is_plain_id);
  }
}

}  // namespace galley::model
