#include "mcp/servers.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "mcp/credentials.hpp"

namespace galley::mcp {
namespace {

bool is_alive(const Server& server) {
  const Phase phase = server.phase();
  return phase == Phase::starting || phase == Phase::ready;
}

}  // namespace

Servers::Servers(Site site, Definitions configured) : site_(std::move(site)) {
  configure(std::move(configured));
}

/// All at once, so that their last moments do not add up.
Servers::~Servers() {
  for (auto& [name, entry] : entries_) {
    entry.server->request_stop();
  }
}

void Servers::configure(Definitions configured) {
  const std::lock_guard lock(mutex_);
  configured_ = std::move(configured);
  reconcile();
}

void Servers::invite(const std::vector<config::McpServer>& guests) {
  const std::lock_guard lock(mutex_);
  for (const config::McpServer& guest : guests) {
    guests_[guest.name] = guest;
  }
  reconcile();
}

void Servers::reconcile() {
  Definitions wanted = configured_;
  for (const auto& [name, guest] : guests_) {
    if (wanted.try_emplace(name, guest).second) continue;
    report_once(
        fmt::format("The editor's MCP server {} is not used, since {} has one of that name.", name,
                    wanted[name].origin));
  }
  std::erase_if(entries_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  for (const auto& [name, definition] : wanted) {
    Entry& entry = entries_[name];
    if (!entry.server || entry.server->definition() != definition) renew(entry, definition);
  }
}

void Servers::renew(Entry& entry, config::McpServer definition) {
  if (entry.server) entry.server->stop();
  entry = {std::make_shared<Server>(std::move(definition))};
}

std::vector<config::McpServer> Servers::guests() const {
  const std::lock_guard lock(mutex_);
  std::vector<config::McpServer> found;
  found.reserve(guests_.size());
  for (const auto& [name, guest] : guests_) {
    found.push_back(guest);
  }
  return found;
}

std::vector<std::shared_ptr<Server>> Servers::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Server>> found;
  found.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) {
    found.push_back(entry.server);
  }
  return found;
}

std::vector<std::string> Servers::credentials() const {
  std::vector<std::string> found;
  for (const auto& server : all()) {
    std::ranges::move(credentials_of(server->definition()), std::back_inserter(found));
  }
  return found;
}

sandbox::Access Servers::access_for(const config::McpServer& definition) const {
  return definition.may_write_draft() ? site_.access : sandbox::Access::read_only;
}

void Servers::start(const std::function<bool(const config::McpServer&)>& is_wanted) {
  const std::lock_guard lock(mutex_);
  for (auto& [name, entry] : entries_) {
    if (entry.server->phase() != Phase::idle || !is_wanted(entry.server->definition())) continue;
    Site site = site_;
    site.access = entry.access = access_for(entry.server->definition());
    entry.server->start(site);
  }
}

std::shared_ptr<Server> Servers::reset(const std::string& name) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string_view> names;
  for (auto& [known, entry] : entries_) {
    names.emplace_back(known);
    if (known != name) continue;
    renew(entry, entry.server->definition());
    return entry.server;
  }
  throw Error("There is no MCP server {}.{}", shorten(name, 64),
              names.empty() ? "" : fmt::format(" Use one of {}.", fmt::join(names, ", ")));
}

void Servers::set_access(sandbox::Access access) {
  const std::lock_guard lock(mutex_);
  site_.access = access;
  for (auto& [name, entry] : entries_) {
    if (is_alive(*entry.server) && entry.access != access_for(entry.server->definition()))
      renew(entry, entry.server->definition());
  }
}

bool Servers::any_writes() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(entries_, [](const auto& named) {
    return named.second.access != sandbox::Access::read_only && is_alive(*named.second.server);
  });
}

void Servers::report_once(const std::string& notice) {
  const std::lock_guard lock(mutex_);
  if (reported_.insert(notice).second) news_.push_back(notice);
}

std::vector<std::string> Servers::take_news() {
  const std::lock_guard lock(mutex_);
  for (auto& [name, entry] : entries_) {
    if (entry.server->phase() != Phase::failed || std::exchange(entry.is_reported, true)) continue;
    news_.push_back(
        fmt::format("The MCP server {0} has failed: {1}\n/mcp restart {0} tries it again.", name,
                    make_visible(entry.server->status().detail)));
  }
  return std::exchange(news_, {});
}

}  // namespace galley::mcp
