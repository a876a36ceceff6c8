#include "extension_codec.hpp"

#include <nlohmann/json.hpp>

#include "fields.hpp"

namespace galley::extension {
namespace {

using rpc::count_in;
using rpc::optional_array;
using rpc::optional_string_in;
using rpc::string_in;

/// This limits the requests that an editor answers without asking its user.
constexpr std::chrono::seconds reply_timeout(10);

Verdict verdict_named(std::string_view name) {
  if (name == "wait") return Verdict::wait;
  if (name == "accept") return Verdict::accept;
  if (name == "reject") return Verdict::reject;
  rpc::refuse_params("verdict must be accept, reject or wait");
}

void add_unless_empty(Json& object, const char* key, const std::string& value) {
  if (!value.empty()) object[key] = value;
}

std::optional<std::vector<size_t>> counts_in(const Json& fields, const char* key) {
  if (member(fields, key).is_null()) return std::nullopt;
  std::vector<size_t> counts;
  for (const Json& count : optional_array(fields, key)) {
    if (!count.is_number_unsigned())
      rpc::refuse_params(std::string(key) + " must hold whole numbers");
    counts.push_back(count.get<size_t>());
  }
  return counts;
}

Decision decode_decision(const Json& fields) {
  const Verdict verdict = verdict_named(string_in(fields, "verdict"));
  Decision decision{.id = string_in(fields, "id"),
                    .revision = string_in(fields, "revision"),
                    .verdict = verdict,
                    .note = optional_string_in(fields, "note")};
  decision.hunks = counts_in(fields, "hunks");
  decision.old_lines = counts_in(fields, "oldLines");
  decision.new_lines = counts_in(fields, "newLines");
  if (decision.hunks && decision.chooses_lines())
    rpc::refuse_params("a decision has hunks or lines, not both");
  return decision;
}

std::vector<Decision> decisions_in(const Json& params) {
  std::vector<Decision> decisions;
  for (const Json& fields : optional_array(params, "decisions")) {
    decisions.push_back(decode_decision(fields));
  }
  return decisions;
}

Decided decide_as_asked(Session& session, const Json& params) {
  const std::vector<Decision> decisions = decisions_in(params);
  if (member(params, "checked") == true) session.checks({ChecksAction::verify, decisions});
  return session.decide(decisions);
}

ChecksRequest checks_request_in(const Json& params) {
  ChecksRequest request{checks_action_named(string_in(params, "action"))};
  if (!member(params, "decisions").is_null()) request.decisions = decisions_in(params);
  return request;
}

std::uint16_t port_in(const Json& params) {
  const std::uint64_t port = count_in(params, "port");
  if (port == 0 || port > UINT16_MAX) rpc::refuse_params("port must be from 1 to 65535");
  return static_cast<std::uint16_t>(port);
}

Json encode_turns(const std::vector<std::string>& prompts) {
  Json turns = Json::array();
  for (const std::string& text : prompts) {
    turns.push_back({{"number", turns.size() + 1}, {"text", text}});
  }
  return {{"turns", std::move(turns)}};
}

Json require_result(rpc::Connection& rpc, const std::string& method, Json params) {
  Json result = rpc.request(method, std::move(params), {}, reply_timeout);
  if (!result.is_object()) throw std::runtime_error("The editor has not answered " + method + ".");
  return result;
}

}  // namespace

NLOHMANN_JSON_SERIALIZE_ENUM(QuestionKind, {{QuestionKind::call, "call"},
                                            {QuestionKind::host, "host"},
                                            {QuestionKind::plan, "plan"},
                                            {QuestionKind::trust, "trust"},
                                            {QuestionKind::rewind, "rewind"},
                                            {QuestionKind::review, "review"},
                                            {QuestionKind::model, "model"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ChoiceId, {{ChoiceId::once, "once"},
                                        {ChoiceId::session, "session"},
                                        {ChoiceId::project, "project"},
                                        {ChoiceId::draft, "draft"},
                                        {ChoiceId::all, "all"},
                                        {ChoiceId::refuse, "refuse"},
                                        {ChoiceId::stop, "stop"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, id, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputFile, path, name, action)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Proposed, revision, merged)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Undone, summary, conflicts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Meter, used, limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, id, label)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Patch, path, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineEdit, start, lines, text)

static void to_json(Json& json, const Model& model) {
  json = {{"id", model.id}, {"description", model.description}};
  add_unless_empty(json, "title", model.title);
}

static void to_json(Json& json, const Change& change) {
  json = {{"id", change.id},
          {"revision", change.revision},
          {"kind", change.kind},
          {"path", change.path},
          {"name", change.name},
          {"title", change.title},
          {"detail", change.detail},
          {"added", change.added},
          {"removed", change.removed},
          {"hasText", change.has_text},
          {"byCommand", change.by_command},
          {"protected", change.is_protected},
          {"routine", change.is_routine},
          {"outOfReach", change.is_out_of_reach}};
  if (change.conflict) json["conflict"] = *change.conflict;
  add_unless_empty(json, "from", change.from);
  add_unless_empty(json, "warning", change.warning);
  if (change.is_unsaved) json["unsaved"] = true;
}

static void to_json(Json& json, const PlannedChange& change) {
  json = {{"id", change.id}};
  add_unless_empty(json, "folded", change.fold_reason);
  if (change.is_covered) json["covered"] = true;
}

static void to_json(Json& json, const RepeatSite& site) {
  json = {{"id", site.id}, {"revision", site.revision}, {"hunks", site.hunks}};
}

static void to_json(Json& json, const RepeatedEdit& repeat) {
  json = {{"title", repeat.title}, {"extent", repeat.extent}, {"sites", repeat.sites}};
}

static void to_json(Json& json, const Seen& seen) {
  json = {{"id", seen.id}, {"hunks", seen.hunks}, {"whole", seen.is_whole}};
}

static void to_json(Json& json, const Decided& decided) {
  json = {{"summary", decided.summary}, {"failures", decided.failures}};
  if (!decided.unsaved.empty()) json["unsaved"] = decided.unsaved;
}

static void to_json(Json& json, const Sign& sign) {
  json = {{"start", sign.start},
          {"lines", sign.lines},
          {"text", sign.text},
          {"newStart", sign.new_start},
          {"overlaps", sign.overlaps}};
  if (sign.hunk) json["hunk"] = *sign.hunk;
}

static void to_json(Json& json, const Signs& signs) {
  json = {{"revision", signs.revision}, {"signs", signs.signs}};
}

static void to_json(Json& json, const Note& note) {
  json = {{"id", note.id}, {"text", note.text}, {"path", note.path}, {"name", note.name}};
  add_unless_empty(json, "changeId", note.change_id);
  if (note.hunk) json["hunk"] = *note.hunk;
  if (note.line) json["line"] = *note.line;
}

static void to_json(Json& json, const Hunk& hunk) {
  json = {{"oldStart", hunk.old_start},
          {"oldLines", hunk.old_lines},
          {"newStart", hunk.new_start},
          {"newLines", hunk.new_lines}};
}

static void to_json(Json& json, const ChangeContent& content) {
  json = {{"change", content.change},        {"before", content.before},
          {"after", content.after},          {"hunks", content.hunks},
          {"editable", content.is_editable}, {"description", content.description},
          {"origins", content.origins},      {"byLines", content.is_decided_by_lines}};
  if (!content.files.empty()) json["files"] = content.files;
}

static void to_json(Json& json, const ListeningPort& listening) {
  json = {{"port", listening.port}};
  add_unless_empty(json, "url", listening.url);
}

static void to_json(Json& json, const Task& task) {
  json = {{"id", task.id}, {"kind", task.tokens ? "agent" : "command"}, {"title", task.title}};
  if (task.tokens) json["tokens"] = *task.tokens;
  if (!task.ports.empty()) json["ports"] = task.ports;
}

static void to_json(Json& json, const Finding& finding) {
  json = {{"number", finding.number},     {"path", finding.path},
          {"line", finding.line},         {"endLine", finding.end_line},
          {"severity", finding.severity}, {"explanation", finding.explanation}};
  add_unless_empty(json, "fix", finding.fix);
}

static void to_json(Json& json, const Question& question) {
  json = {{"kind", question.kind},       {"title", question.title},
          {"detail", question.detail},   {"patches", question.patches},
          {"choices", question.choices}, {"takesNote", question.takes_note}};
  add_unless_empty(json, "toolCallId", question.tool_call_id);
  add_unless_empty(json, "taskId", question.task_id);
  add_unless_empty(json, "subject", question.subject);
  add_unless_empty(json, "folder", question.folder);
  add_unless_empty(json, "document", question.document);
  if (!question.suggestions.empty()) json["suggestions"] = question.suggestions;
}

std::optional<Json> answer(Server& server, const std::string& method, const Json& params) {
  const auto text = [&](const char* key) { return string_in(params, key); };
  const auto session = [&]() -> Session& { return server.extended_session(text("sessionId")); };
  if (method == "_galley/change") return Json(session().content_of(text("id")));
  if (method == "_galley/decide") return Json(decide_as_asked(session(), params));
  if (method == "_galley/checks") return encode_checks(session().checks(checks_request_in(params)));
  if (method == "_galley/undo") return Json(session().undo(member(params, "skip") == true));
  if (method == "_galley/redo") return Json(session().redo(member(params, "skip") == true));
  if (method == "_galley/restore") return Json(session().restore(rpc::strings_in(params, "paths")));
  if (method == "_galley/turns") return encode_turns(session().turns());
  if (method == "_galley/models") return Json{{"models", session().models()}};
  if (method == "_galley/forward") return Json{{"url", session().forward(port_in(params))}};
  if (method == "_galley/propose")
    return Json(session().propose(
        {text("id"), text("revision"), text("text"), member(params, "overwrite") == true}));
  if (method == "_galley/signs") {
    const bool has_text = !member(params, "text").is_null();
    return Json(session().signs(text("id"), has_text ? std::optional(text("text")) : std::nullopt));
  }
  if (method == "_galley/editNote") {
    session().edit_note(text("id"), text("text"));
  } else if (method == "_galley/markSeen") {
    session().mark_seen({text("id"), text("revision"), counts_in(params, "hunks"),
                         member(params, "seen") != false});
  } else if (method == "_galley/dismissFinding") {
    session().dismiss_finding(count_in(params, "number"));
  } else if (method == "_galley/stopTask") {
    session().stop_task(text("id"));
  } else if (method == "_galley/roots") {
    server.set_roots(text("sessionId"), rpc::strings_in(params, "roots"));
  } else {
    return std::nullopt;
  }
  return Json::object();
}

void Client::send(const std::string& session_id, const DraftDelta& delta) {
  Json params = {{"sessionId", session_id}, {"changed", delta.changed}, {"removed", delta.removed}};
  if (delta.plan) params["plan"] = {{"order", delta.plan->order}, {"repeats", delta.plan->repeats}};
  if (delta.seen) params["seen"] = *delta.seen;
  rpc_.notify("_galley/draft", params);
}

void Client::send(const std::string& session_id, const Status& status) {
  rpc_.notify("_galley/status", {{"sessionId", session_id},
                                 {"roots", status.roots},
                                 {"draft", status.draft_backend},
                                 {"sandboxed", status.is_sandboxed},
                                 {"canUndo", status.can_undo},
                                 {"canRedo", status.can_redo},
                                 {"canRestore", status.can_restore},
                                 {"unsentNotes", status.unsent_notes},
                                 {"notes", status.notes},
                                 {"tasks", status.tasks},
                                 {"findings", status.findings}});
}

void Client::send(const std::string& session_id, const Resources& resources) {
  Json params = {{"sessionId", session_id},
                 {"memory", resources.memory},
                 {"processes", resources.processes},
                 {"disk", resources.disk}};
  if (resources.cpu) params["cpu"] = *resources.cpu;
  rpc_.notify("_galley/resources", params);
}

void Client::send_listening(const std::string& session_id, const ListeningPort& port,
                            const std::string& command) {
  Json params = port;
  params["sessionId"] = session_id;
  params["command"] = command;
  rpc_.notify("_galley/listening", std::move(params));
}

void Client::send_landed(const std::vector<std::string>& paths) {
  rpc_.notify("_galley/landed", {{"paths", paths}});
}

void Client::send_reset(const std::string& session_id) {
  rpc_.notify("_galley/reset", {{"sessionId", session_id}});
}

Answer Client::ask(const std::string& session_id, const Question& question,
                   const std::stop_token& stop) {
  Json params = question;
  params["sessionId"] = session_id;
  const Json result = rpc_.request("_galley/ask", std::move(params), stop);
  // The note of a `stop` answer counts even if the turn has been cancelled since, and even for a
  // plan, which does not list that choice.
  const bool may_stop = question.kind == QuestionKind::plan || question.kind == QuestionKind::call;
  if (may_stop && member(result, "choice") == Json(ChoiceId::stop))
    return {ChoiceId::stop, text_in(result, "note")};
  for (const Choice& choice : question.choices) {
    if (stop.stop_requested() || member(result, "choice") != Json(choice.id)) continue;
    return {choice.id, text_in(result, "note")};
  }
  return {};
}

std::vector<Buffer> Client::unsaved() {
  const Json result = require_result(rpc_, "_galley/unsaved", Json::object());
  std::vector<Buffer> buffers;
  for (const Json& fields : optional_array(result, "buffers")) {
    buffers.push_back({string_in(fields, "path"),
                       static_cast<std::int64_t>(count_in(fields, "version")),
                       string_in(fields, "text"), optional_string_in(fields, "encoding")});
  }
  return buffers;
}

bool Client::edit_buffer(const std::string& path, std::int64_t buffer_version,
                         const std::vector<LineEdit>& edits) {
  const Json result = require_result(
      rpc_, "_galley/editBuffer", {{"path", path}, {"version", buffer_version}, {"edits", edits}});
  return member(result, "applied") == true;
}

std::vector<Diagnostic> Client::diagnostics() {
  const Json result = require_result(rpc_, "_galley/diagnostics", Json::object());
  std::vector<Diagnostic> diagnostics;
  for (const Json& fields : optional_array(result, "diagnostics")) {
    diagnostics.push_back({string_in(fields, "path"), count_in(fields, "line"),
                           string_in(fields, "severity"), string_in(fields, "message"),
                           optional_string_in(fields, "source")});
  }
  return diagnostics;
}

std::string Client::encoding(const std::string& path) {
  return text_in(require_result(rpc_, "_galley/encoding", {{"path", path}}), "encoding");
}

}  // namespace galley::extension
