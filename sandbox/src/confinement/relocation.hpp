#pragma once

#include "galley/sandbox/command.hpp"

namespace galley::sandbox {

/// Translates between real paths and those of a mirror that cannot be mounted in their place.
class Relocation {
 public:
  /// The mirror has each of `folders` at its own path below `prefix`, unless that is empty.
  Relocation(std::string prefix, std::vector<std::string> folders)
      : prefix_(std::move(prefix)), folders_(std::move(folders)) {}

  bool is_active() const { return !prefix_.empty(); }
  const std::string& prefix() const { return prefix_; }

  /// Puts the prefix before each word that starts with one of the folders.
  std::string into_mirror(std::string_view text) const;
  Command into_mirror(Command command) const;
  Environment into_mirror(Environment environment) const;
  std::string to_real(const std::string& path) const;

 private:
  std::string prefix_;
  std::vector<std::string> folders_;
};

/// Replaces the mirror's paths in a command's output with real ones, even across chunks.
class RealPathFilter {
 public:
  RealPathFilter(const Relocation& relocation, const OutputSink& sink)
      : prefix_(relocation.prefix() + "/"), sink_(sink) {}

  void write(std::string_view chunk);
  void finish();

 private:
  std::string prefix_;
  const OutputSink& sink_;
  /// Holds back the end of the output while that could be the start of the prefix.
  std::string pending_;
};

}  // namespace galley::sandbox
