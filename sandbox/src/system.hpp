#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "galley/sandbox/fd.hpp"

/// The calls that differ between operating systems. Those that return false leave `errno` set.
namespace galley::sandbox::system {

/// These flags open a folder only for looking up names in it.
extern const int folder_flags;

/// Opens a folder below another in one call, following no link on the way. Fails with ENOSYS or
/// ENAMETOOLONG where that cannot be done.
Fd open_below(const Fd& folder, const std::string& path);

/// Tells in one call that a path is absolute and normal, and that no link lies on it as far as it
/// exists. False means only that this could not be told.
bool is_surely_resolved(const std::string& path);

timespec modified_of(const struct stat& info);
timespec changed_of(const struct stat& info);
std::optional<timespec> birth_of(const Fd& folder, const char* name);

/// Sets an open folder's mode, even if the folder has lost all its permissions.
bool set_mode(const Fd& folder, mode_t mode);
/// Carries ACLs and labels over. Not every user may set each, so this is best effort.
void copy_attributes(const Fd& from, const Fd& to);
/// Creates a copy-on-write clone of `source`. If that fails, it leaves no file.
bool clone_file(const Fd& source, const Fd& folder, const char* name);
/// Swaps two names in one step.
bool exchange(const Fd& folder, const char* name, const Fd& other_folder, const char* other_name);
/// Like `renameat`, but fails if the new name is taken.
bool rename_to_free_name(const Fd& folder, const char* name, const Fd& new_folder,
                         const char* new_name);
/// Flushes the whole file system that an open folder is on.
bool flush(const Fd& folder);
/// Sends a file's changed pages on their way to the disk, where the system can do that cheaply.
void start_storing_pages(const Fd& file);

char** environment();

// These two are for use between fork and exec.
void die_with_parent();
bool close_on_exec_from(int first);

}  // namespace galley::sandbox::system
