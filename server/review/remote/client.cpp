#include <nlohmann/json.hpp>
#include <sys/socket.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "galley/protocol/json.hpp"
#include "galley/sandbox/paths.hpp"
#include "review/remote/messages.hpp"
#include "review/remote/socket.hpp"

namespace galley::review {
namespace {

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
  std::map<std::string, std::string> digests_of_output(
      const std::vector<std::string>& revisions) override {
    return call("digests_of_output", revisions);
  }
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
    const sandbox::Fd socket = open_socket(folder_, ::connect);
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

std::optional<SessionRules> ask_for_session_rules(const std::string& draft_folder) {
  const sandbox::Fd socket = open_socket(draft_folder, ::connect);
  if (!socket) return std::nullopt;
  send_message(socket, {{"method", "session_rules"}, {"session", ""}, {"argument", nullptr}});
  const Json answer = Json::from_cbor(socket.read(), true, false);
  if (answer.is_discarded()) return std::nullopt;
  if (answer.contains("error")) throw Error("{}", answer["error"].get<std::string>());
  return answer.at("result").get<SessionRules>();
}

lsp::Answer ask_language_server_of(const std::string& draft_folder, const lsp::Query& query) {
  try {
    const sandbox::Fd socket = open_socket(draft_folder, ::connect);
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
