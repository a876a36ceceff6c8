#pragma once

#include "galley/sandbox/tree.hpp"
#include "linux/overlay/overlay_folders.hpp"

/// An unprivileged overlay renames only a folder that lies wholly in its upper layer. These
/// functions put a folder there, and leave what the view shows as it was.
namespace galley::sandbox {

/// Rebuilds the folder at `path` of an overlay in its upper layer. `parent` is the folder above it
/// as a command has it mounted, so the command's read-only mounts hold here too. `check_wanted` is
/// called between files, and may throw. After any failure the folder shows what it did before.
///
/// Throws EBUSY if something is mounted in the folder: a hidden or protected path would lose that
/// cover under another name.
void make_renamable(const OverlayFolders& overlay, const std::string& path, const Tree& parent,
                    const std::function<void()>& check_wanted);

/// Puts back the folder that a killed process was rebuilding, if there is one.
void recover_rename(const OverlayFolders& overlay, const Tree& view);

}  // namespace galley::sandbox
