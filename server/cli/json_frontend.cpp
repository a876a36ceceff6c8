#include "cli/json_frontend.hpp"

#include <nlohmann/json.hpp>

#include "cli/terminal/terminal.hpp"
#include "codereview/finding_formats.hpp"
#include "galley/protocol/json.hpp"

namespace galley::cli {
namespace {

void print(const char* type, Json event) {
  event["type"] = type;
  write_raw(dump_json(event) + "\n");
}

const char* reason_for(agent::Stop ending) {
  switch (ending) {
    case agent::Stop::out_of_tokens:
      return "out_of_tokens";
    case agent::Stop::cut_off:
      return "cut_off";
    case agent::Stop::refused:
      return "refused";
    case agent::Stop::cancelled:
      return "cancelled";
    case agent::Stop::command_failed:
      return "command_failed";
    case agent::Stop::done:
      break;
  }
  return "done";
}

void add_git_fields(Json& encoded, const changes::GitSummary& summary) {
  encoded["commits"] = encoded["refs"] = Json::array();
  for (const changes::NewCommit& commit : summary.commits) {
    encoded["commits"].push_back({{"id", commit.id}, {"message", commit.message}});
  }
  for (const changes::RefMove& ref : summary.refs) {
    encoded["refs"].push_back({{"name", ref.name}, {"from", ref.before}, {"to", ref.after}});
  }
}

Json encode_change(const changes::Change& change, const sandbox::Jail& jail) {
  Json encoded = {{"path", jail.display(change.place)},
                  {"kind", name_of(change.kind)},
                  {"protected", change.is_protected}};
  if (change.kind == changes::ChangeKind::rename)
    encoded["from"] = jail.display(change.files.front().place);
  if (change.kind == changes::ChangeKind::git) add_git_fields(encoded, change.git);
  if (change.autorun != changes::Autorun::none) encoded["runs_by_itself"] = true;
  if (change.conflict) encoded["conflict"] = change.conflict->reason;
  return encoded;
}

void print_todos(const std::vector<tools::Todo>& todos) {
  Json items = Json::array();
  for (const auto& [text, progress] : todos) {
    items.push_back({{"text", text}, {"status", name_of(progress)}});
  }
  print("todos", {{"items", std::move(items)}});
}

void print_event(const frontend::ModelText& event) {
  print(event.is_thought ? "thought" : "text", {{"text", event.text}});
}

void print_event(const frontend::ReplyDiscarded& /*event*/) {
  print("discard", Json::object());
}

void print_event(const frontend::Notice& event) {
  print("notice", {{"text", event.text}});
}

void print_event(const frontend::CallProposed& event) {
  const frontend::Call& call = event.call;
  Json fields = {{"id", call.id},
                 {"tool", call.tool},
                 {"title", call.card.title},
                 {"arguments", call.arguments}};
  if (!call.agent.empty()) fields["agent"] = call.agent;
  print("call", std::move(fields));
}

void print_event(const frontend::CallFinished& event) {
  const auto& [call, result] = event;
  if (!call.agent.empty()) print_event(frontend::CallProposed{call});
  print("result", {{"id", call.id}, {"failed", result.failed}, {"text", result.text}});
  if (result.todos) print_todos(*result.todos);
  if (result.finding) print("finding", codereview::encode(*result.finding));
}

void print_event(const frontend::ContextUsage& usage) {
  print("usage", {{"model", usage.model},
                  {"context_used", usage.used},
                  {"context_size", usage.size},
                  {"input", usage.spent.input},
                  {"cached", usage.spent.cached},
                  {"output", usage.spent.output},
                  {"cost_usd", usage.spent.has_cost() ? Json(usage.spent.cost) : Json()},
                  {"cost_is_partial", usage.spent.is_cost_partial()}});
}

void print_event(const frontend::Rewound& event) {
  print_todos(event.todos);
}

void print_event(const frontend::PortListening& event) {
  Json fields = {{"port", event.port}, {"command", event.command}};
  if (!event.url.empty()) fields["url"] = event.url;
  print("listening", std::move(fields));
}

/// The other events are not part of the format.
void print_event(const auto& /*event*/) {}

}  // namespace

void JsonFrontend::handle(const frontend::Event& event) {
  const std::lock_guard lock(mutex_);
  std::visit([](const auto& alternative) { print_event(alternative); }, event);
}

frontend::Answer JsonFrontend::answer(const frontend::Question& question,
                                      const std::stop_token& /*stop*/) {
  // A script can put the model's question to its own user, and send the answer as the next task.
  if (const auto* asked = std::get_if<frontend::ModelQuestion>(&question)) {
    const std::lock_guard lock(mutex_);
    print("question", {{"id", asked->call.id}, {"text", asked->text}, {"choices", asked->choices}});
  }
  return {frontend::Choice::unattended};
}

void print_json_start(const session::Session& session) {
  print("session", {{"id", session.id()},
                    {"roots", session.jail().roots()},
                    {"mode", policy::info_of(session.settings().mode()).id},
                    {"draft", session.setup().draft},
                    {"sandboxed", session.is_sandboxed()}});
}

void print_json_end(const session::Session& session, agent::Stop ending) {
  Json waiting = Json::array();
  for (const changes::Change& change : session.review().listed_changes()) {
    waiting.push_back(encode_change(change, session.jail()));
  }
  print("end", {{"reason", reason_for(ending)}, {"changes", std::move(waiting)}});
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
