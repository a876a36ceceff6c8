#include "client_codec.hpp"

#include <algorithm>
#include <map>

#include "galley/protocol/json_fields.hpp"

namespace galley::acp::client {
namespace {

template <typename Value>
std::optional<Value> named(const std::map<std::string, Value>& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

std::optional<ToolKind> kind_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  static const std::map<std::string, ToolKind> kinds = {
      {"read", ToolKind::read},     {"edit", ToolKind::edit},
      {"delete", ToolKind::remove}, {"move", ToolKind::move},
      {"search", ToolKind::search}, {"execute", ToolKind::execute},
      {"fetch", ToolKind::fetch},   {"switch_mode", ToolKind::switch_mode}};
  return named(kinds, name).value_or(ToolKind::other);
}

std::optional<ToolStatus> status_named(const std::string& name) {
  static const std::map<std::string, ToolStatus> statuses = {
      {"pending", ToolStatus::pending},
      {"in_progress", ToolStatus::in_progress},
      {"completed", ToolStatus::completed},
      {"failed", ToolStatus::failed}};
  return named(statuses, name);
}

/// ACP does not say what a call's input and output hold, so each agent has names of its own.
std::string first_text_in(const Json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (std::string text = text_in(object, key); !text.empty()) return text;
  }
  return "";
}

std::string text_of_block(const Json& block) {
  const std::string type = text_in(block, "type");
  if (type == "text") return text_in(block, "text");
  if (type == "resource_link") return text_in(block, "uri");
  if (type == "resource") return text_in(block, "resource", "text");
  return type.empty() ? "" : "[" + type + "]";
}

std::string quoted_for_shell(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n'\"\\$`;&|<>(){}*?[#~!") == std::string::npos)
    return word;
  std::string text = "'";
  for (const char byte : word) {
    text += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  }
  return text + "'";
}

/// A command is a script, or a list of words that may only hand a script to a shell.
std::string command_in(const Json& input) {
  const Json& words = list_in(input, "command");
  if (words.empty()) return first_text_in(input, {"command", "cmd"});
  if (!std::ranges::all_of(words, [](const Json& word) { return word.is_string(); })) return "";
  const std::string first = words[0];
  const std::string program = first.substr(first.rfind('/') + 1);
  const bool is_shell = program == "sh" || program == "bash" || program == "zsh";
  if (is_shell && words.size() == 3 && (words[1] == "-c" || words[1] == "-lc")) return words[2];
  std::string script;
  for (const Json& word : words) {
    script += (script.empty() ? "" : " ") + quoted_for_shell(word);
  }
  return script;
}

void read_call_content(const Json& content, CallUpdate& update) {
  for (const Json& item : content) {
    const std::string type = text_in(item, "type");
    if (type == "content") {
      const std::string earlier = update.text ? *update.text + "\n" : "";
      update.text = earlier + text_of_block(member(item, "content"));
    } else if (type == "diff") {
      Diff diff{.path = text_in(item, "path"), .new_text = text_in(item, "newText")};
      if (member(item, "oldText").is_string()) diff.old_text = text_in(item, "oldText");
      update.diffs.push_back(std::move(diff));
    }
  }
}

std::vector<Choice> choices_in(const Json& list, const char* id_key, const char* name_key) {
  std::vector<Choice> choices;
  for (const Json& item : list) {
    if (item.is_string()) {
      choices.push_back({item, item, ""});
    } else if (member(item, id_key).is_string()) {
      choices.push_back({text_in(item, id_key), first_text_in(item, {name_key, id_key}),
                         text_in(item, "description")});
    }
    // A config option's choices may come in groups.
    std::ranges::move(choices_in(list_in(item, "options"), id_key, name_key),
                      std::back_inserter(choices));
  }
  return choices;
}

PlanUpdate decode_plan(const Json& update) {
  PlanUpdate plan;
  for (const Json& entry : list_in(update, "entries")) {
    plan.entries.push_back({text_in(entry, "content"),
                            status_named(text_in(entry, "status")).value_or(ToolStatus::pending)});
  }
  return plan;
}

UsageUpdate decode_usage(const Json& update) {
  UsageUpdate usage{.used = galley::count_in(update, "used"),
                    .size = galley::count_in(update, "size")};
  const Json& amount = member(update, "cost", "amount");
  if (amount.is_number() && text_in(update, "cost", "currency") == "USD")
    usage.cost = std::clamp(amount.get<double>(), 0.0, 1e9);
  return usage;
}

CommandsUpdate decode_commands(const Json& update) {
  CommandsUpdate listed;
  for (const Json& command : list_in(update, "availableCommands")) {
    listed.commands.push_back({text_in(command, "name"), text_in(command, "description"),
                               text_in(command, "input", "hint")});
  }
  return listed;
}

FormField decode_form_field(const std::string& key, const Json& property) {
  using Type = FormField::Type;
  static const std::map<std::string, Type> types = {{"number", Type::number},
                                                    {"integer", Type::integer},
                                                    {"boolean", Type::boolean},
                                                    {"array", Type::list}};
  FormField field{.key = key,
                  .label = first_text_in(property, {"description", "title"}),
                  .type = named(types, text_in(property, "type")).value_or(Type::text)};
  const Json& values = field.type == Type::list ? member(property, "items") : property;
  for (const char* list : {"enum", "oneOf", "anyOf"}) {
    if (field.choices.empty()) field.choices = choices_in(list_in(values, list), "const", "title");
  }
  if (field.type == Type::boolean) field.choices = {{"true", "Yes", ""}, {"false", "No", ""}};
  return field;
}

}  // namespace

