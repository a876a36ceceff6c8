#pragma once

#include <string>

#include "config/language_server.hpp"
#include "session/doctor/doctor.hpp"

namespace galley::session {

/// Finds the language servers' programs. It starts none.
Check check_language_servers(const config::LanguageServers& settings, const std::string& folder);

}  // namespace galley::session
