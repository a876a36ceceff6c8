#include "session/commands/listings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "agent/language_servers.hpp"
#include "agent/mcp_servers.hpp"
#include "base/text.hpp"
#include "galley/sandbox/machine.hpp"
#include "model/offers.hpp"
#include "tools/mcp_tools.hpp"

namespace galley::session {
namespace {

constexpr const char* this_session = "this session";

/// Rows of a kind, a value and an origin, in columns.
class Table {
 public:
  void add(std::string_view kind, std::string_view value, std::string_view origin) {
    rows_.push_back({std::string(kind), visible_line(value), visible_line(origin)});
    value_width_ = std::clamp<size_t>(value.size(), value_width_, 40);
  }

  std::string text() const {
    std::string text;
    for (const auto& [kind, value, origin] : rows_) {
      text += trim(fmt::format("{:<10}  {:<{}}  {}", kind, value, value_width_, origin));
      text += '\n';
    }
    return text;
  }

 private:
  std::vector<std::array<std::string, 3>> rows_;
  size_t value_width_ = 0;
};

std::string origin_of(const config::Config& config, const std::string& key) {
  const auto found = config.origins.find(key);
  return found != config.origins.end() ? found->second : "default";
}

void add_categories(Table& table, const config::Config& config,
                    const policy::Categories& categories) {
  for (const std::string& name : categories.names()) {
    const policy::Permission permission = categories.get(name);
    const bool is_configured =
        config.categories.has(name) && permission == config.categories.get(name);
    const char* section = categories.named.contains(name) ? "categories." : "permissions.";
    table.add(name, name_of(permission),
              is_configured ? origin_of(config, section + name) : this_session);
  }
}

void add_rules(Table& table, const std::vector<policy::Rule>& rules) {
  using policy::Verdict;
  for (const auto& [verdict, name] :
       {std::pair{Verdict::refuse, "deny"}, {Verdict::ask, "ask"}, {Verdict::allow, "allow"}}) {
    for (const policy::Rule& rule : rules) {
      if (rule.verdict == verdict) table.add(name, rule.text, rule.origin);
    }
  }
}

/// `origin` says where an item came from, given its setting and its position.
void add_reach(Table& table, const sandbox::Reach& reach, const auto& origin) {
  for (size_t at = 0; at < reach.hosts.size(); ++at) {
    table.add("host", reach.hosts[at].text(), origin("sandbox.allow_hosts", at));
  }
  for (size_t at = 0; at < reach.ports.size(); ++at) {
    table.add("local port", std::to_string(reach.ports[at]), origin("sandbox.local_ports", at));
  }
  for (size_t at = 0; at < reach.readable.size(); ++at) {
    table.add("readable", reach.readable[at], origin("sandbox.readable", at));
  }
  for (size_t at = 0; at < reach.writable.size(); ++at) {
    table.add("writable", reach.writable[at], origin("sandbox.writable", at));
  }
}

std::string_view describe_network(workspace::Runtime& runtime) {
  const sandbox::Openness network = runtime.config()->sandbox.rules.network;
  if (!runtime.sandbox().is_confined() || network == sandbox::Openness::open) return "open";
  return network == sandbox::Openness::closed ? "allowed hosts only" : "public web";
}

std::string tool_row(const config::McpServer& server, const std::string& tool,
                     const policy::Situation& situation) {
  const policy::Verdict verdict = agent::verdict_on(server, tool, situation);
  // Only the user gets a prompt, by typing its command, so that needs no question.
  const char* if_asking = tool == tools::get_prompt_request ? "runs" : "asks";
  const char* if_not_allowed = verdict == policy::Verdict::ask ? if_asking : "refused";
  const std::string& category = server.category_of(tool);
  return fmt::format("    {:<32}  {:<7}  {}{}\n", tool,
                     verdict == policy::Verdict::allow ? "runs" : if_not_allowed,
                     category.empty() ? "mcp" : category,
                     server.is_read_only(tool) ? ", read-only" : "");
}

template <typename Number>
std::string limit_line(std::string_view name, Number amount, std::string_view unit) {
  return amount == 0 ? fmt::format("  {}: none\n", name)
                     : fmt::format("  {}: {}{}\n", name, amount, unit);
}

std::string usage_line(std::string_view name, std::uint64_t used, std::uint64_t limit,
                       const auto& format, std::string_view setting) {
  return fmt::format("  {}: {} {} ({})\n", name, format(used),
                     limit == 0 ? "and no limit" : "of " + format(limit), setting);
}

std::string list_processors(sandbox::Machine& machine, std::uint64_t limit) {
  const std::optional<sandbox::MachineUsage> usage = machine.usage();
  return fmt::format(
      "all commands together, in the {}, which {}:\n"
      "  processors: {}, busy for {:.1f} s since its start (sandbox.cpus)\n",
      name_of(machine.driver().kind()), usage ? "is running" : "starts with the next command",
      limit > 0 ? std::to_string(limit) : "all",
      usage ? std::chrono::duration<double>(usage->cpu_time).count() : 0.0);
}

std::string list_usage(const sandbox::Sandbox& sandbox, const sandbox::Limits& limits) {
  const auto count = [](std::uint64_t number) { return std::to_string(number); };
  const sandbox::Usage usage = sandbox.usage();
  std::string text = sandbox.machine() != nullptr
                         ? list_processors(*sandbox.machine(), limits.cpus)
                         : fmt::format("all commands together, under a watchdog{}:\n",
                                       sandbox::has_delegated_cgroup() ? " and a cgroup" : "");
  text +=
      usage_line("memory", usage.memory_bytes, limits.memory_bytes, size_text, "sandbox.memory_mb");
  text += usage_line("processes", usage.processes, limits.processes, count, "sandbox.processes");
  return text +
         usage_line("disk", usage.disk_bytes, limits.disk_bytes, size_text, "sandbox.disk_mb");
}

std::string list_paths(std::string_view name, const std::vector<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths) {
    text += fmt::format("  {} {}\n", name, visible_line(path));
  }
  return text;
}

}  // namespace

