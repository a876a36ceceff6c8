#include "review/remote.hpp"

#include <nlohmann/json.hpp>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "galley/protocol/json.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/change_text.hpp"
#include "workspace/trust.hpp"

// A request and its answer are each one CBOR value, since a file name need not be UTF-8.

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& in) { out = in ? json(*in) : json(); }
  static void from_json(const json& in, std::optional<Value>& out) {
    out = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

namespace galley::sandbox {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, layer, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, path, is_git_folder, is_detached, is_missing)
static void to_json(Json& json, const HostPattern& pattern) {
  json = {{"text", pattern.text()}, {"is_requested", pattern.is_requested}};
}
static void from_json(const Json& json, HostPattern& pattern) {
  pattern = HostPattern::parse(json.at("text").get<std::string>());
  pattern.is_requested = json.at("is_requested");
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reach, hosts, ports, readable, writable)
}  // namespace galley::sandbox

namespace galley::changes {
static void to_json(Json& json, const Version& version) {
  json = to_string(version);
}
static void from_json(const Json& json, Version& version) {
  version = parse_version(json.get<std::string>());
}
// clang-format off
NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::wait, "wait"}, {Verdict::accept, "accept"},
                                       {Verdict::reject, "reject"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ChangeKind, {{ChangeKind::add, "add"}, {ChangeKind::modify, "modify"},
    {ChangeKind::remove, "remove"}, {ChangeKind::rename, "rename"},
    {ChangeKind::replace, "replace"}, {ChangeKind::output, "output"},
    {ChangeKind::git, "git"}})
// clang-format on
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileChange, place, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChangeConflict, reason, current)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputFile, action, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputListing, files, has_more, removed, overwritten)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NewCommit, id, author, message, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefMove, name, before, after, lost_commits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UpstreamChange, branch, upstream)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GitSummary, commits, commit_count, refs, checkout, new_stashes,
                                   dropped_stashes, staged, unstaged, upstreams, unfinished,
                                   other_files, abandoned_commits, already_in_files,
                                   unreviewed_patch, is_signed_on_landing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Change, kind, place, files, revision, conflict, is_protected,
                                   links, needs, is_cache, autorun, git, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, verdict, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineRange, offset, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Part, before, after, edit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Decision, change, whole, hunks, follows_another, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, decision, obstacle, rejection)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Preview, outcomes, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Conflict, place, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Undone, files, conflicts, found_landing, was_interrupted,
                                   is_in_review, failure, has_git_data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Redone, files, conflicts, found_landing, failure, is_rewind,
                                   is_incomplete, displaced, has_git_data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Restored, files, conflicts, displaced)
}  // namespace galley::changes

namespace galley::lsp {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, line, character)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, start, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Query, ask, path, position)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, path, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, locations, text, failure)
}  // namespace galley::lsp

namespace galley::review {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveStatus, mode, background_work, lists_unfinished_work,
                                   terminal_guest, refused_hosts, draft_backend, is_sandboxed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SessionRules, roots, overrides, granted, withheld_variables,
                                   is_temporary)

