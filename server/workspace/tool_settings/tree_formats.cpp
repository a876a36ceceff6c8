#include <nlohmann/json.hpp>
#include <toml++/toml.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "config/parse_toml.hpp"
#include "galley/sandbox/error.hpp"
#include "workspace/tool_settings/formats.hpp"

namespace galley::workspace {
namespace {

using sandbox::SettingRole;

/// An alias can repeat a part of a YAML file any number of times.
constexpr size_t yaml_node_limit = 100'000;

/// All below a source of credentials goes with it, so its members are filtered under its name.
SettingKey member_key(const SettingKey& key, const std::string& name,
                      const SettingsFilter& filter) {
  return filter.role_of(key) == SettingRole::credential_source ? key : key_below(key, name);
}

/// Returns whether the node stays.
bool filter_toml_node(toml::node& node, const SettingKey& key, SettingsFilter& filter) {
  if (toml::table* table = node.as_table()) {
    const bool had_value = table->contains("value");
    for (auto member = table->begin(); member != table->end();) {
      const std::string name(member->first.str());
      const bool stays = filter_toml_node(member->second, member_key(key, name, filter), filter) &&
                         filter.without_credentials(name) == name;
      member = stays ? std::next(member) : table->erase(member);
    }
    // Cargo's `NAME = { value = "...", force = true }` is an error without its value.
    return had_value == table->contains("value");
  }
  if (toml::array* array = node.as_array()) {
    const bool was_empty = array->empty();
    for (auto item = array->begin(); item != array->end();) {
      item = filter_toml_node(*item, key, filter) ? std::next(item) : array->erase(item);
    }
    return was_empty || !array->empty();
  }
  if (const auto* number = node.as_integer())
    return filter.filter(key, std::to_string(number->get())).has_value();
  auto* text = node.as_string();
  if (text == nullptr) return true;
  const auto kept = filter.filter(key, text->get());
  if (kept) *text = *kept;
  return kept.has_value();
}

bool filter_json_node(nlohmann::ordered_json& node, const SettingKey& key, size_t depth,
                      SettingsFilter& filter) {
  if (depth > 64) throw Error("it is nested too deeply");
  if (node.is_structured()) {
    for (auto member = node.begin(); member != node.end();) {
      const SettingKey below = node.is_object() ? member_key(key, member.key(), filter) : key;
      const bool stays = filter_json_node(*member, below, depth + 1, filter);
      member = stays ? std::next(member) : node.erase(member);
    }
    return true;
  }
  if (!node.is_string()) return !node.is_number() || filter.filter(key, node.dump()).has_value();
  const auto kept = filter.filter(key, node.get<std::string>());
  if (kept) node = *kept;
  return kept.has_value();
}

class YamlFilter {
 public:
  explicit YamlFilter(SettingsFilter& filter) : filter_(filter) {}

  std::string text_of(const YAML::Node& top) && {
    write_map(top, {}, 0);
    return std::string(out_.c_str()) + '\n';
  }

 private:
  /// Writes a node after its name, if it has one, unless the filter drops it.
  void write(const std::optional<std::string>& name, const YAML::Node& node, const SettingKey& key,
             size_t depth) {
    if (++nodes_ > yaml_node_limit || depth > 64) throw Error("its aliases repeat too much");
    const auto scalar = node.IsScalar() ? filter_.filter(key, node.Scalar()) : std::nullopt;
    if (node.IsScalar() && !scalar) return;
    if (name) out_ << YAML::Key << *name << YAML::Value;
    if (node.IsMap()) {
      write_map(node, key, depth);
    } else if (node.IsSequence()) {
      out_ << YAML::BeginSeq;
      for (const YAML::Node& item : node) {
        write(std::nullopt, item, key, depth + 1);
      }
      out_ << YAML::EndSeq;
    } else if (scalar) {
      // The tag "!" marks text that was in quotes, and so is no number or boolean.
      if (node.Tag() == "!") out_ << YAML::DoubleQuoted;
      out_ << *scalar;
    } else {
      out_ << YAML::Null;
    }
  }

  void write_map(const YAML::Node& map, const SettingKey& key, size_t depth) {
    out_ << YAML::BeginMap;
    for (const auto& member : map) {
      const std::string name = filter_.without_credentials(member.first.Scalar());
      write(name, member.second, member_key(key, name, filter_), depth + 1);
    }
    out_ << YAML::EndMap;
  }

  SettingsFilter& filter_;
  YAML::Emitter out_;
  size_t nodes_ = 0;
};

/// Returns a map, or a null node for a file that has no settings.
YAML::Node parse_yaml_settings(const std::string& bytes) {
  try {
    const YAML::Node top = YAML::Load(settings_text(bytes));
    if (!top.IsMap() && !top.IsNull()) throw Error("it is not a YAML map of settings");
    return top;
  } catch (const YAML::Exception& failure) {
    throw Error("line {} is not valid YAML", failure.mark.line + 1);
  }
}

}  // namespace

std::string filter_toml(const std::string& bytes, SettingsFilter& filter) {
  const std::string text = settings_text(bytes);
  toml::table table;
  try {
    // A comment may be in a legacy encoding.
    table = config::parse_toml(to_utf8(text));
  } catch (const toml::parse_error& failure) {
    throw Error("line {} is not valid TOML", failure.source().begin.line);
  }
  filter_toml_node(table, {}, filter);
  std::ostringstream kept;
  kept << table << '\n';
  return kept.str();
}

std::string filter_json(const std::string& bytes, SettingsFilter& filter) {
  auto top = nlohmann::ordered_json::parse(settings_text(bytes), nullptr, false, true);
  if (!top.is_object()) throw Error("it is not a valid JSON object");
  filter_json_node(top, {}, 0, filter);
  return top.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

std::string filter_yaml(const std::string& bytes, SettingsFilter& filter) {
  const YAML::Node top = parse_yaml_settings(bytes);
  return top.IsNull() ? "" : YamlFilter(filter).text_of(top);
}

std::string filter_gem_credentials(const std::string& bytes, SettingsFilter& filter) {
  for (const auto& member : parse_yaml_settings(bytes)) {
    filter.filter({member.first.Scalar()}, member.second.Scalar());
  }
  return "";
}

}  // namespace galley::workspace
