#include "agent/surroundings/instructions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/encoding.hpp"
#include "base/file_names.hpp"
#include "base/text.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::agent {
namespace {

using conversation::History;
using conversation::Instructions;

constexpr size_t instructions_limit = size_t{32} * 1024;
/// Starts the key of the pinned note that replaces a part of the system prompt. The key of a
/// subfolder's instructions is that folder's path.
constexpr std::string_view replacement_key = "instructions:";

/// Returns a path with its links resolved, or throws if they lead where they must not.
using LinkResolver = std::function<std::string(const std::string& path)>;

class InstructionReader {
 public:
  InstructionReader(const workspace::Workspace& workspace, ReadFilter may_read)
      : workspace_(workspace), may_read_(std::move(may_read)) {}

  /// The jail resolves the path, so that a link cannot send a private file to the model.
  Instructions in_workspace(const std::string& folder) {
    const sandbox::Jail& jail = workspace_.jail();
    return read(folder, heading_for(folder), [&](const std::string& path) {
      return jail.absolute(jail.resolve(path, sandbox::Intent::read));
    });
  }

  Instructions above_root(const std::string& folder, const std::string& worktree) {
    return read(folder, heading_for(folder), [&](const std::string& path) {
      std::string file = sandbox::resolve_links(path);
      if (!sandbox::is_within(file, worktree) ||
          sandbox::is_within_any(file, workspace_.jail().hidden()) ||
          sandbox::protected_prefix(sandbox::relative_to(file, worktree)))
        throw Error("it is hidden, protected or outside the repository.");
      return file;
    });
  }

  /// Only the user can have made a link here, so it may lead anywhere.
  Instructions of_user(const std::string& folder) {
    return read(folder, "In every project, follow the user's own instructions, from their",
                sandbox::resolve_links);
  }

  /// The reason for each file that could not be read.
  std::vector<std::string> notices;

 private:
  static std::string heading_for(const std::string& folder) {
    return fmt::format("For the files in {}, follow the project's instructions, from its", folder);
  }

  static std::vector<std::string> instruction_names_in(const std::string& folder) {
    const std::vector<std::string> all = names_in(folder);
    const std::vector<std::string> names = spellings_of("AGENTS.md", all);
    return names.empty() ? spellings_of("CLAUDE.md", all) : names;
  }

  /// A pipe or a device counts as empty.
  static std::string text_of(const std::string& file) {
    const sandbox::ReadOnlyTree everything("/");
    if (everything.stat(file.substr(1)).kind == sandbox::Kind::special) return "";
    std::string text =
        read_text_start(everything.open_file(file.substr(1)), instructions_limit + 1);
    if (is_binary(text)) throw Error("it is not text. Save it as UTF-8.");
    return text;
  }

  Instructions read(const std::string& folder, const std::string& heading,
                    const LinkResolver& resolve) {
    Instructions found{.folder = folder};
    std::set<std::string> texts;
    for (const std::string& name : instruction_names_in(folder)) {
      const std::string path = sandbox::join(folder, name);
      try {
        const std::string file = resolve(path);
        const std::string text = may_read_(file) ? text_of(file) : "";
        if (trim(without_bom(text)).empty() || !texts.insert(text).second) continue;
        found.files.push_back(file);
        found.text += to_utf8(fmt::format(
            "{} {}:\n\n{}\n{}", heading, name, shorten(trim(without_bom(text)), instructions_limit),
            text.size() > instructions_limit ? "Read the file for the rest.\n" : ""));
      } catch (const std::runtime_error& failure) {
        notices.push_back(fmt::format("{} is not read: {}", path, failure.what()));
      }
    }
    return found;
  }

