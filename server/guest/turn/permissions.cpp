#include "guest/turn/permissions.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "guest/turn/call_cards.hpp"
#include "http/client.hpp"

namespace galley::guest {
namespace {

using policy::Act;

/// A rule must hold for a link to the file that it names. Outside the roots the sandbox decides.
std::string resolved_path(const sandbox::Jail& jail, const std::string& path) {
  try {
    return jail.absolute(jail.resolve(path, sandbox::Intent::read));
  } catch (const std::runtime_error&) {
    return absolute_path(path, jail.roots().front());
  }
}

/// Hooks are written for Galley's tools, so they are shown the call of the nearest one.
tools::CallPart part_for(Act act, const std::string& subject, const char* tool, const char* key,
                         const std::string& value) {
  return {{act, subject}, {"", tool, dump_json({{key, value}})}};
}

std::vector<tools::CallPart> file_parts(const sandbox::Jail& jail, const OpenCall& open, Act act,
                                        const char* tool) {
  std::vector<std::string> paths = open.known.paths;
  if (paths.empty()) paths.push_back(jail.roots().front());
  std::vector<tools::CallPart> parts;
  for (const std::string& path : paths) {
    const std::string resolved = resolved_path(jail, path);
    parts.push_back(part_for(act, resolved, tool, "path", resolved));
  }
  return parts;
}

/// A search of the web names no host.
tools::CallPart fetch_part(const std::string& url) {
  std::string subject;
  try {
    subject = http::destination_of(url).text();
  } catch (const std::runtime_error&) {
    subject = "unknown.invalid:443";
  }
  return part_for(Act::fetch, subject, "web_fetch", "url", url);
}

std::vector<tools::CallPart> parts_of(const sandbox::Jail& jail, const OpenCall& open) {
  const std::string& title = open.call.card.title;
  switch (open.call.card.kind) {
    case tools::Kind::read:
      return file_parts(jail, open, Act::read, "file_read");
    case tools::Kind::search:
      return file_parts(jail, open, Act::search, "file_search");
    case tools::Kind::edit:
      return file_parts(jail, open, Act::write, "file_edit");
    case tools::Kind::execute:
      return {part_for(Act::execute, title, "shell_execute", "command", title)};
    case tools::Kind::fetch:
      return {fetch_part(open.known.url)};
    case tools::Kind::other:
      break;
  }
  const std::string name = visible_line(shorten(split_first_word(title).first, 100));
  policy::Request request{Act::call_mcp, "agent:" + name};
  request.mcp.effect = "It is a tool of the agent's own, which runs in the sandbox.";
  return {{request, {"", name, open.known.input.empty() ? "{}" : open.known.input}}};
}

/// All of a guest's tools run in the sandbox, so `draft` mode has no more reason to ask about one
/// than about a command. A rule or a blocked category still holds.
policy::Decision decide_for_guest(const agent::AgentContext& context, const tools::Action& action) {
  policy::Situation situation = context.situation(context.mode());
  for (policy::Permission* category : {&situation.categories.web, &situation.categories.mcp}) {
    if (situation.mode == policy::Mode::draft && *category == policy::Permission::ask)
      *category = policy::Permission::automatic;
  }
  return policy::decide_all(action.requests(), situation);
}

}  // namespace

tools::Action action_of(const agent::AgentContext& context, const OpenCall& open) {
  const sandbox::Jail& jail = context.workspace.jail();
  tools::Action action{.card = open.call.card, .parts = parts_of(jail, open)};
  action.request = action.parts.front().request;
  action.preview = [edits = edits_of(open.known, jail.roots().front())] { return edits; };
  return action;
}

void authorize(const agent::AgentContext& context, const OpenCall& open,
               agent::Approvals& approvals, agent::Hooks& hooks, const std::stop_token& stop) {
  const tools::Action action = action_of(context, open);
  const policy::Decision decision = decide_for_guest(context, action);
  if (decision.verdict == policy::Verdict::refuse) throw Error("{}", decision.reason);
  hooks.before_tool({action.parts, stop});
  if (decision.verdict == policy::Verdict::ask) approvals.authorize(open.call, action);
}

}  // namespace galley::guest
