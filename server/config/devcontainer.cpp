#include "config/devcontainer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "base/text.hpp"
#include "config/commented_json.hpp"
#include "config/config.hpp"
#include "config/dockerfile_networks.hpp"
#include "galley/protocol/json_fields.hpp"
#include "galley/sandbox/digest.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "policy/shell_script.hpp"

namespace galley::config {
namespace {

/// These run when a container is created, in this order.
constexpr auto creation_commands =
    std::to_array({"onCreateCommand", "updateContentCommand", "postCreateCommand"});
/// The user is told of every key but these and the commands above.
constexpr auto keys_without_warning =
    std::to_array<std::string_view>({"$schema", "name", "customizations", "image", "build",
                                     "dockerFile", "context", "containerEnv", "remoteEnv"});
constexpr auto used_build_keys =
    std::to_array<std::string_view>({"dockerfile", "context", "target", "args"});

struct DevcontainerFile {
  /// This is the root or the top of its repository, whichever has the file.
  std::string project;
  std::string path;
};

std::optional<DevcontainerFile> find_devcontainer(const std::vector<std::string>& roots) {
  if (roots.empty()) return std::nullopt;
  std::vector<std::string> projects = {roots.front()};
  if (const auto repository = sandbox::repository_around(roots.front()))
    projects.push_back(repository->worktree);
  for (const std::string& project : projects) {
    for (const char* name : {".devcontainer/devcontainer.json", ".devcontainer.json"}) {
      std::error_code unknown;
      if (std::filesystem::exists(sandbox::join(project, name), unknown))
        return DevcontainerFile{project, sandbox::join(project, name)};
    }
  }
  return std::nullopt;
}

Json parse_devcontainer(const std::string& text) {
  if (is_binary(text)) throw Error("it has to be saved as UTF-8");
  try {
    Json file = parse_json(without_json_comments(std::string(without_bom(text))));
    if (!file.is_object()) throw Error("it must hold an object");
    return file;
  } catch (const JsonError& failure) {
    // The parser quotes the text, which through a link may be a private file.
    const std::string_view message = failure.what();
    throw Error("{}", message.substr(0, message.find("; last read")));
  }
}

/// Returns a string that may be absent.
std::string devcontainer_text(const Json& object, const std::string& key) {
  const Json& value = member(object, key);
  if (!value.is_null() && !value.is_string()) throw Error("{} must be a string", visible_line(key));
  std::string text = text_in(object, key);
  if (text.find('\0') != std::string::npos)
    throw Error("{} has a NUL character", visible_line(key));
  return text;
}

/// Podman reads a name such as `dir:/path` from this computer's files.
void check_image_name(const std::string& image) {
  const auto is_allowed = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("._-/:@").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  const bool names_path =
      image.find(":/") != std::string::npos || image.find(":.") != std::string::npos;
  if (std::isalnum(static_cast<unsigned char>(image.front())) == 0 || names_path ||
      !std::ranges::all_of(image, is_allowed))
    throw Error("\"{}\" is not the name of an image", visible_line(shorten(image, 80)));
}

class DevcontainerReader {
 public:
  DevcontainerReader(DevcontainerFile file, const std::string& text)
      : file_(std::move(file)), json_(parse_devcontainer(text)) {}

  /// Returns an empty string if the file names none.
  std::string dockerfile_path() const {
    const std::string path = build_setting("dockerfile", "dockerFile");
    return path.empty() ? "" : path_in_project(path, "the Dockerfile");
  }

  ImageBuild build(std::string dockerfile) const {
    const Json& settings = member(json_, "build");
    ImageBuild build{.dockerfile = std::move(dockerfile),
                     .context = path_in_project(build_setting("context", "context"), "the context"),
                     .target = devcontainer_text(settings, "target")};
    if (!std::filesystem::is_directory(build.context))
      throw Error("the context {} is not a folder", build.context);
    for (const auto& [name, value] : texts_in(settings, "args")) {
      build.arguments[name] = substituted(value, false);
    }
    return build;
  }

