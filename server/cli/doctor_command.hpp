#pragma once

namespace galley::cli {

/// Checks this machine for the current folder. Returns 1 if anything keeps Galley from working.
int run_doctor(bool as_json);

}  // namespace galley::cli
