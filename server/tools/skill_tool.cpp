#include <fmt/format.h>

#include <algorithm>

#include "base/encoding.hpp"
#include "base/file_names.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
#include "tools/text/front_matter.hpp"
#include "tools/tool.hpp"

namespace galley::tools {
namespace {

using sandbox::join;
using sandbox::ReadOnlyTree;

constexpr size_t skill_limit = 64;
constexpr size_t description_limit = 400;
constexpr size_t file_limit = size_t{50} * 1024;

std::string read_start(const std::string& path) {
  return read_text_start(ReadOnlyTree("/").open_file(path.substr(1)), file_limit + 1);
}

class SkillFinder {
 public:
  SkillFinder(const std::function<bool(const std::string&)>& may_read,
              std::vector<std::string>& notices)
      : may_read_(may_read), notices_(notices) {}

  /// With a `jail`, links may lead only into the workspace, since a cloned repository must not send
  /// a private file to the model.
  void add_all_in(const std::string& parent, const sandbox::Jail* jail) {
    for (const std::string& name : names_in(parent)) {
      const std::string path = join(parent, name);
      const auto files = spellings_of("SKILL.md", names_in(path));
      if (files.empty() && is_markdown(name) && !sandbox::same_name(name, "README.md"))
        notices_.push_back(path + " is not read: a skill is a folder with a SKILL.md in it.");
      if (files.empty() || std::ranges::count(skills, name, &Skill::name) > 0) continue;
      if (skills.size() == skill_limit) {
        notices_.push_back(fmt::format("{} and the skills after it are left out: the limit is {}.",
                                       path, skill_limit));
        return;
      }
      try {
        add(path, files.front(), jail);
      } catch (const std::runtime_error& failure) {
        notices_.push_back(
            fmt::format("{} is not read: {}", join(path, files.front()), failure.what()));
      }
    }
  }

  std::vector<Skill> skills;

 private:
  static bool is_markdown(const std::string& name) { return lower_case(name).ends_with(".md"); }

  void add(const std::string& path, const std::string& file_name, const sandbox::Jail* jail) {
    const std::string folder = sandbox::resolve_links(path);
    const std::string named = join(folder, file_name);
    const std::string file = sandbox::resolve_links(named);
    for (const std::string& part : {folder, file}) {
      if (jail != nullptr && (!sandbox::is_within_any(part, jail->roots()) ||
                              sandbox::is_within_any(part, jail->hidden())))
        throw Error("it is hidden, or outside the workspace.");
    }
    if (file != named && !is_markdown(file)) throw Error("it is a link, but not to Markdown.");
    if (!may_read_(named) || !may_read_(file)) return;
    const std::string text = read_start(file);
    if (is_binary(text)) throw Error("it is not text. Save it as UTF-8.");
    skills.push_back({.name = std::string(sandbox::name_of(path)),
                      .description = shorten(description_in(text), description_limit),
                      .folder = folder,
                      .file = file});
  }

  const std::function<bool(const std::string&)>& may_read_;
  std::vector<std::string>& notices_;
};

std::string path_in(const Skill& skill, const std::string& file) {
  return file == "SKILL.md" ? skill.file : sandbox::resolve_links(join(skill.folder, file));
}

Result load(const ToolContext& context, const Skill& skill, const std::string& file) {
  const std::string path = path_in(skill, file);
  const auto hides_it = [&](const std::string& hidden) {
    return sandbox::is_within(hidden, skill.folder) && sandbox::is_within(path, hidden);
  };
  if ((path != skill.file && !sandbox::is_within(path, skill.folder)) ||
      std::ranges::any_of(context.jail.hidden(), hides_it))
    throw Error("{} is not a file of the skill.", file);
  const std::string text = read_start(path);
  if (is_binary(text)) throw Error("{} is a binary file.", file);
  return {.text = fmt::format("From {}:\n\n{}", path, shorten(without_bom(text), file_limit)),
          .summary = size_text(text.size())};
}

Action prepare_load(const Arguments& arguments, ToolContext& context) {
  const std::string name = arguments.text("name");
  std::string file = arguments.optional_text("file").value_or("");
  if (file.empty()) file = "SKILL.md";
  const auto skill = std::ranges::find(context.skills, name, &Skill::name);
  if (skill == context.skills.end()) throw Error("There is no skill {}.", shorten(name, 64));
  if (file.find('\0') != std::string::npos) throw Error("A path cannot hold a NUL character.");
  const std::string path = path_in(*skill, file);
  return {
      .card =
          Card{Kind::read,
               fmt::format("Load skill {}{}", name, file == "SKILL.md" ? "" : ": " + file), path},
      .request = policy::Request{policy::Act::read, path},
      .run = [&context, skill = *skill, file](const Grant&) { return load(context, skill, file); }};
}

}  // namespace

std::vector<Skill> find_skills(const sandbox::Jail& jail, const sandbox::UserFolders& user,
                               const std::function<bool(const std::string&)>& may_read,
                               std::vector<std::string>& notices) {
  SkillFinder finder(may_read, notices);
  for (const std::string& root : jail.roots()) {
    for (const char* parent : {".galley/skills", ".agents/skills", ".claude/skills"}) {
      finder.add_all_in(join(root, parent), &jail);
    }
  }
  finder.add_all_in(join(user.galley_config, "skills"), nullptr);
  return std::move(finder.skills);
}

Tool skill_load_tool() {
  return {{"skill_load", "Read a skill's instructions, or another file of it.", R"({
    "type": "object", "required": ["name"], "properties": {
      "name": {"type": "string"},
      "file": {"type": "string"}}})"},
          prepare_load};
}

}  // namespace galley::tools