  std::string image() const {
    if (json_.contains("dockerComposeFile"))
      throw Error("it uses Docker Compose, and Galley runs one container");
    std::string image = substituted(devcontainer_text(json_, "image"), false);
    if (image.empty()) throw Error("it has neither image nor build.dockerfile");
    check_image_name(image);
    return image;
  }

  Environment environment() const {
    Environment environment{.name = "devcontainer", .folder = file_.project};
    for (const char* table : {"containerEnv", "remoteEnv"}) {
      for (const auto& [name, value] : texts_in(json_, table)) {
        environment.variables.push_back({name, to_expanding_word(substituted(value, true))});
      }
    }
    std::vector<std::string> lines;
    for (const char* key : creation_commands) {
      const Json& command = member(json_, key);
      // The members of an object may run at once, so running them in turn is right too.
      for (const Json& each : command.is_object() ? command : Json::array({command})) {
        if (!each.is_null() && !each.empty()) lines.push_back(command_line(each, key));
      }
    }
    environment.setup = fmt::to_string(fmt::join(lines, "\n"));
    return environment;
  }

  std::vector<std::string> ignored_keys() const {
    std::vector<std::string> keys;
    for (const auto& [key, value] : json_.items()) {
      if (std::ranges::count(keys_without_warning, key) +
              std::ranges::count(creation_commands, key) ==
          0)
        keys.push_back(visible_line(shorten(key, 40)));
    }
    for (const auto& [key, value] : member(json_, "build").items()) {
      if (std::ranges::count(used_build_keys, key) == 0)
        keys.push_back("build." + visible_line(shorten(key, 40)));
    }
    return keys;
  }

 private:
  /// Older files have these two settings at the top.
  std::string build_setting(const std::string& key, const std::string& older_key) const {
    const std::string value = devcontainer_text(member(json_, "build"), key);
    return substituted(value.empty() ? devcontainer_text(json_, older_key) : value, false);
  }

  std::string path_in_project(const std::string& path, std::string_view what) const {
    const std::filesystem::path folder(sandbox::parent_of(file_.path));
    std::string resolved = std::filesystem::weakly_canonical(folder / (path.empty() ? "." : path));
    if (!sandbox::is_within(resolved, file_.project))
      throw Error("{} lies outside the project, at {}", what, visible_line(resolved));
    return resolved;
  }

  /// Returns a table of variables, without those that are null.
  static std::map<std::string, std::string> texts_in(const Json& object, const char* key) {
    const Json& table = member(object, key);
    if (!table.is_null() && !table.is_object()) throw Error("{} must be an object", key);
    std::map<std::string, std::string> texts;
    for (const auto& [name, value] : table.items()) {
      if (!is_variable_name(name))
        throw Error("{} has \"{}\", which is no variable's name", key, visible_line(name));
      if (!value.is_null()) texts[name] = devcontainer_text(table, name);
    }
    return texts;
  }

  std::string command_line(const Json& command, const char* key) const {
    std::vector<std::string> words;
    if (command.is_string()) words = {"/bin/sh", "-c"};
    // A string is a list of itself here.
    for (const Json& word : command) {
      if (!word.is_string()) throw Error("{} must hold strings or lists of strings", key);
      words.push_back(substituted(word.get<std::string>(), false));
    }
    return policy::quote_words(words);
  }

  /// The user's own variables may hold secrets, so `localEnv` gives only its default.
  std::optional<std::string> value_of(const std::string& reference) const {
    if (reference == "localWorkspaceFolder" || reference == "containerWorkspaceFolder")
      return file_.project;
    if (reference == "localWorkspaceFolderBasename" ||
        reference == "containerWorkspaceFolderBasename")
      return std::string(sandbox::name_of(file_.project));
    if (!reference.starts_with("localEnv:") && !reference.starts_with("env:")) return std::nullopt;
    const size_t colon = reference.find(':', reference.find(':') + 1);
    return colon == std::string::npos ? "" : reference.substr(colon + 1);
  }

