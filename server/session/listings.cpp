#include "session/listings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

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

void add_categories(Table& table, const State& state) {
  const config::Config& config = state.workspace.config();
  const policy::Categories categories = state.shared->categories;
  for (const std::string& name : categories.names()) {
    const policy::Permission permission = categories.get(name);
    const bool is_configured =
        config.categories.has(name) && permission == config.categories.get(name);
    const char* section = categories.named.contains(name) ? "categories." : "permissions.";
    table.add(name, name_of(permission),
              is_configured ? origin_of(config, section + name) : this_session);
  }
  if (state.shared->approves_edits) table.add("edits", "each asks", "/approve");
}

void add_rules(Table& table, const State& state) {
  using policy::Verdict;
  for (const auto& [verdict, name] :
       {std::pair{Verdict::refuse, "deny"}, {Verdict::ask, "ask"}, {Verdict::allow, "allow"}}) {
    for (const auto* rules :
         {&state.workspace.config().rules, &std::as_const(state.shared->rules)}) {
      for (const policy::Rule& rule : *rules) {
        if (rule.verdict == verdict) table.add(name, rule.text, rule.origin);
      }
    }
  }
}

/// `origin` gives that of a setting's item.
template <typename Origin>
void add_reach(Table& table, const sandbox::Reach& reach, const Origin& origin) {
  for (size_t at = 0; at < reach.hosts.size(); ++at) {
    table.add("host", reach.hosts[at].text(), origin("sandbox.allow_hosts", at));
  }
  for (size_t at = 0; at < reach.ports.size(); ++at) {
    table.add("local port", std::to_string(reach.ports[at]), origin("sandbox.local_ports", at));
  }
  for (size_t at = 0; at < reach.writable.size(); ++at) {
    table.add("writable", reach.writable[at], origin("sandbox.writable", at));
  }
}

std::string_view describe_network(Workspace& workspace) {
  if (!workspace.sandbox().is_confined()) return "open";
  constexpr std::array texts = {"allowed hosts only", "public web", "open"};
  return texts.at(static_cast<size_t>(workspace.config().sandbox.rules.network));
}

template <typename Number>
std::string limit_line(std::string_view name, Number amount, std::string_view unit) {
  return amount == 0 ? fmt::format("  {}: none\n", name)
                     : fmt::format("  {}: {}{}\n", name, amount, unit);
}

}  // namespace

std::string list_permissions(State& state) {
  Workspace& workspace = state.workspace;
  const config::Config& config = workspace.config();
  Table table;
  table.add("mode", policy::info_of(state.shared->mode).id, "");
  add_categories(table, state);
  add_rules(table, state);
  table.add("network", describe_network(workspace), origin_of(config, "sandbox.network"));
  add_reach(table, config.sandbox.rules.reach,
            [&](const char* key, size_t at) { return config.item_origins.at(key).at(at); });
  add_reach(table, workspace.granted(), [](const char*, size_t) { return this_session; });
  add_reach(table, state.bench.fetch_reach,
            [](const char*, size_t) { return "this session, for web_fetch"; });
  for (const std::string& host : state.shared->refused_hosts) {
    const auto permit = permit_for(sandbox::Destination::parse(host), sandbox::Openness::closed,
                                   workspace.granted());
    if (permit == sandbox::Permit::none) table.add("refused", host, "/allow " + host);
  }
  return table.text();
}

std::string list_tools(State& state) {
  Workspace& workspace = state.workspace;
  const config::Config& config = workspace.config();
  const sandbox::Limits& limits = config.sandbox.rules.limits;
  std::string text = "tools:\n";
  for (const model::ToolSpec& spec : tools::specs_for(state.bench)) {
    text += fmt::format("  {}\n", spec.name);
  }
  text += fmt::format("sandbox: {}\n", workspace.setup().describe_sandbox());
  for (const std::string& gap : workspace.setup().gaps()) {
    text += fmt::format("  {}\n", gap);
  }
  text += fmt::format("network: {}\ndraft: {}\nlimits:\n", describe_network(workspace),
                      workspace.setup().describe_draft());
  text += limit_line("command", tools::default_timeout_s, " s, unless it asks for more");
  text += limit_line("turn", config.turn_timeout.count(), " s");
  text += limit_line("idle sandbox", config.sandbox.idle_timeout.count(), " s");
  text += limit_line("CPU", limits.cpu_seconds, " s a process");
  text += limit_line("memory", limits.memory_bytes >> 20U, " MiB a process");
  text += limit_line("processes", limits.processes, "");
  if (state.record.is_side_chat) return text;
  for (const std::string& job : state.bench.jobs.running()) {
    text += fmt::format("in the background {}\n", visible_line(job));
  }
  return text;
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

std::string describe(const Fill& fill) {
  std::string text =
      fmt::format("{} · context {}", visible_line(fill.model), short_count(fill.used));
  if (fill.size > 0)
    text += fmt::format(" of {} ({}%)", short_count(fill.size), fill.used * 100 / fill.size);
  const auto& [input, cached, output] = fill.spent;
  if (input == 0) return text;
  return fmt::format("{} · tokens {} in{}, {} out", text, short_count(input),
                     cached > 0 ? fmt::format(" ({} cached)", short_count(cached)) : "",
                     short_count(output));
}

}  // namespace galley::session
