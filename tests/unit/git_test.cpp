#include <fmt/core.h>

#include <array>
#include <random>
#include <set>

#include "base/blocking.hpp"
#include "base/text.hpp"
#include "changes/git/branch.hpp"
#include "changes/git/index_snapshot.hpp"
#include "changes/git/outputs.hpp"
#include "galley/sandbox/paths.hpp"
#include "support.hpp"

namespace galley::changes {
namespace {

/// A project in a home folder of its own, which is HOME for as long as this object lives.
class GitProject {
 public:
  GitProject() {
    ::setenv("HOME", (folder_ / "home").c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
    folder_.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
    std::filesystem::create_directories(path());
  }
  ~GitProject() { ::setenv("HOME", old_home_.c_str(), 1); }  // NOLINT(concurrency-mt-unsafe)
  GitProject(const GitProject&) = delete;
  GitProject& operator=(const GitProject&) = delete;

  std::string path(const std::string& name = "") const {
    return sandbox::join(folder_ / "home/app", name);
  }
  std::string scratch() const { return folder_ / "scratch"; }
  sandbox::GitLayout layout() const {
    return sandbox::repository_at(path()).value_or(sandbox::GitLayout());
  }
  sandbox::Stat stat(const std::string& name) const { return ReadOnlyTree(path()).stat(name); }
  void write(const std::string& name, const std::string& text) const {
    folder_.write("home/app/" + name, text);
  }

  process::ProgramResult attempt(const std::string& script, std::string_view input = "") const {
    const sandbox::Command command{.arguments = {"/bin/sh", "-ec", script}, .folder = path()};
    return process::run_program(git_launcher(), command, input, {});
  }
  std::string sh(const std::string& script, std::string_view input = "") const {
    const process::ProgramResult result = attempt(script, input);
    REQUIRE_MESSAGE(result.status == 0, script, ": ", result.errors);
    return result.output;
  }

 private:
  TempFolder folder_;
  std::string old_home_ = environment_variable("HOME");
};

/// Makes random trees and rules from a few names, so that the rules often match.
class RandomIgnores {
 public:
  RandomIgnores(const GitProject& project, unsigned seed) : project_(project), random_(seed) {
    project_.sh("git init -q; git init -q lib/nested");
    project_.sh("git config --global include.path more; mkdir -p ~/.config/git");
  }

  /// Replaces the files, so that a path may be a file in one round and a folder in the next.
  void shuffle() {
    project_.sh(
        "find . -name .git -prune -o ! -type d -exec rm {} +; "
        "find . -name .git -prune -o -type d -print | sort -r | xargs -d '\\n' rmdir || true");
    paths_ = {{"lib", true}};
    for (const std::string top : {"", "lib/nested"}) {
      fill(top, 3);
      project_.write(sandbox::join(top, ".git/info/exclude"), rules());
      project_.sh(fmt::format("git -C './{}' config core.ignoreCase {}", top, one_in(3)));
    }
    project_.write("../.config/git/ignore", rules());
    project_.write("../rules", rules());
    project_.write("../more", one_in(2) ? "[core]\nexcludesFile = ~/rules\n" : "[a]\nb = c\n");
  }

  /// Maps each path to whether it is a folder.
  const std::map<std::string, bool>& paths() const { return paths_; }

  /// Files are judged by what `git add` would take, and folders by `git check-ignore`.
  std::set<std::string> ignored_by_git() const {
    std::set<std::string> ignored;
    for (const std::string top : {"", "lib/nested/"}) {
      std::string folders;
      for (const auto& [path, is_folder] : paths_) {
        if (path.starts_with("lib/nested/") == top.empty()) continue;
        if (is_folder) folders += "./" + path.substr(top.size()) + '\0';
      }
      const std::string listed =
          project_.sh(fmt::format("cd './{}'; git ls-files -zoi --exclude-standard; "
                                  "git check-ignore -z --stdin || [ $? = 1 ]",
                                  top),
                      folders);
      for (const std::string& path : split(listed, '\0')) {
        ignored.insert(top + (path.starts_with("./") ? path.substr(2) : path));
      }
    }
    return ignored;
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  void fill(const std::string& folder, int depth) {
    std::filesystem::create_directories(project_.path(folder));
    if (one_in(2)) project_.write(sandbox::join(folder, ".gitignore"), rules());
    for (int count = 0; count < 5; ++count) {
      const std::string name = pick({"bin", "Bin", "src", "data", "a.o", "A.O", "keep", "x y", "é",
                                     ":(top)", "*", "#a", "!a", "a\\b", "-n", "end "});
      const auto [path, is_new] =
          paths_.emplace(sandbox::join(folder, name), depth > 0 && one_in(2));
      if (is_new && path->second) fill(path->first, depth - 1);
      if (is_new && !path->second) project_.write(path->first, "");
    }
  }

  std::string rules() {
    const std::vector<std::string> parts = {
        "bin", "[Bb]in", "src",  "data", "*.o", "keep", "x y",    "é",      "*",    "**",    "?in",
        "\\*", "\\#a",   "\\!a", "#a",   "lib", ":*",   "a\\\\b", "end\\ ", "end ", "[!b]in"};
    const std::string ending = one_in(4) ? "\r\n" : "\n";
    std::string text(one_in(6) ? byte_order_mark : "");
    for (auto lines = random_() % 5; lines > 0; --lines) {
      text += pick({"", "", "!"}) + pick({"", "", "", "/"}) + pick(parts);
      if (one_in(3)) text += "/" + pick(parts);
      text += pick({"", "", "/"});
      if (lines > 1 || one_in(2)) text += ending;
    }
    return text;
  }

  const GitProject& project_;
  std::mt19937 random_;
  std::map<std::string, bool> paths_;
};

/// The `Outputs` of a project whose draft has no changes.
struct ProjectOutputs {
  explicit ProjectOutputs(const GitProject& project)
      : tree(project.path()), outputs(tree, tree, project.scratch()) {}

