#include "store/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>

#include <filesystem>

#include "galley/sandbox/error.hpp"
#include "galley/sandbox/fd.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "store/schema.hpp"

namespace galley::store {
namespace {

namespace fs = std::filesystem;

constexpr int busy_timeout_ms = 30'000;

int bind(sqlite3_stmt* statement, int position, const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(statement, position, *number);
  }
  const auto text = std::get<std::string_view>(value);
  // A null pointer would be stored as NULL.
  const std::string_view bytes = text.empty() ? "" : text;
  return sqlite3_bind_text64(statement, position, bytes.data(), bytes.size(), SQLITE_STATIC,
                             SQLITE_UTF8);
}

const char* advice_for(int code, const std::string& folder) {
  if (code == SQLITE_FULL || code == SQLITE_IOERR ||
      (code == SQLITE_CANTOPEN && is_disk_full(folder)))
    return " Is its disk full? Free some space there; all that was stored is kept.";
  if (code != SQLITE_CORRUPT && code != SQLITE_NOTADB) return "";
  return " It is left as it is. Restore it from a backup, try sqlite3's .recover on a copy, or "
         "move its folder away to start afresh.";
}

void make_private_folder(const std::string& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (!failure) fs::permissions(folder, fs::perms::owner_all, failure);
  if (failure) throw Error("cannot keep Galley's state in {}: {}", folder, failure.message());
}

}  // namespace

std::int64_t Row::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Row::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, bytes + sqlite3_column_bytes(statement_, column)};
}

Database::Database(const std::string& state_folder)
    : folder_(state_folder),
      path_(state_folder + "/galley.db"),
      connection_(nullptr, sqlite3_close) {
  make_private_folder(folder_);
  // Switching a new store to WAL does not wait for other connections, so take turns.
  const sandbox::Fd turn(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  ::flock(turn.get(), LOCK_EX);
  // SQLite gives its other files the mode of this one.
  std::ignore = sandbox::Fd(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  sqlite3* connection = nullptr;
  const int status = sqlite3_open(path_.c_str(), &connection);
  connection_.reset(connection);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(connection, busy_timeout_ms);
  const auto version = static_cast<size_t>(integer("PRAGMA user_version"));
  if (version > migrations.size()) {
    throw Error("{} was written by a newer Galley. Upgrade this one; nothing was changed.", path_);
  }
  // What the user deletes must not linger in free pages.
  run_script(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA "
      "secure_delete = ON");
  // Each session has a connection, whose cache would grow to 2 MB. The system caches the file too.
  run_script("PRAGMA cache_size = -128");
  migrate(version);
}

void Database::migrate(size_t version) {
  for (size_t step = version; step < migrations.size(); ++step) {
    transaction([&] {
      run_script(migrations.at(step));
      run_script(fmt::format("PRAGMA user_version = {}", step + 1).c_str());
    });
  }
}

void Database::fail() const {
  throw Error("cannot use the store {}: {}.{}", path_, sqlite3_errmsg(connection_.get()),
              advice_for(sqlite3_errcode(connection_.get()), folder_));
}

void Database::run_script(const char* sql) {
  if (sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

sqlite3_stmt* Database::prepare(const char* sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) {
    return known->second.get();
  }
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) fail();
  statements_.emplace(sql, Statement(statement, sqlite3_finalize));
  return statement;
}

void Database::query(const char* sql, Values values,
                     const std::function<void(const Row&)>& each_row) {
  const Statement statement(prepare(sql), sqlite3_reset);
  int position = 0;
  for (const Value& value : values) {
    if (bind(statement.get(), ++position, value) != SQLITE_OK) fail();
  }
  int status = sqlite3_step(statement.get());
  for (; status == SQLITE_ROW; status = sqlite3_step(statement.get())) {
    each_row(Row(statement.get()));
  }
  if (status != SQLITE_DONE) fail();
}

void Database::run(const char* sql, Values values) {
  query(sql, values, [](const Row&) {});
}

std::int64_t Database::integer(const char* sql, Values values) {
  std::int64_t result = 0;
  query(sql, values, [&](const Row& row) { result = row.integer(0); });
  return result;
}

void Database::transaction(const std::function<void()>& work, Durability durability) {
  constexpr const char* usual_flushing = "PRAGMA synchronous = NORMAL";
  const bool flush = durability == Durability::survives_power_loss;
  if (flush) run_script("PRAGMA synchronous = FULL");
  run("BEGIN IMMEDIATE");
  try {
    work();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    if (flush) sqlite3_exec(connection_.get(), usual_flushing, nullptr, nullptr, nullptr);
    throw;
  }
  if (flush) run_script(usual_flushing);
}

bool is_disk_full(const std::string& folder) {
  constexpr std::uintmax_t least_room = std::uintmax_t{1} << 20;
  std::error_code failure;
  const fs::space_info space = fs::space(folder, failure);
  return !failure && space.available < least_room;
}

Database open() {
  return Database(sandbox::UserFolders::from_environment().galley_state);
}

}  // namespace galley::store
