#include "config/config.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "config/devcontainer.hpp"
#include "config/mcp_json.hpp"
#include "config/misnamed_files.hpp"
#include "config/parse_toml.hpp"
#include "config/settings.hpp"
#include "config/settings/model_settings.hpp"
#include "config/settings/ssh_settings.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/tree.hpp"

namespace galley::config {
namespace {

using sandbox::join;

constexpr size_t file_limit = size_t{1} << 20;
constexpr size_t key_size_limit = 300;

Value to_value(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* number = node.as_integer()) return number->get();
  if (const auto* fraction = node.as_floating_point()) return fraction->get();
  const auto* array = node.as_array();
  if (array == nullptr) return {};
  std::vector<std::string> texts;
  std::vector<std::int64_t> numbers;
  for (const toml::node& item : *array) {
    if (const auto* text = item.as_string()) texts.push_back(text->get());
    if (const auto* number = item.as_integer()) numbers.push_back(number->get());
  }
  if (texts.size() == array->size()) return texts;
  return numbers.size() == array->size() ? Value(numbers) : Value();
}

std::string origin_of(const toml::source_region& source) {
  return fmt::format("{}:{}", *source.path, source.begin.line);
}

std::vector<std::string> item_origins_of(const toml::node& node) {
  std::vector<std::string> origins;
  if (const auto* array = node.as_array()) {
    for (const toml::node& item : *array) {
      origins.push_back(origin_of(item.source()));
    }
  }
  return origins;
}

toml::table parse_file(const std::string& path, const std::string& text) {
  if (has_utf16_bom(text) || is_binary(text))
    throw Error("{} is UTF-16, or not text at all. TOML has to be saved as UTF-8.", path);
  try {
    return parse_toml(text, path);
  } catch (const toml::parse_error& failure) {
    const size_t number = failure.source().begin.line;
    const auto lines = split_lines(text);
    // The error quotes only the key, since a project's file could be a link to something private.
    const std::string_view line = number - 1 < lines.size() ? lines[number - 1] : "";
    const size_t equals = line.find('=');
    const std::string key =
        equals == std::string::npos ? "" : shorten(trim(line.substr(0, equals)), 60) + ": ";
    throw Error("{}:{}: {}{}", path, number, key, failure.description());
  }
}

/// Parses a `--set` value into the key `value`, as TOML or else as a bare string, such as `4.5`.
toml::table parse_override(const std::string& text) {
  try {
    toml::table table = parse_toml("value=" + text);
    if (!table["value"].is_floating_point() && !table["value"].is_date()) return table;
  } catch (const toml::parse_error&) {  // NOLINT(bugprone-empty-catch): it is a bare string.
  }
  return toml::table{{"value", text}};
}

Assignment override_of(const toml::node& node) {
  Assignment assignment{.value = to_value(node), .origin = override_origin};
  if (const auto* list = node.as_array())
    assignment.item_origins.assign(list->size(), assignment.origin);
  return assignment;
}

/// A table is sorted by key, but hooks, checks and variables keep the order of their file.
std::vector<const toml::key*> keys_of(const toml::table& table, const std::string& section) {
  std::vector<const toml::key*> keys;
  for (const auto& [key, node] : table) {
    keys.push_back(&key);
  }
  if (section.starts_with(hooks_section) || section == checks_section ||
      section.starts_with(environments_section)) {
    std::ranges::stable_sort(keys, {}, [](const toml::key* key) {
      return std::pair(key->source().begin.line, key->source().begin.column);
    });
  }
  return keys;
}

class Loader {
 public:
  explicit Loader(const Sources& sources) : sources_(sources) {}

