#include "changes/git/ignore_rules.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/diff/blobs.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

using sandbox::join;

namespace {

/// Returns rules so that others can follow them in one file, or nothing if all is comments.
std::string as_rules(std::string_view text) {
  text = without_bom(text);
  const auto is_rule = [](std::string_view line) {
    return !without_ending(line).empty() && !line.starts_with('#');
  };
  // A comment comes first, since git would skip a second byte order mark too.
  return std::ranges::any_of(split_lines(text), is_rule) ? fmt::format("#\n{}\n", text) : "";
}

/// Like git, this does without a `.gitignore` that is a link or cannot be read.
std::string rules_in(const ReadOnlyTree& tree, const std::string& folder) {
  const std::string path = join(folder, ".gitignore");
  const sandbox::Stat stat = tree.stat(path);
  if (stat.kind != Kind::file) return "";
  // Any rule in a file that is too large to read might bring a path back.
  if (stat.size > text_limit) return "!*\n";
  try {
    return as_rules(tree.open_file(path).read(text_limit));
  } catch (const std::runtime_error&) {
    return "";
  }
}

void drop_empty(std::map<std::string, std::string>& rules) {
  std::erase_if(rules, [](const auto& folder) { return folder.second.empty(); });
}

}  // namespace

IgnoreRules::IgnoreRules(const ReadOnlyTree& tree, const ReadOnlyTree& real, GitConfigs& configs,
                         std::string scratch_folder)
    : tree_(tree), real_(real), configs_(configs), checker_(std::move(scratch_folder)) {}

bool IgnoreRules::ignores(const std::string& path, bool is_folder) {
  if (!has_git()) return false;
  if (is_folder) return folder_at(path).is_ignored.value_or(false);
  Folder& parent = folder_at(std::string(sandbox::parent_of(path)));
  if (parent.is_ignored != false || !parent.location.has_rules)
    return parent.is_ignored.value_or(false);
  const std::string name(sandbox::name_of(path));
  if (const auto known = parent.ignored_files.find(name); known != parent.ignored_files.end())
    return known->second;
  // Git would take the path for the folder that it once was.
  forget(path);
  const auto answer =
      checker_.ignores_file(join(parent.location.path, name), parent.location.ignores_case);
  if (answer) parent.ignored_files[name] = *answer;
  return answer.value_or(false);
}

/// Reads each folder's rules once after a `refresh`, and asks git again only if they have changed.
IgnoreRules::Folder& IgnoreRules::folder_at(const std::string& path) {
  auto known = folders_.find(path);
  if (known != folders_.end() && known->second.read_at == refreshes_) return known->second;
  const Folder* parent = path.empty() ? nullptr : &folder_at(std::string(sandbox::parent_of(path)));
  Source source = parent == nullptr ? read_top() : read_source(path, *parent);
  known = folders_.find(path);
  if (known == folders_.end() || known->second.source != source ||
      !known->second.is_ignored.has_value()) {
    forget(path);
    known = folders_
                .emplace(path, parent == nullptr ? make_top(std::move(source))
                                                 : make_folder(path, *parent, std::move(source)))
                .first;
  }
  known->second.read_at = refreshes_;
  return known->second;
}

IgnoreRules::Source IgnoreRules::read_top() {
  const auto repository = sandbox::repository_around(real_.path());
  GitConfig& config = configs_.of(repository);
  if (!repository || repository->worktree == real_.path()) return top_source(config, "");
  Source source{.config = &config, .is_top = true};
  source.rules[""] = as_rules(config.global_rules()) + as_rules(config.repository_rules());
  const ReadOnlyTree worktree(repository->worktree);
  for (const auto name : sandbox::components(sandbox::relative_to(real_.path(), worktree.path()))) {
    source.rules[source.prefix] += rules_in(worktree, source.prefix);
    source.prefix = join(source.prefix, name);
  }
  source.rules[source.prefix] = rules_in(tree_, "");
  drop_empty(source.rules);
  source.ignores_case = !source.rules.empty() && config.ignores_case();
  return source;
}

