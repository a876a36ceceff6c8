#include "conversation/event.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "galley/protocol/json.hpp"
#include "galley/sandbox/error.hpp"

// These names of fields and kinds are a stored format. A missing field takes its default.
// NOLINTNEXTLINE(misc-const-correctness): the variable is the library's.
#define GALLEY_STORED(...) NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(__VA_ARGS__)

namespace galley {

GALLEY_STORED(LineSpan, first, last)
GALLEY_STORED(LineAnchor, span, lines, above, below, copies, neighbours_of_copy)

}  // namespace galley

namespace galley::model {

NLOHMANN_JSON_SERIALIZE_ENUM(Role, {{Role::user, "user"},
                                    {Role::assistant, "assistant"},
                                    {Role::tool, "tool"}})
GALLEY_STORED(ToolCall, id, name, arguments)
GALLEY_STORED(Image, type, base64)
GALLEY_STORED(ProviderState, source, data)
GALLEY_STORED(Usage, input, cached, output, cache_written, cost, priced_tokens)

/// By hand, since most messages have few of the fields.
static void to_json(Json& json, const Message& message) {
  json = {{"role", message.role}, {"text", message.text}};
  if (!message.calls.empty()) json["calls"] = message.calls;
  if (!message.call_id.empty()) json["call_id"] = message.call_id;
  if (!message.images.empty()) json["images"] = message.images;
  if (!message.provider_state.source.empty()) json["echo"] = message.provider_state;
  if (message.is_failure) json["failed"] = true;
}

static void from_json(const Json& json, Message& message) {
  message = {.role = json.at("role"),
             .text = json.at("text"),
             .calls = json.value("calls", message.calls),
             .call_id = json.value("call_id", ""),
             .images = json.value("images", message.images),
             .provider_state = json.value("echo", ProviderState()),
             .is_failure = json.value("failed", false)};
}

}  // namespace galley::model

namespace galley::tools {

NLOHMANN_JSON_SERIALIZE_ENUM(Kind, {{Kind::other, "other"},
                                    {Kind::read, "read"},
                                    {Kind::edit, "edit"},
                                    {Kind::search, "search"},
                                    {Kind::execute, "execute"},
                                    {Kind::fetch, "fetch"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Progress, {{Progress::pending, "pending"},
                                        {Progress::in_progress, "in_progress"},
                                        {Progress::completed, "completed"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Severity, {{Severity::note, "note"},
                                        {Severity::warning, "warning"},
                                        {Severity::error, "error"}})
GALLEY_STORED(Card, kind, title, path)
GALLEY_STORED(Todo, text, progress)
GALLEY_STORED(Finding, number, path, line, end_line, severity, explanation, fix, anchor)

static void to_json(Json& json, const Result& result) {
  json = {{"text", result.text}, {"failed", result.failed}, {"summary", result.summary}};
  if (result.todos) json["todos"] = *result.todos;
  if (result.finding) json["finding"] = *result.finding;
}

static void from_json(const Json& json, Result& result) {
  result = {.text = json.at("text"), .failed = json.at("failed"), .summary = json.at("summary")};
  if (json.contains("todos")) result.todos = json["todos"].get<std::vector<Todo>>();
  if (json.contains("finding")) result.finding = json["finding"].get<Finding>();
}

}  // namespace galley::tools

namespace galley::conversation {

GALLEY_STORED(Prompted, typed, task, begins_turn, checkpoint, is_in_review_mode, has_images)
GALLEY_STORED(Said, message, usage, is_cut_short)
GALLEY_STORED(Called, tool, card, result, seen, further_seen)
GALLEY_STORED(Noticed, text)
GALLEY_STORED(SystemNote, text, notes, tool_advice)
GALLEY_STORED(PinnedNote, key, text, reversal)
GALLEY_STORED(ReviewNote, id, text, heading, path, anchor, reversal)
GALLEY_STORED(ReviewNoteEdited, id, text)
GALLEY_STORED(FindingClosed, number, fix, is_removal)
GALLEY_STORED(Unpinned, reversal)
GALLEY_STORED(Compacted, messages, usage)
GALLEY_STORED(SystemPromptChanged, hash)
GALLEY_STORED(NetworkRefused, destination)
GALLEY_STORED(Spent, usage)
GALLEY_STORED(Instructions, folder, files, text)
GALLEY_STORED(Instructed, instructions)
GALLEY_STORED(Planned, awaits_answer)
NLOHMANN_JSON_SERIALIZE_ENUM(LeftOut::Part, {{LeftOut::Part::images, "images"},
                                             {LeftOut::Part::text, "text"},
                                             {LeftOut::Part::text_and_notes, "text_and_notes"}})
GALLEY_STORED(LeftOut, distances, part, reason)
GALLEY_STORED(GuestLinked, guest, id, owner, cost)
GALLEY_STORED(GuestOptionChosen, guest, id, value)

static void to_json(Json& json, const TurnFinished& /*event*/) {
  json = Json::object();
}

static void from_json(const Json& /*json*/, TurnFinished& /*event*/) {}

static void to_json(Json& json, const ReviewBegan& /*event*/) {
  json = Json::object();
}

static void from_json(const Json& /*json*/, ReviewBegan& /*event*/) {}

namespace {

struct Format {
  std::string_view kind;
  Event (*decode)(const Json&);
};

template <typename T>
Event decode_as(const Json& json) {
  return json.get<T>();
}

/// In the order of `Event`. Released stores hold these names, so they never change.
constexpr std::array<Format, std::variant_size_v<Event>> formats = {{
    {"prompted", decode_as<Prompted>},
    {"said", decode_as<Said>},
    {"called", decode_as<Called>},
    {"noticed", decode_as<Noticed>},
    {"aside", decode_as<SystemNote>},
    {"memo", decode_as<PinnedNote>},
    {"compacted", decode_as<Compacted>},
    {"briefed", decode_as<SystemPromptChanged>},
    {"review_began", decode_as<ReviewBegan>},
    {"network_refused", decode_as<NetworkRefused>},
    {"spent", decode_as<Spent>},
    {"unpinned", decode_as<Unpinned>},
    {"instructed", decode_as<Instructed>},
    {"planned", decode_as<Planned>},
    {"review_note", decode_as<ReviewNote>},
    {"review_note_edited", decode_as<ReviewNoteEdited>},
    {"finding_closed", decode_as<FindingClosed>},
    {"left_out", decode_as<LeftOut>},
    {"guest_linked", decode_as<GuestLinked>},
    {"guest_option_chosen", decode_as<GuestOptionChosen>},
    {"turn_finished", decode_as<TurnFinished>},
}};

}  // namespace

std::string_view kind_of(const Event& event) {
  const auto* said = std::get_if<Said>(&event);
  if (said != nullptr && said->message.role != model::Role::assistant) return told_kind;
  return formats.at(event.index()).kind;
}

std::string encode(const Event& event) {
  return dump_json(std::visit([](const auto& alternative) { return Json(alternative); }, event));
}

Event decode(std::string_view kind, std::string_view data) {
  if (kind == told_kind) return decode_as<Said>(Json::parse(data));
  const auto* format = std::ranges::find(formats, kind, &Format::kind);
  if (format == formats.end()) throw Error("its kind is unknown");
  return format->decode(Json::parse(data));
}

}  // namespace galley::conversation
