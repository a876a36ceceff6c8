#pragma once

#include "confinement/relocation.hpp"
#include "galley/sandbox/draft_backend.hpp"

/// A git object is named by its content, so one that holds the mirror's path cannot be translated.
/// The views refuse to read it, which keeps it and the commit that needs it from landing.
namespace galley::sandbox {

bool is_loose_git_object(std::string_view path);
bool git_object_has_prefix(const Relocation& relocation, const Fd& file);

/// Whether the repository at the top of a layer has gained such an object since a time.
bool has_refused_git_objects(const DraftBackend& draft, Time since);

}  // namespace galley::sandbox
