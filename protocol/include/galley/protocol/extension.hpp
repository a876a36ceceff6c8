#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The types of the `_galley` extension. galley.schema.json defines and explains them.
namespace galley::extension {

inline constexpr int version = 1;

struct Change {
  std::string id;
  std::string revision;
  std::string kind;
  std::string path;
  std::string name;
  std::string title;
  std::string detail;
  size_t added = 0;
  size_t removed = 0;
  bool has_text = false;
  bool by_command = false;
  bool is_protected = false;
  bool is_routine = false;
  bool is_out_of_reach = false;
  std::optional<std::string> conflict;
  /// `from` and `warning` are left out of the message if they are empty.
  std::string from;
  std::string warning;
  bool is_unsaved = false;
};

struct OutputFile {
  std::string path;
  std::string name;
  std::string action;
};

struct Hunk {
  size_t old_start = 0;
  size_t old_lines = 0;
  size_t new_start = 0;
  size_t new_lines = 0;
};

struct ChangeContent {
  Change change;
  std::string before;
  std::string after;
  std::vector<Hunk> hunks;
  bool is_editable = false;
  std::string description;
  bool is_decided_by_lines = false;
  std::vector<OutputFile> files;
  std::vector<std::string> origins;
};

struct Sign {
  std::optional<size_t> hunk;
  size_t start = 0;
  size_t lines = 0;
  std::string text;
  size_t new_start = 0;
  bool overlaps = false;
};

struct Signs {
  std::string revision;
  std::vector<Sign> signs;
};

struct PlannedChange {
  std::string id;
  /// The reason is left out of the message if it is empty.
  std::string fold_reason;
  bool is_covered = false;

  bool operator==(const PlannedChange&) const = default;
};

struct RepeatSite {
  std::string id;
  std::string revision;
  std::vector<size_t> hunks;

  bool operator==(const RepeatSite&) const = default;
};

struct RepeatedEdit {
  std::string title;
  std::string extent;
  std::vector<RepeatSite> sites;

  bool operator==(const RepeatedEdit&) const = default;
};

struct ReadingPlan {
  std::vector<PlannedChange> order;
  std::vector<RepeatedEdit> repeats;

  bool operator==(const ReadingPlan&) const = default;
};

struct Seen {
  std::string id;
  std::vector<size_t> hunks;
  bool is_whole = false;

  bool operator==(const Seen&) const = default;
};

struct SeenMark {
  std::string id;
  std::string revision;
  std::optional<std::vector<size_t>> hunks;
  bool is_seen = true;
};

struct DraftDelta {
  std::vector<Change> changed;
  std::vector<std::string> removed;
  std::optional<ReadingPlan> plan;
  std::optional<std::vector<Seen>> seen;

  bool is_empty() const { return changed.empty() && removed.empty() && !plan && !seen; }
};

enum class Verdict : std::uint8_t { wait, accept, reject };

struct Decision {
  std::string id;
  std::string revision;
  Verdict verdict = Verdict::wait;
  std::optional<std::vector<size_t>> hunks;
  std::optional<std::vector<size_t>> old_lines;
  std::optional<std::vector<size_t>> new_lines;
  std::string note;

  bool chooses_lines() const { return old_lines || new_lines; }
};

struct Failure {
  std::string id;
  std::string reason;
};

struct Decided {
  std::string summary;
  std::vector<Failure> failures;
  std::vector<std::string> unsaved;
};

struct Proposal {
  std::string id;
  std::string revision;
  std::string text;
  bool overwrites = false;
};

struct Proposed {
  std::string revision;
  bool merged = false;
};

/// The result of an undo, a redo or a restore.
struct Undone {
  std::string summary;
  size_t conflicts = 0;
};

struct ListeningPort {
  std::uint16_t port = 0;
  /// Empty if the port has to be forwarded first.
  std::string url;

  bool operator==(const ListeningPort&) const = default;
};

struct Task {
  std::string id;
  std::string title;
  /// Only a sub-agent has a token count. A task without one is a command.
  std::optional<std::int64_t> tokens;
  std::vector<ListeningPort> ports;

  bool operator==(const Task&) const = default;
};

struct Finding {
  size_t number = 0;
  std::string path;
  size_t line = 0;
  size_t end_line = 0;
  std::string severity;
  std::string explanation;
  std::string fix;

  bool operator==(const Finding&) const = default;
};

struct Note {
  std::string id;
  std::string text;
  std::string path;
  std::string name;
  /// Empty if no change waits there.
  std::string change_id;
  std::optional<size_t> hunk;
  std::optional<size_t> line;

  bool operator==(const Note&) const = default;
};

struct Status {
  std::vector<std::string> roots;
  std::string draft_backend;
  bool is_sandboxed = false;
  bool can_undo = false;
  bool can_redo = false;
  bool can_restore = false;
  size_t unsent_notes = 0;
  std::vector<Task> tasks;
  std::vector<Finding> findings;
  std::vector<Note> notes;

  bool operator==(const Status&) const = default;
};

struct Meter {
  std::uint64_t used = 0;
  std::uint64_t limit = 0;

  bool operator==(const Meter&) const = default;
};

struct Resources {
  Meter memory;
  Meter processes;
  Meter disk;
  std::optional<Meter> cpu;

  bool operator==(const Resources&) const = default;
};

struct Model {
  std::string id;
  std::string description;
  /// Only a guest has a title.
  std::string title;
};

enum class QuestionKind : std::uint8_t { call, host, plan, trust, rewind, review, model };
enum class ChoiceId : std::uint8_t { once, session, project, draft, all, refuse, stop };

struct Choice {
  ChoiceId id = ChoiceId::refuse;
  std::string label;
};

struct Patch {
  std::string path;
  std::string text;
};

/// Empty strings are left out where the schema allows.
struct Question {
  QuestionKind kind = QuestionKind::call;
  std::string title;
  std::string tool_call_id;
  std::string subject;
  std::string folder;
  std::string detail;
  std::string document;
  std::vector<Patch> patches;
  std::vector<Choice> choices;
  bool takes_note = false;
  std::string task_id;
  std::vector<std::string> suggestions;
};

struct Answer {
  ChoiceId choice = ChoiceId::refuse;
  std::string note;
};

struct Selection {
  std::int64_t first_line = 1;
  std::int64_t last_line = 1;
  std::string text;
};

struct OpenFile {
  std::string path;
  std::optional<std::int64_t> line;
  std::optional<Selection> selection;
};

struct Buffer {
  std::string path;
  std::int64_t version = 0;
  std::string text;
  std::string encoding;
};

struct LineEdit {
  size_t start = 0;
  size_t lines = 0;
  std::string text;
};

struct Diagnostic {
  std::string path;
  size_t line = 0;
  std::string severity;
  std::string message;
  std::string source;
};

}  // namespace galley::extension
