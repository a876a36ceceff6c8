#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace galley::config {

/// A preset, or one of `[lsp.NAME]`.
struct LanguageServer {
  std::string name;
  std::vector<std::string> command;
  /// The endings of the names of its files, such as ".py".
  std::vector<std::string> extensions;
  /// The protocol's name for the language. If it is empty, it follows from each file's extension.
  std::string language;
  /// The protocol's `initializationOptions`, as JSON.
  std::string options = "{}";
  /// The server reads these paths too.
  std::vector<std::string> readable;
  /// Whether it may run what a project holds, such as build scripts and plugins.
  bool runs_project_code = true;
  bool is_enabled = true;

  bool operator==(const LanguageServer&) const = default;
};

/// Returns the servers that need no settings, by name.
std::map<std::string, LanguageServer> language_server_presets();

struct LanguageServers {
  std::map<std::string, LanguageServer> servers;
  /// How long an edit's result waits for its errors.
  std::chrono::milliseconds wait = std::chrono::seconds(3);
  bool is_enabled = true;

  bool operator==(const LanguageServers&) const = default;
};

}  // namespace galley::config
