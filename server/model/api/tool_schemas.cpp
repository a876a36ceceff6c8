#include "model/api/tool_schemas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "galley/protocol/json_fields.hpp"

namespace galley::model {
namespace {

/// The order is kept, since a local server makes the model write the arguments in it.
using Schema = nlohmann::ordered_json;
using Keywords = std::set<std::string_view>;

/// References that refer to each other can multiply a small schema without bound.
constexpr size_t inlined_bytes_limit = size_t{64} * 1024;
constexpr size_t reference_depth_limit = 12;
constexpr size_t property_name_limit = 64;

const Keywords json_types = {"array", "boolean", "integer", "null", "number", "object", "string"};
/// These mean nothing to a model once the references are resolved.
const Keywords bookkeeping_keywords = {"$anchor", "$comment", "$defs", "$id",
                                       "$ref",    "$schema",  "id",    "definitions"};
const Keywords subschema_keywords = {
    "additionalProperties", "contains", "else", "if", "items", "not", "propertyNames", "then"};
/// The part of Gemini's `Schema` that every server takes.
const Keywords plain_keywords = {"anyOf",      "description", "enum",     "items",
                                 "maxItems",   "maximum",     "minItems", "minimum",
                                 "properties", "required",    "type"};
/// A model can do without these, so they are not worth a remark.
const Keywords silently_dropped_keywords = {"additionalProperties", "title"};

const Schema& field(const Schema& schema, const std::string& key) {
  static const Schema missing;
  return schema.is_object() && schema.contains(key) ? schema[key] : missing;
}

/// Removes a keyword, and returns its value or else null.
Schema take_field(Schema& schema, const std::string& key) {
  Schema value = field(schema, key);
  schema.erase(key);
  return value;
}

bool has_element(const Schema& list, const Schema& value) {
  return list.is_array() && std::find(list.begin(), list.end(), value) != list.end();
}

void add_element(Schema& list, const Schema& value) {
  if (!has_element(list, value)) list.push_back(value);
}

void add_remark(Schema& schema, const std::string& remark) {
  const Schema& before = field(schema, "description");
  schema["description"] = before.is_string() ? before.get<std::string>() + " " + remark : remark;
}

void move_to_description(Schema& schema, const std::string& key) {
  if (schema.contains(key))
    add_remark(schema, fmt::format("({}: {})", key, take_field(schema, key).dump()));
}

bool has_type(const Schema& schema, const char* type) {
  return field(schema, "type") == type || has_element(field(schema, "type"), type);
}

/// Adds what `part` demands. Where both have a keyword or a property, the schema's own stays.
void merge_schema(Schema& schema, const Schema& part) {
  for (const auto& [key, value] : part.items()) {
    if (key == "required" && schema.contains(key)) {
      for (const Schema& name : value) {
        add_element(schema[key], name);
      }
    } else if (key == "properties" && schema.contains(key)) {
      for (const auto& [name, property] : value.items()) {
        schema[key].emplace(name, Schema(property));
      }
    } else {
      schema.emplace(key, Schema(value));
    }
  }
}

Schema any_of(const Schema& choices) {
  if (choices.empty()) return Schema::object();
  return choices.size() == 1 ? choices.front() : Schema{{"anyOf", choices}};
}

/// Makes a schema of any draft valid in draft 2020-12, with no references, tuples or `allOf`.
class SchemaRepairer {
 public:
  explicit SchemaRepairer(const Schema& root) : root_(root) {}

  Schema repair(const Schema& given) {
    Schema schema = Schema::object();
    if (!given.is_object()) return schema;
    for (const auto& [key, value] : given.items()) {
      Schema repaired = repair_keyword(key, value);
      const bool may_be_null = key == "const" || key == "default";
      if (!repaired.is_null() || may_be_null) schema[key] = std::move(repaired);
    }
    if (const Schema& reference = field(given, "$ref"); reference.is_string())
      merge_schema(schema, resolve(reference.get<std::string>()));
    for (const Schema& part : take_field(schema, "allOf")) {
      merge_schema(schema, part);
    }
    replace_tuple(schema);
    if (has_type(schema, "array")) schema.emplace("items", Schema::object());
    return schema;
  }

