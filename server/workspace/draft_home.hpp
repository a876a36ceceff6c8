#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "galley/sandbox/private_home.hpp"

/// A draft may depend on what its commands have installed in their private home. So it remembers
/// which of the project's homes that was, and its checks and copies start from the same one.
namespace galley::workspace {

std::shared_ptr<sandbox::PrivateHome> open_private_home(const std::vector<std::string>& roots,
                                                        sandbox::HomeChoice choice);

/// The numbers of the homes that a draft has used. They differ only if the first was taken when
/// the draft was last opened.
struct UsedHomes {
  size_t first = 0;
  size_t last = 0;
};

/// The result is unset for a draft that has had none.
std::optional<UsedHomes> homes_used_by(const std::string& draft_folder);
void remember_home(const std::string& draft_folder, const sandbox::PrivateHome& home);

/// Copies into `home` what the project's home with `number` has and it lacks, or has only in an
/// older version. No draft may be open on `home`.
void fill_home(const sandbox::PrivateHome& home, size_t number, const std::stop_token& stop);

}  // namespace galley::workspace