  Config load() && {
    config_.path = join(sources_.user.galley_config, "config.toml");
    config_.guests = guest_presets();
    if (variable("GALLEY_LSP_PRESETS") != "off") config_.lsp.servers = language_server_presets();
    check_file_names();
    apply_table(parse_file(config_.path, read_file(config_.path).value_or("")), "", {});
    for (const std::string& root : project_folders(sources_.roots)) {
      apply_source([&] { apply_project(root); });
    }
    apply_source([&] { apply_environment(); });
    apply_source([&] {
      for (const std::string& text : sources_.overrides) {
        apply_override(text);
      }
    });
    read_model_variables(config_, sources_.environment);
    check_hooks(config_);
    check_ssh_servers(config_);
    finish_checks(config_);
    finish_environments(config_, sources_.environment);
    check_language_servers(config_);
    finish_guests(config_, sources_.environment);
    finish_servers(config_, sources_.environment);
    add_mcp_json_servers(config_, sources_);
    add_devcontainer(config_, sources_);
    return std::move(config_);
  }

 private:
  void check_file_names() {
    // `config_.path` would not do, since a link has taken its folder's name out of it.
    std::set<std::string> paths = {join(sources_.user.xdg_config, "galley/config.toml")};
    for (const std::string& root : sources_.roots) {
      paths.insert(project_file_of(root));
      if (const auto repository = sandbox::repository_around(root))
        paths.insert(project_file_of(repository->worktree));
    }
    config_.warnings = check_for_misplaced(sources_);
    for (const std::string& path : paths) {
      std::ranges::move(check_for_misnamed(path), std::back_inserter(config_.warnings));
    }
  }

  void apply_source(const std::function<void()>& apply) {
    const Config before = config_;
    apply();
    drop_settings_of_replaced_models(config_, before);
  }

  bool assign_by_section(const std::string& key, Assignment& assignment) {
    if (key.starts_with(mcp_section))
      return assign_to_server(config_, key.substr(mcp_section.size()), assignment);
    if (key.starts_with(ssh_section))
      return assign_to_ssh_server(config_, key.substr(ssh_section.size()), assignment);
    if (key.starts_with(categories_section))
      return assign_category(config_, key.substr(categories_section.size()), assignment);
    if (key.starts_with(guests_section))
      return assign_to_guest(config_, key.substr(guests_section.size()), assignment);
    if (key.starts_with(checks_section))
      return assign_to_check(config_, key.substr(checks_section.size()), assignment);
    if (key.starts_with(lsp_section))
      return assign_to_lsp(config_, key.substr(lsp_section.size()), assignment);
    if (key.starts_with(environments_section))
      return assign_to_environment(config_, key.substr(environments_section.size()), assignment);
    if (key == "hooks") throw Error("is not a setting. A hook is [hooks.NAME].");
    if (key.starts_with(hooks_section))
      return assign_to_hook(config_, key.substr(hooks_section.size()), assignment);
    if (key.starts_with("model.") || key.starts_with(profiles_section))
      return assign_to_model(config_, key, assignment);
    return find_setting(key).assign(config_, assignment);
  }

  /// Returns false if the value would loosen and may not.
  bool assign(const std::string& key, Assignment assignment) {
    if (key.size() > key_size_limit)
      throw Error("{}: {} is too long to be a setting", assignment.origin, shorten(key, 60));
    assignment.sources = &sources_;
    try {
      if (!assign_by_section(key, assignment)) return false;
    } catch (const ItemError& failure) {
      throw Error("{}: {} {}", failure.origin(), key, failure.what());
    } catch (const Error& failure) {
      throw Error("{}: {} {}", assignment.origin, key, failure.what());
    }
    config_.origins[key] = assignment.origin;
    std::ranges::copy(assignment.item_origins, std::back_inserter(config_.item_origins[key]));
    return true;
  }

  void apply_project(const std::string& root) {
    const std::string path = project_file_of(root);
    const auto text = read_file(path);
    if (!text) return;
    ignored_.clear();
    apply_table(parse_file(path, *text), "",
                {.folder = root, .may_loosen = sources_.is_trusted(path, *text)});
    if (ignored_.empty()) return;
    config_.warnings.push_back(
        fmt::format("{} is not trusted, so it can only tighten your settings. Ignored: {}. /trust "
                    "or `galley trust` trusts it.",
                    path, fmt::join(ignored_, ", ")));
  }

