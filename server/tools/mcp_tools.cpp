#include "tools/mcp_tools.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "http/client.hpp"
#include "model/image.hpp"
#include "tools/reading/long_output.hpp"

namespace galley::tools {
namespace {

constexpr std::string_view mcp_prefix = "mcp__";
constexpr const char* mcp_wait = "mcp_wait";
constexpr const char* mcp_resource_list = "mcp_resource_list";
constexpr const char* mcp_resource_read = "mcp_resource_read";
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

using ServerRequest = std::function<mcp::Outcome(const std::stop_token&)>;

/// `name` is the one that the policy knows.
Action action_for(const config::McpServer& server, const std::string& name,
                  const std::string& details, const ToolContext& context, ServerRequest send) {
  const auto run = [send = std::move(send), &context](const Grant& grant) {
    mcp::Outcome outcome = send(grant.stop);
    std::vector<model::Image> images = take_images(outcome);
    return Result{.text = cut_and_save(context, outcome.text, mcp_result_limit),
                  .failed = outcome.failed,
                  .summary = outcome.failed ? "" : size_text(outcome.text.size()),
                  .images = std::move(images)};
  };
  policy::Request request = mcp_request(server, name);
  std::string title(trim(fmt::format("{} ({}) {}", request.subject, place_of(server), details)));
  return {.card = Card{Kind::other, std::move(title)}, .request = std::move(request), .run = run};
}

Action prepare_tool(const McpTool& found, const std::string& json, const ToolContext& context) {
  const auto send = [found, json](const std::stop_token& stop) {
    return found.server->call(found.tool, json, stop);
  };
  return action_for(found.server->definition(), found.tool.name, json, context, send);
}

std::shared_ptr<mcp::Server> server_with_resources(const Arguments& arguments,
                                                   const mcp::Servers& servers) {
  const std::string name = arguments.text("server");
  for (const auto& server : servers.all()) {
    if (server->definition().name == name && server->status().has_resources) return server;
  }
  throw Error("There is no server {} with resources now.\n{}", shorten(name, api_name_limit),
              states_of(servers));
}

Action prepare_resource_list(const Arguments& arguments, const ToolContext& context) {
  const auto server = server_with_resources(arguments, context.runtime.servers());
  const std::string cursor = arguments.optional_text("cursor").value_or("");
  const auto send = [server, cursor](const std::stop_token& stop) {
    return server->list_resources(cursor, stop);
  };
  return action_for(server->definition(), list_resources_request, visible_line(cursor), context,
                    send);
}

Action prepare_resource_read(const Arguments& arguments, const ToolContext& context) {
  const auto server = server_with_resources(arguments, context.runtime.servers());
  const std::string uri = arguments.text("uri");
  const auto send = [server, uri](const std::stop_token& stop) {
    return server->read_resource(uri, stop);
  };
  return action_for(server->definition(), read_resource_request, visible_line(uri), context, send);
}

std::string describe_offer(const mcp::Status& status) {
  std::string text = count_of(status.tools.size(), "tool");
  if (!status.prompts.empty())
    text += (status.has_resources ? ", " : " and ") + count_of(status.prompts.size(), "prompt");
  return status.has_resources ? text + " and resources" : text;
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

model::ToolSpec mcp_resource_list_spec(const std::vector<std::string>& servers) {
  return {mcp_resource_list,
          fmt::format("Lists the resources of an MCP server, such as documents or schemas, and its "
                      "URI templates. These servers have some: {}.",
                      fmt::join(servers, ", ")),
          R"({"type": "object", "required": ["server"], "properties": {
            "server": {"type": "string"},
            "cursor": {"type": "string", "description": "From the last result, to get more"}}})"};
}

model::ToolSpec mcp_resource_read_spec(const std::vector<std::string>& servers) {
  return {
      mcp_resource_read,
      fmt::format("Reads a resource of one of these MCP servers: {}. The URI comes from its "
                  "list, from a template that you fill in, or from a resource link in a result.",
                  fmt::join(servers, ", ")),
      R"({"type": "object", "required": ["server", "uri"], "properties": {
            "server": {"type": "string"}, "uri": {"type": "string"}}})"};
}

std::vector<model::Image> take_images(mcp::Outcome& outcome) {
  std::vector<model::Image> images;
  size_t number = 0;
  for (const std::string& bytes : std::exchange(outcome.images, {})) {
    ++number;
    try {
      images.push_back(model::image_of(bytes));
    } catch (const Error& failure) {
      outcome.text += fmt::format("\nImage {} is not shown. {}", number, failure.what());
    }
  }
  return images;
}

std::vector<std::string> policy_names_of(const mcp::Status& status) {
  std::vector<std::string> names;
  std::ranges::transform(status.tools, std::back_inserter(names), &mcp::Tool::name);
  if (status.has_resources)
    names.insert(names.end(), {list_resources_request, read_resource_request});
  if (!status.prompts.empty()) names.emplace_back(get_prompt_request);
  return names;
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
      return "ready, with " + describe_offer(status);
    case mcp::Phase::failed:
      break;
  }
  return "failed: " + status.detail;
}

bool is_mcp_call(const model::ToolCall& call) {
  return call.name == mcp_wait || call.name == mcp_resource_list ||
         call.name == mcp_resource_read || call.name.starts_with(mcp_prefix);
}

Action prepare_mcp_call(const model::ToolCall& call, const ToolContext& context) {
  const mcp::Servers& servers = context.runtime.servers();
  const Arguments arguments(call.arguments);
  if (call.name == mcp_wait) return prepare_wait(arguments, servers);
  if (call.name == mcp_resource_list) return prepare_resource_list(arguments, context);
  if (call.name == mcp_resource_read) return prepare_resource_read(arguments, context);
  for (const McpTool& tool : mcp_tools(servers)) {
    if (tool.name == call.name) return prepare_tool(tool, arguments.json(), context);
  }
  throw Error("There is no tool {} now.\n{}", shorten(call.name, api_name_limit),
              states_of(servers));
}

}  // namespace galley::tools
