#include "changes/reversal/kept_files.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "galley/sandbox/error.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {
namespace {

std::string absolute_path(const DraftParts& draft, const Place& place) {
  return sandbox::join(draft.backend.layers().at(place.layer).path, place.path);
}

KeptFiles rejected_files(const DraftParts& draft, const Decision& decision) {
  const Change& change = decision.change;
  if (!decision.hunks.empty()) {
    const Version rest = apply_parts(draft.blobs(), decision, {Verdict::accept, Verdict::wait});
    // Bringing back a rejected hunk must not take back the user's edit of another.
    const Version all =
        apply_parts(draft.blobs(), decision, {Verdict::accept, Verdict::wait, Verdict::reject});
    return {{change.place, {rest, all}}};
  }
  KeptFiles files;
  for (const FileChange& file : change.files) {
    if (!file.after.is_known()) {
      draft.storage.notices().add(
          store::Reader::user,
          fmt::format("{} cannot be restored, since Galley could not keep a copy of it.",
                      absolute_path(draft, file.place)));
      return {};
    }
    files[file.place] = kept_file(draft.blobs(), change, file);
  }
  for (const Place& folder : folders_above(change)) {
    const Entry* entry = draft.entry_at(folder);
    if (entry != nullptr && entry->base.exists() != entry->proposed.exists())
      files.try_emplace(folder, entry->base, entry->proposed);
  }
  return files;
}

}  // namespace

KeptFile kept_file(const Blobs& blobs, const Change& change, const FileChange& file) {
  // A conflict whose base is the user's own version has lost its true base. On an empty one, all
  // that the two sides do not share still conflicts.
  const bool has_unknown_base =
      change.conflict && change.conflict->current == file.before && file.before.is_file();
  return {has_unknown_base ? blobs.keep("", file.before.mode) : file.before, file.after,
          change.kind == ChangeKind::git ? Role::git : Role::ordinary};
}

std::vector<Place> output_below(sandbox::DraftBackend& backend, const Place& top) {
  std::vector<Place> places;
  const auto visit = [&](const std::string& path) {
    if (backend.is_omitted({top.layer, path}) &&
        backend.view(top.layer).stat(path).kind == Kind::absent)
      return false;
    places.push_back({top.layer, path});
    return true;
  };
  if (visit(top.path)) backend.scan(top, visit);
  return places;
}

KeptFiles OutputKeeper::keep(const std::vector<Place>& tops) {
  if (tops.empty()) return {};
  try {
    return copy(tops);
  } catch (const std::exception& failure) {
    draft_.storage.notices().add(
        store::Reader::user, fmt::format("The ignored output in {}{} cannot be brought back: {}.",
                                         absolute_path(draft_, tops.front()),
                                         tops.size() > 1 ? " and elsewhere" : "", failure.what()));
    return {};
  }
}

KeptFiles OutputKeeper::copy(const std::vector<Place>& tops) {
  std::vector<Place> places;
  std::uint64_t size = 0;
  for (const Place& top : tops) {
    for (Place& place : output_below(draft_.backend, top)) {
      const sandbox::Stat stat = draft_.backend.view(place.layer).stat(place.path);
      if (stat.kind == Kind::file) size += stat.size;
      places.push_back(std::move(place));
    }
  }
  if (size > room_)
    throw Error("it has {}, and Galley keeps {} at most", size_text(size),
                size_text(journal_size_limit));
  if (2 * size > std::filesystem::space(draft_.storage.folder()).available)
    throw Error("the disk has too little room for a copy of its {}", size_text(size));
  room_ -= size;
  KeptFiles files;
  for (const Place& place : places) {
    const Version version = draft_.blobs().capture(draft_.backend.view(place.layer), place.path);
    if (version.is_known()) files[place] = {.proposed = version, .role = Role::output};
  }
  return files;
}

void keep_rejected(const DraftParts& draft, std::vector<Outcome>& outcomes,
                   const std::string& batch) try {
  OutputKeeper keeper(draft);
  std::vector<KeptFiles> changes;
  std::vector<Outcome*> kept;
  for (Outcome& outcome : outcomes) {
    const Decision& decision = outcome.decision;
    if (!decision.has(Verdict::reject)) continue;
    KeptFiles files = decision.change.needs_review() ? rejected_files(draft, decision)
                                                     : keeper.keep(places_of(decision.change));
    if (files.empty()) continue;
    changes.push_back(std::move(files));
    kept.push_back(&outcome);
  }
  const std::vector<std::int64_t> ids =
      draft.storage.reversals().add_all({.batch = batch}, changes);
  for (size_t index = 0; index < ids.size(); ++index) {
    kept[index]->rejection = ids[index];
  }
} catch (const std::exception& failure) {
  draft.storage.notices().add(
      store::Reader::user,
      fmt::format("What was just dropped cannot be restored: {}", failure.what()));
}

std::vector<Place> places_of(const Change& change) {
  std::vector<Place> places;
  places.reserve(change.files.size());
  for (const FileChange& file : change.files) {
    places.push_back(file.place);
  }
  return places;
}

}  // namespace galley::changes
