#include "galley/protocol/acp_connection.hpp"

#include <nlohmann/json.hpp>

#include <set>
#include <utility>

#include "acp_codec.hpp"
#include "extension_codec.hpp"
#include "fields.hpp"
#include "galley/protocol/json_fields.hpp"
#include "language_codec.hpp"

namespace galley::acp {
namespace {

using rpc::string_in;

/// The session of each cancel that has been read and is still queued, for any thread.
class QueuedCancels {
 public:
  void add(const std::string& session_id) {
    const std::lock_guard lock(mutex_);
    sessions_.insert(session_id);
  }
  void remove(const std::string& session_id) {
    const std::lock_guard lock(mutex_);
    sessions_.extract(session_id);
  }
  bool has(const std::string& session_id) {
    const std::lock_guard lock(mutex_);
    return sessions_.contains(session_id);
  }

 private:
  std::mutex mutex_;
  std::multiset<std::string> sessions_;
};

std::optional<Opening> opening_of(std::string_view method) {
  if (method == "session/new") return Opening::create;
  if (method == "session/load") return Opening::load;
  if (method == "session/resume") return Opening::resume;
  return method == "session/fork" ? std::optional(Opening::fork) : std::nullopt;
}

void open_session(Agent& agent, Opening opening, const Json& params, rpc::Reply& reply) {
  const SessionInfo session = agent.open_session(decode_open_session(opening, params));
  reply.result(encode_session(session, opening));
  agent.session_announced(session.id);
}

Json set_config_option(Agent& agent, const Json& params) {
  const auto options = agent.set_option(string_in(params, "sessionId"),
                                        string_in(params, "configId"), string_in(params, "value"));
  return {{"configOptions", encode_config_options(options)}};
}

void check_model(Agent& agent, const Json& params, const std::shared_ptr<rpc::Reply>& reply) {
  agent.check_model(decode_model_check(params), [reply](bool is_ready, const std::string& text) {
    reply->result({{"ready", is_ready}, {"text", text}});
  });
}

Json withdraw(Agent& agent, const Json& params) {
  const std::string session_id = string_in(params, "sessionId");
  return {{"withdrawn", agent.withdraw(session_id, string_in(params, "messageId"))}};
}

void handle_request(Agent& agent, const std::string& method, const Json& params,
                    const std::shared_ptr<rpc::Reply>& reply) {
  if (method == "initialize") {
    const ClientInfo client = decode_initialize(params);
    reply->result(encode_initialize(agent.initialize(client), client));
  } else if (method == "authenticate") {
    agent.authenticate(string_in(params, "methodId"));
    reply->result(Json::object());
  } else if (const auto opening = opening_of(method)) {
    open_session(agent, *opening, params, *reply);
  } else if (method == "session/list") {
    reply->result(encode_sessions(agent.list_sessions(decode_listed_folder(params))));
  } else if (method == "session/delete") {
    agent.delete_session(string_in(params, "sessionId"));
    reply->result(Json::object());
  } else if (method == "session/prompt") {
    agent.prompt(decode_prompt(params), PromptReply(reply));
  } else if (method == "session/set_mode") {
    agent.set_option(string_in(params, "sessionId"), mode_option_id, string_in(params, "modeId"));
    reply->result(Json::object());
  } else if (method == "session/set_config_option") {
    reply->result(set_config_option(agent, params));
  } else if (method == "session/close") {
    agent.close_session(string_in(params, "sessionId"));
    reply->result(Json::object());
  } else if (method == "_galley/withdraw") {
    reply->result(withdraw(agent, params));
  } else if (method == "_galley/checkModel") {
    check_model(agent, params, reply);
  } else if (const auto result = extension::answer(agent, method, params)) {
    reply->result(*result);
  } else if (!extension::answer_language_request(agent, method, params, reply)) {
    throw rpc::Error(rpc::Code::method_not_found, "There is no method " + method.substr(0, 200));
  }
}

}  // namespace

void PromptReply::finish(StopReason reason) const {
  reply_->result({{"stopReason", name_of(reason)}});
}

void PromptReply::fail(const std::string& message, const std::optional<ModelFault>& fault) const {
  if (!fault) return reply_->error(rpc::Code::internal_error, message);
  Json details = {{"cause", fault->cause}, {"needsSetUp", fault->needs_set_up}};
  if (!fault->log_in.empty()) details["logIn"] = fault->log_in;
  reply_->error(rpc::Code::internal_error, message, {{"galley", details}});
}

/// A cancel takes effect as soon as it is read, ahead of the messages that are queued before it.
void Connection::serve(Agent& agent, std::function<std::string(std::string_view)> repair) {
  QueuedCancels cancels;
  rpc::Handlers handlers;
  handlers.repair = std::move(repair);
  handlers.early_notification = [&](const std::string& method, const Json& params) {
    if (method != "session/cancel") return;
    cancels.add(text_in(params, "sessionId"));
    agent.cancel(text_in(params, "sessionId"));
  };
  handlers.request = [&](const std::string& method, const Json& params, const auto& reply) {
    if (method == "session/prompt" && cancels.has(text_in(params, "sessionId")))
      return PromptReply(reply).finish(StopReason::cancelled);
    if (method == "initialize") shows_forms_ = decode_initialize(params).shows_forms;
    handle_request(agent, method, params, reply);
  };
  handlers.notification = [&](const std::string& method, const Json& params) {
    if (method == "_galley/refresh")
      agent.extended_session(string_in(params, "sessionId")).refresh();
    if (method != "session/cancel") return;
    cancels.remove(text_in(params, "sessionId"));
    // A turn may have been starting just as the cancel was read.
    agent.cancel(text_in(params, "sessionId"));
  };
  // Without a cancel, an open question would count as refused, although the user has only gone
  // away.
  handlers.end_of_input = [&] { agent.cancel_prompts(); };
  rpc_.serve(handlers);
}

void Connection::update(const std::string& session_id, const SessionUpdate& update) {
  rpc_.notify("session/update", {{"sessionId", session_id}, {"update", encode_update(update)}});
}

void Connection::send_delivered(const std::string& session_id, const std::string& message_id,
                                size_t turn, bool holds_secret) {
  Json params = {{"sessionId", session_id}, {"messageId", message_id}};
  if (holds_secret) params["holdsSecret"] = true;
  if (turn != 0) params["turn"] = turn;
  rpc_.notify("_galley/delivered", std::move(params));
}

void Connection::send_waiting(const std::string& session_id, std::string_view text) {
  rpc_.notify("_galley/waiting", {{"sessionId", session_id}, {"text", text}});
}

std::optional<OptionKind> Connection::request_permission(
    const std::string& session_id, const ToolCall& call,
    const std::vector<PermissionOption>& options, const std::stop_token& stop) {
  Json params = {{"sessionId", session_id}, {"toolCall", encode_tool_call(call)}};
  for (const PermissionOption& option : options) {
    const char* kind =
        name_of(option.kind == OptionKind::draft ? OptionKind::allow_always : option.kind);
    params["options"].push_back(
        {{"optionId", name_of(option.kind)}, {"kind", kind}, {"name", option.name}});
  }
  const Json result = rpc_.request("session/request_permission", std::move(params), stop);
  if (stop.stop_requested() || !result.contains("outcome")) return std::nullopt;
  const Json& outcome = result["outcome"];
  if (!outcome.is_object() || outcome.value("outcome", Json()) != "selected") return std::nullopt;
  for (const PermissionOption& option : options) {
    if (outcome.value("optionId", Json()) == name_of(option.kind)) return option.kind;
  }
  return std::nullopt;
}

std::string Connection::elicit(const std::string& session_id, const FormQuestion& question,
                               const std::stop_token& stop) {
  Json params = encode_form(question);
  params["sessionId"] = session_id;
  return decode_form_answer(rpc_.request("elicitation/create", std::move(params), stop));
}

}  // namespace galley::acp