 private:
  /// Returns null for a keyword that is to be dropped.
  Schema repair_keyword(const std::string& key, const Schema& value) {
    if (bookkeeping_keywords.contains(key)) return nullptr;
    if (key == "properties" || key == "patternProperties") return repair_each_member(value);
    if (key == "items" && value.is_array()) return repair_each(value);
    if (key == "prefixItems" || key == "allOf" || key == "anyOf" || key == "oneOf")
      return repair_each(value);
    if (key == "additionalProperties" && value.is_boolean()) return value;
    if (subschema_keywords.contains(key)) return repair(value);
    if (key == "type") return valid_types(value);
    if (key == "required") return valid_names(value);
    if (key == "enum" || key == "examples") return value.is_array() ? value : Schema();
    if (key == "description" || key == "title") return value.is_string() ? value : Schema();
    if (key.starts_with("exclusiveM")) return value.is_number() ? value : Schema();
    return value;
  }

  Schema repair_each(const Schema& list) {
    Schema repaired;
    if (!list.is_array()) return repaired;
    for (const Schema& each : list) {
      repaired.push_back(repair(each));
    }
    return repaired;
  }

  Schema repair_each_member(const Schema& object) {
    Schema repaired = Schema::object();
    if (!object.is_object()) return repaired;
    for (const auto& [name, each] : object.items()) {
      repaired[name] = repair(each);
    }
    return repaired;
  }

  static Schema valid_types(const Schema& given) {
    Schema types;
    for (const Schema& type : given) {
      const std::string name = type.is_string() ? lower_case(type.get<std::string>()) : "";
      if (json_types.contains(name)) add_element(types, name);
    }
    return types.size() == 1 ? types.front() : types;
  }

  static Schema valid_names(const Schema& given) {
    Schema names;
    for (const Schema& name : given) {
      if (name.is_string()) add_element(names, name);
    }
    return names;
  }

  static void replace_tuple(Schema& schema) {
    const bool is_old_form = field(schema, "items").is_array();
    const Schema tuple = take_field(schema, is_old_form ? "items" : "prefixItems");
    schema.erase("additionalItems");
    if (tuple.is_null()) return;
    Schema kinds;
    for (const Schema& item : tuple) {
      add_element(kinds, item);
    }
    if (!field(schema, "items").empty()) add_element(kinds, schema["items"]);
    schema["items"] = any_of(kinds);
    add_remark(schema, fmt::format("(The items, in order: {})", shorten(tuple.dump(), 1000)));
  }

  /// Returns null unless the reference points into this schema.
  const Schema* target_of(const std::string& reference) const {
    if (!reference.starts_with('#')) return nullptr;
    try {
      return &root_.at(Schema::json_pointer(url_decoded(reference.substr(1))));
    } catch (const Schema::exception&) {
      return nullptr;
    }
  }

  Schema resolve(const std::string& reference) {
    const Schema* target = target_of(reference);
    if (target == nullptr) return Schema::object();
    if (inlined_bytes_ <= inlined_bytes_limit) inlined_bytes_ += target->dump().size();
    const bool is_recursive = target == &root_ || std::ranges::count(resolving_, target) > 0;
    if (is_recursive || resolving_.size() == reference_depth_limit ||
        inlined_bytes_ > inlined_bytes_limit) {
      Schema outline = repair({{"type", field(*target, "type")}});
      if (is_recursive) add_remark(outline, "(It has the form of the value that holds it.)");
      return outline;
    }
    resolving_.push_back(target);
    Schema resolved = repair(*target);
    resolving_.pop_back();
    return resolved;
  }

  const Schema& root_;
  std::vector<const Schema*> resolving_;
  size_t inlined_bytes_ = 0;
};

/// Makes one object of all the alternatives. It requires only what each of them does.
void merge_alternatives(Schema& schema, const std::string& key) {
  Schema alternatives = take_field(schema, key);
  if (alternatives.empty()) return;
  Schema forms_by_name = Schema::object();
  Schema required_sets;
  for (Schema& alternative : alternatives) {
    merge_alternatives(alternative, "anyOf");
    merge_alternatives(alternative, "oneOf");
    for (const auto& [name, form] : field(alternative, "properties").items()) {
      add_element(forms_by_name[name], form);
    }
    const Schema& required = field(alternative, "required");
    add_element(required_sets, required.is_null() ? Schema::array() : required);
  }
  for (const auto& [name, forms] : forms_by_name.items()) {
    schema["properties"].emplace(name, any_of(forms));
  }
  for (const Schema& name : required_sets.front()) {
    const auto has_name = [&](const Schema& names) { return has_element(names, name); };
    if (std::all_of(required_sets.begin(), required_sets.end(), has_name))
      add_element(schema["required"], name);
  }
  if (required_sets.size() > 1)
    add_remark(schema, fmt::format("(Give one of these sets: {})", required_sets.dump()));
}

/// Every API wants a plain object at the top.
void make_top_an_object(Schema& schema) {
  merge_alternatives(schema, "anyOf");
  merge_alternatives(schema, "oneOf");
  for (const char* key : {"enum", "const", "not"}) {
    move_to_description(schema, key);
  }
  schema["type"] = "object";
  schema.emplace("properties", Schema::object());
}

void require_only_properties(Schema& schema) {
  for (const Schema& name : take_field(schema, "required")) {
    if (field(schema, "properties").contains(name.get<std::string>()))
      schema["required"].push_back(name);
  }
}

bool is_plain_property_name(const std::string& name) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.';
  };
  return !name.empty() && name.size() <= property_name_limit && std::ranges::all_of(name, is_plain);
}

