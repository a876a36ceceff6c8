#include "galley/sandbox/tree.hpp"

#include <sys/stat.h>

#include <future>
#include <string>

#include "galley/sandbox/paths.hpp"
#include "support.hpp"

using namespace galley::sandbox;

TEST_CASE("a tree follows no link, so one that is swapped in leads nowhere") {
  const TempFolder folder;
  folder.write("outside/f", "private");
  folder.write("root/dir/f", "inside");
  const Tree tree(folder / "root");
  REQUIRE(tree.open_file("dir/f").read() == "inside");
  std::filesystem::remove_all(folder / "root/dir");
  std::filesystem::create_directory_symlink(folder / "outside", folder / "root/dir");

  CHECK(tree.stat("dir/f").kind == Kind::absent);
  CHECK(tree.list("dir").empty());
  CHECK_THROWS(tree.open_file("dir/f"));
  CHECK_THROWS(tree.open_file("../outside/f"));
  CHECK_THROWS(tree.write_file("dir/f", [](const Fd& file) { file.write("x"); }));
  CHECK_THROWS(tree.make_folders("dir/new"));
  CHECK_THROWS(tree.set_mode("dir", 0777));
  tree.remove_all("dir");
  CHECK(folder.read("outside/f") == "private");
}

TEST_CASE("a FIFO never blocks a read") {
  const TempFolder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK(mentions(failure_of([&] { folder.read("pipe"); }), "not a regular file"));
}

TEST_CASE("a write that fails leaves the old file and nothing else") {
  const TempFolder folder;
  folder.write("f", "old");
  const Tree tree(folder / "");
  CHECK_THROWS(tree.write_file("f", [](const Fd& file) {
    file.write("half");
    throw std::runtime_error("full");
  }));
  CHECK(folder.read("f") == "old");
  CHECK(tree.list("") == std::vector<std::string>{"f"});
}

TEST_CASE("two threads can make the same folders at once, but not in a file's place") {
  const TempFolder folder;
  const Tree tree(folder / "");
  const auto make_all = [&] {
    for (int number = 0; number < 100; ++number) {
      tree.make_folders(std::to_string(number) + "/a/b");
    }
  };
  auto other = std::async(std::launch::async, make_all);
  CHECK_NOTHROW(make_all());
  CHECK_NOTHROW(other.get());
  folder.write("f", "");
  CHECK(mentions(failure_of([&] { tree.make_folders("f"); }), "File exists"));
}

TEST_CASE("protected paths are known by whole components") {
  CHECK(protected_prefix("a/.Claude/b").value_or("") == "a/.Claude");
  CHECK(protected_prefix("a/.git/HOOKS/b").value_or("") == "a/.git/HOOKS");
  for (const char* path :
       {".claudette", "config", "hooks/x", ".git/refs/heads/config", ".github/config"}) {
    CHECK_FALSE(protected_prefix(path).has_value());
  }
}
