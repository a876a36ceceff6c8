#include "changes/tracking/tracker.hpp"

#include <fstream>
#include <functional>
#include <memory>
#include <set>
#include <thread>
#include <type_traits>

#include "changes/change.hpp"
#include "changes/draft_storage.hpp"
#include "galley/sandbox/paths.hpp"
#include "support.hpp"

namespace galley::changes {
namespace {

static_assert(
    !std::is_convertible_v<decltype(std::declval<sandbox::DraftBackend>().real(0)), const Tree&>);

/// A draft of one plain folder in another. The test tells it which paths the agent has touched,
/// and `refresh` copies all the others from the real folder.
class FakeBackend final : public sandbox::DraftBackend {
 public:
  FakeBackend(const std::string& real, const std::string& view)
      : layers_{{real}}, real_(real), view_(Tree::create(view)) {}

  /// The tracker asks for a tree before each of its steps, so a test can act between any two.
  std::function<void()> on_use = [] {};

  void touch(std::string_view path) {
    for (; !path.empty(); path = sandbox::parent_of(path)) {
      touched_.emplace(path);
    }
  }

  std::string_view name() const override { return "fake"; }
  const std::vector<sandbox::Layer>& layers() const override { return layers_; }
  const ReadOnlyTree& real(size_t /*layer*/) const override {
    on_use();
    return real_;
  }
  const Tree& view(size_t /*layer*/) const override {
    on_use();
    return view_;
  }
  sandbox::NamespaceFds namespaces() const override { return {}; }
  std::string view_path(size_t /*layer*/) const override { return view_.path(); }
  const std::vector<sandbox::PrivateCache>& caches() const override { return caches_; }

  void refresh() override { refresh_below(""); }

  void scan(const Place& folder, const Visitor& visit) override {
    for (const std::string& path : std::set(touched_)) {
      if (sandbox::parent_of(path) == folder.path && visit(path)) scan({0, path}, visit);
    }
  }

  bool release(const Place& place) override {
    const auto is_below = [&](const std::string& path) {
      return path.starts_with(place.path + "/");
    };
    if (std::ranges::any_of(touched_, is_below)) return false;
    release_all(place);
    return true;
  }

  void release_all(const Place& place) override {
    std::erase_if(touched_, [&](const auto& path) { return sandbox::is_within(path, place.path); });
  }

 private:
  void refresh_below(const std::string& folder) const {
    std::vector<std::string> names = real_.list(folder);
    std::ranges::copy(view_.list(folder), std::back_inserter(names));
    for (const std::string& name : names) {
      const std::string path = sandbox::join(folder, name);
      if (!touched_.contains(path)) {
        copy_real(path);
      } else if (view_.stat(path).kind == Kind::folder) {
        refresh_below(path);
      }
    }
  }

  void copy_real(const std::string& path) const {
    view_.remove_all(path);
    if (real_.stat(path).kind == Kind::absent) return;
    std::filesystem::copy(sandbox::join(real_.path(), path), sandbox::join(view_.path(), path),
                          std::filesystem::copy_options::recursive);
    if (const sandbox::Stat stat = real_.stat(path); stat.kind == Kind::file)
      view_.set_modified(path, stat.modified);
  }

  std::vector<sandbox::Layer> layers_;
  ReadOnlyTree real_;
  Tree view_;
  std::set<std::string> touched_;
  std::vector<sandbox::PrivateCache> caches_;
};

/// A tracker on a project whose one file, `a`, has the lines 1 to 5.
class TrackedDraft {
 public:
  TrackedDraft() {
    reload();
    sync();
  }

  Tracker& tracker() { return *tracker_; }
  std::vector<Place> sync() { return tracker_->sync(); }
  /// Starts again from what the store has, as a new process would.
  void reload() {
    tracker_ = std::make_unique<Tracker>(backend_, blobs_, database_, id_, folder_ / "rules");
  }

  void agent_writes(const std::string& path, const std::string& text) {
    backend_.touch(path);
    folder_.write("view/" + path, text);
  }

