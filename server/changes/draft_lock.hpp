#pragma once

#include "galley/sandbox/fd.hpp"
#include "store/database.hpp"

/// Only one process may use a draft, since two mounts must never share its folders.
namespace galley::changes {

std::string folder_of_draft(const store::Database& database, const std::string& id);

/// Locks the draft until the result is closed. Throws if another process keeps it for a second.
sandbox::Fd lock_draft(const store::Database& database, const std::string& id);
/// Whether any process has the draft locked, this one included.
bool is_draft_locked(const store::Database& database, const std::string& id);

}  // namespace galley::changes
