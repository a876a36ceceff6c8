#include "publish/proposal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/git_layout.hpp"
#include "galley/sandbox/paths.hpp"
#include "publish/replay.hpp"

namespace galley::publish {
namespace {

constexpr size_t subject_limit = 72;
constexpr size_t slug_limit = 32;

class Proposer {
 public:
  Proposer(const Repository& git, const changes::Blobs& blobs, const Parent& parent,
           const Request& request)
      : git_(git),
        blobs_(blobs),
        parent_(parent),
        request_(request),
        target_(git.entries_of(parent.commit)) {}

  Proposal run(const Accepted& accepted) && {
    started_ = accepted.started;
    for (const auto& [absolute, file] : accepted.files) {
      choose(absolute, file);
    }
    drop_ignored();
    find_untracked_sources();
    for (const auto& [path, file] : chosen_) {
      replay(path, file);
    }
    for (const auto& [path, entry] : proposal_.changes) {
      if (entry.exists() && is_obstructed(path)) refuse_conflict(path);
      const char* verb = target_.contains(path) ? "modify" : "add";
      proposal_.summary.push_back(
          fmt::format("{:<7} {}", entry.exists() ? verb : "delete", visible_line(path)));
    }
    return std::move(proposal_);
  }

 private:
  void leave_out(std::string_view path, std::string_view reason) {
    proposal_.notes.push_back(fmt::format("{} stays out: {}.", visible_line(path), reason));
  }

  void refuse_conflict(const std::string& path) {
    const char* advice = "HEAD without your uncommitted work. Commit that first";
    if (!parent_.branch.empty()) {
      advice = "the branch without your uncommitted or later work. Commit that, and use --new";
    } else if (parent_.progress.by_path.contains(path)) {
      advice = "HEAD. Pull what has been merged, or commit your uncommitted work on it";
    }
    proposal_.refusals.push_back(
        fmt::format("{}: does not apply to {}", visible_line(path), advice));
  }

  /// A submodule or a nested repository is another one.
  bool is_in_repository(const std::string& absolute) const {
    if (!sandbox::is_within(absolute, parent_.top)) return false;
    const auto nearest = sandbox::repository_around(std::string(sandbox::parent_of(absolute)));
    return nearest && nearest->worktree == parent_.top &&
           !sandbox::dot_git_prefix(sandbox::relative_to(absolute, parent_.top));
  }

  void choose(const std::string& absolute, AcceptedFile file) {
    const std::string path(sandbox::is_within(absolute, parent_.top)
                               ? sandbox::relative_to(absolute, parent_.top)
                               : absolute);
    const auto published = parent_.progress.by_path.find(path);
    if (published != parent_.progress.by_path.end())
      std::erase_if(file.edits,
                    [&](const Edit& edit) { return edit.landing <= published->second; });
    if (file.edits.empty()) return;
    const changes::Version& original = file.edits.front().before;
    const bool is_undone = original == file.edits.back().after;
    const auto covers = [&](const std::string& skip) { return sandbox::is_within(absolute, skip); };
    if (std::ranges::any_of(request_.skipped, covers)) {
      if (!is_undone) leave_out(path, "you skip it");
    } else if (!is_undone && file.current == original) {
      leave_out(path, "your file no longer has the change");
    } else if (is_in_repository(absolute)) {
      chosen_[path] = std::move(file);
    } else if (!is_undone && !request_.repository.empty()) {
      leave_out(path, "it is not a file of this repository");
    } else if (!is_undone) {
      proposal_.refusals.push_back(
          fmt::format("{}: is not a file of this repository", visible_line(path)));
    }
  }

  void drop_ignored() {
    std::string untracked;
    for (const auto& [path, file] : chosen_) {
      // The prefix keeps a leading colon from being read as magic.
      if (!target_.contains(path) && !file.edits.back().after.blob.empty())
        untracked += "./" + path + '\0';
    }
    if (untracked.empty()) return;
    const process::ProgramResult result =
        git_.try_run({"check-ignore", "--no-index", "-z", "--stdin"}, untracked);
    if (result.status > 1) throw Error("git check-ignore failed: {}", result.error_text());
    for (const std::string& ignored : split(result.output, '\0')) {
      const std::string path = ignored.substr(2);
      const std::vector<Edit>& edits = chosen_.at(path).edits;
      if (edits.front().before != edits.back().after) leave_out(path, "git ignores it");
      chosen_.erase(path);
    }
  }

