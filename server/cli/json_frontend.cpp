#include "cli/json_frontend.hpp"

#include <nlohmann/json.hpp>

#include "cli/finding_formats.hpp"
#include "cli/terminal.hpp"
#include "galley/protocol/json.hpp"

namespace galley::cli {
namespace {

void print(const char* type, Json event) {
  event["type"] = type;
  write_raw(dump_json(event) + "\n");
}

Json encode_change(const changes::Change& change, const sandbox::Jail& jail) {
  constexpr std::array kinds = {"add", "modify", "delete", "rename", "replace", "output"};
  Json encoded = {{"path", jail.display(change.place)},
                  {"kind", kinds.at(static_cast<size_t>(change.kind))},
                  {"protected", change.is_protected}};
  if (change.kind == changes::ChangeKind::rename)
    encoded["from"] = jail.display(change.files.front().place);
  if (change.conflict) encoded["conflict"] = change.conflict->reason;
  return encoded;
}

}  // namespace

void JsonFrontend::on_text(std::string_view text) {
  print("text", {{"text", text}});
}

void JsonFrontend::on_thought(std::string_view text) {
  print("thought", {{"text", text}});
}

void JsonFrontend::on_notice(std::string_view text) {
  print("notice", {{"text", text}});
}

void JsonFrontend::on_call(const session::Call& call) {
  Json fields = {{"id", call.id},
                 {"tool", call.tool},
                 {"title", call.card.title},
                 {"arguments", call.arguments}};
  if (!call.agent.empty()) fields["agent"] = call.agent;
  print("call", std::move(fields));
}

void JsonFrontend::on_call_finished(const session::Call& call, const tools::Result& result) {
  print("result", {{"id", call.id}, {"failed", result.failed}, {"text", result.text}});
  if (result.todos) on_todos(*result.todos);
  if (result.finding) print("finding", encode(*result.finding));
}

void JsonFrontend::on_subagent_call(const session::Call& call, const tools::Result& result) {
  on_call(call);
  on_call_finished(call, result);
}

void JsonFrontend::on_todos(const std::vector<tools::Todo>& todos) {
  Json items = Json::array();
  for (const auto& [text, progress] : todos) {
    items.push_back(
        {{"text", text}, {"status", tools::progress_names.at(static_cast<size_t>(progress))}});
  }
  print("todos", {{"items", std::move(items)}});
}

void JsonFrontend::on_usage(const session::Fill& fill) {
  print("usage", {{"model", fill.model},
                  {"context_used", fill.used},
                  {"context_size", fill.size},
                  {"input", fill.spent.input},
                  {"cached", fill.spent.cached},
                  {"output", fill.spent.output}});
}

void print_json_start(const session::Session& session) {
  print("session", {{"id", session.id()},
                    {"roots", session.jail().roots()},
                    {"mode", policy::info_of(session.mode()).id},
                    {"draft", session.draft_backend()},
                    {"sandboxed", session.is_sandboxed()}});
}

void print_json_end(const session::Session& session, agent::Stop ending) {
  constexpr std::array reasons = {"done",    "out_of_tokens", "cut_off",
                                  "refused", "cancelled",     "command_failed"};
  Json waiting = Json::array();
  for (const changes::Change& change : session.changes()) {
    waiting.push_back(encode_change(change, session.jail()));
  }
  print("end",
        {{"reason", reasons.at(static_cast<size_t>(ending))}, {"changes", std::move(waiting)}});
}

void print_json_listing(const session::Listing& listing) {
  const auto& [record, waiting_files, is_open] = listing;
  Json fields = {{"id", record.id},
                 {"folder", record.folder},
                 {"title", record.title},
                 {"updated", session::iso_time(record.updated)},
                 {"waiting_files", waiting_files},
                 {"open", is_open}};
  if (!record.parent.empty()) fields["parent"] = record.parent;
  write_raw(dump_json(fields) + "\n");
}

void print_json_error(std::string_view message) {
  print("error", {{"message", message}});
}

}  // namespace galley::cli
