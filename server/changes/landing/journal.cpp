#include "changes/landing/journal.hpp"

namespace galley::changes {
namespace {

std::int64_t to_seconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace

std::int64_t journal_expiry() {
  return to_seconds(now() - journal_age_limit);
}

std::int64_t Journal::begin(const Steps& steps, const std::string& batch, bool is_undo) {
  std::int64_t landing = 0;
  const auto write = [&] {
    landing = database_.integer(
        "INSERT INTO landings (draft, batch, finished, created, is_undo) VALUES (?, ?, 0, ?, ?) "
        "RETURNING id",
        {draft_id_, batch, to_seconds(now()), std::int64_t{is_undo}});
    for (const auto& [place, step] : steps) {
      database_.run("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, 0)",
                    {landing, static_cast<std::int64_t>(place.layer), place.path,
                     static_cast<std::int64_t>(step.unit), static_cast<std::int64_t>(step.role),
                     to_string(step.before), to_string(step.after),
                     static_cast<std::int64_t>(step.before.size + step.after.size)});
    }
  };
  database_.transaction(write, store::Durability::survives_power_loss);
  return landing;
}

void Journal::finish(std::int64_t landing, const std::function<void()>& also) {
  const auto write = [&] {
    database_.run("UPDATE landings SET finished = 1 WHERE id = ?", {landing});
    database_.run("UPDATE drafts SET has_rolled_back = 0 WHERE id = ? AND has_rolled_back",
                  {draft_id_});
    supersede_undone_steps(landing);
    if (also) also();
  };
  database_.transaction(write, store::Durability::survives_power_loss);
}

/// What the user has accepted since an undo takes the place of a redo. Git's data is left out,
/// since it lands whole or not at all.
void Journal::supersede_undone_steps(std::int64_t landing) {
  database_.run(R"(
    UPDATE steps SET undone = 2 WHERE reversal != 0 AND undone = 1 AND role != ?3
      AND reversal IN (SELECT id FROM reversals WHERE draft = ?1 AND is_taken_back = 0 AND session = '')
      AND EXISTS (SELECT 1 FROM steps AS later JOIN landings ON later.landing = id
        WHERE id = ?2 AND batch != '' AND later.layer = steps.layer AND later.path = steps.path))",
                {draft_id_, landing, static_cast<std::int64_t>(Role::git)});
}

void Journal::erase_interrupted(std::int64_t landing) {
  database_.transaction([&] {
    database_.run(
        "UPDATE drafts SET has_rolled_back = 1 WHERE id = (SELECT draft FROM landings WHERE id = ? "
        "AND NOT is_undo)",
        {landing});
    erase(landing);
  });
}

bool Journal::take_interrupted() {
  return database_.integer(
             "UPDATE drafts SET has_rolled_back = 0 WHERE id = ? AND has_rolled_back RETURNING 1",
             {draft_id_}) != 0;
}

void Journal::erase(std::int64_t landing) {
  database_.run("DELETE FROM landings WHERE id = ?", {landing});
}

std::vector<std::int64_t> Journal::ids(const char* sql) {
  return ids(sql, {draft_id_});
}

std::vector<std::int64_t> Journal::ids(const char* sql, store::Values values) {
  std::vector<std::int64_t> found;
  database_.query(sql, values, [&](const store::Row& row) { found.push_back(row.integer(0)); });
  return found;
}

std::vector<std::int64_t> Journal::unfinished() {
  return ids("SELECT id FROM landings WHERE draft = ? AND NOT finished ORDER BY id DESC");
}

/// A landing that has been redone counts as just after the one that was newest at the time.
std::vector<std::int64_t> Journal::next_to_undo() {
  return ids(R"(
    WITH open AS (SELECT id, batch, redone_at FROM landings WHERE draft = ? AND finished
      AND batch != '' AND EXISTS (SELECT 1 FROM steps WHERE landing = id AND NOT undone))
    SELECT id FROM open WHERE batch =
      (SELECT batch FROM open ORDER BY max(id, redone_at) DESC, redone_at DESC, id DESC LIMIT 1)
    ORDER BY id DESC)");
}

std::vector<std::int64_t> Journal::between(std::int64_t after, std::int64_t last) {
  std::vector<std::int64_t> found =
      ids("SELECT id FROM landings WHERE draft = ? AND finished AND batch != '' ORDER BY id DESC");
  std::erase_if(found, [&](std::int64_t id) { return id <= after || id > last; });
  return found;
}

std::int64_t Journal::last_forgotten() {
  return database_.integer("SELECT forgotten_landing FROM drafts WHERE id = ?", {draft_id_});
}

/// Drops a landing and all before it.
void Journal::forget(std::int64_t landing) {
  database_.run("UPDATE drafts SET forgotten_landing = ? WHERE id = ?", {landing, draft_id_});
  database_.run("DELETE FROM landings WHERE draft = ? AND finished AND id <= ?",
                {draft_id_, landing});
}

Steps Journal::steps_of(std::int64_t landing) {
  return select_steps(
      "SELECT layer, path, old, new, unit, role FROM steps WHERE landing = ? AND NOT undone",
      {landing});
}

std::vector<std::int64_t> Journal::undone_by(std::int64_t reversal) {
  return ids(
      "SELECT DISTINCT landing FROM steps WHERE reversal != 0 AND reversal = ? AND undone = 1 "
      "ORDER BY landing",
      {reversal});
}

std::vector<std::int64_t> Journal::ever_undone_by(std::int64_t reversal) {
  return ids(
      "SELECT DISTINCT landing FROM steps WHERE reversal != 0 AND reversal = ? AND undone "
      "ORDER BY landing",
      {reversal});
}

Steps Journal::steps_undone_by(std::int64_t reversal, std::int64_t landing, bool with_superseded) {
  const StepState last = with_superseded ? StepState::superseded : StepState::undone;
  return select_steps(
      "SELECT layer, path, old, new, unit, role FROM steps "
      "WHERE landing = ? AND reversal = ? AND undone BETWEEN 1 AND ?",
      {landing, reversal, static_cast<std::int64_t>(last)});
}

Steps Journal::select_steps(const char* sql, store::Values values) {
  Steps steps;
  database_.query(sql, values, [&](const store::Row& row) {
    const Place place{static_cast<size_t>(row.integer(0)), row.text(1)};
    steps[place] = {.before = parse_version(row.text(2)),
                    .after = parse_version(row.text(3)),
                    .unit = static_cast<size_t>(row.integer(4)),
                    .role = parse_role(row.integer(5))};
  });
  return steps;
}

std::vector<PastStep> Journal::history() {
  std::vector<PastStep> history;
  // Besides an undo and a redo, a rule that Galley writes for the user has no batch.
  database_.query(
      "WITH own AS (SELECT * FROM steps JOIN landings ON landing = id "
      "  WHERE draft = ? AND finished AND role IN (?, ?)) "
      "SELECT landing, layer, path, old, new FROM own AS step "
      "WHERE batch != '' OR '/' || path NOT GLOB '*/.galley/config.toml' "
      "  OR EXISTS (SELECT 1 FROM own WHERE (undone OR reversal != 0) "
      "    AND layer = step.layer AND path = step.path) "
      "ORDER BY landing",
      {draft_id_, static_cast<std::int64_t>(Role::ordinary),
       static_cast<std::int64_t>(Role::protected_path)},
      [&](const store::Row& row) {
        const Place place{static_cast<size_t>(row.integer(1)), row.text(2)};
        history.push_back(
            {row.integer(0), place, parse_version(row.text(3)), parse_version(row.text(4))});
      });
  return history;
}

std::int64_t Journal::start() {
  return database_.integer(
      "SELECT min(created) FROM (SELECT created FROM landings WHERE draft = ?1 "
      "UNION SELECT time / 1000000000 FROM checkpoints WHERE draft = ?1)",
      {draft_id_});
}

void Journal::mark(std::int64_t landing, const std::vector<Place>& places, StepState state,
                   std::int64_t reversal) {
  for (const Place& place : places) {
    database_.run(
        "UPDATE steps SET undone = ?, reversal = ? WHERE landing = ? AND layer = ? AND path = ?",
        {static_cast<std::int64_t>(state), reversal, landing,
         static_cast<std::int64_t>(place.layer), place.path});
  }
  if (state != StepState::landed || places.empty()) return;
  database_.run("UPDATE landings SET redone_at = (SELECT max(id) FROM landings) WHERE id = ?",
                {landing});
}

std::int64_t Journal::size() {
  return database_.integer(
      "SELECT total(bytes) FROM steps JOIN landings ON landing = id WHERE draft = ?", {draft_id_});
}

bool Journal::prune() {
  const std::int64_t changes_before = database_.integer("SELECT total_changes()");
  const std::int64_t expired =
      database_.integer("SELECT max(id) FROM landings WHERE draft = ? AND finished AND created < ?",
                        {draft_id_, journal_expiry()});
  if (expired != 0) forget(expired);
  if (size() > journal_size_limit) shrink();
  return database_.integer("SELECT total_changes()") != changes_before;
}

/// Build output goes first, so that it cannot crowd out the user's overwritten work.
void Journal::shrink() {
  // Forgetting an undo of the newest batch would take that batch along.
  const std::vector<std::int64_t> oldest_first = ids(R"(
    WITH newest AS (SELECT id, batch FROM landings WHERE draft = ?1 AND batch != ''
      ORDER BY id DESC LIMIT 1)
    SELECT landings.id FROM landings, newest WHERE draft = ?1 AND finished
      AND landings.batch != newest.batch AND landings.id < newest.id ORDER BY landings.id)");
  for (const std::int64_t landing : oldest_first) {
    if (size() <= journal_size_limit) return;
    database_.run("DELETE FROM steps WHERE landing = ? AND role = ?",
                  {landing, static_cast<std::int64_t>(Role::output)});
  }
  for (const std::int64_t landing : oldest_first) {
    if (size() - newest_batch_size() <= journal_size_limit) return;
    forget(landing);
  }
}

std::int64_t Journal::newest_batch_size() {
  return database_.integer(
      "SELECT total(bytes) FROM steps JOIN landings ON landing = id WHERE draft = ?1 AND id >= "
      "(SELECT min(id) FROM landings WHERE draft = ?1 AND batch = "
      "(SELECT batch FROM landings WHERE draft = ?1 AND batch != '' ORDER BY id DESC LIMIT 1))",
      {draft_id_});
}

std::set<std::string> Journal::blobs_in_use() {
  std::set<std::string> blobs;
  database_.query(
      "SELECT old, new FROM steps JOIN landings ON landing = id WHERE draft = ?1 "
      "UNION SELECT base, proposed FROM entries WHERE draft = ?1 "
      "UNION SELECT base, with_unsaved_lines FROM entries "
      "WHERE draft = ?1 AND with_unsaved_lines != '' "
      "UNION SELECT base, beneath_buffer FROM entries WHERE draft = ?1 AND beneath_buffer != '' "
      "UNION SELECT base, proposed FROM absorbed_changes WHERE draft = ?1 "
      "UNION SELECT base, proposed FROM reversal_files JOIN reversals ON reversal = id "
      "WHERE draft = ?1 "
      "UNION SELECT base, proposed FROM checkpoint_changes JOIN checkpoints ON checkpoint = id "
      "WHERE draft = ?1",
      {draft_id_}, [&](const store::Row& row) {
        blobs.insert(parse_version(row.text(0)).blob);
        blobs.insert(parse_version(row.text(1)).blob);
      });
  return blobs;
}

}  // namespace galley::changes
