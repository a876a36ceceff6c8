#include "publish/publish.hpp"

#include <algorithm>

#include "base/short_id.hpp"
#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "publish/inspection.hpp"
#include "publish/proposal.hpp"
#include "publish/remote.hpp"
#include "publish/watch.hpp"
#include "secrets/shapes.hpp"

namespace galley::publish {
namespace {

constexpr size_t listed_limit = 50;
constexpr std::string_view how_to_start_anew = "--new starts another branch and pull request.";

constexpr std::string_view refusal_advice =
    "Have the agent change that, undo it, or leave a file out with --skip PATH.\n";
constexpr std::string_view commit_refusal_advice =
    "If the cause is in a commit, amend that or push it yourself.\n";

std::string section(std::string_view heading, const Strings& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("{}\n", heading);
  for (size_t index = 0; index < std::min(lines.size(), listed_limit); ++index) {
    text += fmt::format("  {}\n", lines[index]);
  }
  if (lines.size() > listed_limit)
    text += fmt::format("  and {} more\n", lines.size() - listed_limit);
  return text;
}

void check_request(const Source& source, const Request& request) {
  if (request.is_dry_run && (request.watches || request.merges))
    throw Error("--dry-run only checks, so it cannot go with --watch or --merge.");
  if (!request.method.empty() && !request.merges) throw Error("--method needs --merge.");
  if (request.title.find_first_of(std::string_view("\n\0", 2)) != std::string::npos)
    throw Error("The title has to be one line.");
  for (const std::string& skipped : request.skipped) {
    const auto is_below = [&](const auto& file) { return sandbox::is_within(file.first, skipped); };
    if (std::ranges::none_of(source.accepted.files, is_below))
      throw Error("There is no accepted change at {} to skip.", skipped);
  }
}

std::string top_of(const std::string& folder) {
  const auto repository = sandbox::repository_around(folder);
  if (!repository) throw Error("{} is not in a git repository.", folder);
  return repository->worktree;
}

/// Carries out one request, from the checks to the merge.
class Publisher {
 public:
  Publisher(const Source& source, const Request& request, const Output& output,
            const std::stop_token& stop)
      : source_(source),
        request_(request),
        output_(output),
        top_(top_of(request.repository.empty() ? source.folder : request.repository)),
        programs_(top_, stop),
        git_(programs_),
        publications_(source.database, source.draft_id, top_),
        remote_(git_,
                request.starts_anew ? "" : publications_.latest().value_or(Publication{}).remote),
        project_(project_at(remote_.addresses(), programs_)) {}

  void run() {
    connect();
    find_current_branch();
    const Parent parent = choose_parent();
    const Proposal proposal = propose(git_, source_.blobs, source_.accepted, parent, request_);
    Publication next = plan(proposal);
    Outgoing outgoing;
    if (!proposal.changes.empty())
      outgoing.own_commit = commit(parent.commit, proposal.changes, next.title);
    next.commit = outgoing.tip = proposal.changes.empty() ? parent.commit : outgoing.own_commit;
    // Without an accepted change, commits of the user's alone are not Galley's to push.
    if (proposal.has_accepted_work || !proposal.refusals.empty())
      outgoing.commits = remote_.missing_commits(outgoing.tip, next.base);
    check(parent, proposal, outgoing, next);

    if (outgoing.commits.empty()) {
      if (!current_) throw Error("There is no accepted change to publish.");
      output_.notice(fmt::format("{} has every accepted change already.", current_->branch));
    } else if (request_.is_dry_run) {
      output_.notice("The checks pass. Nothing was published, since this is a dry run.");
    } else {
      push(next, outgoing, proposal.published_paths);
    }
    if (current_ && !request_.is_dry_run) handle_pull_request(*current_);
  }

 private:
  void connect() {
    if (!project_) {
      do_without_github(fmt::format("{} is not on a GitHub host that gh knows", remote_.name()));
    } else if (!programs_.has("gh")) {
      do_without_github("gh is not installed");
    } else {
      github_.emplace(programs_, *project_);
    }
    if (github_ && request_.merges) choose_method(github_->allowed_merge_methods());
  }

  void do_without_github(std::string reason) {
    if (request_.watches || request_.merges)
      throw Error("Nothing was published. --watch and --merge need gh: {}", reason);
    github_.reset();
    why_no_github_ = std::move(reason);
  }

  /// A gh that is not logged in is no reason not to push.
  std::optional<PullRequest> find_pull_request(const std::string& branch) {
    try {
      if (github_) return github_->find(branch);
    } catch (const Error& failure) {
      do_without_github(failure.what());
    }
    return std::nullopt;
  }

