#pragma once

#include "config/config.hpp"
#include "galley/sandbox/draft_backend.hpp"
#include "session/doctor/doctor.hpp"

namespace galley::session {

/// Starts the container or VM that the settings ask for, runs a command in it and deletes it. It
/// lives in `storage` meanwhile. Throws, naming the fix, if it cannot start.
Check check_container_or_vm(const config::Config& config, const sandbox::DraftBackend& draft,
                            sandbox::Policy policy, const std::string& storage);

}  // namespace galley::session
