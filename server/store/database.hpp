#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace galley::store {

/// Text is stored byte for byte, so it may hold a file name that is not UTF-8.
using Value = std::variant<std::int64_t, std::string_view>;
using Values = std::initializer_list<Value>;

/// One row of a query's result, which is valid only during the callback that receives it.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t integer(int column) const;
  std::string text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

enum class Durability : std::uint8_t { survives_kill, survives_power_loss };

/// Owns one SQLite connection to the store. One thread at a time may use it, and processes may
/// share the file.
class Database {
 public:
  /// Creates the store in `state_folder` if need be, and brings its schema up to date.
  explicit Database(const std::string& state_folder);

  const std::string& folder() const { return folder_; }

  void run(const char* sql, Values values = {});
  void query(const char* sql, Values values, const std::function<void(const Row&)>& each_row);
  /// Runs a query for one number, and returns that, or 0 if there is no row.
  std::int64_t integer(const char* sql, Values values = {});
  void transaction(const std::function<void()>& work,
                   Durability durability = Durability::survives_kill);

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  sqlite3_stmt* prepare(const char* sql);
  void run_script(const char* sql);
  void migrate(size_t version);
  [[noreturn]] void fail() const;

  std::string folder_;
  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, Statement, std::less<>> statements_;
};

/// Whether the disk that holds a folder has next to no room left.
bool is_disk_full(const std::string& folder);

/// A new connection to the current user's store.
Database open();

}  // namespace galley::store
