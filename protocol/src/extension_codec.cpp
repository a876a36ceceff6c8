#include "extension_codec.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "fields.hpp"

namespace galley::extension {
namespace {

using rpc::count_in;
using rpc::optional_array;
using rpc::optional_string_in;
using rpc::string_in;

/// This limits the requests that an editor answers without asking its user.
constexpr std::chrono::seconds reply_timeout(10);

const char* name_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::add:
      return "add";
    case ChangeKind::modify:
      return "modify";
    case ChangeKind::remove:
      return "delete";
    case ChangeKind::rename:
      return "rename";
    case ChangeKind::replace:
      return "replace";
    case ChangeKind::output:
      return "output";
  }
  return "";
}

const char* name_of(QuestionKind kind) {
  switch (kind) {
    case QuestionKind::call:
      return "call";
    case QuestionKind::host:
      return "host";
    case QuestionKind::plan:
      return "plan";
    case QuestionKind::trust:
      return "trust";
    case QuestionKind::rewind:
      return "rewind";
    case QuestionKind::review:
      return "review";
  }
  return "";
}

const char* name_of(ChoiceId id) {
  switch (id) {
    case ChoiceId::once:
      return "once";
    case ChoiceId::session:
      return "session";
    case ChoiceId::project:
      return "project";
    case ChoiceId::all:
      return "all";
    case ChoiceId::refuse:
      return "refuse";
    case ChoiceId::stop:
      return "stop";
  }
  return "";
}

Verdict verdict_named(std::string_view name) {
  if (name == "wait") return Verdict::wait;
  if (name == "accept") return Verdict::accept;
  if (name == "reject") return Verdict::reject;
  rpc::refuse_params("verdict must be accept, reject or wait");
}

void add_unless_empty(Json& object, const char* key, const std::string& value) {
  if (!value.empty()) object[key] = value;
}

Json encode(const Change& change) {
  Json fields = {{"id", change.id},
                 {"revision", change.revision},
                 {"kind", name_of(change.kind)},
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
  if (change.conflict) fields["conflict"] = *change.conflict;
  return fields;
}

Json encode(const Hunk& hunk) {
  return {{"oldStart", hunk.old_start},
          {"oldLines", hunk.old_lines},
          {"newStart", hunk.new_start},
          {"newLines", hunk.new_lines}};
}

Json encode(const Failure& failure) {
  return {{"id", failure.id}, {"reason", failure.reason}};
}

Json encode(const Task& task) {
  Json fields = {
      {"id", task.id}, {"kind", task.tokens ? "agent" : "command"}, {"title", task.title}};
  if (task.tokens) fields["tokens"] = *task.tokens;
  return fields;
}

Json encode(const Finding& finding) {
  Json fields = {{"number", finding.number},     {"path", finding.path},
                 {"line", finding.line},         {"endLine", finding.end_line},
                 {"severity", finding.severity}, {"explanation", finding.explanation}};
  add_unless_empty(fields, "fix", finding.fix);
  return fields;
}

Json encode(const Model& model) {
  return {{"id", model.id}, {"description", model.description}};
}

Json encode(const Choice& choice) {
  return {{"id", name_of(choice.id)}, {"label", choice.label}};
}

Json encode(const Patch& patch) {
  return {{"path", patch.path}, {"text", patch.text}};
}

Json encode(const LineEdit& edit) {
  return {{"start", edit.start}, {"lines", edit.lines}, {"text", edit.text}};
}

template <typename Item>
Json encode(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) {
    list.push_back(encode(item));
  }
  return list;
}

Json encode(const Question& question) {
  Json fields = {{"kind", name_of(question.kind)},      {"title", question.title},
                 {"detail", question.detail},           {"patches", encode(question.patches)},
                 {"choices", encode(question.choices)}, {"takesNote", question.takes_note}};
  add_unless_empty(fields, "toolCallId", question.tool_call_id);
  add_unless_empty(fields, "taskId", question.task_id);
  add_unless_empty(fields, "subject", question.subject);
  add_unless_empty(fields, "folder", question.folder);
  add_unless_empty(fields, "document", question.document);
  return fields;
}

Decision decode_decision(const Json& fields) {
  const Verdict verdict = verdict_named(string_in(fields, "verdict"));
  Decision decision{.id = string_in(fields, "id"),
                    .revision = string_in(fields, "revision"),
                    .verdict = verdict,
                    .note = optional_string_in(fields, "note")};
  if (member(fields, "hunks").is_null()) return decision;
  std::vector<size_t>& hunks = decision.hunks.emplace();
  for (const Json& position : optional_array(fields, "hunks")) {
    if (!position.is_number_unsigned()) rpc::refuse_params("hunks must hold whole numbers");
    hunks.push_back(position.get<size_t>());
  }
  return decision;
}

