#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "process/service.hpp"

/// The words for how a process ended.
namespace galley::process {

/// Gives "exit status 1" or "timed out after 60 s", for a command that had `timeout` to run.
std::string describe_ending(const sandbox::Outcome& outcome, std::chrono::seconds timeout);
/// Gives what follows a service's name, such as "exited with status 1: " and then its `log`.
std::string describe_exit(const Exit& exit, std::string_view log = "");

}  // namespace galley::process
