#pragma once

#include "galley/sandbox/sandbox.hpp"

namespace galley::sandbox {

/// Translates between real paths and those of a mirror that cannot be mounted in their place.
class Relocation {
 public:
  /// Each of `folders` is at its own path below `prefix`. Nothing is, if that is empty.
  Relocation(std::string prefix, std::vector<std::string> folders)
      : prefix_(std::move(prefix)), folders_(std::move(folders)) {}

  bool is_active() const { return !prefix_.empty(); }
  const std::string& prefix() const { return prefix_; }

  /// With the mirror's paths wherever a word starts with one of the folders.
  std::string into_mirror(std::string_view text) const;
  Command into_mirror(Command command) const;
  Environment into_mirror(Environment environment) const;
  std::string to_real(const std::string& path) const;

 private:
  std::string prefix_;
  std::vector<std::string> folders_;
};

/// Passes output on with real paths, however it is cut into chunks.
class RealPathFilter {
 public:
  RealPathFilter(const Relocation& relocation, const OutputSink& sink)
      : prefix_(relocation.prefix() + "/"), sink_(sink) {}

  void write(std::string_view chunk);
  void finish();

 private:
  std::string prefix_;
  const OutputSink& sink_;
  /// What may turn out to be the start of the prefix.
  std::string pending_;
};

}  // namespace galley::sandbox