  void choose_method(const Strings& allowed) {
    method_ = request_.method.empty() && !allowed.empty() ? allowed.front() : request_.method;
    if (std::ranges::count(allowed, method_) == 0)
      throw Error("The repository does not allow the merge method \"{}\".", method_);
  }

  /// Returns the latest push that reached the remote.
  std::optional<Publication> latest_pushed() {
    auto latest = publications_.latest();
    if (!latest || latest->stage != Stage::sending) return latest;
    if (remote_.tip_of(latest->branch) == latest->commit) {
      publications_.mark_pushed(latest->id);
    } else {
      publications_.erase(latest->id);
    }
    return publications_.latest();
  }

  /// Finds the branch to add to, if there is one.
  void find_current_branch() {
    const auto latest = latest_pushed();
    if (!latest || latest->stage == Stage::merged) return;
    const auto found = find_pull_request(latest->branch);
    if (found && found->is_merged) {
      publications_.mark_merged(latest->branch);
      output_.notice(fmt::format("{} has been merged.", found->url));
      return;
    }
    if (request_.starts_anew) return;
    if (found && !found->is_open)
      throw Error("{} is closed. Reopen it, or {}", found->url, how_to_start_anew);
    const std::string tip = remote_.tip_of(latest->branch);
    if (tip.empty())
      throw Error("{} is gone from {}. {}", latest->branch, remote_.name(), how_to_start_anew);
    if (tip != latest->commit) {
      throw Error(
          "Nothing was published: {} is at {}, a commit that this session did not put "
          "there. {}",
          latest->branch, short_id(tip), how_to_start_anew);
    }
    remote_.fetch(latest->branch);
    current_ = latest;
    pull_request_ = found;
  }

  Parent choose_parent() {
    if (current_)
      return {top_, current_->commit, current_->branch, publications_.progress(current_->branch)};
    const std::string head = git_.line_or_empty({"rev-parse", "-q", "--verify", "HEAD^{commit}"});
    if (head.empty()) throw Error("This repository has no commit to start a branch at.");
    return {top_, head, "", publications_.progress("")};
  }

  /// Fills in the next publication, except for its commit.
  Publication plan(const Proposal& proposal) {
    const bool is_first = !current_ && publications_.progress("").last_landing == 0;
    const bool takes_session_title =
        request_.title.empty() && (is_first || proposal.changes.empty());
    const std::string& wanted = takes_session_title ? source_.title : request_.title;
    // The title is checked before it is shortened, shown or made a branch's name.
    if (const auto kind = secrets::secret_in(first_line_of(wanted), "", source_.keys))
      throw Error("Nothing was published: the title looks like it holds {}. Give --title.", *kind);
    std::string title = request_.title.empty() ? title_from(wanted) : to_utf8(trim(wanted));
    if (title.empty()) title = title_for(proposal.changes);
    const auto now = std::chrono::floor<std::chrono::seconds>(changes::now());
    return {.remote = remote_.name(),
            .branch = current_ ? current_->branch : unused_branch_name(title),
            .base = current_ ? current_->base : remote_.base(),
            .title = title,
            .last_landing = source_.accepted.last_landing,
            .created = now.time_since_epoch().count()};
  }

  std::string local_tip(const std::string& branch) const {
    return git_.line_or_empty({"rev-parse", "-q", "--verify", "refs/heads/" + branch});
  }

  std::string unused_branch_name(const std::string& title) {
    const std::string stem = branch_for(title, source_.draft_id);
    std::string branch = stem;
    for (int number = 2;
         !remote_.tip_of(branch).empty() || !local_tip(branch).empty() || publications_.has(branch);
         ++number) {
      branch = fmt::format("{}-{}", stem, number);
    }
    return branch;
  }

  std::string commit(const std::string& parent, const Entries& changes,
                     const std::string& title) const {
    Strings words = {"commit-tree", git_.write_tree(parent, changes), "-p", parent};
    // Unlike `git commit`, it does not read this setting.
    if (!request_.is_dry_run &&
        git_.line_or_empty({"config", "--type=bool", "commit.gpgSign"}) == "true")
      words.emplace_back("-S");
    return git_.line(words, title + "\n");
  }