  ReadOnlyTree tree;
  Outputs outputs;
};

const std::vector<std::string> index_formats = {
    "git init -q",
    "git init -q --object-format=sha256",
    "git init -q --separate-git-dir ../store",
    "git init -q; git config feature.manyFiles true",
    "git init -q; git config core.splitIndex true",
    "git init -q --object-format=sha256; git config core.splitIndex true"};

/// The file is older than the index, which can otherwise not vouch for it.
constexpr const char* commit_old_files =
    "find . -name .git -prune -o -type f -exec touch -d '1 hour ago' {} +; "
    "git add -A; git commit -qm files";

TEST_SUITE("git") {
  TEST_CASE("the same paths are ignored as by git, while rules and settings change") {
    const size_t seeds = parse_count(environment_variable("GALLEY_SEEDS")).value_or(6);
    std::array<size_t, 2> answers{};
    for (unsigned seed = 0; seed < seeds; ++seed) {
      const GitProject project;
      RandomIgnores random(project, seed);
      const ReadOnlyTree tree(project.path());
      GitConfigs configs;
      IgnoreRules rules(tree, tree, configs, project.scratch());
      for (int round = 0; round < 4; ++round) {
        random.shuffle();
        const std::set<std::string> ignored = random.ignored_by_git();
        const NoBlockingScope under_the_lock;
        configs.refresh();
        rules.refresh();
        for (const auto& entry : random.paths()) {
          const bool is_ignored = rules.ignores(entry.first, entry.second);
          ++answers.at(is_ignored ? 1 : 0);
          REQUIRE_MESSAGE(is_ignored == ignored.contains(entry.first),
                          fmt::format("seed {}, round {}: {}", seed, round, entry.first));
        }
      }
    }
    CHECK(std::ranges::min(answers) > seeds * 10);
  }

  TEST_CASE("an output folder is ignored and holds no tracked file, in each format of index") {
    for (const std::string& init : index_formats) {
      CAPTURE(init);
      const GitProject project;
      project.write(".gitignore", "build/\nvendor/\nclone/\n/file\ndata/*\n.*\n");
      project.sh(init + "; mkdir -p build/x vendor/x data/raw src; touch vendor/f file BUILD");
      project.sh("git add -f BUILD vendor/f; git init -q clone; mkdir clone/build");
      ProjectOutputs real(project);
      for (const char* path : {"build", "build/x", "vendor/x", "data/raw"}) {
        CHECK_MESSAGE(real.outputs.is_output_folder(path), path);
      }
      for (const char* path :
           {"", ".git", "vendor", "data", "src", "src/build", "file", "clone", "clone/build"}) {
        CHECK_MESSAGE(!real.outputs.is_output_folder(path), path);
      }
      project.sh("touch build/f; git add -f build/f");
      real.outputs.refresh();
      CHECK(!real.outputs.is_output_folder("build"));
    }
  }

  TEST_CASE("a sparse index tells tracked folders from output") {
    const GitProject project;
    project.sh("git init -q; mkdir in out; touch in/f out/f; git add -A; git commit -qm files");
    project.sh("git sparse-checkout set --sparse-index in");
    REQUIRE(project.sh("git ls-files --sparse") == "in/f\nout/\n");
    project.sh("mkdir -p in/build out; echo '*' > .gitignore");
    ProjectOutputs real(project);
    CHECK(real.outputs.is_output_folder("in/build"));
    CHECK(!real.outputs.is_output_folder("in"));
    CHECK(!real.outputs.is_output_folder("out"));
  }

  TEST_CASE("a snapshot of the index has the text of a file that a checkout has since replaced") {
    for (const std::string& init : index_formats) {
      CAPTURE(init);
      const GitProject project;
      const std::string large(size_t{3} << 20, 'x');
      const std::map<std::string, std::string> files = {
          {"a/f", "one\r\n"}, {"empty", ""}, {"large", large}, {"odd\nmtime: \tname", "odd"}};
      for (const auto& [name, text] : files) {
        project.write(name, text);
      }
      project.sh(init + "; " + commit_old_files);
      const sandbox::Stat before = project.stat("a/f");
      IndexSnapshot snapshot(project.layout());
      CHECK(snapshot.is_current());
      project.sh(
          "git checkout -qb other; printf 'two\\r\\n' > a/f; git commit -qam two; git gc -q");

      const NoBlockingScope under_the_lock;
      CHECK(!snapshot.is_current());
      CHECK(!snapshot.content_if_unchanged("a/f", project.stat("a/f")));
      CHECK(!snapshot.content_if_unchanged("a/g", before));
      for (const auto& file : files) {
        const sandbox::Stat stat = file.first == "a/f" ? before : project.stat(file.first);
        CHECK((snapshot.content_if_unchanged(file.first, stat) == file.second));
      }
    }
  }

  TEST_CASE("a snapshot gives no text that the file may not have had") {
    const GitProject project;
    project.write(".gitattributes", "converted text\n");
    project.write("converted", "a\r\n");
    project.write("f", "a\n");
    project.sh(std::string("git init -q; ") + commit_old_files);
    IndexSnapshot snapshot(project.layout());
    CHECK(!snapshot.content_if_unchanged("converted", project.stat("converted")));
    std::array stats = {project.stat("f"), project.stat("f"), project.stat("f")};
    CHECK(snapshot.content_if_unchanged("f", stats[0]) == "a\n");
    ++stats[0].inode;
    ++stats[1].size;
    stats[2].modified += std::chrono::nanoseconds(1);
    for (const sandbox::Stat& stat : stats) {
      CHECK(!snapshot.content_if_unchanged("f", stat));
    }
    project.sh("touch -r f .git/index");
    CHECK(!IndexSnapshot(project.layout()).content_if_unchanged("f", project.stat("f")));
    project.sh("rm .git/index; mkfifo .git/index");
    CHECK(!IndexSnapshot(project.layout()).content_if_unchanged("f", project.stat("f")));
  }

  TEST_CASE("no question runs a program that the repository names") {
    const GitProject project;
    project.write("f", "a\n");
    project.write(".gitignore", "build/\n");
    project.sh(std::string("git init -q; mkdir build; ") + commit_old_files);
    project.write("../named", "#!/bin/sh\ntouch ~/ran\n");
    project.sh(R"(chmod +x ~/named; echo '* filter=x diff=x' > .gitattributes
      rm -f .git/objects/$(git rev-parse :f | sed 's|..|&/|')
      for key in core.fsmonitor core.pager filter.x.clean filter.x.smudge remote.o.uploadpack
      do git config $key ~/named; done
      git config remote.o.url "$PWD"; git config remote.o.promisor true
      git config core.excludesFile ~/none)");
    CHECK(ProjectOutputs(project).outputs.is_output_folder("build"));
    CHECK(!IndexSnapshot(project.layout()).content_if_unchanged("f", project.stat("f")));
    CHECK(project.attempt("test -e ~/ran").status == 1);
    CHECK(project.attempt("git cat-file -p :f || test -e ~/ran").status == 0);
  }

  TEST_CASE("the branch is known with either store of refs, also in a linked worktree") {
    for (const std::string options :
         {"", "--ref-format=reftable", "--ref-format=reftable --object-format=sha256"}) {
      CAPTURE(options);
      const GitProject project;
      if (project.attempt("git init -qb main " + options).status != 0 && !options.empty()) {
        MESSAGE("SKIPPED: this git has no reftable");
        continue;
      }
      CHECK(branch_of(project.layout()) == "main");
      project.sh("git commit -qm start --allow-empty; git switch -qc topic/é");
      project.sh("git worktree add -qb linked ../linked");
      CHECK(branch_of(project.layout()) == "topic/é");
      const auto linked = sandbox::repository_at(sandbox::resolve_links(project.path("../linked")));
      CHECK(branch_of(linked.value_or(sandbox::GitLayout())) == "linked");
      project.sh("git switch -q --detach");
      CHECK(branch_of(project.layout()).empty());
    }
  }
}

}  // namespace
}  // namespace galley::changes