std::string list_permissions(const agent::AgentContext& context) {
  workspace::Runtime& runtime = context.runtime;
  const config::Config config = *runtime.config();
  const agent::Settings::Values settings = context.settings.get();
  Table table;
  table.add("mode", policy::info_of(settings.mode).id, "");
  add_categories(table, config, settings.categories);
  if (settings.approves_edits) table.add("edits", "each asks", "/approve");
  add_rules(table, context.situation(settings.mode).rules);
  table.add("network", describe_network(runtime), origin_of(config, "sandbox.network"));
  add_reach(table, config.sandbox.rules.reach,
            [&](const char* key, size_t at) { return config.item_origins.at(key).at(at); });
  add_reach(table, runtime.granted(), [](const char*, size_t) { return this_session; });
  add_reach(table, settings.fetch_reach,
            [](const char*, size_t) { return "this session, for web_fetch"; });
  for (const std::string& login : settings.allowed_logins) {
    table.add("ssh login", login, this_session);
  }
  for (const sandbox::SshServer& server : settings.ssh_servers) {
    table.add("ssh server", server.name + " " + server.target(), this_session);
  }
  for (const config::Hook& hook : config.hooks) {
    table.add("hook", hook.name, hook.origin);
  }
  for (const std::string& host : settings.refused_hosts) {
    const auto permit =
        permit_for(sandbox::Destination::parse(host), sandbox::Openness::closed, runtime.granted());
    if (permit == sandbox::Permit::none) table.add("refused", host, "/allow " + host);
  }
  return table.text();
}