  /// Starts a command that appends to `a` just before the tracker's step of that number. The result
  /// turns true once it has.
  std::shared_ptr<bool> command_appends_at_step(int step, bool holds_file) {
    tracker_->prepare_for_command();
    tracker_->writers().set_source([started = now()] { return started; });
    const std::string path = backend_.layers().front().path + "/a";
    if (holds_file) tracker_->held().set_source([path] { return sandbox::OpenPaths{{path}}; });
    sync();
    auto has_written = std::make_shared<bool>(false);
    backend_.on_use = [this, step, has_written]() mutable {
      if (step-- != 0) return;
      backend_.touch("a");
      std::ofstream(folder_ / "view/a", std::ios::app) << "command\n";
      *has_written = true;
    };
    return has_written;
  }

  /// Has the user's git write just before the tracker's step of that number. The result
  /// turns true once it has.
  std::shared_ptr<bool> users_git_writes_at_step(int step) {
    auto written = std::make_shared<bool>(false);
    backend_.on_use = [this, step, written]() mutable {
      if (step-- != 0) return;
      folder_.write("real/.git/HEAD", "ref: refs/heads/other\n");
      *written = true;
    };
    return written;
  }

  void agent_removes(const std::string& path) {
    backend_.touch(path);
    backend_.view(0).remove(path);
  }

  /// Saves until the file's time is after the last sync, since a file system's clock lags.
  void user_saves(const std::string& path, const std::string& text) {
    folder_.write("real/" + path, text);
    while (backend_.real(0).stat(path).changed <= tracker_->last_sync()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      folder_.write("real/" + path, text);
    }
  }

  void user_replaces(const std::string& path, const std::string& text) {
    folder_.write("real/" + path, text);
  }

  void user_removes(const std::string& path) {
    std::filesystem::remove(folder_ / ("real/" + path));
  }

  std::string in_view(const std::string& path) const { return folder_.read("view/" + path); }
  std::string on_disk(const std::string& path) const { return folder_.read("real/" + path); }
  std::string text_of(const Version& version) const { return blobs_.read(version); }
  std::vector<Change> changes() const { return list_changes(tracker_->entries()); }

  Change only_change() const {
    REQUIRE(changes().size() == 1);
    return changes().front();
  }

  std::string conflict() const { return only_change().conflict.value_or(ChangeConflict{}).reason; }

 private:
  std::string make_project() const {
    folder_.write("real/a", "1\n2\n3\n4\n5\n");
    return folder_ / "real";
  }