namespace {

using sandbox::Fd;

/// The number changes with the messages, since the two processes may be of different versions.
constexpr const char* socket_name = "review-4";

/// The process at the other end may have been suspended, as by Ctrl-Z.
void limit_waiting(const Fd& socket) {
  constexpr timeval limit{.tv_sec = 5};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
}

/// Calls `bind` or `connect` on a new socket. The result is invalid if that fails.
Fd open_socket(const std::string& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const Fd opened = sandbox::Tree(folder).open_folder("");
  std::string path = sandbox::join(folder, socket_name);
  // A socket's address has room for only about 100 bytes.
  if (path.size() >= sizeof address.sun_path)
    path = fmt::format("/proc/self/fd/{}/{}", opened.get(), socket_name);
  path.copy(address.sun_path, path.size());
  Fd socket = Fd::closing_on_exec(::socket(AF_UNIX, SOCK_STREAM, 0));
  if (attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

void send_message(const Fd& socket, const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  socket.write(bytes);
  ::shutdown(socket.get(), SHUT_WR);
}

class SocketReview final : public RemoteReview {
 public:
  SocketReview(std::string folder, std::string session_id, const std::string& root)
      : folder_(std::move(folder)),
        session_id_(std::move(session_id)),
        blobs_(sandbox::join(folder_, "blobs")),
        paths_(ask_for_layers(), {root}) {
    call("refresh");
  }

  const sandbox::PathNames& paths() const override { return paths_; }
  const changes::Blobs& blobs() const override { return blobs_; }
  std::vector<changes::Change> changes() override { return call("changes"); }
  std::vector<changes::Outcome> decide(const std::vector<changes::Decision>& decisions) override {
    return call("decide", decisions);
  }
  changes::Undone undo(bool skips_conflicts) override { return call("undo", skips_conflicts); }
  changes::Redone redo(bool skips_conflicts) override { return call("redo", skips_conflicts); }
  changes::Restored restore(const std::vector<std::string>& paths) override {
    return call("restore", paths);
  }
  void amend(const changes::Change& change, std::string_view text) override {
    call("amend", {{"change", change}, {"text", text}});
  }
  changes::Preview preview(const std::vector<changes::Decision>& decisions) override {
    return call("preview", decisions);
  }
  std::string digest_of_user_files() override { return call("digest_of_user_files"); }
  void add_note(const std::string& text) override { call("add_note", text); }
  void write_for_user(const std::string& path, const std::optional<std::string>& before,
                      const std::string& after) override {
    call("write_for_user", {{"path", path}, {"before", before}, {"after", after}});
  }
  void allow_hosts(const std::vector<std::string>& hosts) override { call("allow_hosts", hosts); }
  std::vector<std::string> take_notices() override { return std::exchange(notices_, {}); }
  std::optional<LiveStatus> live_status() override {
    return call("status").get<std::optional<LiveStatus>>();
  }

 private:
  /// Only this request has a time limit, since the others may be long landings.
  std::vector<sandbox::Layer> ask_for_layers() {
    try {
      return call("layers", {}, true);
    } catch (const std::system_error&) {
      throw Error(
          "the Galley process that has this session open does not answer. Is it suspended?");
    }
  }

  Json call(const char* method, const Json& argument = {}, bool has_time_limit = false) {
    const Fd socket = open_socket(folder_, ::connect);
    if (has_time_limit) limit_waiting(socket);
    if (socket)
      send_message(socket, {{"method", method}, {"session", session_id_}, {"argument", argument}});
    const Json answer = Json::from_cbor(socket ? socket.read() : "", true, false);
    if (answer.is_discarded())
      throw Error("the Galley process that had this session open has closed it. Try again.");
    for (const Json& notice : answer.at("notices")) {
      notices_.push_back(notice);
    }
    if (answer.contains("error")) throw Error("{}", answer["error"].get<std::string>());
    return answer.at("result");
  }

  std::string folder_;
  std::string session_id_;
  std::vector<std::string> notices_;
  changes::Blobs blobs_;
  sandbox::PathNames paths_;
};

}  // namespace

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
    Fd client = Fd::closing_on_exec(::accept(socket_.get(), nullptr, nullptr));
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
void ReviewServer::pass_to_language_server(const lsp::Query& query, Fd client) {
  const auto socket = std::make_shared<Fd>(std::move(client));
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

std::optional<SessionRules> ask_for_session_rules(const std::string& draft_folder) {
  const Fd socket = open_socket(draft_folder, ::connect);
  if (!socket) return std::nullopt;
  send_message(socket, {{"method", "session_rules"}, {"session", ""}, {"argument", nullptr}});
  const Json answer = Json::from_cbor(socket.read(), true, false);
  if (answer.is_discarded()) return std::nullopt;
  if (answer.contains("error")) throw Error("{}", answer["error"].get<std::string>());
  return answer.at("result").get<SessionRules>();
}

lsp::Answer ask_language_server_of(const std::string& draft_folder, const lsp::Query& query) {
  try {
    const Fd socket = open_socket(draft_folder, ::connect);
    if (!socket)
      return {.failure = "No language server runs, since no process has the draft open."};
    limit_waiting(socket);
    send_message(socket, {{"method", "symbol"}, {"session", ""}, {"argument", query}});
    return Json::from_cbor(socket.read()).at("result").get<lsp::Answer>();
  } catch (const std::exception&) {
    return {.failure = "The language server has not answered yet."};
  }
}

std::unique_ptr<RemoteReview> connect_to_review(const std::string& draft_folder,
                                                const std::string& session_id,
                                                const std::string& root) {
  if (!std::filesystem::exists(draft_folder) || !open_socket(draft_folder, ::connect))
    return nullptr;
  return std::make_unique<SocketReview>(draft_folder, session_id, root);
}

}  // namespace galley::review