Capabilities decode_capabilities(const Json& result) {
  const Json& offered = member(result, "agentCapabilities");
  const Json& sessions = member(offered, "sessionCapabilities");
  return {.loads_sessions = member(offered, "loadSession") == true,
          .resumes_sessions = member(sessions, "resume").is_object(),
          .takes_images = member(offered, "promptCapabilities", "image") == true,
          .takes_more_folders = member(sessions, "additionalDirectories").is_object()};
}

std::vector<Option> decode_options(const Json& message) {
  std::vector<Option> options;
  for (const Json& given : list_in(message, "configOptions")) {
    if (text_in(given, "type") != "select") continue;
    ConfigOption shown{text_in(given, "id"), text_in(given, "name"), text_in(given, "category"),
                       text_in(given, "currentValue"),
                       choices_in(list_in(given, "options"), "value", "name")};
    options.push_back({std::move(shown)});
  }
  const auto add_older = [&](const ConfigOption& older, Option::Method method) {
    const auto replaces_it = [&](const Option& option) {
      return option.shown.id == older.id || option.shown.category == older.category;
    };
    if (!older.choices.empty() && std::ranges::none_of(options, replaces_it))
      options.push_back({older, method});
  };
  add_older({"mode", "Mode", "mode", text_in(message, "modes", "currentModeId"),
             choices_in(list_in(message, "modes", "availableModes"), "id", "name")},
            Option::Method::set_mode);
  add_older({"model", "Model", "model", text_in(message, "models", "currentModelId"),
             choices_in(list_in(message, "models", "availableModels"), "modelId", "name")},
            Option::Method::set_model);
  return options;
}

CallUpdate decode_call(const Json& call) {
  CallUpdate update{.id = text_in(call, "toolCallId"),
                    .title = text_in(call, "title"),
                    .kind = kind_named(text_in(call, "kind")),
                    .status = status_named(text_in(call, "status"))};
  read_call_content(list_in(call, "content"), update);
  update.more_output = text_in(call, "_meta", "terminal_output", "data") +
                       text_in(call, "_meta", "terminal_output_delta", "data");
  const Json& output = member(call, "rawOutput");
  const std::string raw = output.is_string()
                              ? output.get<std::string>()
                              : first_text_in(output, {"formatted_output", "output", "error"});
  if (!update.text && !raw.empty()) update.text = raw;

  const Json& input = member(call, "rawInput");
  if (!input.empty()) update.input = dump_json(input);
  update.command = command_in(input);
  update.url = text_in(input, "url");
  for (const Json& location : list_in(call, "locations")) {
    update.paths.push_back(text_in(location, "path"));
  }
  for (const Diff& diff : update.diffs) {
    update.paths.push_back(diff.path);
  }
  update.paths.push_back(first_text_in(input, {"file_path", "filePath", "filepath", "path"}));
  std::erase(update.paths, "");
  return update;
}

std::optional<Update> decode_update(const Json& update) {
  const std::string kind = text_in(update, "sessionUpdate");
  if (kind == "agent_message_chunk" || kind == "agent_thought_chunk")
    return Text{text_of_block(member(update, "content")), kind == "agent_thought_chunk"};
  if (kind == "tool_call" || kind == "tool_call_update") return decode_call(update);
  if (kind == "plan") return decode_plan(update);
  if (kind == "usage_update") return decode_usage(update);
  if (kind == "current_mode_update") return ModeUpdate{text_in(update, "currentModeId")};
  if (kind == "config_option_update") return OptionsUpdate{decode_options(update)};
  if (kind == "available_commands_update") return decode_commands(update);
  return std::nullopt;
}

PromptResult decode_prompt_result(const Json& result) {
  static const std::map<std::string, StopReason> reasons = {
      {"max_tokens", StopReason::max_tokens},
      {"max_turn_requests", StopReason::max_turn_requests},
      {"refusal", StopReason::refusal},
      {"cancelled", StopReason::cancelled}};
  const auto tokens = [&](const char* key) { return galley::count_in(result, "usage", key); };
  return {.reason = named(reasons, text_in(result, "stopReason")).value_or(StopReason::end_turn),
          .input = tokens("inputTokens") + tokens("cachedReadTokens") + tokens("cachedWriteTokens"),
          .cached = tokens("cachedReadTokens"),
          .output = tokens("outputTokens")};
}

std::vector<FormField> decode_form_fields(const Json& schema) {
  std::vector<FormField> fields;
  const Json& required = list_in(schema, "required");
  const Json& properties = member(schema, "properties");
  if (!properties.is_object()) return fields;
  for (const auto& property : properties.items()) {
    fields.push_back(decode_form_field(property.key(), property.value()));
    fields.back().is_required = std::count(required.begin(), required.end(), property.key()) > 0;
  }
  return fields;
}

Json encode_form_values(const std::vector<FormField>& fields, const FormRequest::Values& values) {
  Json content = Json::object();
  for (const FormField& field : fields) {
    const auto found = values.find(field.key);
    if (found == values.end() || found->second.empty()) continue;
    const std::string& first = found->second.front();
    if (field.type == FormField::Type::list) {
      content[field.key] = found->second;
    } else if (field.type == FormField::Type::text) {
      content[field.key] = first;
    } else {
      const Json parsed = parse_or_null(first);
      content[field.key] = parsed.is_number() || parsed.is_boolean() ? parsed : Json(first);
    }
  }
  return content;
}

}  // namespace galley::acp::client