  const workspace::Workspace& workspace_;
  const ReadFilter may_read_;
};

/// Returns the folders from `top` down to the parent of `root`.
std::vector<std::string> folders_down_to(const std::string& root, const std::string& top) {
  std::vector<std::string> folders;
  for (std::string folder = root; folder != top;) {
    folder = std::string(sandbox::parent_of(folder));
    folders.insert(folders.begin(), folder);
  }
  return folders;
}

std::vector<Instructions> read_instructions(const AgentContext& context,
                                            InstructionReader& reader) {
  const sandbox::Jail& jail = context.workspace.jail();
  std::vector<Instructions> all = {reader.of_user(context.runtime.user().galley_config)};
  const auto is_new = [&](const std::string& folder) {
    return std::ranges::count(all, folder, &Instructions::folder) == 0;
  };
  for (const std::string& root : jail.roots()) {
    const std::string top = sandbox::worktree_around(root, jail.layers()).value_or(root);
    for (const std::string& folder : folders_down_to(root, top)) {
      if (is_new(folder) && !sandbox::is_within_any(folder, jail.roots()))
        all.push_back(reader.above_root(folder, top));
    }
    if (is_new(root)) all.push_back(reader.in_workspace(root));
  }
  std::erase_if(all, [](const Instructions& each) { return each.text.empty(); });
  return all;
}

/// The user sees no notice for a subfolder, so the model is told what is missing.
std::string subfolder_instructions(const workspace::Workspace& workspace, const std::string& folder,
                                   const ReadFilter& may_read) {
  InstructionReader reader(workspace, may_read);
  const std::string text = reader.in_workspace(folder).text;
  return text + fmt::to_string(fmt::join(reader.notices, "\n"));
}

std::string withdrawal_of(const std::string& folder) {
  return fmt::format("The instructions from {} no longer hold.", folder);
}

struct InstructionVersions {
  std::string first;
  std::string current;
};

void tell_replacement(conversation::Conversation& conversation, const std::string& folder,
                      const InstructionVersions& versions) {
  const std::string key = std::string(replacement_key) + folder;
  const auto& [first, current] = versions;
  if (conversation.without_secrets(first) == conversation.without_secrets(current)) {
    const std::string restored =
        fmt::format("The instructions from {} are again as in the system prompt.", folder);
    conversation.unpin(key, first.empty() ? withdrawal_of(folder) : restored);
  } else if (current.empty()) {
    conversation.pin_note(key, withdrawal_of(folder));
  } else {
    conversation.pin_note(
        key, fmt::format("These replace any earlier instructions from {}. {}", folder, current));
  }
}

/// What an `ask` rule covers is left as it is, until a call has the user asked again.
void refresh_subfolder(const AgentContext& context, const std::string& folder) {
  policy::Situation situation = context.situation(policy::Mode::ask);
  situation.categories = {};
  bool needs_question = false;
  const auto is_allowed = [&](const std::string& path) {
    const policy::Verdict verdict = policy::decide({policy::Act::read, path}, situation).verdict;
    needs_question = needs_question || verdict == policy::Verdict::ask;
    return verdict == policy::Verdict::allow;
  };
  const std::string text = subfolder_instructions(context.workspace, folder, is_allowed);
  if (needs_question) return;
  if (text.empty()) {
    context.conversation.unpin(folder, withdrawal_of(folder));
  } else {
    context.conversation.pin_note(folder, text);
  }
}

}  // namespace

ReadFilter unless_denied(const AgentContext& context) {
  policy::Situation situation = context.situation(policy::Mode::ask);
  situation.categories = {};
  return [situation = std::move(situation)](const std::string& path) {
    return policy::decide({policy::Act::read, path}, situation).verdict != policy::Verdict::refuse;
  };
}

std::vector<Instructions> first_instructions(const AgentContext& context) {
  const ReadFilter may_read = unless_denied(context);
  std::optional<std::vector<Instructions>> first =
      context.conversation.read(&History::first_instructions);
  if (!first) {
    InstructionReader reader(context.workspace, may_read);
    first = read_instructions(context, reader);
    context.conversation.add(conversation::Instructed{*first});
  }
  // A rule may be newer than the conversation.
  std::erase_if(
      *first, [&](const Instructions& each) { return !std::ranges::all_of(each.files, may_read); });
  return *std::move(first);
}

std::vector<std::string> tell_changed_instructions(const AgentContext& context) {
  InstructionReader reader(context.workspace, unless_denied(context));
  std::map<std::string, InstructionVersions> folders;
  for (Instructions& each : first_instructions(context)) {
    folders[each.folder].first = std::move(each.text);
  }
  for (Instructions& each : read_instructions(context, reader)) {
    folders[each.folder].current = std::move(each.text);
  }
  for (const conversation::PinnedNote& note : context.conversation.read(&History::pinned_notes)) {
    if (note.key.starts_with('/')) refresh_subfolder(context, note.key);
    if (note.key.starts_with(replacement_key))
      folders.try_emplace(note.key.substr(replacement_key.size()));
  }
  for (const auto& [folder, versions] : folders) {
    tell_replacement(context.conversation, folder, versions);
  }
  return std::move(reader.notices);
}

std::map<std::string, std::string> nested_instructions(const workspace::Workspace& workspace,
                                                       const std::string& path,
                                                       const ReadFilter& may_read) {
  const std::vector<std::string>& roots = workspace.jail().roots();
  const auto is_below_a_root = [&](const std::string& folder) {
    return std::ranges::count(roots, folder) == 0 && sandbox::is_within_any(folder, roots);
  };
  std::map<std::string, std::string> found;
  for (std::string folder = path; is_below_a_root(folder);
       folder = std::string(sandbox::parent_of(folder))) {
    std::string text = subfolder_instructions(workspace, folder, may_read);
    if (!text.empty()) found[folder] = std::move(text);
  }
  return found;
}

}  // namespace galley::agent