  TempFolder folder_;
  FakeBackend backend_{make_project(), folder_ / "view"};
  store::Database database_{folder_ / "state"};
  std::string id_ = create_draft(database_);
  Blobs blobs_{folder_ / "blobs"};
  std::unique_ptr<Tracker> tracker_;
};

}  // namespace

TEST_CASE_FIXTURE(TrackedDraft, "a new file is one addition, with its folder") {
  agent_writes("src/b", "new");
  sync();
  const Change change = only_change();
  CHECK(change.kind == ChangeKind::add);
  CHECK(change.place.path == "src/b");
  CHECK(text_of(change.files[0].after) == "new");
  CHECK(change.is_routine());
}

TEST_CASE_FIXTURE(TrackedDraft, "a changed file has the user's text as its base") {
  agent_writes("a", "changed");
  sync();
  const Change change = only_change();
  CHECK(change.kind == ChangeKind::modify);
  CHECK(text_of(change.files[0].before) == "1\n2\n3\n4\n5\n");
  CHECK(text_of(change.files[0].after) == "changed");
  CHECK(on_disk("a") == "1\n2\n3\n4\n5\n");
}

TEST_CASE_FIXTURE(TrackedDraft, "a file that is rewritten as it was is no change") {
  agent_writes("a", in_view("a"));
  sync();
  CHECK(changes().empty());
}

TEST_CASE_FIXTURE(TrackedDraft, "a deleted file is a removal, or half of a rename") {
  agent_removes("a");
  sync();
  CHECK(only_change().kind == ChangeKind::remove);

  agent_writes("b", on_disk("a"));
  sync();
  CHECK(only_change().kind == ChangeKind::rename);
}

TEST_CASE_FIXTURE(TrackedDraft, "a forgotten change shows the user's file again") {
  agent_writes("a", "changed");
  sync();
  tracker().forget({0, "a"});
  sync();
  CHECK(changes().empty());
  CHECK(in_view("a") == on_disk("a"));
}

TEST_CASE_FIXTURE(TrackedDraft, "a change is rebased on the user's save of other lines") {
  agent_writes("a", "agent\n2\n3\n4\n5\n");
  sync();
  user_saves("a", "1\n2\n3\n4\nuser\n");
  sync();
  CHECK(conflict().empty());
  CHECK(in_view("a") == "agent\n2\n3\n4\nuser\n");
  CHECK(text_of(only_change().files[0].before) == "1\n2\n3\n4\nuser\n");
  CHECK(on_disk("a") == "1\n2\n3\n4\nuser\n");
}

TEST_CASE_FIXTURE(TrackedDraft, "the user's save of the same line conflicts until it is undone") {
  agent_writes("a", "agent\n2\n3\n4\n5\n");
  sync();
  user_saves("a", "user\n2\n3\n4\n5\n");
  sync();
  CHECK(conflict() == "you have changed the same part since");
  CHECK(in_view("a") == "agent\n2\n3\n4\n5\n");

  user_saves("a", "1\n2\n3\n4\n5\n");
  sync();
  CHECK(conflict().empty());
}

TEST_CASE_FIXTURE(TrackedDraft, "the user's deletion of a changed file is a conflict") {
  agent_writes("a", "changed");
  sync();
  user_removes("a");
  sync();
  CHECK(conflict() == "you have deleted it since");
}

TEST_CASE_FIXTURE(TrackedDraft, "a change that the user makes too leaves the draft") {
  agent_writes("a", "same");
  sync();
  user_saves("a", "same");
  sync();
  CHECK(tracker().entries().empty());
}

TEST_CASE_FIXTURE(TrackedDraft, "a save before the last sync is simply the base") {
  user_saves("a", "saved");
  sync();
  agent_writes("a", "changed");
  sync();
  CHECK(conflict().empty());
  CHECK(text_of(only_change().files[0].before) == "saved");
}

TEST_CASE_FIXTURE(TrackedDraft, "a save during a command that changes the file is merged") {
  tracker().prepare_for_command();
  tracker().writers().begin_foreground(tracker().last_sync());
  user_saves("a", "1\n2\n3\n4\nuser\n");
  agent_writes("a", "agent\n2\n3\n4\n5\n");
  tracker().writers().end_foreground();
  sync();
  CHECK(conflict().empty());
  CHECK(in_view("a") == "agent\n2\n3\n4\nuser\n");
}

TEST_CASE_FIXTURE(TrackedDraft, "a save that is taken back a second time is a change to answer") {
  tracker().prepare_for_command();
  tracker().writers().set_source([started = tracker().last_sync()] { return started; });
  user_saves("a", "1\n2\n3\n4\nuser\n");
  sync();
  agent_writes("a", "1\n2\n3\n4\n5\n");
  sync();
  CHECK(changes().empty());

  agent_writes("a", "1\n2\n3\n4\n5\n");
  sync();
  CHECK(conflict().empty());
  CHECK(tracker().entries().at({0, "a"}).needs_answer);
}

TEST_CASE_FIXTURE(TrackedDraft, "ignored output is one change, until the user builds too") {
  user_saves(".gitignore", "build/\n");
  sync();
  agent_writes("build/a.o", "agent");
  agent_writes("build/lib/b.o", "agent");
  sync();
  CHECK(only_change().kind == ChangeKind::output);
  CHECK(only_change().place.path == "build");

  user_saves("build/a.o", "user");
  sync();
  CHECK(changes().empty());
  CHECK(in_view("build/a.o") == "user");
}

TEST_CASE_FIXTURE(TrackedDraft, "a pinned file is reviewed although git ignores it") {
  user_saves(".gitignore", "*.log\n");
  sync();
  agent_writes("notes.log", "text");
  tracker().pin({0, "notes.log"}, false);
  sync();
  CHECK(only_change().kind == ChangeKind::add);
  CHECK_FALSE(only_change().by_command);
}

TEST_CASE_FIXTURE(TrackedDraft,
                  "the draft's ignore rules cannot hide a change to the user's file") {
  user_saves("src/b", "old");
  sync();
  agent_writes(".gitignore", "src/\n");
  agent_writes("src/b", "changed");
  sync();
  REQUIRE(changes().size() == 2);
  CHECK(changes()[1].kind == ChangeKind::modify);
}

TEST_CASE_FIXTURE(TrackedDraft, "a protected folder is one change, even if git ignores it") {
  user_saves(".gitignore", ".galley/\n");
  sync();
  agent_writes(".galley/config.toml", "");
  agent_writes(".galley/skills/a.md", "");
  sync();
  CHECK(only_change().place.path == ".galley");
  CHECK(only_change().is_protected);
  CHECK_FALSE(only_change().is_routine());
}

TEST_CASE_FIXTURE(TrackedDraft, "a git hook is dropped from the draft and reported") {
  user_saves(".git/HEAD", "ref: refs/heads/main\n");
  sync();
  agent_writes(".git/hooks/pre-commit", "#!/bin/sh\n");
  CHECK(sync() == std::vector<Place>{{0, ".git/hooks"}});
  CHECK(changes().empty());
  CHECK(sync().empty());
}

TEST_CASE_FIXTURE(TrackedDraft, "a reloaded change is rebased from its stored base") {
  agent_writes("a", "agent\n2\n3\n4\n5\n");
  sync();
  const std::string revision = only_change().revision;
  user_saves("a", "1\n2\n3\n4\nuser\n");
  reload();
  CHECK(only_change().revision == revision);
  sync();
  CHECK(conflict().empty());
  CHECK(in_view("a") == "agent\n2\n3\n4\nuser\n");
}

TEST_CASE_FIXTURE(TrackedDraft, "the last sync's time and a racing save survive a reload") {
  user_saves("a", "user");
  agent_writes("a", "agent");
  sync();
  const Time last_sync = tracker().last_sync();
  reload();
  CHECK(tracker().last_sync() == last_sync);
  sync();
  CHECK(conflict() == "you saved it while the agent was changing it");
}

/// Runs `act` once for each step of the tracker's, with a command's write just before that step.
void check_no_write_is_lost(bool has_change, bool holds_file,
                            const std::function<void(TrackedDraft&)>& act) {
  for (int step = 0;; ++step) {
    TrackedDraft draft;
    if (has_change) draft.agent_writes("a", "agent\n");
    const auto has_written = draft.command_appends_at_step(step, holds_file);
    act(draft);
    if (!*has_written) {
      CHECK(step > 0);
      return;
    }
    draft.sync();
    CAPTURE(step);
    CHECK(draft.in_view("a").ends_with("command\n"));
  }
}

TEST_CASE("no moment of following a save loses a command's write") {
  check_no_write_is_lost(false, true, [](TrackedDraft& draft) {
    draft.user_replaces("a", "saved\n");
    draft.tracker().follow_saves();
  });
  check_no_write_is_lost(false, true, [](TrackedDraft& draft) {
    draft.user_removes("a");
    draft.tracker().follow_saves();
  });
}

TEST_CASE("the user's git brings a guest a sync, at whichever moment it writes") {
  for (int step = 0;; ++step) {
    TrackedDraft draft;
    draft.user_replaces(".git/HEAD", "ref: refs/heads/main\n");
    draft.tracker().prepare_for_command();
    draft.tracker().begin_guest();
    draft.user_replaces("a", "saved\n");
    const Time last_sync = draft.tracker().last_sync();
    const auto written = draft.users_git_writes_at_step(step);
    draft.tracker().follow_saves();
    if (!*written) {
      CHECK(step > 0);
      return;
    }
    draft.tracker().follow_saves();
    CAPTURE(step);
    CHECK(draft.tracker().last_sync() > last_sync);
  }
}

TEST_CASE("no moment of releasing a landed file loses a command's write") {
  for (const bool holds_file : {false, true}) {
    check_no_write_is_lost(true, holds_file, [](TrackedDraft& draft) {
      draft.user_replaces("a", "agent\n");
      draft.tracker().note_landed({0, "a"});
      draft.tracker().release({0, "a"});
    });
  }
}

}  // namespace galley::changes
