#pragma once

#include <string>
#include <vector>

#include "galley/sandbox/fd.hpp"

/// A server can take hours to notice that a connection has dropped, and its Galley keeps the
/// session locked meanwhile. So both ends keep a file for each connection, and the next connection
/// names those that did not end properly.
namespace galley::remote {

/// On the user's machine. The file is locked while this lives, and outlasts it unless `remove`d.
class OutgoingRecord {
 public:
  explicit OutgoingRecord(const std::string& host);

  const std::string& id() const { return id_; }
  /// The earlier connections to the same host that have dropped.
  const std::vector<std::string>& dropped_ids() const { return dropped_ids_; }
  void remove_dropped() const;
  void remove() const;

 private:
  std::string folder_;
  std::string id_;
  std::vector<std::string> dropped_ids_;
  sandbox::Fd file_;
};

/// On the project's machine. The lock on the file tells other processes this one's id.
class IncomingRecord {
 public:
  explicit IncomingRecord(const std::string& id);
  ~IncomingRecord();
  IncomingRecord(const IncomingRecord&) = delete;
  IncomingRecord& operator=(const IncomingRecord&) = delete;

 private:
  std::string path_;
  sandbox::Fd file_;
};

/// Returns once the Galley that serves this connection has ended, if there still is one.
void end_dropped_connection(const std::string& id);

}  // namespace galley::remote
