#include "session/commands/user_commands.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/file_names.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::session {
namespace {

constexpr size_t command_file_limit = size_t{256} * 1024;
/// A link may lead to a folder as large as the whole project.
constexpr size_t command_entry_limit = 2000;

/// Returns the name without `.md`, or without the `.md.txt` that some editors make of it.
std::optional<std::string> markdown_stem(const std::string& name) {
  for (const std::string_view ending : {".md.txt", ".md.md", ".md"}) {
    if (lower_case(name).ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return std::nullopt;
}

/// A command's name ends at the first space.
std::string as_command_name(std::string_view file_name) {
  std::string name = to_utf8(visible_line(trim(file_name)));
  std::ranges::replace_if(name, [](char byte) { return byte == ' ' || byte == '\t'; }, '-');
  return name;
}

class UserCommandFinder {
 public:
  UserCommandFinder(const agent::AgentContext& context, std::set<std::string> reserved_names)
      : jail_(context.workspace.jail()),
        situation_(context.situation(policy::Mode::ask)),
        taken_(std::move(reserved_names)) {
    // The user names the command, so only a rule that denies its file keeps it out.
    situation_.categories = {};
  }

  void add_all_in(const std::string& folder, bool is_projects) {
    is_projects_ = is_projects;
    entries_left_ = command_entry_limit;
    add_entry(folder, "", "");
  }

  std::vector<UserCommand> commands;

 private:
  /// A cloned repository must not send a private file to the model, so its links may lead only
  /// into the workspace.
  bool is_in_reach(const std::string& target) const {
    return !is_projects_ || (sandbox::is_within_any(target, jail_.roots()) &&
                             !sandbox::is_within_any(target, jail_.hidden()));
  }

  void add_entry(const std::string& path, const std::string& prefix, const std::string& name) {
    const auto stem = markdown_stem(name);
    UserCommand command{.name = prefix + as_command_name(stem.value_or(name)), .file = path};
    try {
      if (!stem) return add_folder(path, name.empty() ? "" : command.name + ":");
      command.text = read(path);
    } catch (const std::runtime_error& failure) {
      command.problem = visible_line(fmt::format("{} is not read: {}", path, failure.what()));
    }
    if (taken_.contains(command.name)) command.name.insert(0, is_projects_ ? "project:" : "user:");
    if (taken_.insert(command.name).second) commands.push_back(std::move(command));
  }

  void add_folder(const std::string& path, const std::string& prefix) {
    const std::string target = sandbox::resolve_links(path);
    if (!is_in_reach(target)) throw Error("it is hidden, or outside the workspace.");
    if (!visited_.insert(target).second) return;
    for (const std::string& name : names_in(target)) {
      if (name.starts_with('.') || sandbox::same_name(name, "README.md")) continue;
      if (entries_left_ == 0)
        throw Error("only the first {} files are looked at.", command_entry_limit);
      --entries_left_;
      add_entry(sandbox::join(path, name), prefix, name);
    }
  }

  CommandTemplate read(const std::string& path) const {
    const std::string target = sandbox::resolve_links(path);
    if (!is_in_reach(target)) throw Error("it is hidden, or outside the workspace.");
    if (!markdown_stem(target)) throw Error("it is a link, but not to Markdown.");
    for (const std::string& name : {path, target}) {
      if (policy::decide({policy::Act::read, name}, situation_).verdict == policy::Verdict::refuse)
        throw Error("a rule denies reading it.");
    }
    const std::string text = read_text_start(sandbox::ReadOnlyTree("/").open_file(target.substr(1)),
                                             command_file_limit + 1);
    if (is_binary(text)) throw Error("it is not text. Save it as UTF-8.");
    if (text.size() > command_file_limit)
      throw Error("it is larger than {}.", size_text(command_file_limit));
    CommandTemplate command = CommandTemplate::parse(to_utf8(text));
    if (command.body.empty()) throw Error("it has no text for the model.");
    return command;
  }

  const sandbox::Jail& jail_;
  policy::Situation situation_;
  std::set<std::string> taken_;
  std::set<std::string> visited_;
  bool is_projects_ = false;
  size_t entries_left_ = 0;
};

}  // namespace

std::vector<UserCommand> find_user_commands(const agent::AgentContext& context,
                                            std::set<std::string> reserved_names) {
  UserCommandFinder finder(context, std::move(reserved_names));
  const sandbox::UserFolders& user = context.runtime.user();
  finder.add_all_in(sandbox::join(user.galley_config, "commands"), false);
  finder.add_all_in(sandbox::join(user.home, ".claude/commands"), false);
  for (const std::string& root : context.workspace.jail().roots()) {
    finder.add_all_in(sandbox::join(root, ".galley/commands"), true);
    finder.add_all_in(sandbox::join(root, ".claude/commands"), true);
  }
  return std::move(finder.commands);
}

}  // namespace galley::session
