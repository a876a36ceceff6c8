#include "acp/server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <utility>

#include "acp/authentication.hpp"
#include "acp/editor_servers.hpp"
#include "acp/extension/client_editor.hpp"
#include "acp/guest_review.hpp"
#include "acp/hosted_session.hpp"
#include "acp/root_change.hpp"
#include "galley/sandbox/error.hpp"
#include "http/event_stream.hpp"
#include "session/choices.hpp"
#include "session/stored/session_store.hpp"
#include "workspace/trust.hpp"

namespace galley::acp {
namespace {

bool resumes_unstored_session(const OpenSession& request) {
  // The id goes into the names of files, so it must be such as Galley makes.
  const std::string& id = request.session_id;
  const bool is_hexadecimal = id.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (!request.may_be_unstored || id.empty() || !is_hexadecimal) return false;
  store::Database database = store::open();
  return !session::is_stored(database, id);
}

session::Origin origin_of(const OpenSession& request) {
  if (request.opening == Opening::create || resumes_unstored_session(request))
    return session::Origin::none;
  if (request.opening != Opening::fork) return session::Origin::resume;
  if (request.side_chat) return session::Origin::side_chat;
  return request.own_draft ? session::Origin::fork_with_own_draft : session::Origin::fork;
}

session::Options options_for(const OpenSession& request, tools::Editor* editor) {
  session::Options options{
      .roots = {request.cwd},
      .location = request.scratch ? session::Location::scratch : session::Location::roots,
      .origin = origin_of(request),
      .source = request.session_id,
      .mcp_servers = definitions_of(request.mcp_servers),
      .agent = {.editor = editor, .subagents_outlast_turns = true}};
  options.roots.insert(options.roots.end(), request.additional_directories.begin(),
                       request.additional_directories.end());
  return options;
}

/// Gives Galley's own failures their JSON-RPC codes.
template <typename Work>
auto as_request(const Work& work) {
  try {
    return work();
  } catch (const session::UnknownSession& failure) {
    throw rpc::Error(rpc::Code::not_found, failure.what());
  } catch (const Error& failure) {
    throw rpc::Error(rpc::Code::invalid_params, failure.what());
  }
}

void answer_model_check(const std::stop_token& stop, const ModelCheck& request,
                        const ModelCheckReply& reply) {
  std::vector<std::string> roots;
  if (!request.cwd.empty()) roots.push_back(request.cwd);
  try {
    const config::Config config = workspace::load_config(roots);
    reply(true, session::check_choice(config, request.model, request.sends_prompt, stop));
  } catch (const model::Unavailable& failure) {
    reply(false, failure.cause());
  } catch (const std::exception& failure) {
    reply(false, stop.stop_requested() ? "The check was stopped." : failure.what());
  }
}

using Stops = std::map<std::string, std::stop_source>;

class Server final : public Agent {
 public:
  Server(Connection& connection, std::optional<std::string> model)
      : connection_(connection), first_model_(std::move(model)) {}

  AgentInfo initialize(const ClientInfo& client) override {
    if (client.is_extended && !editor_)
      editor_ =
          std::make_unique<ClientEditor>(connection_.extended_client(), client.tells_encodings);
    set_up_method_ = set_up_method_for(client);
    return {"galley", "Galley", GALLEY_VERSION, set_up_method_};
  }

  /// The client has run the set-up itself, so this only says whether that has helped.
  void authenticate(const std::string& method_id) override {
    if (!set_up_method_ || set_up_method_->id != method_id)
      throw rpc::Error(rpc::Code::invalid_params, "Galley has not offered that method.");
    as_request([&] { require_model({}); });
  }

