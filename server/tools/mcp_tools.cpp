#include "tools/mcp_tools.hpp"

#include <fmt/ranges.h>

#include <set>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"
#include "tools/reading/long_output.hpp"

namespace galley::tools {
namespace {

constexpr std::string_view mcp_prefix = "mcp__";
constexpr const char* mcp_wait = "mcp_wait";
/// The shortest that any model's API allows.
constexpr size_t api_name_limit = 64;
constexpr size_t mcp_result_limit = size_t{30} * 1024;

/// A name that had to change gets a hash, so that it does not depend on which others there are.
std::string name_for_model(const std::string& server, const std::string& tool,
                           const std::set<std::string>& taken) {
  const std::string exact = fmt::format("{}{}__{}", mcp_prefix, server, tool);
  std::string plain = config::plain_name(exact);
  if (plain == exact && plain.size() <= api_name_limit && !taken.contains(plain)) return plain;
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string>()(server + ":" + tool));
  return fmt::format("{}_{:08x}", plain.substr(0, api_name_limit - 9), hash);
}

std::string effect_of(const config::McpServer& server) {
  if (!server.url.empty())
    return "It sends this to that server. What it does there cannot be undone.";
  if (server.is_sandboxed) return "Its server is sandboxed, and works in the draft.";
  return "Its server runs outside the sandbox and the draft: on your real files, with your full "
         "rights and no undo.";
}

std::string states_of(const mcp::Servers& servers) {
  std::string text;
  for (const auto& server : servers.all()) {
    text += fmt::format("{}: {}\n", server->definition().name, describe(server->status()));
  }
  return text.empty() ? "There is no MCP server." : std::string(trim(text));
}

Action prepare_wait(const Arguments& arguments, const mcp::Servers& servers) {
  const std::optional<std::string> name = arguments.optional_text("server");
  std::vector<std::shared_ptr<mcp::Server>> awaited = servers.all();
  std::erase_if(awaited,
                [&](const auto& server) { return name && server->definition().name != name; });
  if (awaited.empty()) throw Error("There is no such server.\n{}", states_of(servers));
  const auto wait = [awaited, &servers](const Grant& grant) {
    for (const auto& server : awaited) {
      server->wait_while_starting(grant.stop);
    }
    return Result{.text = states_of(servers)};
  };
  return {.card = Card{Kind::other, "Wait for " + name.value_or("the MCP servers")},
          .request = {.act = policy::Act::internal},
          .run = wait};
}

Action action_for(const McpTool& found, const std::string& arguments, const ToolContext& context) {
  const config::McpServer& server = found.server->definition();
  const auto run = [found, arguments, &context](const Grant& grant) {
    const auto [text, failed] = found.server->call(found.tool, arguments, grant.stop);
    return Result{.text = cut_and_save(context, text, mcp_result_limit),
                  .failed = failed,
                  .summary = failed ? "" : size_text(text.size())};
  };
  policy::Request request = mcp_request(server, found.tool.name);
  std::string title = fmt::format("{} ({}) {}", request.subject, place_of(server), arguments);
  return {.card = Card{Kind::other, std::move(title)}, .request = std::move(request), .run = run};
}

}  // namespace

std::vector<McpTool> mcp_tools(const mcp::Servers& servers) {
  std::vector<McpTool> found;
  std::set<std::string> taken;
  for (const auto& server : servers.all()) {
    mcp::Status status = server->status();
    for (mcp::Tool& tool : status.tools) {
      std::string name = name_for_model(server->definition().name, tool.name, taken);
      if (taken.insert(name).second) found.push_back({std::move(name), server, std::move(tool)});
    }
  }
  return found;
}

std::optional<model::ToolSpec> mcp_wait_spec(const mcp::Servers& servers) {
  std::vector<std::string> names;
  for (const auto& server : servers.all()) {
    if (server->phase() == mcp::Phase::starting) names.push_back(server->definition().name);
  }
  if (names.empty()) return std::nullopt;
  return model::ToolSpec{
      mcp_wait,
      fmt::format("These MCP servers are still starting: {}. If you need one's tools, wait for it.",
                  fmt::join(names, ", ")),
      R"({"type": "object", "properties": {"server": {"type": "string"}}})"};
}

policy::Request mcp_request(const config::McpServer& server, const std::string& tool) {
  return {.act = policy::Act::call_mcp,
          .subject = fmt::format("{}:{}", server.name, tool),
          .mcp = {server.category_of(tool), server.is_read_only(tool), effect_of(server),
                  server.may_write_draft()}};
}

std::string place_of(const config::McpServer& server) {
  if (!server.url.empty()) return "at " + http::host_of(server.url);
  return server.is_sandboxed ? "sandboxed" : "outside the draft";
}

std::string describe(const mcp::Status& status) {
  switch (status.phase) {
    case mcp::Phase::idle:
      return "not started, since the mode or the permissions let none of its tools run";
    case mcp::Phase::starting:
      return "starting";
    case mcp::Phase::ready:
      return fmt::format("ready, with {}", count_of(status.tools.size(), "tool"));
    case mcp::Phase::failed:
      break;
  }
  return "failed: " + status.detail;
}

bool is_mcp_call(const model::ToolCall& call) {
  return call.name == mcp_wait || call.name.starts_with(mcp_prefix);
}

Action prepare_mcp_call(const model::ToolCall& call, const ToolContext& context) {
  const mcp::Servers& servers = context.runtime.servers();
  const Arguments arguments(call.arguments);
  if (call.name == mcp_wait) return prepare_wait(arguments, servers);
  for (const McpTool& tool : mcp_tools(servers)) {
    if (tool.name == call.name) return action_for(tool, arguments.json(), context);
  }
  throw Error("There is no tool {} now.\n{}", shorten(call.name, api_name_limit),
              states_of(servers));
}

}  // namespace galley::tools
