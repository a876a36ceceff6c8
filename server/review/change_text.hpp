#pragma once

#include "changes/decision.hpp"
#include "galley/sandbox/jail.hpp"

/// The words in which every front end describes changes.
namespace galley::review {

inline constexpr const char* protected_warning =
    "This path is protected: what is in it can make your tools run programs.";

inline constexpr const char* outdated_change = "it has changed since it was shown";

inline constexpr size_t listed_files_limit = 10;

/// Names the first few places, and counts the rest.
std::string list_places(const std::vector<changes::Place>& places, const sandbox::PathNames& paths);

/// Whether a change of git's data is to the first root's repository, which needs no name.
bool is_first_repository(const changes::Change& change, const sandbox::PathNames& paths);
/// Such as "Edit src/a.py" or "Rename a to b".
std::string title_of(const changes::Change& change, const sandbox::PathNames& paths);
/// The title, and whether the change is protected, conflicts, runs by itself or has companions.
std::string label_of(const changes::Change& change, const sandbox::PathNames& paths);

/// Such as "runs by itself when you use git". It is empty for most.
std::string autorun_mark(const changes::Change& change);
/// The mark as a sentence.
std::string autorun_warning(const changes::Change& change);

/// Which of the user's files ignored output would delete or overwrite. It is empty for most.
std::string output_warning(const changes::Change& change, const sandbox::PathNames& paths);
/// A line for each file of ignored output.
std::string list_output(const changes::Change& change, const sandbox::PathNames& paths);

/// What lands along with a change, such as "needs node_modules". It is empty for most.
std::string companions_of(const changes::Change& change, const sandbox::PathNames& paths);

/// What a diff of the text does not show: modes, links, folders, binary content.
std::string detail_of(const changes::FileChange& file, const changes::Blobs& blobs);
std::string rename_detail(const changes::Change& change, const changes::Blobs& blobs);

/// Whether there is text to show as a diff.
bool has_text_diff(const changes::FileChange& file, const changes::Blobs& blobs);

/// The user's version with the draft's merged in between conflict markers, if both are text.
std::optional<std::string> marked_conflict(const changes::Change& change,
                                           const changes::Blobs& blobs);

}  // namespace galley::review