  /// With `is_for_variable`, the result is for `to_expanding_word`, and only `containerEnv`
  /// expands.
  std::string substituted(std::string_view text, bool is_for_variable) const {
    constexpr std::string_view inside = "containerEnv:";
    std::string result;
    const auto append = [&](std::string_view literal) {
      for (const char byte : literal) {
        result.append(is_for_variable && byte == '$' ? 2 : 1, byte);
      }
    };
    while (!text.empty()) {
      const size_t end = text.starts_with("${") ? text.find('}') : std::string_view::npos;
      const std::string reference(end == std::string_view::npos ? "" : text.substr(2, end - 2));
      const std::string_view whole = text.substr(0, reference.empty() ? 1 : end + 1);
      if (reference.starts_with(inside)) {
        const std::string name = reference.substr(inside.size());
        result += fmt::format("${{{}}}", name.substr(0, name.find(':')));
      } else {
        append(value_of(reference).value_or(std::string(whole)));
      }
      text.remove_prefix(whole.size());
    }
    return result;
  }

  DevcontainerFile file_;
  Json json_;
};

std::string trusted_text_of(const std::string& path, const Sources& sources) {
  std::optional<std::string> text = read_file(path);
  if (!text) throw Error("{} does not exist", path);
  if (!sources.is_trusted(path, *text))
    throw Error("{} is not trusted as it is now. `galley trust` shows it and trusts it",
                sandbox::name_of(path));
  return *std::move(text);
}

/// A build could copy a hidden file into the image, where commands would read it.
void check_build_context(const ImageBuild& build, const Config& config, const Sources& sources) {
  std::vector<std::string> hidden = sources.user.secrets();
  hidden.insert(hidden.end(), config.sandbox.hide.begin(), config.sandbox.hide.end());
  for (const std::string& path : hidden) {
    const bool overlaps =
        sandbox::is_within(path, build.context) || sandbox::is_within(build.context, path);
    if (overlaps && std::filesystem::exists(path))
      throw Error("the context of its build holds {}, which is hidden from commands", path);
  }
}

std::string image_name_for(const ImageBuild& build) {
  const std::string identity =
      fmt::format("{}\n{}\n{}\n{}", build.context, build.target, build.arguments, build.dockerfile);
  return "localhost/galley-devcontainer:" + sandbox::stable_digest(identity);
}

void use_devcontainer(const DevcontainerFile& file, Config& config, const Sources& sources) {
  const DevcontainerReader reader(file, trusted_text_of(file.path, sources));
  Devcontainer found{.environment = reader.environment()};
  if (const std::string dockerfile = reader.dockerfile_path(); !dockerfile.empty()) {
    found.build = reader.build(trusted_text_of(dockerfile, sources));
    check_build_context(*found.build, config, sources);
    check_step_networks(found.build->dockerfile);
  }
  config.sandbox.image = found.build ? image_name_for(*found.build) : reader.image();
  config.origins["sandbox.image"] = file.path;
  config.devcontainer = std::move(found);
  if (const auto keys = reader.ignored_keys(); !keys.empty()) {
    config.warnings.push_back(fmt::format(
        "Galley takes only the image, the variables and the set-up commands from {}. Ignored: {}.",
        file.path, fmt::join(keys, ", ")));
  }
}

}  // namespace

std::vector<std::string> devcontainer_paths(const std::vector<std::string>& roots) {
  const auto file = find_devcontainer(roots);
  if (!file) return {};
  std::vector<std::string> paths = {file->path};
  try {
    const DevcontainerReader reader(*file, read_file(file->path).value_or(""));
    if (std::string path = reader.dockerfile_path(); !path.empty())
      paths.push_back(std::move(path));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): its use reports the fault.
  }
  return paths;
}

void add_devcontainer(Config& config, const Sources& sources) {
  if (config.sandbox.runtime != SandboxRuntime::container || !config.sandbox.image.empty()) return;
  const auto file = find_devcontainer(sources.roots);
  if (!file) return;
  try {
    use_devcontainer(*file, config, sources);
  } catch (const std::runtime_error& failure) {
    config.devcontainer.fault =
        fmt::format("The container's image cannot come from {}: {}. Or set sandbox.image instead.",
                    file->path, failure.what());
  }
}

}  // namespace galley::config
