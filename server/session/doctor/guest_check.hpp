#pragma once

#include "config/guest.hpp"
#include "galley/sandbox/user_folders.hpp"
#include "session/doctor/doctor.hpp"

namespace galley::session {

/// Finds a guest's programs, and how it would pay. It does not start the guest.
Check check_guest(const config::Guest& guest, const sandbox::UserFolders& user);

}  // namespace galley::session
