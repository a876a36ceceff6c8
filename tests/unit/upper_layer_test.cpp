#ifdef __linux__

#include "linux/overlay/upper_layer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "support.hpp"

namespace upper_layer_tests {

using galley::sandbox::Kind;
using galley::sandbox::OverlayFolders;
using galley::sandbox::Tree;
using galley::sandbox::UpperLayer;

/// An upper layer whose files a command writes just as they are released.
struct ReleasedFiles {
  void release_as_written(const std::string& path) {
    upper.make_folders(galley::sandbox::parent_of(path));
    upper.create_file(path).write("landed\n");
    const auto seen = upper.stat(path);
    upper.remove(path);
    upper.create_file(path).write("landed\ncommand\n");
    REQUIRE(layer.release_unless_written(path, seen));
  }

  bool is_back(const std::string& path) const {
    return upper.stat(path).kind == Kind::file &&
           upper.open_file(path).read() == "landed\ncommand\n";
  }

  TempFolder folder;
  OverlayFolders overlay{folder / "layer"};
  Tree real = Tree::create(folder / "real");
  Tree upper = Tree::create(overlay.upper());
  Tree work = Tree::create(overlay.work());
  UpperLayer layer{overlay, real.path()};
};

TEST_CASE_FIXTURE(ReleasedFiles, "a released file whose folder is gone holds up no other") {
  release_as_written("dir/first");
  release_as_written("second");
  upper.remove("dir");
  upper.create_file("dir").write("a later write");
  layer.restore_written();
  CHECK(is_back("second"));
  CHECK(upper.open_file("dir").read() == "a later write");
  CHECK(work.list("").empty());
}

TEST_CASE_FIXTURE(ReleasedFiles, "a released file that cannot come back is kept and tried again") {
  release_as_written("first");
  release_as_written("second");
  // The move of a folder fails if it would end up inside itself, as this makes the first one do.
  const std::string aside = work.list("").front();
  work.move(aside, real, "kept");
  work.make_folders(aside);
  std::filesystem::rename(overlay.upper(), work.path() + "/" + aside + "/upper");
  CHECK(mentions(failure_of([this] { layer.restore_written(); }), "cannot move"));
  CHECK(is_back("second"));
  CHECK(failure_of([this] { layer.restore_written(); }).empty());

  std::filesystem::rename(work.path() + "/" + aside + "/upper", overlay.upper());
  work.remove(aside);
  real.move("kept", work, aside);
  release_as_written("third");
  layer.restore_written();
  CHECK((is_back("first") && is_back("third")));
}

TEST_CASE_FIXTURE(ReleasedFiles, "a released folder comes back with the user's mode") {
  real.make_folders("private");
  real.set_mode("private", 0500);
  release_as_written("private/f");
  REQUIRE(layer.release("private"));
  layer.restore_written();
  CHECK(is_back("private/f"));
  CHECK(upper.stat("private").mode == 0500);
  upper.remove_all("private");
}

TEST_CASE_FIXTURE(ReleasedFiles, "a command's deletion of a file that is being released stays") {
  upper.create_file("f").write("landed\n");
  const auto seen = upper.stat("f");
  upper.remove("f");
  REQUIRE(::mknodat(upper.open_folder("").get(), "f", S_IFCHR, 0) == 0);
  REQUIRE(layer.release_unless_written("f", seen));
  layer.restore_written();
  CHECK(upper.stat("f").kind == Kind::special);
}

}  // namespace upper_layer_tests

#endif