IgnoreRules::Source IgnoreRules::read_source(const std::string& path, const Folder& parent) {
  const std::string dot_git = join(path, ".git");
  const bool has_dot_git = tree_.stat(dot_git).kind != Kind::absent;
  if (has_dot_git) {
    if (const auto repository = sandbox::repository_at(join(real_.path(), path)))
      return top_source(configs_.of(repository), path);
  }
  Source source{.config = parent.source.config};
  if (parent.is_ignored != false) return source;
  if (has_dot_git) {
    source = top_source(configs_.of(std::nullopt), path);
    source.is_new_repository = true;
    return source;
  }
  source.rules[""] = rules_in(tree_, path);
  drop_empty(source.rules);
  source.ignores_case = !source.rules.empty() && source.config->ignores_case();
  return source;
}

IgnoreRules::Source IgnoreRules::top_source(GitConfig& config, const std::string& path) {
  Source source{.config = &config, .is_top = true};
  source.rules[""] =
      as_rules(config.global_rules()) + as_rules(config.repository_rules()) + rules_in(tree_, path);
  drop_empty(source.rules);
  source.ignores_case = !source.rules.empty() && config.ignores_case();
  return source;
}

IgnoreRules::Folder IgnoreRules::make_top(Source source) {
  Folder top{.location = copy_rules(new_location(), source), .is_ignored = false};
  if (!source.prefix.empty() && top.location.has_rules) {
    const auto is_ignored = checker_.ignores_folder(top.location.path, top.location.ignores_case);
    if (!is_ignored.has_value()) top.is_ignored.reset();
    // A repository that ignores this whole tree has no say in it.
    if (is_ignored == true) {
      top.location = copy_rules(new_location(), top_source(configs_.of(std::nullopt), ""));
    }
  }
  top.source = std::move(source);
  return top;
}

IgnoreRules::Folder IgnoreRules::make_folder(const std::string& path, const Folder& parent,
                                             Source source) {
  const std::string_view name = sandbox::name_of(path);
  Folder folder{.location = parent.location, .is_ignored = parent.is_ignored};
  folder.location.path = join(parent.location.path, name);
  // The checker's own file of rules may have that name, so git cannot be asked about the folder.
  const bool has_name_of_rules = sandbox::same_name(name, ".gitignore");
  if (!source.is_top && !has_name_of_rules) folder.location = copy_rules(folder.location, source);
  if (source.is_top && !source.is_new_repository) {
    folder.is_ignored = false;
  } else if (parent.is_ignored == false && parent.location.has_rules && !has_name_of_rules) {
    folder.is_ignored = checker_.ignores_folder(folder.location.path, folder.location.ignores_case);
  }
  if (source.is_top || has_name_of_rules) folder.location = copy_rules(new_location(), source);
  folder.source = std::move(source);
  return folder;
}

IgnoreRules::Location IgnoreRules::copy_rules(Location location, const Source& source) {
  for (const auto& [folder, rules] : source.rules) {
    checker_.add_rules(folder.empty() ? location.path : join(location.path, folder), rules);
    location.has_rules = true;
    location.ignores_case = source.ignores_case;
  }
  if (!source.prefix.empty()) location.path = join(location.path, source.prefix);
  return location;
}

IgnoreRules::Location IgnoreRules::new_location() {
  return {.path = std::to_string(++locations_)};
}

void IgnoreRules::forget(const std::string& path) {
  const auto known = folders_.find(path);
  if (known == folders_.end()) return;
  checker_.remove(known->second.location.path);
  if (path.empty()) {
    folders_.clear();
    return;
  }
  // A repository's top has a second place in the checker, where its parent's rules were asked.
  const std::string_view name = sandbox::name_of(path);
  if (known->second.source.is_top && !sandbox::same_name(name, ".gitignore"))
    checker_.remove(join(folders_.at(std::string(sandbox::parent_of(path))).location.path, name));
  const auto children = sandbox::strictly_below(folders_, path);
  folders_.erase(children.begin(), children.end());
  folders_.erase(path);
}

}  // namespace galley::changes
