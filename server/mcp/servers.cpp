#include "mcp/servers.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"
#include "mcp/oauth/authorizer.hpp"
#include "mcp/oauth/login_file.hpp"

namespace galley::mcp {
namespace {

bool is_alive(const Server& server) {
  const Phase phase = server.phase();
  return phase == Phase::starting || phase == Phase::ready;
}

std::string failure_notice(const std::string& name, const std::string& cause) {
  // This cause has advice of its own, and a restart would not help.
  if (cause.starts_with(fmt::format("it {}", oauth::needs_login)))
    return fmt::format("The MCP server {} is not connected: {}", name, make_visible(cause));
  return fmt::format("The MCP server {0} has failed: {1}\n/mcp restart {0} tries it again.", name,
                     make_visible(cause));
}

}  // namespace

Servers::Servers(Host host, Definitions configured) : host_(std::move(host)) {
  configure(std::move(configured));
}

/// Asks all servers to stop before waiting for any, so that the waits overlap.
Servers::~Servers() {
  for (auto& [name, entry] : entries_) {
    entry.server->request_stop();
  }
}

void Servers::configure(Definitions configured) {
  std::unique_lock lock(mutex_);
  configured_ = std::move(configured);
  apply_definitions(lock);
}

void Servers::add_editor_servers(const std::vector<config::McpServer>& servers) {
  std::unique_lock lock(mutex_);
  for (const config::McpServer& server : servers) {
    from_editor_[server.name] = server;
  }
  apply_definitions(lock);
}

void Servers::apply_definitions(std::unique_lock<std::mutex>& lock) {
  Definitions wanted = configured_;
  for (const auto& [name, definition] : from_editor_) {
    if (wanted.try_emplace(name, definition).second) continue;
    const std::string notice =
        fmt::format("The editor's MCP server {} is not used, since {} has one of that name.", name,
                    wanted[name].origin);
    if (reported_.insert(notice).second) notices_.push_back(notice);
  }
  for (const auto& [name, entry] : entries_) {
    if (!wanted.contains(name)) replaced_.push_back(entry);
  }
  std::erase_if(entries_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  for (const auto& [name, definition] : wanted) {
    Entry& entry = entries_[name];
    if (!entry.server || entry.server->definition() != definition) replace(entry, definition);
  }
  stop_replaced(lock);
}

void Servers::replace(Entry& entry, config::McpServer definition) {
  if (entry.server) replaced_.push_back(entry);
  entry = {std::make_shared<Server>(std::move(definition), [this] { announce_prompts(); })};
}

/// Also waits for the servers that other threads have replaced. It unlocks while it waits.
void Servers::stop_replaced(std::unique_lock<std::mutex>& lock) {
  while (!replaced_.empty()) {
    const std::shared_ptr<Server> server = replaced_.front().server;
    lock.unlock();
    server->stop();
    lock.lock();
    std::erase_if(replaced_, [&](const Entry& entry) { return entry.server == server; });
  }
}

std::vector<config::McpServer> Servers::editor_servers() const {
  const std::lock_guard lock(mutex_);
  const auto definitions = std::views::values(from_editor_);
  return {definitions.begin(), definitions.end()};
}

std::vector<std::shared_ptr<Server>> Servers::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Server>> found;
  std::ranges::transform(std::views::values(entries_), std::back_inserter(found), &Entry::server);
  return found;
}

secrets::Secrets Servers::credentials() const {
  secrets::Secrets found;
  for (const auto& server : all()) {
    std::ranges::move(credentials_of(server->definition()), std::back_inserter(found));
  }
  return found;
}

sandbox::Access Servers::access_for(const config::McpServer& definition) const {
  return definition.may_write_draft() ? host_.access : sandbox::Access::read_only;
}

void Servers::start(const std::function<bool(const config::McpServer&)>& is_wanted) {
  std::unique_lock lock(mutex_);
  // The user may have logged in since, in another process too.
  for (auto& [name, entry] : entries_) {
    const config::McpServer& definition = entry.server->definition();
    if (entry.server->phase() == Phase::failed &&
        entry.login_id != oauth::read_login(definition).id)
      replace(entry, definition);
  }
  // A server's last process may still hold its port or its files.
  stop_replaced(lock);
  for (auto& [name, entry] : entries_) {
    if (entry.server->phase() != Phase::idle || !is_wanted(entry.server->definition())) continue;
    Host host = host_;
    host.access = entry.access = access_for(entry.server->definition());
    entry.login_id = oauth::read_login(entry.server->definition()).id;
    entry.server->start(host);
  }
}

std::shared_ptr<Server> Servers::reset(const std::string& name) {
  std::unique_lock lock(mutex_);
  if (!entries_.contains(name)) {
    const std::string names = fmt::to_string(fmt::join(std::views::keys(entries_), ", "));
    throw Error("There is no MCP server {}.{}", shorten(name, 64),
                names.empty() ? "" : fmt::format(" Use one of {}.", names));
  }
  Entry& entry = entries_.at(name);
  replace(entry, entry.server->definition());
  std::shared_ptr<Server> server = entry.server;
  stop_replaced(lock);
  return server;
}

void Servers::reset_sandboxed() {
  std::unique_lock lock(mutex_);
  for (auto& [name, entry] : entries_) {
    if (is_alive(*entry.server) && entry.server->definition().is_sandboxed)
      replace(entry, entry.server->definition());
  }
  stop_replaced(lock);
}

void Servers::set_access(sandbox::Access access) {
  std::unique_lock lock(mutex_);
  host_.access = access;
  for (auto& [name, entry] : entries_) {
    if (is_alive(*entry.server) && entry.access != access_for(entry.server->definition()))
      replace(entry, entry.server->definition());
  }
  stop_replaced(lock);
}

bool Servers::any_writes() const {
  const auto may_write = [](const Entry& entry) {
    return entry.access != sandbox::Access::read_only;
  };
  const std::lock_guard lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (may_write(entry) && is_alive(*entry.server)) return true;
  }
  return std::ranges::any_of(replaced_, may_write);
}

void Servers::set_prompts_listener(const std::string& session_id, std::function<void()> listener) {
  prompts_listeners_.update([&](Listeners& listeners) {
    listeners.erase(session_id);
    if (listener) listeners.emplace(session_id, std::move(listener));
  });
}

void Servers::announce_prompts() {
  ++prompts_revision_;
  prompts_listeners_.read([](const Listeners& listeners) {
    for (const auto& [session_id, listener] : listeners) {
      listener();
    }
  });
}

void Servers::report_once(const std::string& notice) {
  const std::lock_guard lock(mutex_);
  if (reported_.insert(notice).second) notices_.push_back(notice);
}

std::vector<std::string> Servers::take_notices() {
  const std::lock_guard lock(mutex_);
  for (auto& [name, entry] : entries_) {
    if (entry.server->phase() != Phase::failed || std::exchange(entry.is_failure_reported, true))
      continue;
    notices_.push_back(failure_notice(name, entry.server->status().detail));
  }
  return std::exchange(notices_, {});
}

}  // namespace galley::mcp
