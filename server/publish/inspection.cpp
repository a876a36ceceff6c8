#include "publish/inspection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/short_id.hpp"
#include "base/text.hpp"
#include "changes/diff/blobs.hpp"
#include "changes/diff/hunks.hpp"
#include "galley/sandbox/paths.hpp"
#include "secrets/shapes.hpp"

namespace galley::publish {
namespace {

constexpr size_t file_limit = 200;
constexpr std::uint64_t byte_limit = 1'000'000;
/// Linux follows as many links in one path.
constexpr int link_limit = 40;

/// What one commit does to one path.
struct Difference {
  std::string commit;
  std::string path;
  Entry before;
  Entry after;
};

Entry entry_of(const std::string& mode, const std::string& id) {
  return mode == "000000" ? Entry{} : Entry{mode, id};
}

/// Of a merge, only what neither parent has.
std::vector<Difference> differences_in(const Repository& git, const Strings& commits) {
  const Strings records =
      split(git.run({"diff-tree", "--stdin", "-r", "-c", "--root", "--raw", "-z", "--no-abbrev",
                     "--no-renames", "--ignore-submodules=none"},
                    fmt::format("{}\n", fmt::join(commits, "\n"))),
            '\0');
  std::vector<Difference> differences;
  std::string commit;
  for (size_t index = 0; index < records.size(); ++index) {
    const size_t parents = records[index].find_first_not_of(':');
    if (parents == 0) {
      commit = records[index];
      continue;
    }
    // The parents' modes and the commit's, and then their ids.
    const Strings fields = split(records[index].substr(parents), ' ');
    differences.push_back({commit, records.at(++index),
                           entry_of(fields.at(0), fields.at(parents + 1)),
                           entry_of(fields.at(parents), fields.at((2 * parents) + 1))});
  }
  return differences;
}

bool has_blob(const Entry& entry) {
  return entry.is_file() || entry.is_link();
}

/// Whether a file of this name is there to hold secrets, and is hardly ever meant to be shared.
bool is_secret_file(std::string_view path) {
  const std::string name = "/" + lower_case(sandbox::name_of(path));
  constexpr std::array endings = {
      "/.env", "/.env.local", "/.env.production", "/.netrc", "/.git-credentials", ".p12",
      ".pfx",  ".jks"};
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

class Inspector {
 public:
  Inspector(const Repository& git, const Outgoing& outgoing, const Strings& keys)
      : git_(git),
        outgoing_(outgoing),
        keys_(keys),
        differences_(differences_in(git, outgoing.commits)) {}

  Strings run() && {
    std::set<std::string> paths;
    Strings blobs;
    for (const auto& [commit, path, before, after] : differences_) {
      paths.insert(path);
      if (has_blob(before)) blobs.push_back(before.id);
      if (has_blob(after)) blobs.push_back(after.id);
      if (!after.exists()) moved_.emplace(commit, before.id);
    }
    sizes_ = git_.sizes_of(blobs);
    read_ahead();
    for (const Difference& difference : differences_) {
      check_path(difference);
      if (has_blob(difference.after)) check_content(difference);
    }
    check_messages();
    check_limits(paths.size());
    return std::move(refusals_);
  }

 private:
  /// One run of git reads all that an ordinary publication has.
  void read_ahead() {
    Strings ids;
    std::uint64_t total = 0;
    for (const auto& [id, size] : sizes_) {
      if (total + size > changes::text_limit) continue;
      total += size;
      ids.push_back(id);
    }
    contents_ = git_.contents_of(ids);
  }

  std::string content_of(const std::string& id) const {
    const auto found = contents_.find(id);
    return found != contents_.end() ? found->second : git_.content_of(id);
  }

  void refuse(const Difference& difference, std::string_view reason, size_t line = 0) {
    std::string place = visible_line(difference.path);
    if (line > 0) place += fmt::format(":{}", line);
    if (difference.commit != outgoing_.own_commit)
      place += ", in commit " + short_id(difference.commit);
    refusals_.push_back(fmt::format("{}: {}", place, reason));
  }

  void check_path(const Difference& difference) {
    const auto& [commit, path, before, after] = difference;
    const std::vector<std::string_view> names = sandbox::components(path);
    if (sandbox::same_name(names.front(), ".github"))
      refuse(difference, "is under .github/, where workflows run with the repository's secrets");
    if (sandbox::dot_git_prefix(path) || std::ranges::count(names, "..") > 0)
      refuse(difference, "is not a file of this repository");
    if (after.exists() && !before.exists() && is_secret_file(path))
      refuse(difference, "has the name of a file for secrets");
    if (after.is_link() && leads_outside(path, content_of(after.id)))
      refuse(difference, "is a link that leaves the repository");
  }

  /// Follows the tree's own links on the way, since `..` after one is not what it seems.
  bool leads_outside(const std::string& link, const std::string& target) {
    if (tree_.empty()) tree_ = git_.entries_of(outgoing_.tip);
    if (target.starts_with('/')) return true;
    std::string place(sandbox::parent_of(link));
    Strings ahead = split(target, '/');
    for (int links = 0; !ahead.empty() && links < link_limit;) {
      const std::string name = ahead.front();
      ahead.erase(ahead.begin());
      if (name.empty() || name == ".") continue;
      if ((name == ".." && place.empty()) || sandbox::same_name(name, ".git")) return true;
      place = name == ".." ? std::string(sandbox::parent_of(place)) : sandbox::join(place, name);
      const auto found = tree_.find(place);
      if (found == tree_.end() || !found->second.is_link()) continue;
      const std::string next = content_of(found->second.id);
      if (next.starts_with('/')) return true;
      const Strings names = split(next, '/');
      ahead.insert(ahead.begin(), names.begin(), names.end());
      place = std::string(sandbox::parent_of(place));
      ++links;
    }
    return false;
  }

  /// Only what is new counts: the rest is on the remote, or in another of these commits.
  void check_content(const Difference& difference) {
    const auto& [commit, path, before, after] = difference;
    if (after.id == before.id || moved_.contains({commit, after.id})) return;
    const std::uint64_t size = sizes_.at(after.id);
    if (size > changes::text_limit) {
      bytes_[path] += size;
      return;
    }
    std::string content = content_of(after.id);
    const bool had_text = has_blob(before) && sizes_.at(before.id) <= changes::text_limit;
    const std::string old_content = had_text ? content_of(before.id) : "";
    if (!old_content.empty() && !is_binary(content) && !is_binary(old_content)) {
      check_hunks(difference, changes::diff_lines(old_content, content, 0));
      return;
    }
    bytes_[path] += size;
    // What is left of UTF-16 reads as ASCII.
    std::erase(content, '\0');
    size_t number = 0;
    for (const std::string_view line : split_lines(content)) {
      check_line(difference, line, ++number);
    }
  }

  void check_hunks(const Difference& difference, const std::vector<changes::Hunk>& hunks) {
    for (const changes::Hunk& hunk : hunks) {
      size_t number = hunk.new_offset;
      for (const changes::HunkLine& line : hunk.lines) {
        if (line.origin != '+') continue;
        bytes_[difference.path] += line.text.size();
        check_line(difference, line.text, ++number);
      }
    }
  }

  void check_line(const Difference& difference, std::string_view line, size_t number) {
    if (const auto kind = secrets::secret_in(without_ending(line), difference.path, keys_))
      refuse(difference, fmt::format("looks like {}", *kind), number);
  }

  void check_messages() {
    for (const auto& [commit, text] : git_.contents_of(outgoing_.commits)) {
      for (const std::string& line : split(text, '\n')) {
        if (const auto kind = secrets::secret_in(line, "", keys_)) {
          refusals_.push_back(
              fmt::format("The message of commit {}: looks like {}", short_id(commit), *kind));
        }
      }
    }
  }

  void check_limits(size_t files) {
    if (files > file_limit)
      refusals_.push_back(fmt::format("{} files change, and the limit is {}", files, file_limit));
    std::uint64_t total = 0;
    for (const auto& [path, bytes] : bytes_)
      total += bytes;
    if (total <= byte_limit) return;
    const auto largest = std::ranges::max_element(bytes_, {}, &Sizes::value_type::second);
    refusals_.push_back(fmt::format("{} bytes are new, and the limit is 1 MB. {} has the most: {}",
                                    total, visible_line(largest->first), largest->second));
  }

  using Sizes = std::map<std::string, std::uint64_t>;

  const Repository& git_;
  const Outgoing& outgoing_;
  const Strings& keys_;
  std::vector<Difference> differences_;
  /// By blob.
  Sizes sizes_;
  std::map<std::string, std::string> contents_;
  /// Each commit with the blobs of the files that it deletes.
  std::set<std::pair<std::string, std::string>> moved_;
  Entries tree_;
  /// How much is new, by path.
  Sizes bytes_;
  Strings refusals_;
};

}  // namespace

Strings inspect(const Repository& git, const Outgoing& outgoing, const Strings& keys) {
  if (outgoing.commits.empty()) return {};
  return Inspector(git, outgoing, keys).run();
}

}  // namespace galley::publish
