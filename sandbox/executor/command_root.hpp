#pragma once

#include <optional>

#include "user.hpp"

/// The file system that one command sees: the machine's own, with the request's mounts on top.
namespace galley::sandbox::executor {

/// Returns the path of a program that the absolute folders of this process's PATH have.
std::optional<std::string> program_on_path(std::string_view name);

/// Makes the folder that holds each command's root. The executor calls it once.
void prepare_roots();

/// A folder in which one command's root is put together, for as long as this object lives.
class RootFolder {
 public:
  explicit RootFolder(wire::Id command);
  ~RootFolder();
  RootFolder(const RootFolder&) = delete;
  RootFolder& operator=(const RootFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Mounts everything in `folder`, and makes that this process's root. The process must be the first
/// of new mount and PID namespaces.
void enter_root(const RootFolder& folder, const wire::Request& request, const User& user);

}  // namespace galley::sandbox::executor
