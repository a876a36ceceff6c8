#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <string>
#include <vector>

#include "galley/protocol/json.hpp"

namespace galley::remote {

/// What must be remembered of the messages between an editor and a remote Galley, to translate
/// their paths and to go on over a new connection. It does no input or output. One thread at a time
/// may call it.
class AcpSessions {
 public:
  /// Returns the requests that bring a new connection to where the last one was.
  std::vector<Json> begin_connection(std::string project);
  /// Returns the ids of the editor's requests that will now get no answer.
  std::vector<Json> end_connection();

  /// Returns what to send on, which is null for nothing.
  Json from_editor(Json message);
  std::vector<Json> from_galley(Json message);

 private:
  struct Request {
    std::string method;
    /// The parameters are as the Galley on the other machine got them.
    Json params;
    /// The editor's folder that stands for the project.
    std::string folder;
  };

  std::string folder_for(const Json& params) const;
  void remember(const Request& request, const Json& result);
  Json answer_for_galley(Json response) const;

  /// This is the project's path on the other machine.
  std::string project_;
  size_t connection_number_ = 0;
  Json initialization_;
  /// The editor's open requests, by id.
  std::map<Json, Request> requests_;
  /// The request that opened each session, by the session's id.
  std::map<std::string, Request> sessions_;
  /// Galley stores a session at its first turn. Until a prompt is answered, this has the requests
  /// that have changed a new session's settings, so that it can be made again.
  std::map<std::string, std::vector<Request>> unused_sessions_;
};

}  // namespace galley::remote