  /// Under a new name, an uncommitted file of the user's would look like the agent's own.
  void find_untracked_sources() {
    for (const auto& [path, file] : chosen_) {
      const changes::Version& original = file.edits.front().before;
      if (original.size > 0 && !target_.contains(path) && !file.edits.back().after.exists())
        untracked_sources_.insert(original.blob);
    }
  }

  /// Whether HEAD can have some of the edits and not the rest.
  bool may_be_committed(const std::string& path, const AcceptedFile& file) const {
    if (!parent_.branch.empty() || file.edits.size() < 2) return false;
    return !git_.run({"rev-list", "-1", fmt::format("--max-age={}", started_ + 1), parent_.commit,
                      "--", ":(literal)" + path})
                .empty();
  }

  void replay(const std::string& path, const AcceptedFile& file) {
    const auto found = target_.find(path);
    const Entry target = found != target_.end() ? found->second : Entry{};
    Replay replay(git_, blobs_, path, target);
    std::optional<Entry> result = replay.run(file.edits, may_be_committed(path, file));
    // The user has committed the file, having changed those lines further.
    if (!result && parent_.branch.empty() && replay.entry_for(file.current).id == target.id)
      result = target;
    const bool is_moved_work =
        !target.exists() && untracked_sources_.contains(file.edits.back().after.blob);
    if (!result || is_moved_work) {
      refuse_conflict(path);
      return;
    }
    proposal_.published_paths.push_back(path);
    if (*result != target || file.edits.front().before != file.edits.back().after)
      proposal_.has_accepted_work = true;
    if (*result == target) return;
    proposal_.changes[path] = *result;
    if (replay.entry_for(file.current).id != result->id)
      proposal_.notes.push_back(fmt::format("Your own edits to {} stay out.", visible_line(path)));
  }

  /// Whether the tree keeps a file where it needs a folder, or files below it.
  bool is_obstructed(const std::string& path) const {
    const auto stays = [&](const std::string& other) {
      return target_.contains(other) && !proposal_.changes.contains(other);
    };
    for (auto above = sandbox::parent_of(path); !above.empty(); above = sandbox::parent_of(above)) {
      if (stays(std::string(above))) return true;
    }
    const std::string folder = path + '/';
    for (auto below = target_.lower_bound(folder);
         below != target_.end() && below->first.starts_with(folder); ++below) {
      if (stays(below->first)) return true;
    }
    return false;
  }

  const Repository& git_;
  const changes::Blobs& blobs_;
  const Parent& parent_;
  const Request& request_;
  Entries target_;
  std::int64_t started_ = 0;
  std::map<std::string, AcceptedFile> chosen_;
  std::set<std::string> untracked_sources_;
  Proposal proposal_;
};

}  // namespace

Proposal propose(const Repository& git, const changes::Blobs& blobs, const Accepted& accepted,
                 const Parent& parent, const Request& request) {
  return Proposer(git, blobs, parent, request).run(accepted);
}

std::string title_from(std::string_view prompt) {
  prompt = trim(prompt);
  return shorten(to_utf8(trim(first_line_of(prompt))), subject_limit);
}

std::string title_for(const Entries& changes) {
  if (changes.size() != 1) return "Update " + count_of(changes.size(), "file");
  return title_from("Update " + changes.begin()->first);
}

std::string branch_for(std::string_view title, std::string_view session_id) {
  std::string slug;
  for (const char byte : title) {
    if (slug.size() == slug_limit) break;
    const auto letter = static_cast<unsigned char>(byte);
    if (letter < 128 && std::isalnum(letter) != 0) {
      slug += static_cast<char>(std::tolower(letter));
    } else if (!slug.empty() && !slug.ends_with('-')) {
      slug += '-';
    }
  }
  if (!slug.empty() && !slug.ends_with('-')) slug += '-';
  return fmt::format("agent/{}{}", slug, session_id.substr(0, 6));
}

}  // namespace galley::publish