Json show_change(Session& session, const Json& params) {
  const ChangeContent content = session.content_of(string_in(params, "id"));
  return {{"change", encode(content.change)}, {"before", content.before},
          {"after", content.after},           {"hunks", encode(content.hunks)},
          {"editable", content.is_editable},  {"description", content.description}};
}

Json decide(Session& session, const Json& params) {
  std::vector<Decision> decisions;
  for (const Json& fields : optional_array(params, "decisions")) {
    decisions.push_back(decode_decision(fields));
  }
  const Decided decided = session.decide(decisions);
  return {{"summary", decided.summary}, {"failures", encode(decided.failures)}};
}

Json propose(Session& session, const Json& params) {
  session.propose(
      {string_in(params, "id"), string_in(params, "revision"), string_in(params, "text")});
  return Json::object();
}

Json undo(Session& session, const Json& params) {
  const Undone undone = session.undo(member(params, "skip") == true);
  return {{"summary", undone.summary}, {"conflicts", undone.conflicts}};
}

Json stop_task(Session& session, const Json& params) {
  session.stop_task(string_in(params, "id"));
  return Json::object();
}

Json list_turns(Session& session, const Json& /*params*/) {
  Json turns = Json::array();
  for (const std::string& text : session.turns()) {
    turns.push_back({{"number", turns.size() + 1}, {"text", text}});
  }
  return {{"turns", std::move(turns)}};
}

Json list_models(Session& session, const Json& /*params*/) {
  return {{"models", encode(session.models())}};
}

struct Method {
  std::string_view name;
  Json (*answer)(Session&, const Json&);
};

constexpr std::array<Method, 7> session_methods = {{{"_galley/change", show_change},
                                                    {"_galley/decide", decide},
                                                    {"_galley/propose", propose},
                                                    {"_galley/undo", undo},
                                                    {"_galley/stopTask", stop_task},
                                                    {"_galley/turns", list_turns},
                                                    {"_galley/models", list_models}}};

Json require_result(rpc::Connection& rpc, const std::string& method, Json params) {
  Json result = rpc.request(method, std::move(params), {}, reply_timeout);
  if (!result.is_object()) throw std::runtime_error("The editor has not answered " + method + ".");
  return result;
}

}  // namespace

std::optional<Json> answer(Server& server, const std::string& method, const Json& params) {
  if (method == "_galley/roots") {
    server.set_roots(string_in(params, "sessionId"), rpc::strings_in(params, "roots"));
    return Json::object();
  }
  const auto* found = std::ranges::find(session_methods, method, &Method::name);
  if (found == session_methods.end()) return std::nullopt;
  return found->answer(server.extended_session(string_in(params, "sessionId")), params);
}

void Client::send(const std::string& session_id, const DraftDelta& delta) {
  rpc_.notify(
      "_galley/draft",
      {{"sessionId", session_id}, {"changed", encode(delta.changed)}, {"removed", delta.removed}});
}

void Client::send(const std::string& session_id, const Status& status) {
  rpc_.notify("_galley/status", {{"sessionId", session_id},
                                 {"roots", status.roots},
                                 {"draft", status.draft_backend},
                                 {"sandboxed", status.is_sandboxed},
                                 {"canUndo", status.can_undo},
                                 {"unsentNotes", status.unsent_notes},
                                 {"tasks", encode(status.tasks)},
                                 {"findings", encode(status.findings)}});
}

void Client::send_landed(const std::vector<std::string>& paths) {
  rpc_.notify("_galley/landed", {{"paths", paths}});
}

void Client::send_reset(const std::string& session_id) {
  rpc_.notify("_galley/reset", {{"sessionId", session_id}});
}

Answer Client::ask(const std::string& session_id, const Question& question,
                   const std::stop_token& stop) {
  Json params = encode(question);
  params["sessionId"] = session_id;
  const Json result = rpc_.request("_galley/ask", std::move(params), stop);
  const Json& note = member(result, "note");
  for (const Choice& choice : question.choices) {
    if (stop.stop_requested() || member(result, "choice") != name_of(choice.id)) continue;
    return {choice.id, note.is_string() ? note.get<std::string>() : ""};
  }
  return {};
}

std::vector<Buffer> Client::unsaved() {
  const Json result = require_result(rpc_, "_galley/unsaved", Json::object());
  std::vector<Buffer> buffers;
  for (const Json& fields : optional_array(result, "buffers")) {
    buffers.push_back({string_in(fields, "path"),
                       static_cast<std::int64_t>(count_in(fields, "version")),
                       string_in(fields, "text")});
  }
  return buffers;
}

bool Client::edit_buffer(const std::string& path, std::int64_t buffer_version,
                         const std::vector<LineEdit>& edits) {
  const Json result =
      require_result(rpc_, "_galley/editBuffer",
                     {{"path", path}, {"version", buffer_version}, {"edits", encode(edits)}});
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

}  // namespace galley::extension
