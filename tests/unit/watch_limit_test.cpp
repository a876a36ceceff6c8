#ifdef __linux__

#include <list>
#include <optional>

#include "counted_watch.hpp"
#include "linux/overlay/lower_watcher.hpp"
#include "support.hpp"

namespace watch_limit_tests {

using galley::sandbox::CountedWatch;
using galley::sandbox::LowerWatcher;
using galley::sandbox::ReadOnlyTree;

/// A watcher without watches always reports changes.
bool starts_watching(LowerWatcher& watcher, const ReadOnlyTree& tree) {
  watcher.add_tree(tree);
  watcher.start();
  return !watcher.take_changes();
}

TEST_CASE("the drafts of a process have one limit on watches together") {
  const TempFolder folder;
  folder.write("root/dir/f", "");
  const ReadOnlyTree tree(folder / "root");
  std::list<CountedWatch> of_other_drafts;
  while (CountedWatch::has_room()) {
    of_other_drafts.emplace_back();
  }
  // The tree takes two watches, so this leaves room for one watcher.
  of_other_drafts.resize(of_other_drafts.size() - 3);

  std::optional<LowerWatcher> first(std::in_place);
  LowerWatcher second;
  CHECK(starts_watching(*first, tree));
  CHECK_FALSE(starts_watching(second, tree));
  first.reset();
  LowerWatcher third;
  CHECK(starts_watching(third, tree));
}

}  // namespace watch_limit_tests

#endif
