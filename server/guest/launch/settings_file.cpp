#include "guest/launch/settings_file.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "config/parse_toml.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "guest/launch/user_paths.hpp"
#include "secrets/shapes.hpp"
#include "workspace/tool_settings/formats.hpp"

namespace galley::guest {
namespace {

using sandbox::SettingRole;

/// Returns the size of the JSON string or comment that starts the text, or else 1.
size_t size_of_json_token(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (!text.starts_with('"')) return 1;
  size_t end = 1;
  while (end < text.size() && text[end] != '"') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

/// Removes comments and trailing commas, of which the JSON library accepts only the first.
std::string to_plain_json(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, size_of_json_token(text));
    text.remove_prefix(token.size());
    if (token.starts_with("//") || token.starts_with("/*") || trim(token).empty()) continue;
    if ((token == "}" || token == "]") && plain.ends_with(',')) plain.pop_back();
    plain += token;
  }
  return plain.empty() ? "{}" : plain;
}

void add_as_toml(toml::array& items, const Json& value) {
  if (value.is_string()) items.push_back(value.get<std::string>());
  if (value.is_boolean()) items.push_back(value.get<bool>());
  if (value.is_number_integer()) items.push_back(value.get<std::int64_t>());
  if (value.is_number_float()) items.push_back(value.get<double>());
  if (!value.is_structured()) return;
  toml::array members;
  toml::table table;
  for (const auto& member : value.items()) {
    if (member.value().is_null()) continue;
    add_as_toml(members, member.value());
    if (value.is_object()) table.insert(member.key(), std::move(members.back()));
  }
  if (value.is_object()) {
    items.push_back(std::move(table));
  } else {
    items.push_back(std::move(members));
  }
}

bool is_option_for_secret(const Json& word) {
  if (!word.is_string()) return false;
  const auto& text = word.get_ref<const std::string&>();
  const bool is_bare_option = text.starts_with('-') && text.find('=') == std::string::npos;
  return is_bare_option && (text == "-H" || text == "--header" || sandbox::is_secret_name(text));
}

bool looks_like_secret(const Json& value) {
  return value.is_string() && secrets::secret_in(value.get_ref<const std::string&>(), "", {});
}

/// Removes what no setting's name gives away, such as the word after `--api-key` in a command.
void remove_unnamed_secrets(Json& node) {
  for (auto member = node.begin(); node.is_structured() && member != node.end();) {
    const bool is_option =
        node.is_array() && is_option_for_secret(*member) && std::next(member) != node.end();
    if (is_option) member = node.erase(member);
    if (is_option || looks_like_secret(*member)) {
      member = node.erase(member);
    } else {
      remove_unnamed_secrets(*member++);
    }
  }
}

std::vector<sandbox::SettingRule> rules_for(const config::GuestFiles& files) {
  // To lose a rule such as `"*.env": "deny"` would loosen the guest.
  std::vector<sandbox::SettingRule> rules;
  for (const char* pattern :
       {"permission*", "*.permission*", "keybinds*", "*token_limit", "*tokens", "*.env_key"}) {
    rules.push_back({pattern, SettingRole::plain});
  }
  for (const char* pattern : {"env", "*.env", "*.environment", "*headers"}) {
    rules.push_back({pattern, SettingRole::credential_source});
  }
  for (const std::string& pattern : files.dropped_settings) {
    rules.push_back({pattern.c_str(), SettingRole::credential_source});
  }
  return rules;
}

/// Whoever edits a list means its items, so those that the guest has added stay.
void apply_list_changes(Json& list, const Json& before, const Json& after) {
  Json merged = after;
  for (const Json& item : list) {
    const auto has_item = [&](const Json& items) {
      return std::find(items.begin(), items.end(), item) != items.end();
    };
    if (!has_item(before) && !has_item(after)) merged.push_back(item);
  }
  list = std::move(merged);
}

}  // namespace

Json parse_settings(const std::string& name, const std::string& bytes) {
  const std::string text = to_utf8(workspace::settings_text(bytes));
  try {
    std::ostringstream converted;
    if (name.ends_with(".toml")) converted << toml::json_formatter(config::parse_toml(text));
    Json settings = parse_json(name.ends_with(".toml") ? converted.str() : to_plain_json(text));
    if (!settings.is_object()) throw Error("it is not a JSON object");
    return settings;
  } catch (const toml::parse_error& failure) {
    throw Error("line {} is not valid TOML", failure.source().begin.line);
  } catch (const JsonError&) {
    throw Error("it is not valid JSON");
  }
}

std::string format_settings(const std::string& name, const Json& settings) {
  if (!name.ends_with(".toml")) return settings.dump(2) + '\n';
  toml::array holder;
  add_as_toml(holder, settings);
  std::ostringstream text;
  text << *holder.front().as_table() << '\n';
  return text.str();
}

Json read_user_settings(const config::GuestFiles& files) {
  Json all = Json::object();
  for (const std::string& name : files.settings) {
    try {
      const auto bytes = sandbox::read_settings_file(sandbox::join(user_folder_of(files), name));
      if (bytes) all.merge_patch(parse_settings(name, *bytes));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the import reports it.
    }
  }
  return all;
}

std::set<std::string> remove_credentials(Json& settings, const config::GuestFiles& files) {
  const sandbox::SettingsContext context;
  const std::vector<sandbox::SettingRule> rules = rules_for(files);
  sandbox::SettingsFilter filter(context, "", "", rules);
  Json kept = settings;
  remove_unnamed_secrets(kept);
  kept = parse_json(workspace::filter_json(kept.dump(), filter));
  std::set<std::string> reduced;
  for (const auto& member : settings.items()) {
    if (kept.value(member.key(), Json()) != member.value())
      reduced.insert(visible_line(member.key()));
  }
  settings = std::move(kept);
  return reduced;
}

void apply_changes(Json& settings, const Json& before, const Json& after) {
  Json all = before;
  all.update(after);
  for (const auto& member : all.items()) {
    const std::string& name = member.key();
    const Json old_value = before.value(name, Json());
    const Json new_value = after.value(name, Json());
    const Json current = settings.value(name, Json());
    if (old_value == new_value) continue;
    const auto fits = [&](const Json& value) {
      return value.is_null() || value.type() == current.type();
    };
    if (current != old_value && current.is_structured() && fits(old_value) && fits(new_value)) {
      const auto or_empty = [&](const Json& value) {
        return value.is_null() ? Json(current.type()) : value;
      };
      const auto apply = current.is_object() ? apply_changes : apply_list_changes;
      apply(settings[name], or_empty(old_value), or_empty(new_value));
    } else if (!new_value.is_null()) {
      settings[name] = new_value;
    } else if (current == old_value) {
      settings.erase(name);
    }
  }
}

}  // namespace galley::guest
