#pragma once

#include <functional>
#include <string>

#include "galley/sandbox/tree.hpp"

/// Each saved machine and each saved output has a folder of its own. Its file `key` is written
/// last, so a copy that was cut short has none.
namespace galley::workspace {

/// Creates the folder and applies `flock`. Returns an invalid descriptor if `operation` does not
/// wait, and another holds the lock.
sandbox::Fd lock_folder(const std::string& path, int operation);

/// Empties the folder of a copy, and notes which project the next one is for.
void begin_saved_copy(const sandbox::Tree& folder, const std::string& project);
/// Keeps a complete copy from being deleted for its age.
void note_use_of_saved_copy(const sandbox::Tree& folder);

/// Deletes each copy below `top` that is incomplete, has long been unused or has lost its project.
/// `release` first frees what a copy has elsewhere, and returns false to keep it for now.
void delete_unused_copies(const std::string& top,
                          const std::function<bool(const sandbox::Tree&)>& release);

}  // namespace galley::workspace
