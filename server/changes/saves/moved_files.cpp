#include "changes/saves/moved_files.hpp"

namespace galley::changes {

std::map<Place, Place> find_moved_files(const sandbox::DraftBackend& backend,
                                        const UserFiles& user_files,
                                        const std::vector<MissingFile>& missing) {
  std::map<std::pair<size_t, std::uint64_t>, const MissingFile*> by_inode;
  for (const MissingFile& file : missing) {
    by_inode[{file.place.layer, file.identity.inode}] = &file;
  }
  std::map<Place, Place> moves;
  user_files.for_each([&](const Place& place, const FileState& state) {
    const auto found = by_inode.find({place.layer, state.stat.inode});
    if (found == by_inode.end() || state.stat.kind != Kind::file) return;
    const auto& [old_place, identity] = *found->second;
    // A new file may have been given the inode of a deleted one.
    const Time born =
        backend.real(place.layer).birth_time(place.path).value_or(state.stat.modified);
    if (born <= identity.changed && place.path != backup_name(old_place.path))
      moves.try_emplace(old_place, place);
  });
  return moves;
}

std::string backup_name(const std::string& path) {
  return path + "~";
}

}  // namespace galley::changes
