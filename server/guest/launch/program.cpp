#include "guest/launch/program.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "galley/sandbox/sandbox.hpp"
#include "guest/launch/user_paths.hpp"
#include "process/program_package.hpp"

namespace galley::guest {
namespace {

/// A `*` stands for each installed version of Node.
constexpr auto install_folders = std::to_array<std::string_view>(
    {// The guests' own installers
     "~/.local/bin", "~/.claude/local", "~/.opencode/bin",
     // Package managers
     "$NPM_CONFIG_PREFIX/bin", "$npm_config_prefix/bin", "~/.npm-global/bin", "$PNPM_HOME",
     "~/.local/share/pnpm", "~/Library/pnpm", "~/.bun/bin", "~/.yarn/bin",
     // Version managers
     "$NVM_DIR/versions/node/*/bin", "~/.nvm/versions/node/*/bin",
     "~/.local/share/fnm/node-versions/*/installation/bin",
     "~/.local/share/mise/installs/node/*/bin", "~/.asdf/installs/nodejs/*/bin", "~/.volta/bin",
     // Homebrew
     "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin"});

/// Returns the newest version first.
std::vector<std::string> expand_versions(const std::string& pattern) {
  const size_t star = pattern.find("/*/");
  if (star == std::string::npos) return {pattern};
  std::set<std::pair<long, std::string>, std::greater<>> versions;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(pattern.substr(0, star), missing)) {
    const std::string name = entry.path().filename();
    versions.emplace(std::strtol(&name[name.starts_with('v') ? 1 : 0], nullptr, 10), entry.path());
  }
  std::vector<std::string> folders;
  folders.reserve(versions.size());
  for (const auto& [major, folder] : versions) {
    folders.push_back(folder + pattern.substr(star + 2));
  }
  return folders;
}

std::string configured_npm_prefix() {
  std::ifstream file(expand_user_path("~/.npmrc"));
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> sides = split(without_bom(line), '=');
    if (sides.size() != 2 || trim(sides[0]) != "prefix") continue;
    std::erase_if(line = trim(sides[1]), [](char each) {
      return std::string_view("\"{}").find(each) != std::string_view::npos;
    });
    return expand_user_path(line);
  }
  return "";
}

std::vector<std::string> program_folders() {
  std::vector<std::string> folders = sandbox::search_path(sandbox::current_environment());
  if (const std::string prefix = configured_npm_prefix(); !prefix.empty())
    folders.push_back(sandbox::join(prefix, "bin"));
  for (const std::string_view folder : install_folders) {
    const std::string path = expand_user_path(folder);
    if (!path.empty()) std::ranges::move(expand_versions(path), std::back_inserter(folders));
  }
  return folders;
}

std::optional<std::string> program_in(std::string_view folder, std::string_view name) {
  const std::string path = sandbox::join(folder, name);
  std::error_code missing;
  const bool is_program =
      std::filesystem::is_regular_file(path, missing) && ::access(path.c_str(), X_OK) == 0;
  return is_program ? std::optional(path) : std::nullopt;
}

/// A relative path is returned as it is, since only the draft can tell whether that exists.
std::optional<std::string> locate_program(const std::string& name) {
  if (name.starts_with('/')) return program_in(sandbox::parent_of(name), sandbox::name_of(name));
  if (name.find('/') != std::string::npos) return name;
  for (const std::string& folder : program_folders()) {
    if (auto path = program_in(folder, name)) return path;
  }
  return std::nullopt;
}

/// Returns the words of a script's `#!` line, without `env`. There are none for any other file.
std::vector<std::string> interpreter_of(const std::string& program) {
  std::array<char, 256> line{};
  std::ifstream(program).get(line.data(), line.size());
  const std::string_view text = line.data();
  if (!text.starts_with("#!")) return {};
  std::vector<std::string> words = split(trim(text.substr(2)), ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || word == "-S" || word.ends_with("/env");
  });
  return words;
}

/// Returns a version such as "22.1.0", or "" if this Node does not run.
std::string version_of_node(const std::string& node) {
  std::string output;
  const sandbox::Command command{
      .arguments = {node, "--version"}, .folder = "/", .timeout = std::chrono::seconds(20)};
  const auto keep = [&](std::string_view chunk) { output += chunk; };
  const sandbox::Environment environment =
      sandbox::without_secrets(sandbox::current_environment(), {});
  if (sandbox::run_outside(command, environment, keep, {}).status != 0 || !output.starts_with('v'))
    return "";
  return visible_line(split_first_word(std::string_view(output).substr(1)).first);
}

/// Prefers the Node beside the program, which is the one that installed it.
void run_with_node(Program& program, const config::Guest& guest,
                   const std::vector<std::string>& interpreter) {
  std::vector<std::string> folders = program_folders();
  // This runs outside the sandbox, and commands can write a project's `node_modules/.bin`.
  const std::string_view beside = sandbox::parent_of(program.path);
  if (std::ranges::count(folders, beside) > 0) folders.emplace(folders.begin(), beside);
  std::string rejected = "none was found";
  for (const std::string& folder : folders) {
    const auto node = program_in(folder, "node");
    const std::string version = node ? version_of_node(*node) : "";
    if (!node || version.empty()) continue;
    if (std::strtol(version.c_str(), nullptr, 10) < guest.oldest_node) {
      rejected = fmt::format("{} is {}", *node, version);
      continue;
    }
    program.arguments.insert(program.arguments.begin(), interpreter.begin(), interpreter.end());
    program.arguments.front() = *node;
    program.readable.push_back(*node);
    program.node_version = version;
    return;
  }
  throw Error("{} needs Node{}, and {}. Install it from https://nodejs.org.", guest.title,
              guest.oldest_node > 0 ? fmt::format(" {} or later", guest.oldest_node) : "",
              rejected);
}

const std::vector<std::string>& words_for(const config::Guest& guest, Interface interface) {
  return interface == Interface::acp ? guest.command : guest.terminal_command;
}

}  // namespace

bool is_installed(const config::Guest& guest, Interface interface) {
  const std::vector<std::string>& words = words_for(guest, interface);
  return !words.empty() && locate_program(words.front());
}

const std::string& install_command(const config::Guest& guest, Interface interface) {
  return interface == Interface::acp ? guest.install_command : guest.terminal_install_command;
}

Program find_installed(const config::Guest& guest, Interface interface) {
  const std::vector<std::string>& words = words_for(guest, interface);
  if (words.empty()) {
    throw Error("[agents.{}] has no {}.", guest.name,
                interface == Interface::acp ? "command, which starts it as an ACP agent"
                                            : "terminal_command");
  }
  const auto path = locate_program(words.front());
  if (!path) {
    const std::string& command = install_command(guest, interface);
    throw Error("{} cannot start, since the program {} was not found.{}", guest.title,
                visible_line(words.front()), command.empty() ? "" : " Install it:\n  " + command);
  }
  Program program{.path = *path, .arguments = words};
  program.arguments.front() = *path;
  if (!path->starts_with('/')) return program;
  for (const std::string& word : program.arguments) {
    std::error_code missing;
    if (word.starts_with('/') && std::filesystem::is_regular_file(word, missing))
      process::add_with_package(program.readable, word);
  }
  const std::vector<std::string> interpreter = interpreter_of(*path);
  if (interpreter.empty()) return program;
  if (interpreter.front() == "node") run_with_node(program, guest, interpreter);
  if (interpreter.front().starts_with('/'))
    process::add_with_package(program.readable, interpreter.front());
  return program;
}

}  // namespace galley::guest