  /// Lists the user's own outgoing commits by subject, leaving out a subject that holds a secret.
  Strings describe_earlier(const Outgoing& outgoing) const {
    Strings commits = outgoing.commits;
    std::erase(commits, outgoing.own_commit);
    Strings lines;
    for (const auto objects = git_.contents_of(commits); const std::string& id : commits) {
      const std::string& object = objects.at(id);
      const std::string message = object.substr(std::min(object.find("\n\n"), object.size()));
      const bool is_secret = secrets::secret_in(message, "", source_.keys).has_value();
      lines.push_back(short_id(id) + (is_secret ? "" : " " + title_from(message)));
    }
    return lines;
  }

  /// Shows what would go, and throws if any of it must not.
  void check(const Parent& parent, const Proposal& proposal, const Outgoing& outgoing,
             const Publication& next) const {
    Strings notes = proposal.notes;
    if (source_.accepted.last_forgotten > parent.progress.last_landing)
      notes.emplace_back("The oldest accepted changes stay out: the journal no longer has them.");
    Strings refusals = proposal.refusals;
    std::ranges::move(inspect(git_, outgoing, source_.keys), std::back_inserter(refusals));

    std::string text;
    if (!outgoing.commits.empty()) {
      text = fmt::format("Title:  {}\nBranch: {} on {}, for {}\n", next.title, next.branch,
                         next.remote, next.base);
    }
    text += section("Changes:", proposal.summary);
    const Strings earlier = describe_earlier(outgoing);
    text += section(
        fmt::format("These commits go too, since HEAD has them and {} does not:", next.remote),
        earlier);
    text += section("Notes:", notes) + section("Refused:", refusals);
    if (!refusals.empty()) text += refusal_advice;
    if (!refusals.empty() && !earlier.empty()) text += commit_refusal_advice;
    if (!text.empty()) output_.listing(text);
    if (!refusals.empty())
      throw Error("Nothing was published, for {}.", count_of(refusals.size(), "reason"));
  }

  void push(Publication next, const Outgoing& outgoing, const Strings& paths) {
    if (!outgoing.own_commit.empty()) git_.store_objects(outgoing.own_commit);
    if (current_) next.title = current_->title;
    next.id = publications_.add(next, paths);
    server_links_ = remote_.push(next.commit, next.branch);
    publications_.mark_pushed(next.id);
    output_.notice(fmt::format("Pushed {} to {}.", short_id(next.commit), next.branch));
    // Git refuses to move a branch that is checked out, and the user's own commits stay.
    const std::string local = local_tip(next.branch);
    if (local.empty() || (current_ && local == current_->commit))
      git_.plain_git().try_run({"branch", "--force", "--no-track", next.branch, next.commit});
    current_ = std::move(next);
  }

  void show_link(const Publication& publication, std::string_view reason) const {
    output_.notice(fmt::format("Galley cannot open the pull request: {}", reason));
    const Strings links =
        project_ ? Strings{link_to_compare(*project_, publication)} : server_links_;
    if (!links.empty()) output_.listing(section("Open it at:", links));
  }

  PullRequest open_draft(const GitHub& github, const Publication& publication) const {
    try {
      return github.open_draft(publication, "Changes that were accepted in a Galley session.");
    } catch (const Error& failure) {
      show_link(publication, failure.what());
      throw Error("The branch is pushed, but has no pull request. Publishing again tries anew.");
    }
  }

  void handle_pull_request(const Publication& publication) {
    if (!github_) {
      show_link(publication, why_no_github_);
      return;
    }
    const GitHub& github = *github_;
    const PullRequest request = pull_request_ ? *pull_request_ : open_draft(github, publication);
    output_.listing(fmt::format(
        "{}: {}\n", request.is_draft ? "Draft pull request" : "Pull request", request.url));
    if (request_.watches || request_.merges)
      watch_pull_request(github, programs_, publication, request, method_, output_);
    if (!request_.merges) return;
    publications_.mark_merged(publication.branch);
    output_.notice(fmt::format("Merged into {}. Your checkout is as it was.", publication.base));
  }

  const Source& source_;
  const Request& request_;
  const Output& output_;
  std::string top_;
  Programs programs_;
  Repository git_;
  PublicationStore publications_;
  Remote remote_;
  std::optional<Project> project_;
  std::optional<GitHub> github_;
  std::string why_no_github_;
  std::string method_;
  /// The last push to the branch that is being added to.
  std::optional<Publication> current_;
  std::optional<PullRequest> pull_request_;
  Strings server_links_;
};

}  // namespace

void publish(const Source& source, const Request& request, const Output& output,
             const std::stop_token& stop) {
  check_request(source, request);
  Publisher(source, request, output, stop).run();
}

}  // namespace galley::publish