/// The model can still pass such an argument under its own name, so nothing is renamed.
void describe_odd_properties(Schema& schema) {
  const Schema properties = schema["properties"];
  for (const auto& [name, property] : properties.items()) {
    if (is_plain_property_name(name)) continue;
    const bool is_required = has_element(field(schema, "required"), name);
    add_remark(schema,
               fmt::format("(It also {} the property {}: {})", is_required ? "requires" : "takes",
                           Schema(name).dump(), property.dump()));
    schema["properties"].erase(name);
    schema.erase("additionalProperties");
    require_only_properties(schema);
  }
}

const char* likely_type(const Schema& schema) {
  if (schema.contains("properties")) return "object";
  if (schema.contains("items")) return "array";
  const Schema& values = field(schema, "enum");
  if (!values.empty() && values.front().is_number()) return "number";
  return !values.empty() && values.front().is_boolean() ? "boolean" : "string";
}

/// Takes the alternatives out of a schema, in whichever way it gives them. Null is left out.
Schema take_alternatives(Schema& schema) {
  Schema given = take_field(schema, schema.contains("anyOf") ? "anyOf" : "oneOf");
  if (field(schema, "type").is_array()) {
    const bool has_own = !given.empty();
    for (const Schema& type : take_field(schema, "type")) {
      if (!has_own) given.push_back({{"type", type}});
    }
  }
  Schema alternatives;
  for (const Schema& each : given) {
    if (field(each, "type") != "null") alternatives.push_back(each);
  }
  return alternatives;
}

/// Leaves one type and only `plain_keywords`. Gemini takes `anyOf` only with nothing beside it.
void make_plain(Schema& schema) {
  if (schema.contains("properties") && !field(schema, "type").is_array()) {
    merge_alternatives(schema, "anyOf");
    merge_alternatives(schema, "oneOf");
  }
  if (Schema alternatives = take_alternatives(schema); !alternatives.empty()) {
    // Each alternative gets a copy of the rest, which nesting must not multiply.
    if (alternatives.size() > 1 && field(schema, "items").dump().size() > 1000)
      schema.erase("items");
    for (Schema& alternative : alternatives) {
      merge_schema(alternative, schema);
      make_plain(alternative);
    }
    schema = any_of(alternatives);
    return;
  }
  if (schema.contains("const")) schema["enum"] = Schema::array({take_field(schema, "const")});
  if (!schema.contains("type") || has_type(schema, "null")) schema["type"] = likely_type(schema);
  const Schema& values = field(schema, "enum");
  const auto is_word = [](const Schema& value) {
    return value.is_string() && !value.get<std::string>().empty();
  };
  if (!has_type(schema, "string") || !std::all_of(values.begin(), values.end(), is_word))
    move_to_description(schema, "enum");
  if (!has_type(schema, "object")) schema.erase("properties");
  if (!has_type(schema, "array")) schema.erase("items");
  if (has_type(schema, "array")) make_plain(*schema.emplace("items", Schema::object()).first);
  if (field(schema, "properties").empty()) schema.erase("properties");
  if (schema.contains("properties")) std::ranges::for_each(schema["properties"], make_plain);
  require_only_properties(schema);
  const Schema before = schema;
  for (const auto& [key, value] : before.items()) {
    if (silently_dropped_keywords.contains(key) && !value.is_object()) schema.erase(key);
    if (!plain_keywords.contains(key)) move_to_description(schema, key);
  }
}

}  // namespace

std::string adapt_schema(const std::string& schema, const Quirks& quirks) {
  // Only Galley's own parser guards against a depth that would exhaust the stack.
  const Schema given = parse_or_null(schema).is_object() ? Schema::parse(schema) : Schema::object();
  Schema adapted = SchemaRepairer(given).repair(given);
  make_top_an_object(adapted);
  if (quirks.contains(Quirk::plain_property_names)) describe_odd_properties(adapted);
  if (!quirks.contains(Quirk::plain_schemas)) return adapted.dump();
  make_plain(adapted);
  return adapted.contains("properties") ? adapted.dump() : "";
}

}  // namespace galley::model
