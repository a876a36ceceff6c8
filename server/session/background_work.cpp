#include "session/background_work.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace galley::session {
namespace {

constexpr size_t work_title_limit = 200;

}  // namespace

std::vector<BackgroundWork> list_work(agent::Agent& agent) {
  std::vector<BackgroundWork> work;
  for (const auto& [name, activity, tokens] : agent.subagents().running()) {
    const std::string title = fmt::format("{}: {}", name, activity);
    work.push_back({"@" + name, visible_line(shorten(title, work_title_limit)), tokens});
  }
  if (agent.context().settings.is_side_chat()) return work;
  for (const auto& [id, script] : agent.context().runtime.jobs().commands()) {
    work.push_back({std::to_string(id), visible_line(shorten(script, work_title_limit))});
  }
  return work;
}

bool stop_work(agent::Agent& agent, const std::string& id) {
  if (id.starts_with('@')) return agent.subagents().request_stop(id.substr(1));
  const auto number = static_cast<std::int64_t>(parse_count(id).value_or(0));
  if (agent.context().settings.is_side_chat() ||
      !agent.context().runtime.jobs().request_stop(number))
    return false;
  agent.context().conversation.tell_model(
      fmt::format("The user has stopped background command {}.", number));
  return true;
}

}  // namespace galley::session