  SessionInfo open_session(const OpenSession& request) override {
    const auto open_review = [&] {
      return GuestReview::open(connection_, options_for(request, editor_.get()));
    };
    if (auto review = as_request(open_review))
      return (guest_reviews_[request.session_id] = std::move(review))->info();
    if (request.opening != Opening::fork) guest_reviews_.erase(request.session_id);
    // Opening it anew is how it gets the folders that the client has now.
    auto hosted = as_request([&] {
      session::Options options = options_for(request, editor_.get());
      if (request.opening == Opening::create) {
        options.model = first_model_;
        require_model(request.scratch ? std::vector<std::string>() : options.roots);
      }
      if (request.opening != Opening::fork && sessions_.contains(request.session_id)) {
        // A folder that is refused must not cost the client the session that it has.
        if (!request.scratch) session::checked_roots(options.roots);
        sessions_.erase(request.session_id);
      }
      return std::make_unique<HostedSession>(connection_, options);
    });
    if (request.opening == Opening::load) hosted->frontend().replay();
    SessionInfo info = hosted->info();
    sessions_.emplace(info.id, std::move(hosted));
    return info;
  }

  std::vector<StoredSession> list_sessions(const std::string& cwd) override {
    if (!cwd.empty() && !cwd.starts_with('/'))
      throw rpc::Error(rpc::Code::invalid_params, "cwd must be an absolute path");
    store::Database database = store::open();
    std::vector<StoredSession> found;
    for (const auto& [record, waiting_files, is_open] :
         session::list_sessions(database, cwd.empty() ? "" : sandbox::resolve_links(cwd))) {
      // An editor may resume the first of these by itself. /pick reaches the others.
      if (record.is_unpicked_attempt) continue;
      found.push_back({record.id, record.folder, record.title, session::iso_time(record.updated),
                       record.parent, waiting_files, is_open,
                       !session::is_last_user(database, record)});
    }
    return found;
  }

  void delete_session(const std::string& session_id) override {
    guest_reviews_.erase(session_id);
    sessions_.erase(session_id);
    as_request([&] {
      store::Database database = store::open();
      // A session that has had no turn was never stored, and ACP asks that deleting an unknown one
      // succeeds.
      if (!session::is_stored(database, session_id)) return;
      const session::SessionRecord record = session::find_session(database, session_id);
      session::delete_session(database, record, session::OpenWorkspace::is_open(record.draft_id));
    });
  }

  void session_announced(const std::string& session_id) override {
    if (guest_reviews_.contains(session_id)) return guest_reviews_.at(session_id)->announce();
    find(session_id).announce();
    find(session_id).watch_models();
    if (LiveDraft* draft = find(session_id).live_draft()) draft->publish();
    // This comes last, since the log waits until the new session's secrets are known.
    const session::Session& session = find(session_id).session();
    spdlog::info("session {} in {}: the draft is {}; the sandbox is {}", session_id,
                 session.jail().roots().front(), session.setup().describe_draft(),
                 session.setup().describe_sandbox());
  }

  void prompt(const Prompt& request, PromptReply reply) override {
    if (!warming_.joinable()) warming_ = session::warm_up();
    if (HostedSession& hosted = find(request.session_id);
        !hosted.next_roots.empty() && !hosted.is_busy())
      set_roots(request.session_id, std::exchange(hosted.next_roots, {}));
    HostedSession& hosted = find(request.session_id);
    as_request([&] { hosted.prompt(request, std::move(reply)); });
    stops_.update([&](Stops& stops) {
      std::erase_if(stops, [this](const auto& stop) { return !sessions_.contains(stop.first); });
      stops[request.session_id] = hosted.stop_source();
    });
  }

  extension::Session& extended_session(const std::string& session_id) override {
    if (guest_reviews_.contains(session_id)) return *guest_reviews_.at(session_id);
    if (LiveDraft* draft = find(session_id).live_draft()) return *draft;
    throw rpc::Error(rpc::Code::method_not_found,
                     "Advertise _meta.galley.version in initialize first.");
  }

  void set_roots(const std::string& session_id, const std::vector<std::string>& roots) override {
    find(session_id);
    extended_session(session_id);
    if (roots.empty()) throw rpc::Error(rpc::Code::invalid_params, "roots must not be empty");
    as_request([&] { change_roots(connection_, sessions_, session_id, roots); });
  }

