#pragma once

#include "changes/change.hpp"
#include "changes/diff/similarity.hpp"

namespace galley::changes {

/// Joins the removals and additions that are one move, first of folders and then of single files.
/// `changes` are those of `entries`. It leaves out files that have changed too.
void pair_renames(const Entries& entries, std::vector<Change>& changes);
/// Joins each removal that is left with the addition which is most like it, if one is like it.
void pair_edited_renames(Similarity& similarity, std::vector<Change>& changes);

/// Returns where a folder's rename takes a place in its old folder.
Place renamed_place(const Change& rename, const Place& old_place);

}  // namespace galley::changes
