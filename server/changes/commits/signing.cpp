#include "changes/commits/signing.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "changes/git/git_data.hpp"
#include "changes/git/ref_files.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

/// The user may have to type a passphrase or touch a key.
constexpr auto signing_time_limit = std::chrono::minutes(2);

/// Returns a command that has the settings of the user's real repository.
sandbox::Command as_the_user(const sandbox::GitLayout& repository,
                             const std::vector<std::string>& arguments) {
  sandbox::Command command =
      git_command(arguments, repository.worktree.empty() ? "/" : repository.worktree);
  for (const auto& [name, value] : sandbox::current_environment()) {
    if (name.starts_with("GIT_CONFIG_") || name.starts_with("GIT_COMMITTER_"))
      command.variables[name] = value;
  }
  command.variables["GIT_DIR"] = repository.git_folder;
  return command;
}

/// A commit or a tag, as git stores it.
struct RawObject {
  explicit RawObject(const std::string& text) {
    const size_t end = std::min(text.find("\n\n"), text.size());
    for (const std::string& line : split(std::string_view(text).substr(0, end), '\n')) {
      const size_t space = std::min(line.find(' '), line.size());
      headers.emplace(line.substr(0, space), line.substr(std::min(space + 1, line.size())));
    }
    message = text.substr(std::min(end + 2, text.size()));
  }

  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }

  std::multimap<std::string, std::string> headers;
  std::string message;
};

/// Such as "A U Thor <a@example.com> 1700000000 +0100".
struct Identity {
  explicit Identity(const std::string& line) {
    const size_t open = line.find('<');
    const size_t close = line.find('>', open);
    if (close == std::string::npos) return;
    name = trim(std::string_view(line).substr(0, open));
    email = line.substr(open + 1, close - open - 1);
    date = "@" + std::string(trim(std::string_view(line).substr(close + 1)));
  }

  void add_to(sandbox::Environment& variables, std::string_view role) const {
    variables[fmt::format("GIT_{}_NAME", role)] = name;
    variables[fmt::format("GIT_{}_EMAIL", role)] = email;
    variables[fmt::format("GIT_{}_DATE", role)] = date;
  }

  std::string name;
  std::string email;
  std::string date;
};

class Signer {
 public:
  explicit Signer(const RepositoryCopy& copy) : copy_(copy) {
    const auto identity = run_git(as_the_user(copy.original(), {"var", "GIT_COMMITTER_IDENT"}));
    if (identity) users_email_ = Identity(identity->output).email;
  }

  /// Parents have to come first.
  void sign(const std::string& id) {
    const RawObject commit(copy_.run({"cat-file", "commit", id}));
    std::vector<std::string> arguments = {"commit-tree", "-S", commit.header("tree")};
    bool has_new_parent = false;
    const auto [first, last] = commit.headers.equal_range("parent");
    for (const auto& [name, parent] : std::ranges::subrange(first, last)) {
      has_new_parent = has_new_parent || signed_.contains(parent);
      arguments.insert(arguments.end(),
                       {"-p", signed_.contains(parent) ? signed_[parent] : parent});
    }
    const Identity committer(commit.header("committer"));
    const bool is_signed =
        commit.headers.contains("gpgsig") || commit.headers.contains("gpgsig-sha256");
    if (!has_new_parent && (is_signed || committer.email != users_email_)) return;

    const std::string encoding = commit.header("encoding");
    arguments.insert(arguments.begin(),
                     {"-c", "i18n.commitEncoding=" + (encoding.empty() ? "UTF-8" : encoding)});
    sandbox::Command command = as_the_user(copy_.original(), arguments);
    command.timeout = signing_time_limit;
    command.variables["GIT_OBJECT_DIRECTORY"] = sandbox::join(copy_.folder().path(), "objects");
    Identity(commit.header("author")).add_to(command.variables, "AUTHOR");
    committer.add_to(command.variables, "COMMITTER");
    const auto result = process::run_program(git_launcher(), command, commit.message, {});
    if (result.status != 0) throw Error("{}", result.error_text());
    signed_[id] = trim(result.output);
  }

