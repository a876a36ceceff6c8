#include <nlohmann/json.hpp>

#include <condition_variable>
#include <limits>
#include <memory>
#include <mutex>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "lsp/source_text.hpp"
#include "secrets/files.hpp"
#include "tools/patch/patched_files.hpp"

namespace galley::tools {
namespace {

enum class CodeAction : std::uint8_t { definition, references, symbols, rename };
constexpr std::array code_actions = {CodeAction::definition, CodeAction::references,
                                     CodeAction::symbols, CodeAction::rename};

std::string_view name_of(CodeAction action) {
  constexpr auto names =
      std::to_array<std::string_view>({"definition", "references", "symbols", "rename"});
  return names[static_cast<size_t>(action)];
}

constexpr std::array asks_by_action = {lsp::Ask::definition, lsp::Ask::references,
                                       lsp::Ask::symbols, lsp::Ask::rename};
constexpr auto shortest_query_wait = std::chrono::seconds(15);
constexpr size_t listed_places_limit = 200;
constexpr size_t quoted_code_limit = 200;

/// One file of a rename.
struct RenamedFile {
  File file;
  /// The text that the server's edits refer to.
  std::string known_text;
  std::vector<lsp::Location> edits;
};

lsp::Answer ask_language_server(const ToolContext& context, const lsp::Query& query) {
  struct Slot {
    std::mutex mutex;
    std::condition_variable_any filled;
    std::optional<lsp::Answer> answer;
  };
  const auto slot = std::make_shared<Slot>();
  context.runtime.languages().ask(query, [slot](lsp::Answer answer) {
    const std::lock_guard lock(slot->mutex);
    slot->answer = std::move(answer);
    slot->filled.notify_all();
  });
  const auto limit =
      std::max<std::chrono::milliseconds>(shortest_query_wait, context.runtime.config()->lsp.wait);
  std::unique_lock lock(slot->mutex);
  slot->filled.wait_for(lock, context.stop, limit, [&] { return slot->answer.has_value(); });
  std::optional<lsp::Answer> answer = std::move(slot->answer);
  if (!answer) throw Error("The language server has not answered yet. Use file_search for now.");
  if (!answer->failure.empty()) throw Error("{}", answer->failure);
  return *std::move(answer);
}

[[noreturn]] void refuse_unsaved(const File& file) {
  throw Error(
      "Nothing changed: {} is not as the language server has it. It may have unsaved edits, a "
      "conflict or an encoding other than Unicode. Use the file tools.",
      file.name);
}

/// Models count columns badly, so they name the symbol and at most its line.
lsp::Position find_symbol(const ToolContext& context, const File& file, const std::string& symbol,
                          std::optional<std::int64_t> line) {
  const Content content = read_existing(context, context.workspace.lock().draft(), file);
  if (context.workspace.lock().draft().read_unsaved(file.place) || content.is_for_redo)
    refuse_unsaved(file);
  const std::string text = lsp::text_for_server(content.body());
  const std::vector<std::string_view> lines = split_lines(text);
  // A guess must not tell the model what a mask hides.
  const bool is_shown = lsp::find_word(content.shown.text(), symbol).has_value();
  for (size_t index = 0; is_shown && index < lines.size(); ++index) {
    if (line && static_cast<size_t>(*line) != index + 1) continue;
    if (const auto offset = lsp::find_word(lines[index], symbol))
      return {index, lsp::utf16_length(lines[index].substr(0, *offset))};
  }
  throw Error("{} has no {}{}.", file.name, shorten(symbol, quoted_code_limit),
              line ? fmt::format(" on line {}", *line) : "");
}

/// Returns nothing for a place that the model may not know of.
std::optional<std::string> describe_place(const ToolContext& context, const Grant& grant,
                                          const lsp::Location& location, const lsp::Texts& texts) {
  const size_t line = location.range.start.line;
  if (location.path.empty() || !grant.may_show(policy::Act::search, location.path) ||
      sandbox::is_within_any(location.path, context.jail.hidden()))
    return std::nullopt;
  if (!sandbox::is_within_any(location.path, context.jail.roots()))
    return fmt::format("{}:{}: {}", location.path, line + 1, location.text);
  const auto text = texts.find(location.path);
  if (text == texts.end()) return std::nullopt;
  const std::string shown = context.secrets.mask(
      location.text.empty() ? trim(lsp::line_at(text->second, line)) : location.text);
  return fmt::format(
      "{}:{}: {}", context.jail.display(context.jail.resolve(location.path, sandbox::Intent::read)),
      line + 1, shorten(shown, quoted_code_limit));
}

std::string describe_missed_uses(const ToolContext& context, const Grant& grant,
                                 const lsp::Answer& answer) {
  std::string closed =
      answer.may_miss_closed_uses ? "\nFiles that are closed to you were not searched." : "";
  std::vector<std::string> names;
  for (const std::string& path : answer.other_mentions) {
    if (grant.may_show(policy::Act::search, path))
      names.push_back(context.jail.display(context.jail.resolve(path, sandbox::Intent::read)));
  }
  if (names.empty()) return closed;
  return fmt::format("\nThe server does not take the same name for this symbol in: {}{}",
                     fmt::join(names, ", "), closed);
}

Result list_places(const ToolContext& context, const Grant& grant, const lsp::Answer& answer) {
  for (const auto& [path, content] : answer.texts) {
    context.secrets.add(secrets::secrets_in_file(path, content));
  }
  std::string text;
  size_t count = 0;
  for (const lsp::Location& location : answer.locations) {
    const auto place = describe_place(context, grant, location, answer.texts);
    if (place && ++count <= listed_places_limit) text += visible_line(*place) + "\n";
  }
  if (count > listed_places_limit)
    text += fmt::format("and {} more\n", count - listed_places_limit);
  text += describe_missed_uses(context, grant, answer);
  return {.text = count == 0 ? "The language server found nothing." : text,
          .summary = count_of(count, "place")};
}

std::vector<RenamedFile> files_of_rename(const ToolContext& context, const lsp::Answer& answer) {
  std::vector<RenamedFile> files;
  for (const lsp::Location& edit : answer.locations) {
    if (!answer.texts.contains(edit.path))
      throw Error("Nothing changed: the rename would edit a file that is closed to you.");
    if (files.empty() || files.back().file.absolute_path != edit.path) {
      files.push_back({file_at(context.jail.resolve(edit.path, sandbox::Intent::write), context),
                       answer.texts.at(edit.path)});
    }
    files.back().edits.push_back(edit);
  }
  if (files.empty()) throw Error("Nothing changed: the language server cannot rename that.");
  return files;
}

std::vector<PatchedFile> renamed_texts(const ToolContext& context, const changes::Draft& draft,
                                       const std::vector<RenamedFile>& files) {
  std::vector<PatchedFile> patched;
  for (const auto& [file, known_text, edits] : files) {
    const Content content = read_existing(context, draft, file);
    if (content.is_for_redo || content.body() != known_text) refuse_unsaved(file);
    const bool has_bom = content.text && content.text->starts_with(byte_order_mark);
    const std::string after =
        std::string(has_bom ? byte_order_mark : "") + lsp::with_edits(known_text, edits);
    const std::string heading = files.size() > 1 ? "Edit " + file.name : "";
    patched.push_back({.file = file,
                       .proposal = propose_text(content, after, ""),
                       .edit = Edit{content.text, after, file.absolute_path, heading}});
  }
  return patched;
}

std::vector<Edit> edits_of_rename(const std::vector<PatchedFile>& files) {
  std::vector<Edit> edits;
  for (const PatchedFile& file : files) {
    if (file.edit) edits.push_back(*file.edit);
  }
  return edits;
}

Result run_rename(ToolContext& context, const std::vector<RenamedFile>& files) {
  std::vector<PatchedFile> patched;
  {
    const workspace::LockedWorkspace locked = context.workspace.lock();
    patched = renamed_texts(context, locked.draft(), files);
    write_patched_files(locked.draft(), patched);
  }
  for (const PatchedFile& each : patched) {
    if (each.proposal) note_written(context, each.file, *each.proposal);
  }
  std::string report = "Renamed it:";
  for (const RenamedFile& each : files) {
    report += fmt::format("\n{}: {}", each.file.name, count_of(each.edits.size(), "place"));
  }
  return result_of_edits(std::move(report), edits_of_rename(patched));
}

/// The server is asked now, since the policy has to judge each file that the rename would write.
Action prepare_rename(ToolContext& context, const lsp::Query& query) {
  const lsp::Answer answer = ask_language_server(context, query);
  const std::vector<RenamedFile> files = files_of_rename(context, answer);
  const std::string& first = files.front().file.absolute_path;
  Action action{
      .card = Card{Kind::edit, fmt::format("Rename {} to {}", query.symbol, query.new_name), first},
      .request = policy::Request{policy::Act::write, first},
      .run =
          [files, answer, &context](const Grant& grant) {
            const std::string remark = describe_missed_uses(context, grant, answer);
            Result result = run_rename(context, files);
            result.text += remark;
            return result;
          },
      .preview =
          [files, &context] {
            return edits_of_rename(renamed_texts(context, context.workspace.lock().draft(), files));
          }};
  for (const RenamedFile& each : files) {
    const Json as_edit = {
        {"path", each.file.name}, {"old_text", query.symbol}, {"new_text", query.new_name}};
    action.parts.push_back({policy::Request{policy::Act::write, each.file.absolute_path},
                            model::ToolCall{.name = "file_edit", .arguments = dump_json(as_edit)}});
  }
  return action;
}

/// A server that can run the project's code needs the same leave as a command.
void authorize_server(const ToolContext& context, const File& file) {
  context.authorize(read_before_edit(file));
  lsp::Servers& servers = context.runtime.languages();
  const auto request = servers.needed_approval(file.absolute_path);
  if (!request) return;
  context.authorize(
      {Card{Kind::execute, request->subject, context.jail.roots().front()}, *request});
  servers.approve(file.absolute_path);
}

Action prepare_code(const Arguments& arguments, ToolContext& context) {
  const auto action = arguments.choice("action", code_actions);
  if (!action) throw Error("The argument action is missing.");
  const File file =
      file_at(context.jail.resolve(arguments.text("path"), sandbox::Intent::read), context);
  const bool is_listing = action == CodeAction::symbols;
  lsp::Query query{.ask = asks_by_action[static_cast<size_t>(*action)], .path = file.absolute_path};
  query.symbol =
      is_listing ? arguments.optional_text("symbol").value_or("") : arguments.text("symbol");
  if (action == CodeAction::rename) query.new_name = arguments.text("new_name");
  if (!secrets::masks_in(query.new_name).empty()) throw Error("A mask cannot be a name.");
  const auto line = arguments.number("line", 1, std::numeric_limits<std::int32_t>::max());
  authorize_server(context, file);
  if (!is_listing) query.position = find_symbol(context, file, query.symbol, line);
  if (action == CodeAction::rename) return prepare_rename(context, query);
  const std::string subject = query.symbol.empty() ? file.name : query.symbol;
  return {.card = Card{Kind::search, fmt::format("Find the {} of {}", name_of(*action), subject),
                       file.absolute_path},
          .request = policy::Request{policy::Act::search, file.absolute_path},
          .run = [&context, query](const Grant& grant) {
            return list_places(context, grant, ask_language_server(context, query));
          }};
}

}  // namespace

Tool code_symbol_tool() {
  return {{"code_symbol",
           "Ask a language server about `symbol` on `line`. `symbols` outlines the file, or finds "
           "`symbol` anywhere.",
           R"({"type": "object", "required": ["action", "path"], "properties": {
               "action": {"type": "string", "enum": ["definition", "references", "symbols", "rename"]},
               "path": {"type": "string"}, "symbol": {"type": "string"}, "line": {"type": "integer"},
               "new_name": {"type": "string"}}})"},
          prepare_code};
}

}  // namespace galley::tools
