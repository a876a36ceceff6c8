#include <fmt/format.h>

#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"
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

/// The one YAML field that is needed, which may be quoted, or go on in indented lines.
std::string description_in(std::string_view text) {
  constexpr std::string_view key = "description:";
  const auto lines = split_lines(without_bom(text));
  if (lines.empty() || trim(lines.front()) != "---") return "";
  const auto end = std::find_if(lines.begin() + 1, lines.end(),
                                [](auto line) { return line.starts_with("---"); });
  auto line =
      std::find_if(lines.begin(), end, [&](auto candidate) { return candidate.starts_with(key); });
  if (line == end) return "";
  std::string value(trim(line->substr(key.size())));
  if (value.starts_with('>') || value.starts_with('|')) value.clear();
  for (++line; line != end && (line->starts_with(' ') || trim(*line).empty()); ++line) {
    value += fmt::format(" {}", trim(*line));
  }
  value = trim(value);
  const bool is_quoted =
      value.size() > 1 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

/// `may_read` judges a skill's folder, with links resolved.
void add_skills(std::vector<Skill>& skills, const std::string& parent,
                const std::function<bool(const std::string&)>& may_read) {
  const ReadOnlyTree host("/");
  for (const std::string& name : host.list(sandbox::resolve_links(parent).substr(1))) {
    const std::string folder = sandbox::resolve_links(join(parent, name));
    const std::string file = join(folder, "SKILL.md");
    const bool is_wanted =
        skills.size() < skill_limit && std::ranges::count(skills, name, &Skill::name) == 0;
    if (!is_wanted || !may_read(file) || host.stat(file.substr(1)).kind != sandbox::Kind::file)
      continue;
    try {
      skills.push_back(
          {name, shorten(description_in(read_start(file)), description_limit), folder});
    } catch (const std::runtime_error&) {
      skills.push_back({name, "(cannot be read)", folder});
    }
  }
}

Result load(const ToolContext& context, const Skill& skill, const std::string& file) {
  const std::string path = sandbox::resolve_links(join(skill.folder, file));
  const auto hides_it = [&](const std::string& hidden) {
    return sandbox::is_within(hidden, skill.folder) && sandbox::is_within(path, hidden);
  };
  if (!sandbox::is_within(path, skill.folder) ||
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
  const std::string path = sandbox::resolve_links(join(skill->folder, file));
  return {
      .card = {Kind::read,
               fmt::format("Load skill {}{}", name, file == "SKILL.md" ? "" : ": " + file), path},
      .request = {policy::Act::read, path},
      .run = [&context, skill = *skill, file](const Grant&) { return load(context, skill, file); }};
}

}  // namespace

std::vector<Skill> find_skills(const sandbox::Jail& jail, const sandbox::UserFolders& user) {
  std::vector<Skill> skills;
  // A cloned repository's link must not send a private file to the model.
  const auto is_in_workspace = [&](const std::string& path) {
    return sandbox::is_within_any(path, jail.roots()) &&
           !sandbox::is_within_any(path, jail.hidden());
  };
  for (const std::string& root : jail.roots()) {
    for (const char* parent : {".galley/skills", ".agents/skills", ".claude/skills"}) {
      add_skills(skills, join(root, parent), is_in_workspace);
    }
  }
  add_skills(skills, join(user.galley_config, "skills"), [](const std::string&) { return true; });
  return skills;
}

Tool skill_load_tool() {
  return {{"skill_load", "Read a skill's instructions, or another file of it.", R"({
    "type": "object", "required": ["name"], "properties": {
      "name": {"type": "string"},
      "file": {"type": "string"}}})"},
          prepare_load};
}

}  // namespace galley::tools
