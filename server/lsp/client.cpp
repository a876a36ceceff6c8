#include "lsp/client.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/countdown.hpp"
#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"
#include "lsp/source_text.hpp"

namespace galley::lsp {
namespace {

constexpr auto settling_time = std::chrono::milliseconds(200);
constexpr int retry_limit = 50;
constexpr std::int64_t content_modified = -32801;
constexpr std::int64_t server_cancelled = -32802;
/// typescript-language-server publishes in several steps and names no version, so nothing tells
/// when its list is whole. This command gets the whole list.
constexpr const char* typescript_request = "typescript.tsserverRequest";

sandbox::Command command_for(const Installed& server, const Project& project,
                             const std::vector<std::string>& closed, Side side) {
  sandbox::Command command = server.command(project.roots().front());
  command.prefers_real_files = side == Side::user;
  for (const std::string& path : closed) {
    command.exclusive.hidden.push_back(path);
    if (std::string copy = project.sandbox().path_inside(path); copy != path)
      command.exclusive.hidden.push_back(std::move(copy));
  }
  return command;
}

}  // namespace

Client::Client(const Installed& server, const Project& project,
               const std::vector<std::string>& closed, Side side, const std::stop_token& stop)
    : server_(server),
      roots_(project.roots()),
      uris_(project.sandbox(), side),
      stop_(stop),
      connection_(
          project.launcher(), command_for(server, project, closed, side),
          [this](const auto& method, const Json& params) { return handle_message(method, params); },
          stop) {
  const Json result =
      request("initialize", initialize_params(project.roots(), server.settings.options, uris_));
  const Json& commands = list_in(result, "capabilities", "executeCommandProvider", "commands");
  has_typescript_requests_ = std::ranges::any_of(
      commands, [](const Json& command) { return command == typescript_request; });
  {
    const auto held = connection_.lock();
    if (member(result, "capabilities", "diagnosticProvider").is_object())
      server_state_.answers_pulls = true;
    server_state_.is_loading = text_in(result, "serverInfo", "name") == "rust-analyzer";
  }
  connection_.notify("initialized", Json::object());
}

std::optional<Json> Client::handle_message(const std::string& method, const Json& params) {
  if (method == "workspace/configuration")
    return Json(std::vector<std::nullptr_t>(list_in(params, "items").size()));
  if (method == "workspace/workspaceFolders") return encode_folders(roots_, uris_);
  if (method == "experimental/serverStatus")
    server_state_.is_loading = member(params, "quiescent") != true;
  if (method == "textDocument/publishDiagnostics") record_diagnostics(params);
  for (const Json& registration : list_in(params, "registrations")) {
    if (text_in(registration, "method") == "textDocument/diagnostic")
      server_state_.answers_pulls = true;
  }
  const bool needs_only_consent = method.starts_with("client/") || method.ends_with("/refresh") ||
                                  method == "window/showMessageRequest" ||
                                  method == "window/workDoneProgress/create";
  if (!needs_only_consent) return std::nullopt;
  return std::make_optional<Json>(nullptr);
}

void Client::record_diagnostics(const Json& params) {
  const auto found = server_state_.published.find(uris_.path_of(text_in(params, "uri")));
  if (found == server_state_.published.end()) return;
  Published& published = found->second;
  const bool has_version = member(params, "version").is_number();
  server_state_.names_versions = server_state_.names_versions || has_version;
  // A server that names versions leaves one out only to clear a document that was closed.
  if (server_state_.names_versions && count_in(params, "version") != published.version) return;
  published.problems = decode_diagnostics(list_in(params, "diagnostics"));
  published.settled_at = has_version ? Clock::now() : Clock::now() + settling_time;
}

void Client::announce(const std::map<std::string, FileEvent>& events) {
  if (events.empty()) return;
  Json changes = Json::array();
  for (const auto& [path, event] : events) {
    changes.push_back({{"uri", uris_.of(path)}, {"type", static_cast<int>(event)}});
    if (server_.handles(path)) announced_.insert(path);
  }
  connection_.notify("workspace/didChangeWatchedFiles", {{"changes", changes}});
}

void Client::show(const Texts& texts) {
  std::set<std::string> changed = std::exchange(announced_, {});
  for (const auto& [path, text] : texts) {
    const auto shown = open_.find(path);
    if (shown != open_.end() && shown->second != text) changed.insert(path);
  }
  close(outdated_by(texts, changed));
  // The documents that stay open come first, so that the others are read against their new text.
  for (const auto& [path, text] : texts) {
    if (open_.contains(path) && open_.at(path) != text) send_text(path, text);
  }
  for (const auto& [path, text] : texts) {
    if (!open_.contains(path)) send_text(path, text);
  }
}

/// Returns the documents to close. A server that publishes does so for sure only after an opening.
std::set<std::string> Client::outdated_by(const Texts& texts,
                                          const std::set<std::string>& changed) {
  const bool publishes = !is_pulled();
  const auto held = connection_.lock();
  std::set<std::string> outdated;
  for (const auto& document : open_) {
    const auto affects = [&](const std::string& other) {
      if (other == document.first) return !server_state_.names_versions;
      return may_import(document.first, document.second, other);
    };
    if (!texts.contains(document.first) || (publishes && std::ranges::any_of(changed, affects)))
      outdated.insert(document.first);
  }
  return outdated;
}

void Client::close(const std::set<std::string>& paths) {
  for (const std::string& path : paths) {
    connection_.notify("textDocument/didClose", {{"textDocument", {{"uri", uris_.of(path)}}}});
    open_.erase(path);
    const auto held = connection_.lock();
    server_state_.published.erase(path);
  }
  if (paths.empty() || is_pulled()) return;
  // The empty list that follows a closing must not pass for the next text's. The protocol has every
  // server refuse an unknown request that starts with `$/`, which shows how far it has read.
  try {
    connection_.request("$/galley/catchUp", Json::object());
  } catch (const Refused&) {  // NOLINT(bugprone-empty-catch): that is the answer.
  }
}

void Client::send_text(const std::string& path, const std::string& text) {
  Json document = {{"uri", uris_.of(path)}, {"version", ++version_}};
  {
    const auto held = connection_.lock();
    server_state_.published[path] = Published{.version = version_};
  }
  if (!open_.insert_or_assign(path, text).second) {
    const Json changes = Json::array({Json::object({{"text", text}})});
    connection_.notify("textDocument/didChange",
                       {{"textDocument", document}, {"contentChanges", changes}});
    return;
  }
  const std::string& language = server_.settings.language;
  document["languageId"] = language.empty() ? language_of(path) : language;
  document["text"] = text;
  connection_.notify("textDocument/didOpen", {{"textDocument", document}});
}

bool Client::is_pulled() {
  const auto held = connection_.lock();
  return has_typescript_requests_ || server_state_.answers_pulls;
}

void Client::wait_until_loaded() {
  connection_.wait_until([this] { return !server_state_.is_loading; });
}

/// Returns nothing if the server has to be asked, which it may say only after it has started.
std::optional<std::vector<Problem>> Client::wait_for_published(const std::string& path) {
  if (is_pulled()) return std::nullopt;
  connection_.wait_until(
      [&] { return server_state_.answers_pulls || server_state_.published.at(path).problems; });
  auto held = connection_.lock();
  const Clock::duration rest = server_state_.published.at(path).settled_at - Clock::now();
  if (server_state_.answers_pulls) return std::nullopt;
  held.unlock();
  if (rest.count() > 0) sleep_for(std::chrono::ceil<std::chrono::milliseconds>(rest), stop_);
  held.lock();
  return server_state_.published.at(path).problems;
}

std::vector<Problem> Client::pull(const std::string& path) {
  const std::string uri = uris_.of(path);
  if (!has_typescript_requests_) {
    const Json report = request("textDocument/diagnostic", {{"textDocument", {{"uri", uri}}}});
    return decode_diagnostics(list_in(report, "items"));
  }
  std::vector<Problem> problems;
  for (const char* kind : {"syntacticDiagnosticsSync", "semanticDiagnosticsSync"}) {
    const Json arguments = Json::array({kind, Json::object({{"file", uri}})});
    const Json response = request("workspace/executeCommand",
                                  {{"command", typescript_request}, {"arguments", arguments}});
    std::ranges::move(decode_typescript_diagnostics(list_in(response, "body")),
                      std::back_inserter(problems));
  }
  return problems;
}

std::vector<Problem> Client::errors_of(const std::string& path) {
  wait_until_loaded();
  auto published = wait_for_published(path);
  std::vector<Problem> problems;
  try {
    problems = published ? *std::move(published) : pull(path);
  } catch (const Refused& refusal) {
    // One file that belongs to none of the server's projects must not end the check of the others.
    spdlog::debug("{} does not check {}: {}", server_.settings.name, path, refusal.code);
  }
  for (Problem& problem : problems) {
    problem.line_text = shorten(trim(line_at(open_.at(path), problem.range.start.line)), 200);
  }
  std::ranges::stable_sort(problems, {}, &Problem::range);
  return problems;
}

Answer Client::ask(const Query& query) {
  wait_until_loaded();
  // Until it has published for a document, a server may not have indexed it.
  for (const auto& [path, text] : open_) {
    if (query.ask != Ask::hover) wait_for_published(path);
  }
  return decode_answer(query, request(method_of(query), params_of(query, uris_)), uris_);
}

/// A server that is still loading the project asks for a request to be made again.
Json Client::request(std::string_view method, const Json& params) {
  for (int retries = 0;; ++retries) {
    try {
      return connection_.request(method, params);
    } catch (const Refused& refusal) {
      const bool is_passing = refusal.code == content_modified || refusal.code == server_cancelled;
      if (!is_passing || retries == retry_limit) throw;
    }
    sleep_for(settling_time, stop_);
  }
}

}  // namespace galley::lsp