  void apply_table(const toml::table& table, const std::string& section, Assignment assignment) {
    for (const toml::key* name : keys_of(table, section)) {
      const toml::node& node = *table.get(name->str());
      const std::string key = section + std::string(name->str());
      const bool has_tables =
          section.empty() || section.starts_with(guests_section) || section == checks_section ||
          section == "model." || section.starts_with(profiles_section) ||
          section.starts_with(mcp_section) || section == lsp_section || section == hooks_section;
      const bool is_named = section == ssh_section || section.starts_with(environments_section);
      if ((has_tables || is_named) && node.is_table()) {
        apply_table(*node.as_table(), key + ".", assignment);
        continue;
      }
      assignment.value = to_value(node);
      assignment.origin = origin_of(name->source());
      assignment.item_origins = item_origins_of(node);
      if (!assign(key, assignment)) ignore(key);
    }
  }

  /// A hook or an environment is named once, and not for each of its keys.
  void ignore(const std::string& key) {
    const bool is_named = key.starts_with(hooks_section) || key.starts_with(environments_section);
    const size_t end = is_named ? key.find('.', key.find('.') + 1) : std::string::npos;
    std::string name = key.substr(0, end);
    if (ignored_.empty() || ignored_.back() != name) ignored_.push_back(std::move(name));
  }

  std::string variable(const std::string& name) const {
    const auto found = sources_.environment.find(name);
    return found != sources_.environment.end() ? found->second : "";
  }

  void apply_environment() {
    for (const auto& [name, key] : {std::pair{"GALLEY_API", "model.api"},
                                    {"GALLEY_BASE_URL", "model.base_url"},
                                    {"GALLEY_MODEL", "model.name"},
                                    {"GALLEY_SANDBOX", "sandbox.mode"},
                                    {"GALLEY_DRAFT", "sandbox.draft"}}) {
      if (!variable(name).empty()) assign(key, {.value = variable(name), .origin = name});
    }
    for (const std::string& name : split(variable("GALLEY_ENV_PASS"), ',')) {
      config_.sandbox.rules.env_pass.emplace_back(trim(name));
    }
  }

  void apply_override(const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos) throw Error("--set {}: write it as section.key=value", text);
    const std::string key = text.substr(0, equals);
    const toml::table parsed = parse_override(text.substr(equals + 1));
    if (const auto* entries = parsed["value"].as_table()) {
      for (const auto& [name, node] : *entries) {
        assign(fmt::format("{}.{}", key, name.str()), override_of(node));
      }
    } else {
      assign(key, override_of(*parsed.get("value")));
    }
  }

  const Sources& sources_;
  Config config_;
  std::vector<std::string> ignored_;
};

}  // namespace

std::vector<std::string> project_folders(const std::vector<std::string>& roots) {
  std::vector<std::string> folders;
  const auto add = [&](const std::string& folder) {
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  };
  for (const std::string& root : roots) {
    const auto repository = sandbox::repository_around(root);
    if (repository && repository->worktree != root &&
        read_file(project_file_of(repository->worktree)))
      add(repository->worktree);
    add(root);
  }
  return folders;
}

std::string project_file_of(const std::string& root) {
  return join(root, ".galley/config.toml");
}

std::optional<std::string> read_file(const std::string& path) {
  std::error_code missing;
  const std::string target = std::filesystem::canonical(path, missing);
  if (missing == std::errc::no_such_file_or_directory || missing == std::errc::not_a_directory)
    return std::nullopt;
  if (missing) throw Error("cannot read {}: {}", path, missing.message());
  std::string text = sandbox::ReadOnlyTree("/").open_file(target.substr(1)).read(file_limit + 1);
  if (text.size() > file_limit) throw Error("{} is larger than 1 MiB", path);
  return text;
}

Config load(const Sources& sources) {
  return Loader(sources).load();
}

}  // namespace galley::config