  void cancel(const std::string& session_id) override {
    stops_.update([&](Stops& stops) {
      if (stops.contains(session_id)) stops.at(session_id).request_stop();
    });
  }

  void cancel_prompts() override {
    stops_.update([](Stops& stops) {
      for (auto& [session_id, stop] : stops) {
        stop.request_stop();
      }
    });
  }

  bool withdraw(const std::string& session_id, const std::string& message_id) override {
    return find(session_id).withdraw(message_id);
  }

  void check_model(const ModelCheck& request, ModelCheckReply reply) override {
    model_check_ = std::jthread(answer_model_check, request, std::move(reply));
  }

  std::vector<ConfigOption> set_option(const std::string& session_id, const std::string& option_id,
                                       const std::string& value) override {
    HostedSession& hosted = find(session_id);
    as_request([&] { hosted.set_option(option_id, value); });
    return hosted.info().options;
  }

  void close_session(const std::string& session_id) override {
    if (guest_reviews_.erase(session_id) > 0) return;
    find(session_id);
    sessions_.erase(session_id);
  }

 private:
  /// A client that cannot run the set-up gets its session, and the advice with its first prompt.
  void require_model(const std::vector<std::string>& roots) const {
    if (!set_up_method_ || first_model_) return;
    require_some_model(
        workspace::load_config(roots.empty() ? roots : session::checked_roots(roots)));
  }

  /// Once its guest has exited, a session opens here for whatever needs more than a review.
  void take_over_from_guest(const std::string& session_id) {
    GuestReview& review = *guest_reviews_.at(session_id);
    const session::Options& options = review.options_for_taking_over();
    sessions_.emplace(session_id,
                      std::make_unique<HostedSession>(connection_, options, review.hand_over()));
    guest_reviews_.erase(session_id);
    sessions_.at(session_id)->frontend().emit(frontend::SettingsChanged{});
    session_announced(session_id);
  }

  HostedSession& find(const std::string& session_id) {
    if (guest_reviews_.contains(session_id)) as_request([&] { take_over_from_guest(session_id); });
    const auto found = sessions_.find(session_id);
    if (found == sessions_.end())
      throw rpc::Error(rpc::Code::not_found, "There is no session " + session_id);
    return *found->second;
  }

  Connection& connection_;
  const std::optional<std::string> first_model_;
  std::optional<TerminalAuth> set_up_method_;
  /// Null unless the client speaks the extension.
  std::unique_ptr<ClientEditor> editor_;
  HostedSessions sessions_;
  std::map<std::string, std::unique_ptr<GuestReview>> guest_reviews_;
  /// By session id. `cancel` uses nothing else, since the thread that reads the wire calls it.
  Synchronized<Stops> stops_;
  std::jthread warming_;
  std::jthread model_check_;
};

/// Takes a standard descriptor for the protocol alone, so that no stray read or write can reach it.
sandbox::Fd take_over(int standard, int replacement) {
  sandbox::Fd fd(::fcntl(standard, F_DUPFD_CLOEXEC, 3));
  if (!fd || ::dup2(replacement, standard) < 0) throw_errno("cannot use standard input and output");
  ::fcntl(fd.get(), F_SETFL, ::fcntl(fd.get(), F_GETFL) & ~O_NONBLOCK);
  return fd;
}

}  // namespace

void serve_stdio(const std::optional<std::string>& model) {
  if (model && model->empty()) throw Error("--model needs a name.");
  const sandbox::Fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const sandbox::Fd input = take_over(STDIN_FILENO, nothing.get());
  const sandbox::Fd output = take_over(STDOUT_FILENO, STDERR_FILENO);
  Connection connection(input.get(), output.get());
  Server server(connection, model);
  // A client in JavaScript or Java that shortens a text can cut a character in two.
  connection.serve(server,
                   [](std::string_view line) { return http::SurrogateJoiner().repair(line); });
  // Prompts that were still queued when the input ended have started since.
  server.cancel_prompts();
}

}  // namespace galley::acp
