#include "changes/output/output_listing.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "changes/git/git_data.hpp"

namespace galley::changes {
namespace {

constexpr size_t listed_output_limit = 200;
constexpr size_t large_output_paths = 2000;

/// Visits the paths that `UnitMaker::add_output` would land, without reading any.
class OutputWalk {
 public:
  explicit OutputWalk(sandbox::DraftBackend& backend) : backend_(backend) {}

  void add(const Place& top, Time since) {
    const auto visit_path = [&](const std::string& path) {
      return visit({top.layer, path}, since);
    };
    try {
      if (visit_path(top.path)) backend_.scan(top, visit_path);
    } catch (const std::system_error&) {
      // A running command has removed a folder meanwhile. The next sync looks again.
      listing_.has_more = true;
    }
  }

  const std::string& destroyed_paths() const { return destroyed_paths_; }
  bool is_large() const { return visited_ > large_output_paths; }

  OutputListing finish() && {
    std::ranges::stable_sort(listing_.files, {}, &OutputFile::action);
    if (listing_.files.size() > listed_output_limit) {
      listing_.files.resize(listed_output_limit);
      listing_.has_more = true;
    }
    return std::move(listing_);
  }

 private:
  bool visit(const Place& place, Time since) {
    ++visited_;
    if (protected_group(place.path) || backend_.is_omitted(place)) return false;
    const sandbox::Stat real = backend_.real(place.layer).stat(place.path);
    if (real.kind == Kind::absent && created_ >= listed_output_limit) {
      listing_.has_more = true;
      return false;
    }
    const sandbox::Stat view = backend_.view(place.layer).stat(place.path);
    if (real.changed > since) return real.kind == Kind::folder && view.kind == Kind::folder;
    const auto is_leaf = [](Kind kind) { return kind == Kind::file || kind == Kind::symlink; };
    const bool is_copy = real.kind == view.kind && real.size == view.size &&
                         real.modified == view.modified && real.mode == view.mode;
    if (is_leaf(real.kind) && !is_copy) {
      add_destroyed(place, is_leaf(view.kind) ? OutputAction::overwrite : OutputAction::remove);
    } else if (!is_leaf(real.kind) && is_leaf(view.kind)) {
      listing_.files.push_back({OutputAction::create, place});
      ++created_;
    }
    return true;
  }

  void add_destroyed(const Place& place, OutputAction action) {
    const bool is_removed = action == OutputAction::remove;
    ++(is_removed ? listing_.removed : listing_.overwritten);
    listing_.files.push_back({action, place});
    destroyed_paths_ += (is_removed ? '-' : '+') + place.path + '\0';
  }

  sandbox::DraftBackend& backend_;
  OutputListing listing_;
  size_t created_ = 0;
  size_t visited_ = 0;
  std::string destroyed_paths_;
};

}  // namespace

void OutputLister::list(std::vector<Change>& changes, sandbox::DraftBackend& backend,
                        const Entries& entries, Time last_sync) {
  if (std::exchange(listed_at_, last_sync) != last_sync)
    std::erase_if(listed_, [](const auto& each) { return !each.second.is_large; });
  for (Change& change : changes) {
    if (change.kind != ChangeKind::output || change.is_cache) continue;
    if (!listed_.contains(change.revision)) {
      OutputWalk walk(backend);
      for (const FileChange& file : change.files) {
        walk.add(file.place, entries.at(file.place).since);
      }
      std::string revision = hash_of(change.revision + walk.destroyed_paths());
      const bool is_large = walk.is_large();
      listed_[change.revision] = {std::move(walk).finish(), std::move(revision), is_large};
    }
    const Listed& listed = listed_.at(change.revision);
    change.output = listed.listing;
    change.revision = listed.revision;
  }
}

}  // namespace galley::changes
