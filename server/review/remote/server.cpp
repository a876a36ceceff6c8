#include <nlohmann/json.hpp>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "galley/protocol/json.hpp"
#include "review/outcome_text.hpp"
#include "review/remote/messages.hpp"
#include "review/remote/socket.hpp"
#include "workspace/trust.hpp"

namespace galley::review {

ReviewServer::ReviewServer(workspace::Workspace& workspace, workspace::Runtime& runtime)
    : workspace_(workspace), runtime_(runtime) {
  sandbox::Tree(workspace.draft_folder()).remove(socket_name);
  socket_ = open_socket(workspace.draft_folder(), ::bind);
  if (socket_ && ::listen(socket_.get(), SOMAXCONN) == 0) {
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  } else {
    spdlog::warn("cannot make a socket in {}, so galley diff and land must wait for this session",
                 workspace.draft_folder());
  }
}

void ReviewServer::attach(const std::string& session_id, conversation::Conversation& conversation,
                          Listener listener, std::function<LiveStatus()> status) {
  sessions_.update([&](Sessions& all) {
    all[session_id] = {&conversation, std::move(listener), std::move(status)};
  });
}

void ReviewServer::detach(const std::string& session_id) {
  sessions_.update([&](Sessions& all) { all.erase(session_id); });
}

void ReviewServer::serve(const std::stop_token& stop) {
  const sandbox::Pipe wake = sandbox::Pipe::open();
  const std::stop_callback on_stop(stop, [&] { wake.writer.write("x"); });
  std::array<pollfd, 2> watched = {{{socket_.get(), POLLIN}, {wake.reader.get(), POLLIN}}};
  while (!stop.stop_requested()) {
    if (::poll(watched.data(), watched.size(), -1) <= 0 || watched[0].revents == 0) continue;
    sandbox::Fd client = sandbox::Fd::closing_on_exec(::accept(socket_.get(), nullptr, nullptr));
    limit_waiting(client);
    Json reply = {{"notices", Json::array()}};
    try {
      const Json request = parse_cbor(client.read(cbor_size_limit));
      if (request.at("method") == "symbol") {
        const lsp::Query query = request.at("argument");
        pass_to_language_server(query, std::exchange(client, {}));
        continue;
      }
      sessions_.read([&](const Sessions& all) { answer(request, all, reply); });
    } catch (const std::exception& failure) {
      reply["error"] = failure.what();
    }
    try {
      send_message(client, reply);
    } catch (const std::exception& failure) {
      spdlog::debug("a terminal command left before its answer: {}", failure.what());
    }
  }
}

/// The server's own thread answers, so that a slow one holds up no review.
void ReviewServer::pass_to_language_server(const lsp::Query& query, sandbox::Fd client) {
  const auto socket = std::make_shared<sandbox::Fd>(std::move(client));
  runtime_.languages().ask(query, [socket](const lsp::Answer& answer) {
    try {
      send_message(*socket, {{"result", answer}});
    } catch (const std::exception& failure) {
      spdlog::debug("an editor left before a language server's answer: {}", failure.what());
    }
  });
}

void ReviewServer::answer(const Json& request, const Sessions& sessions, Json& reply) {
  const std::string method = request.at("method");
  if (auto result = read_draft(method, request.at("argument"))) {
    reply["result"] = *std::move(result);
    return;
  }
  if (method == "status") {
    const auto asked = sessions.find(request.at("session"));
    reply["result"] = asked != sessions.end() ? Json(status_of(asked->second)) : Json();
    return;
  }
  if (method == "allow_hosts") {
    allow_hosts(request.at("argument"));
    reply["result"] = nullptr;
    return;
  }
  std::optional<std::string> summary;
  if (method == "refresh") refresh();
  if (method == "refresh" || method == "changes") {
    reply["result"] = method == "changes" ? Json(workspace_.changes()) : Json();
  } else {
    summary = change_draft(request, sessions, reply["result"]);
  }
  // The user is at the terminal, and a listener would take the notices for its editor.
  reply["notices"] = workspace_.take_notices(store::Reader::user);
  for (const auto& [id, session] : sessions) {
    const bool is_reloaded =
        method == "redo" && reply["result"]["is_rewind"] == true && request.at("session") == id;
    if (summary && session.listener) session.listener(*summary, is_reloaded);
  }
}

/// Answers the methods that change nothing and need no session.
std::optional<Json> ReviewServer::read_draft(const std::string& method, const Json& argument) {
  if (method == "layers") return Json(workspace_.backend().layers());
  if (method == "session_rules") return Json(session_rules());
  conversation::Conversation unused(workspace_.secrets().known());
  LocalReview review(workspace_, unused);
  if (method == "preview") return Json(review.preview(argument));
  if (method == "digest_of_user_files") return Json(review.digest_of_user_files());
  if (method == "digests_of_output") return Json(review.digests_of_output(argument));
  return std::nullopt;
}

SessionRules ReviewServer::session_rules() {
  SessionRules rules{.roots = workspace_.jail().roots(),
                     .overrides = runtime_.overrides(),
                     .granted = runtime_.granted(),
                     .is_temporary = runtime_.is_temporary()};
  const sandbox::Environment passed = runtime_.sandbox().outside_environment();
  for (const auto& [name, value] : sandbox::current_environment()) {
    if (!passed.contains(name)) rules.withheld_variables.push_back(name);
  }
  return rules;
}

LiveStatus ReviewServer::status_of(const Attached& session) {
  LiveStatus status = session.status();
  status.terminal_guest = runtime_.terminal_guest();
  if (status.terminal_guest.empty()) return status;
  status.draft_backend = runtime_.setup().draft;
  status.is_sandboxed = runtime_.sandbox().is_confined();
  const sandbox::Rules rules = runtime_.sandbox().rules();
  for (const auto& [destination, detail] : runtime_.sandbox().refusals()) {
    if (permit_for(destination, rules.network, rules.reach) == sandbox::Permit::none)
      status.refused_hosts.push_back(destination.short_text());
  }
  return status;
}

void ReviewServer::allow_hosts(const std::vector<std::string>& hosts) {
  if (runtime_.config()->categories.web == policy::Permission::blocked)
    throw Error("no host can be allowed, since permissions.web is blocked.");
  sandbox::Reach reach;
  for (const std::string& host : hosts) {
    reach.hosts.push_back(sandbox::HostPattern::parse(host));
  }
  runtime_.grant(reach);
}

/// A thorough refresh gives the changed files new times, which a guest in the middle of its work
/// would take for the user's edits.
void ReviewServer::refresh() {
  if (runtime_.terminal_guest().empty()) return workspace_.refresh_thoroughly();
  workspace_.refresh();
  runtime_.languages().check();
}

/// Returns a summary of what it did.
std::string ReviewServer::change_draft(const Json& request, const Sessions& sessions,
                                       Json& result) {
  // The session may be a closed one, whose draft a fork keeps open.
  conversation::Conversation closed(workspace_.secrets().known());
  const auto attached = sessions.find(request.at("session"));
  if (attached == sessions.end()) closed.start_storing(request.at("session"));
  LocalReview review(workspace_,
                     attached == sessions.end() ? closed : *attached->second.conversation,
                     workspace::read_only_reason(*runtime_.config()));
  const auto report = [&](const auto& done) {
    result = done;
    return summary_of(done, review.paths());
  };
  const Json& argument = request.at("argument");
  if (request.at("method") == "undo") return report(review.undo(argument));
  if (request.at("method") == "redo") return report(review.redo(argument));
  if (request.at("method") == "restore") return report(review.restore(argument));
  if (request.at("method") == "decide") return report(review.decide(argument));
  if (request.at("method") == "amend") {
    review.amend(argument.at("change"), argument.at("text").get<std::string>());
  } else if (request.at("method") == "add_note") {
    review.add_note(argument);
  } else if (request.at("method") == "write_for_user") {
    review.write_for_user(argument.at("path"),
                          argument.at("before").get<std::optional<std::string>>(),
                          argument.at("after"));
  } else {
    throw Error("the Galley process that has this session open is too old for that.");
  }
  return "";
}

}  // namespace galley::review
