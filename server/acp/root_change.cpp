#include "acp/root_change.hpp"

#include <algorithm>

#include "galley/sandbox/paths.hpp"

namespace galley::acp {
namespace {

using Roots = std::vector<std::string>;
using Handovers = std::vector<HostedSession::Handover>;

std::vector<HostedSession*> sharing_draft(const HostedSessions& sessions,
                                          const std::string& draft_id) {
  std::vector<HostedSession*> found;
  for (const auto& [id, hosted] : sessions) {
    if (hosted->session().draft_id() == draft_id) found.push_back(hosted.get());
  }
  return found;
}

/// The draft can only be mounted anew once its last session has let go of it.
Handovers close_all(HostedSessions& sessions, const std::vector<HostedSession*>& sharers) {
  std::ranges::for_each(sharers, &HostedSession::cancel);
  Handovers handovers;
  for (HostedSession* hosted : sharers) {
    handovers.push_back(hosted->hand_over());
    sessions.erase(handovers.back().options.source);
  }
  return handovers;
}

void open_all(Connection& connection, HostedSessions& sessions, const Handovers& handovers,
              const Roots& roots) {
  for (auto [options, published] : handovers) {
    if (sessions.contains(options.source)) continue;
    options.roots = roots;
    auto hosted = std::make_unique<HostedSession>(connection, options, std::move(published));
    hosted->frontend().emit(frontend::SettingsChanged{});
    hosted->live_draft()->publish();
    sessions.emplace(options.source, std::move(hosted));
  }
}

}  // namespace

void change_roots(Connection& connection, HostedSessions& sessions, const std::string& session_id,
                  const Roots& paths) {
  HostedSession& hosted = *sessions.at(session_id);
  const Roots old = hosted.session().jail().roots();
  Roots wanted(paths.size());
  std::ranges::transform(paths, wanted.begin(), [](const std::string& path) {
    return path.starts_with('/') ? sandbox::resolve_links(path) : path;
  });
  Roots staying = old;
  std::erase_if(staying,
                [&](const std::string& root) { return std::ranges::count(wanted, root) == 0; });

  const auto sharers = sharing_draft(sessions, hosted.session().draft_id());
  for (HostedSession* sharer : sharers) {
    sharer->next_roots.clear();
  }
  if (wanted == old) return;
  if (staying == old || staying.empty()) session::checked_roots(wanted);
  if (staying == old && std::ranges::any_of(sharers, &HostedSession::is_busy)) {
    hosted.next_roots = wanted;
    return;
  }
  const Handovers handovers = close_all(sessions, sharers);
  try {
    open_all(connection, sessions, handovers, wanted);
  } catch (const std::exception&) {
    open_all(connection, sessions, handovers, staying.empty() ? old : staying);
    throw;
  }
}

}  // namespace galley::acp
