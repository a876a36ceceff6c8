#pragma once

#include "publish/repository.hpp"

namespace galley::publish {

/// The first line of a prompt, short enough for a commit's subject.
std::string title_from(std::string_view prompt);
/// For a commit that has no title of the user's.
std::string title_for(const Entries& changes);
/// Only lower-case letters, digits and dashes follow `agent/`.
std::string branch_for(std::string_view title, std::string_view session_id);

}  // namespace galley::publish
