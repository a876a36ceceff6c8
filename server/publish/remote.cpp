#include "publish/remote.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"

namespace galley::publish {
namespace {

constexpr std::string_view heads = "refs/heads/";

std::string branch_in(const std::string& ref) {
  return ref.starts_with(heads) ? ref.substr(heads.size()) : "";
}

std::string checked_out_branch(const Repository& git) {
  return branch_in(git.line_or_empty({"symbolic-ref", "-q", "HEAD"}));
}

}  // namespace

Remote::Remote(const Repository& git, std::string name)
    : git_(git),
      checked_out_(checked_out_branch(git)),
      name_(name.empty() ? default_remote(git) : std::move(name)) {
  const std::string for_pushing = git.line({"remote", "get-url", "--push", "--", name_});
  const bool is_same = for_pushing == git.line({"remote", "get-url", "--", name_});
  source_ = is_same ? name_ : for_pushing;
  const std::string written = git.setting("remote." + name_ + ".pushurl");
  addresses_ = {for_pushing, written.empty() ? git.setting("remote." + name_ + ".url") : written};
  list_branches();
}

std::string default_remote(const Repository& git) {
  const Strings names = split(git.run({"remote"}), '\n');
  if (names.empty()) throw Error("This repository has no remote. Add one with git remote add.");
  if (names.size() == 1) return names.front();
  const std::string section = "branch." + checked_out_branch(git);
  const Strings candidates = {git.setting(section + ".pushRemote"),
                              git.setting("remote.pushDefault"), git.setting(section + ".remote"),
                              "origin"};
  const auto chosen = std::ranges::find_first_of(candidates, names);
  if (chosen == candidates.end())
    throw Error(
        "This repository has several remotes. Name one with git config remote.pushDefault.");
  return *chosen;
}

void Remote::list_branches() {
  const process::ProgramResult result =
      git_.try_run({"ls-remote", "--symref", "--", source_, "HEAD", "refs/heads/*"});
  if (result.status != 0) throw Error("git cannot reach {}: {}", name_, result.error_text());
  for (const std::string& row : split(result.output, '\n')) {
    const Strings fields = split(row, '\t');
    if (fields.size() != 2) continue;
    if (fields[0].starts_with("ref: ")) {
      if (fields[1] == "HEAD") default_branch_ = branch_in(fields[0].substr(5));
    } else if (fields[1].starts_with(heads)) {
      tips_[branch_in(fields[1])] = fields[0];
    }
  }
}

std::string Remote::tip_of(const std::string& branch) const {
  const auto found = tips_.find(branch);
  return found != tips_.end() ? found->second : "";
}

std::string Remote::base() const {
  const std::string upstream = branch_in(git_.setting("branch." + checked_out_ + ".merge"));
  for (const std::string& branch : {upstream, checked_out_, default_branch_}) {
    if (tips_.contains(branch)) return branch;
  }
  throw Error("{} has no branch to propose the changes for. Push your own first.", name_);
}

void Remote::fetch(const std::string& branch) const {
  const std::string tip = tip_of(branch);
  if (tip.empty() || git_.try_run({"cat-file", "-e", tip}).status == 0) return;
  git_.run({"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", "--no-auto-gc",
            "--no-write-commit-graph", "--no-recurse-submodules", "--no-prune", "--", source_,
            std::string(heads) + branch});
}

/// Remote-tracking refs are not asked: they can be stale, and in `bypass` a command can set them.
Strings Remote::missing_commits(const std::string& tip, const std::string& base) const {
  fetch(base);
  std::string revisions = tip + "\n";
  for (const auto& [branch, commit] : tips_) {
    revisions += "^" + commit + "\n";
  }
  return split(git_.run({"rev-list", "--ignore-missing", "--stdin"}, revisions), '\n');
}

Strings Remote::push(const std::string& commit, const std::string& branch) const {
  const process::ProgramResult result =
      git_.plain_git().try_run({"push", "--no-follow-tags", "--recurse-submodules=no", "--", name_,
                                fmt::format("{}:{}{}", commit, heads, branch)},
                               "", process::Streams::merged);
  if (result.errors.find("! [rejected]") != std::string::npos)
    throw Error("Nothing was published: someone else has just pushed to {}.", branch);
  if (result.status != 0) throw Error("git push failed: {}", result.error_text());
  Strings links;
  for (const std::string& line : split(result.errors, '\n')) {
    const auto [label, text] = split_first_word(line);
    if (label == "remote:" && text.starts_with("http")) links.emplace_back(text);
  }
  return links;
}

}  // namespace galley::publish
