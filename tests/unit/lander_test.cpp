#include "changes/reversal/undo.hpp"
#include "support.hpp"

using namespace galley;
using namespace galley::changes;

namespace {

struct Project {
  std::vector<sandbox::Layer> make_files() const {
    folder.write("root/a", "old");
    folder.write("root/b", "old");
    return {{folder / "root"}};
  }

  Unit rewrite(const std::string& path, const std::string& content) const {
    const Version base = storage.blobs().capture(Tree(folder / "root"), path);
    return {{{{0, path}, base, storage.blobs().keep(content, base.mode)}}};
  }

  /// Enough for several threads. They are to be written against the order of their names.
  std::vector<Unit> rewrite_many() const {
    std::vector<Unit> units;
    for (int number = 399; number >= 100; --number) {
      const std::string path = "many/" + std::to_string(number);
      folder.write("root/" + path, "old");
      units.push_back(rewrite(path, "new " + path));
      units.back().transitions[0].order = Time(std::chrono::seconds(units.size()));
    }
    return units;
  }

  void require_many_unchanged() const {
    const std::vector<std::string> names = Tree(folder / "root").list("many");
    REQUIRE(names.size() == 300);
    for (const std::string& name : names) {
      REQUIRE(folder.read("root/many/" + name) == "old");
    }
  }

  Undone undo() {
    StepReplay replay(storage, 0, false);
    for (const std::int64_t landing : storage.journal().next_to_undo()) {
      replay.undo(landing);
    }
    return replay.result();
  }

  TempFolder folder;
  store::Database database{folder / "state"};
  DraftStorage storage{database, create_draft(database), make_files()};
};

}  // namespace

TEST_CASE_FIXTURE(Project, "a landing that fails half way is rolled back") {
  const std::vector<Unit> units = {rewrite("a", "new a"), rewrite("b", "new b")};
  std::filesystem::resize_file(storage.blobs().path_of(units[1].transitions[0].proposed), 1);
  CHECK(mentions(failure_of([&] { storage.lander().land(units, "batch"); }), "Nothing landed"));
  CHECK(folder.read("root/a") + folder.read("root/b") == "oldold");
  CHECK_FALSE(undo().found_landing);
}

TEST_CASE_FIXTURE(Project,
                  "a large landing gives its files their times in order, and can be undone") {
  const std::vector<Unit> units = rewrite_many();
  storage.lander().land(units, "batch");
  Time last;
  for (const Unit& unit : units) {
    const std::string& path = unit.transitions[0].place.path;
    REQUIRE(folder.read("root/" + path) == "new " + path);
    const Time modified = Tree(folder / "root").stat(path).modified;
    REQUIRE(modified >= last);
    last = modified;
  }
  undo();
  require_many_unchanged();
}

TEST_CASE_FIXTURE(Project, "a large landing is rolled back if one of its threads fails") {
  const std::vector<Unit> units = rewrite_many();
  std::filesystem::resize_file(storage.blobs().path_of(units[200].transitions[0].proposed), 1);
  CHECK(mentions(failure_of([&] { storage.lander().land(units, "batch"); }), "is damaged"));
  require_many_unchanged();
}

TEST_CASE_FIXTURE(Project, "recovery removes the temporary file of each thread") {
  storage.lander().land(rewrite_many(), "batch");
  const auto landing = database.integer("UPDATE landings SET finished = 0 RETURNING id");
  for (const char* thread : {"", "-1", "-7"}) {
    folder.write("root/many/.galley-landing-" + std::to_string(landing) + thread, "half");
  }
  storage.lander().recover();
  require_many_unchanged();
}

TEST_CASE_FIXTURE(Project, "recovery spares what the user has saved since the crash") {
  storage.lander().land({rewrite("a", "new"), rewrite("b", "new")}, "batch");
  database.run("UPDATE landings SET finished = 0");
  folder.write("root/b", "mine");
  storage.lander().recover();
  CHECK(folder.read("root/a") + folder.read("root/b") == "oldmine");
}

TEST_CASE_FIXTURE(Project, "the journal lets go of what is too old") {
  storage.lander().land({rewrite("a", "first")}, "1");
  database.run("UPDATE landings SET created = created - 31 * 86400");
  storage.lander().land({rewrite("a", "second")}, "2");
  storage.tidy();
  CHECK(storage.blobs().folder().list("").size() == 2);
  CHECK(undo().found_landing);
  CHECK_FALSE(undo().found_landing);
  CHECK(folder.read("root/a") == "first");
}

TEST_CASE_FIXTURE(Project, "a full journal drops build output before the user's work") {
  storage.lander().land({rewrite("a", "new")}, "1");
  Unit output = rewrite("b", "built");
  output.role = Role::output;
  storage.lander().land({output}, "2");
  storage.lander().land({rewrite("a", "newer")}, "3");
  database.run("UPDATE steps SET bytes = ? WHERE path = 'b'", {journal_size_limit});
  storage.tidy();
  undo();
  undo();
  CHECK(folder.read("root/a") + folder.read("root/b") == "oldbuilt");
}

TEST_CASE("a store from a newer version is refused") {
  const TempFolder folder;
  store::Database(folder / "state").run("PRAGMA user_version = 999");
  CHECK(
      mentions(failure_of([&] { const store::Database again(folder / "state"); }), "newer Galley"));
}
