#pragma once

#include "changes/change.hpp"

namespace galley::changes {

/// Joins the removals and additions that are one move, first of folders and then of single files.
/// `changes` are those of `entries`. A file that moved and also changed stays two changes.
void pair_renames(const Entries& entries, std::vector<Change>& changes);

/// Returns where a folder's rename takes a place in its old folder.
Place renamed_place(const Change& rename, const Place& old_place);

}  // namespace galley::changes
