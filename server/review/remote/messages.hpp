#pragma once

#include <nlohmann/json.hpp>

#include "review/remote.hpp"

// A request and its answer are each one CBOR value, since a file name need not be UTF-8.

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& in) { out = in ? json(*in) : json(); }
  static void from_json(const json& in, std::optional<Value>& out) {
    out = in.is_null() ? std::nullopt : std::optional(in.get<Value>());
  }
};

namespace galley::sandbox {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, layer, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, path, is_git_folder, is_detached, is_missing)
inline void to_json(Json& json, const HostPattern& pattern) {
  json = {{"text", pattern.text()}, {"is_requested", pattern.is_requested}};
}
inline void from_json(const Json& json, HostPattern& pattern) {
  pattern = HostPattern::parse(json.at("text").get<std::string>());
  pattern.is_requested = json.at("is_requested");
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reach, hosts, ports, readable, writable)
}  // namespace galley::sandbox

namespace galley::changes {
inline void to_json(Json& json, const Version& version) {
  json = to_string(version);
}
inline void from_json(const Json& json, Version& version) {
  version = parse_version(json.get<std::string>());
}
// clang-format off
NLOHMANN_JSON_SERIALIZE_ENUM(Verdict, {{Verdict::wait, "wait"}, {Verdict::accept, "accept"},
                                       {Verdict::reject, "reject"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ChangeKind, {{ChangeKind::add, "add"}, {ChangeKind::modify, "modify"},
    {ChangeKind::remove, "remove"}, {ChangeKind::rename, "rename"},
    {ChangeKind::replace, "replace"}, {ChangeKind::output, "output"},
    {ChangeKind::git, "git"}})
// clang-format on
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileChange, place, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChangeConflict, reason, current)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputFile, action, place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputListing, files, has_more, removed, overwritten)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NewCommit, id, author, message, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefMove, name, before, after, lost_commits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UpstreamChange, branch, upstream)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GitSummary, commits, commit_count, refs, checkout, new_stashes,
                                   dropped_stashes, staged, unstaged, upstreams, unfinished,
                                   other_files, abandoned_commits, already_in_files,
                                   unreviewed_patch, is_signed_on_landing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Change, kind, place, files, revision, conflict, is_protected,
                                   links, needs, is_cache, autorun, git, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, verdict, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineRange, offset, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Part, before, after, edit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Decision, change, whole, hunks, follows_another, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, decision, obstacle, rejection)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Preview, outcomes, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Conflict, place, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Undone, files, conflicts, found_landing, was_interrupted,
                                   is_in_review, failure, has_git_data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Redone, files, conflicts, found_landing, failure, is_rewind,
                                   is_incomplete, displaced, has_git_data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Restored, files, conflicts, displaced)
}  // namespace galley::changes

namespace galley::lsp {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, line, character)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, start, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Query, ask, path, position)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, path, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, locations, text, failure)
}  // namespace galley::lsp

namespace galley::review {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LiveStatus, mode, background_work, lists_unfinished_work,
                                   terminal_guest, refused_hosts, draft_backend, is_sandboxed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SessionRules, roots, overrides, granted, withheld_variables,
                                   is_temporary)

}  // namespace galley::review