std::string list_tools(agent::Agent& agent) {
  workspace::Runtime& runtime = agent.context().runtime;
  const config::Config config = *runtime.config();
  const sandbox::Limits& limits = config.sandbox.rules.limits;
  std::string text = "tools:\n";
  for (const model::ToolSpec& spec : tools::specs_for(agent.tools())) {
    text += fmt::format("  {}\n", spec.name);
  }
  for (const std::string& server : agent::language_servers(agent.context()).describe()) {
    text += fmt::format("language server {}\n", server);
  }
  text += fmt::format("sandbox: {}\n", runtime.setup().describe_sandbox());
  for (const std::string& gap : runtime.setup().gaps()) {
    text += fmt::format("  {}\n", gap);
  }
  const sandbox::Reach reach = runtime.sandbox().rules().reach;
  text += list_paths("readable", reach.readable) + list_paths("writable", reach.writable);
  text += fmt::format("network: {}\ndraft: {}\nlimits:\n", describe_network(runtime),
                      runtime.setup().describe_draft());
  text += limit_line("command", tools::default_timeout_s, " s, unless it asks for more");
  text += limit_line("turn", config.turn_timeout.count(), " s");
  text += limit_line("idle sandbox", config.sandbox.idle_timeout.count(), " s");
  text += limit_line("CPU", limits.cpu_seconds, " s a process");
  text += list_usage(runtime.sandbox(), limits);
  if (agent.context().settings.is_side_chat()) return text;
  for (const std::string& job : runtime.jobs().running()) {
    text += fmt::format("in the background {}\n", visible_line(job));
  }
  return text;
}

std::string list_servers(const agent::AgentContext& context) {
  agent::start_servers(context);
  const policy::Situation situation = context.situation(context.settings.mode());
  std::string text;
  for (const auto& server : context.runtime.servers().all()) {
    const config::McpServer& definition = server->definition();
    const mcp::Status status = server->status();
    const std::string version = status.phase == mcp::Phase::ready ? ", MCP " + status.detail : "";
    text += fmt::format("  {} ({}; {}): {}{}\n", definition.name, tools::place_of(definition),
                        visible_line(definition.origin), visible_line(tools::describe(status)),
                        version);
    for (const std::string& name : tools::policy_names_of(status)) {
      text += tool_row(definition, name, situation);
    }
  }
  return text.empty() ? "" : "MCP servers:\n" + text;
}

std::string list_offers(const std::vector<model::Offer>& offers, const std::string& current) {
  size_t width = 0;
  for (const model::Offer& offer : offers) {
    width = std::max(width, offer.choice.size());
  }
  std::string text;
  for (const auto& [choice, description] : offers) {
    text += fmt::format("{} {:<{}}  {}\n", choice == current ? '*' : ' ', visible_line(choice),
                        width, visible_line(description));
  }
  return text;
}

std::string list_modes(policy::Mode current) {
  std::vector<model::Offer> offers;
  offers.reserve(policy::modes.size());
  for (const policy::ModeInfo& info : policy::modes) {
    offers.push_back({std::string(info.id), std::string(info.description)});
  }
  return list_offers(offers, std::string(policy::info_of(current).id));
}

std::string describe(const frontend::ContextUsage& usage) {
  std::string text = visible_line(usage.model);
  // Not every guest reports its context.
  if (usage.used > 0 || usage.size > 0) text += " · context " + short_count(usage.used);
  if (usage.size > 0)
    text += fmt::format(" of {} ({}%)", short_count(usage.size), usage.used * 100 / usage.size);
  const model::Usage& spent = usage.spent;
  if (spent.input == 0) return spent.has_cost() ? text + " · " + describe_cost(spent) : text;
  text +=
      fmt::format(" · tokens {} in{}, {} out", short_count(spent.input),
                  spent.cached > 0 ? fmt::format(" ({} cached)", short_count(spent.cached)) : "",
                  short_count(spent.output));
  return spent.has_cost() ? text + " · " + describe_cost(spent) : text;
}

std::string describe_cost(const model::Usage& spent) {
  const int digits = spent.cost > 0 && spent.cost < 0.01 ? 4 : 2;
  return fmt::format("${:.{}f}{}", spent.cost, digits, spent.is_cost_partial() ? "+" : "");
}

}  // namespace galley::session
