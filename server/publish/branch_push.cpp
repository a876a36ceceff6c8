#include "publish/branch_push.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "base/listing.hpp"
#include "base/short_id.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "secrets/shapes.hpp"

namespace galley::publish {
namespace {

/// The user sees every commit and all of the text, so there must not be too much to read.
constexpr size_t pushed_commits_limit = 50;
constexpr size_t pull_request_title_limit = 256;
constexpr size_t pull_request_body_limit = 8000;
constexpr size_t files_shown_per_commit = 10;
constexpr size_t known_commits_shown = 20;

std::string indented(std::string_view text) {
  std::string result;
  for (const std::string& line : split(to_utf8(text), '\n')) {
    result += fmt::format("  {}\n", visible_line(line));
  }
  return result;
}

std::string describe_commit(const Repository& git, const std::string& commit) {
  const std::string subject = git.line({"log", "-1", "--no-show-signature", "--format=%s", commit});
  const Strings files = split(
      git.run({"diff-tree", "-r", "-c", "--root", "--no-commit-id", "--name-only", "-z", commit}),
      '\0');
  const std::string line = fmt::format("{} {} ({})", short_id(commit), shorten(subject, 100),
                                       list_first(files, files_shown_per_commit));
  return fmt::format("  {}\n", visible_line(to_utf8(line)));
}

}  // namespace

std::string remote_for_push(const std::string& top, const std::stop_token& stop) {
  const Programs programs(top, stop);
  return default_remote(Repository(programs));
}

BranchPush::BranchPush(const std::string& top, PushRequest request, const Strings& keys,
                       const std::stop_token& stop)
    : request_(std::move(request)), programs_(top, stop) {
  check_branches();
  outgoing_.commits = remote_.missing_commits(outgoing_.tip, request_.base);
  check_content(keys);
}

void BranchPush::check_branches() {
  const std::string& branch = request_.branch;
  const std::string ref = "refs/heads/" + branch;
  outgoing_.tip = git_.line_or_empty({"show-ref", "--verify", "--hash", ref});
  if (outgoing_.tip.empty())
    throw Error("Not pushed: the user's repository has no branch {}.", shorten(branch, 100));
  if (request_.base.empty()) request_.base = remote_.default_branch();
  if (remote_.tip_of(request_.base).empty()) {
    throw Error("Not pushed: {} has no branch \"{}\" to propose it for. Give one as base.",
                remote_.name(), shorten(request_.base, 100));
  }
  if (branch == request_.base || branch == remote_.default_branch())
    throw Error("Not pushed: only the user pushes to {}. Commit on a branch of your own.", branch);
  const std::string theirs = remote_.tip_of(branch);
  if (theirs == outgoing_.tip && request_.title.empty())
    throw Error("There is nothing to push: {} has {} as it is.", remote_.name(), branch);
  remote_.fetch(branch);
  if (!theirs.empty() &&
      git_.try_run({"merge-base", "--is-ancestor", theirs, outgoing_.tip}).status != 0) {
    throw Error(
        "Not pushed: {} on {} has commits that yours lacks, and a push is never forced. Add new "
        "commits on top of {}, or use another branch.",
        branch, remote_.name(), short_id(theirs));
  }
}

void BranchPush::check_content(const Strings& keys) const {
  if (outgoing_.commits.size() > pushed_commits_limit) {
    throw Error("Not pushed: it has {} new commits, and the limit is {}.", outgoing_.commits.size(),
                pushed_commits_limit);
  }
  const auto& [branch, title, body, base] = request_;
  if (title.size() > pull_request_title_limit || title.find('\n') != std::string::npos)
    throw Error("The title has to be one line of at most {} bytes.", pull_request_title_limit);
  if (body.size() > pull_request_body_limit)
    throw Error("The body can have at most {} bytes.", pull_request_body_limit);
  Strings refusals = inspect(git_, outgoing_, keys);
  for (const std::string& line : split(fmt::format("{}\n{}\n{}", branch, title, body), '\n')) {
    if (const auto kind = secrets::secret_in(line, "", keys))
      refusals.push_back(fmt::format("The branch's name, the title or the body: holds {}", *kind));
  }
  if (refusals.empty()) return;
  throw Error("Not pushed. Take these out of the commits, or ask the user to push:\n{}",
              fmt::join(refusals, "\n"));
}

/// An existing branch may be one that is deployed, and gains what the remote has elsewhere too.
std::string BranchPush::describe_known_commits() const {
  const std::string theirs = remote_.tip_of(request_.branch);
  if (theirs.empty()) return "";
  Strings commits = split(git_.run({"rev-list", outgoing_.tip, "^" + theirs, "--"}), '\n');
  std::erase_if(commits, [this](const std::string& commit) {
    return std::ranges::count(outgoing_.commits, commit) > 0;
  });
  if (commits.empty()) return "";
  const size_t count = commits.size();
  std::string text = fmt::format("The branch would also gain {} that {} has on other branches:\n",
                                 count_of(count, "commit"), remote_.name());
  commits.resize(std::min(count, known_commits_shown));
  for (const std::string& commit : commits) {
    text += describe_commit(git_, commit);
  }
  if (count > commits.size()) text += fmt::format("  and {} more\n", count - commits.size());
  return text;
}

std::string BranchPush::describe() const {
  const bool is_new = remote_.tip_of(request_.branch).empty();
  std::string text = fmt::format(
      "{} would go to the {} branch {} on {}{}\n", count_of(outgoing_.commits.size(), "new commit"),
      is_new ? "new" : "existing", visible_line(to_utf8(request_.branch)), remote_.name(),
      outgoing_.commits.empty() ? fmt::format(", at {}.", short_id(outgoing_.tip)) : ":");
  for (const std::string& commit : outgoing_.commits) {
    text += describe_commit(git_, commit);
  }
  text += describe_known_commits();
  if (!request_.title.empty()) {
    text += fmt::format("A draft pull request for {} would say, unless one is open:\n{}{}",
                        request_.base, indented(request_.title), indented(request_.body));
  }
  const std::string hook = git_.plain_git().line(
      {"rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push"});
  if (::access(hook.c_str(), X_OK) == 0)
    text += "Your pre-push hook would run on your real files, outside the sandbox.\n";
  return text;
}

std::string BranchPush::open_pull_request() const {
  const Publication publication{
      .branch = request_.branch, .base = request_.base, .title = request_.title};
  const std::optional<Project> project = project_at(remote_.addresses(), programs_);
  if (!project) throw Error("{} is not on a GitHub host that gh knows.", remote_.name());
  try {
    const GitHub github(programs_, *project);
    if (const auto found = github.find(request_.branch); found && found->is_open)
      return "Its pull request was open already: " + found->url;
    return "Opened a draft pull request: " + github.open_draft(publication, request_.body).url;
  } catch (const Error& failure) {
    throw Error("{}\nThe user can open it at {}", failure.what(),
                link_to_compare(*project, publication));
  }
}

std::string BranchPush::send() const {
  const Strings links = remote_.push(outgoing_.tip, request_.branch);
  std::string text = fmt::format("Pushed {} to {} on {}.", short_id(outgoing_.tip), request_.branch,
                                 remote_.name());
  if (request_.title.empty()) return text;
  try {
    return fmt::format("{}\n{}", open_pull_request(), text);
  } catch (const Error& failure) {
    throw Error("{} But it has no pull request: {}\n{}", text, failure.what(),
                fmt::join(links, "\n"));
  }
}

}  // namespace galley::publish
