#include "publish/publication_store.hpp"

namespace galley::publish {
namespace {

constexpr auto pushed_stage = static_cast<std::int64_t>(Stage::pushed);
constexpr auto merged_stage = static_cast<std::int64_t>(Stage::merged);

}  // namespace

std::optional<Publication> PublicationStore::latest() {
  std::optional<Publication> found;
  database_.query(
      "SELECT id, remote, branch, base, commit_id, title, last_landing, created, stage "
      "FROM publications WHERE draft = ? AND repository = ? ORDER BY id DESC LIMIT 1",
      {draft_id_, repository_}, [&](const store::Row& row) {
        found = {.id = row.integer(0),
                 .remote = row.text(1),
                 .branch = row.text(2),
                 .base = row.text(3),
                 .commit = row.text(4),
                 .title = row.text(5),
                 .last_landing = row.integer(6),
                 .created = row.integer(7),
                 .stage = static_cast<Stage>(row.integer(8))};
      });
  return found;
}

bool PublicationStore::has(const std::string& branch) {
  return database_.integer(
             "SELECT count(*) FROM publications WHERE draft = ? AND repository = ? AND branch = ?",
             {draft_id_, repository_, branch}) > 0;
}

Progress PublicationStore::progress(const std::string& branch) {
  Progress progress;
  database_.query(
      "SELECT path, last_landing FROM publications LEFT JOIN published_paths ON publication = id "
      "WHERE draft = ? AND repository = ? AND (branch = ? OR stage = ?) ORDER BY id",
      {draft_id_, repository_, branch, merged_stage}, [&](const store::Row& row) {
        progress.last_landing = row.integer(1);
        progress.by_path[row.text(0)] = row.integer(1);
      });
  return progress;
}

std::int64_t PublicationStore::add(const Publication& publication,
                                   const std::vector<std::string>& paths) {
  std::int64_t id = 0;
  const auto write = [&] {
    id = database_.integer(
        "INSERT INTO publications VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        {draft_id_, repository_, publication.remote, publication.branch, publication.base,
         publication.commit, publication.title, publication.last_landing, publication.created,
         static_cast<std::int64_t>(publication.stage)});
    for (const std::string& path : paths) {
      database_.run("INSERT INTO published_paths VALUES (?, ?)", {id, path});
    }
  };
  database_.transaction(write, store::Durability::survives_power_loss);
  return id;
}

void PublicationStore::mark_pushed(std::int64_t id) {
  database_.run("UPDATE publications SET stage = ? WHERE id = ?", {pushed_stage, id});
}

void PublicationStore::mark_merged(const std::string& branch) {
  database_.run(
      "UPDATE publications SET stage = ? WHERE draft = ? AND repository = ? AND branch = ?",
      {merged_stage, draft_id_, repository_, branch});
}

void PublicationStore::erase(std::int64_t id) {
  database_.run("DELETE FROM publications WHERE id = ?", {id});
}

}  // namespace galley::publish