  /// Returns the names of the refs that it has moved.
  std::vector<std::string> move_refs(const RepositoryDiff& diff) {
    std::vector<std::string> moved;
    const auto move = [&](const std::string& name, const std::string& id) {
      if (!signed_.contains(id)) return;
      copy_.run({"-c", "user.name=Galley", "-c", "user.email=" + users_email_, "update-ref",
                 "--no-deref", "-m", "galley: sign", name, signed_.at(id)});
      moved.push_back(name);
    };
    for (const RefMove& ref : diff.summary().refs) {
      if (ref.name.starts_with("refs/tags/") && !ref.after.empty()) retarget_tag(ref.after);
      move(ref.name, ref.after);
    }
    if (diff.new_refs().branch.empty()) move("HEAD", diff.new_refs().head);
    return moved;
  }

 private:
  void retarget_tag(const std::string& id) {
    if (trim(copy_.run({"cat-file", "-t", id})) != "tag") return;
    std::string tag = copy_.run({"cat-file", "tag", id});
    const std::string target = RawObject(tag).header("object");
    if (!signed_.contains(target)) return;
    tag.replace(tag.find(target), target.size(), signed_.at(target));
    signed_[id] = trim(copy_.run({"mktag"}, tag));
  }

  const RepositoryCopy& copy_;
  std::string users_email_;
  /// Maps each id to that of the object which replaces it.
  std::map<std::string, std::string> signed_;
};

/// Maps the paths of the refs, logs and loose objects that a copy holds itself to their bytes.
void read_files(const Tree& folder, const std::string& path,
                std::map<std::string, std::string>& files) {
  for (const sandbox::Child& child : folder.children(path)) {
    const std::string below = sandbox::join(path, child.name);
    if (child.stat.kind == Kind::folder) read_files(folder, below, files);
    if (child.stat.kind == Kind::file && child.name != "index")
      files[below] = folder.open_file(below).read();
  }
}

}  // namespace

bool signs_commits(const sandbox::GitLayout& repository) {
  const auto setting = run_git(as_the_user(repository, {"config", "--bool", "commit.gpgSign"}));
  return setting && trim(setting->output) == "true";
}

std::vector<FileChange> with_signed_commits(const sandbox::DraftBackend& backend,
                                            const Blobs& blobs, const Change& change,
                                            const RepositoryDiff& diff,
                                            const std::string& scratch_folder) {
  const RepositoryCopy copy(backend, blobs, change, &FileChange::after, scratch_folder);
  std::map<std::string, std::string> before;
  read_files(copy.folder(), "", before);
  Signer signer(copy);
  const std::string unpushed =
      copy.run({"rev-list", "--topo-order", "--reverse", "--stdin", "--not", "--remotes"},
               diff.new_commits());
  for (const std::string& id : split(unpushed, '\n')) {
    signer.sign(id);
  }
  const std::vector<std::string> moved = signer.move_refs(diff);
  // The state of a rebase names the commit that its branch must still be at.
  if (diff.summary().unfinished == "rebase" &&
      std::ranges::count(moved, "HEAD") != std::ssize(moved))
    throw Error("a rebase has not finished");

  std::map<std::string, std::string> after;
  read_files(copy.folder(), "", after);
  std::map<Place, FileChange> files;
  for (const FileChange& file : change.files) {
    files[file.place] = file;
  }
  const auto set = [&](const std::string& path, const Version& version) {
    const Place place{change.place.layer, sandbox::join(change.place.path, path)};
    const ReadOnlyTree& real = backend.real(place.layer);
    Version users = blobs.capture(real, place.path);
    if (!users.exists()) users = packed_ref_at(blobs, real, place.path);
    files.try_emplace(place, FileChange{place, users}).first->second.after = version;
  };
  for (const auto& [path, bytes] : after) {
    const auto old = before.extract(path);
    const mode_t mode = sandbox::with_umask(is_object_data(path) ? 0444 : 0666);
    if (!old || old.mapped() != bytes) set(path, blobs.keep(bytes, mode));
  }
  for (const auto& [path, bytes] : before) {
    set(path, {});
  }
  const auto values = std::views::values(files);
  return {values.begin(), values.end()};
}

}  // namespace galley::changes
