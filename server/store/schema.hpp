#pragma once

#include <array>

namespace galley::store {

/// Step N takes the store from version N to N + 1. A released step never changes, so some columns
/// have old names: `horizon` is `Tracker::last_sync`, and `row_path` is `Record::group`.
inline constexpr std::array migrations = {R"sql(
CREATE TABLE drafts (
  id TEXT PRIMARY KEY,
  horizon INTEGER NOT NULL,
  needs_tidying INTEGER NOT NULL DEFAULT 0,
  forgotten_landing INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE layers (
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  position INTEGER NOT NULL,
  path TEXT NOT NULL,
  is_git_folder INTEGER NOT NULL,
  PRIMARY KEY (draft, position)
);
CREATE TABLE entries (
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  layer INTEGER NOT NULL,
  path TEXT NOT NULL,
  base TEXT NOT NULL,
  proposed TEXT NOT NULL,
  role INTEGER NOT NULL,
  row_path TEXT NOT NULL,
  since INTEGER NOT NULL,
  raced INTEGER NOT NULL,
  pinned INTEGER NOT NULL,
  by_command INTEGER NOT NULL,
  beneath_buffer TEXT NOT NULL,
  PRIMARY KEY (draft, layer, path)
) WITHOUT ROWID;
CREATE TABLE landings (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  batch TEXT NOT NULL,
  finished INTEGER NOT NULL,
  created INTEGER NOT NULL
);
CREATE INDEX landings_by_draft ON landings (draft);
CREATE TABLE steps (
  landing INTEGER NOT NULL REFERENCES landings ON DELETE CASCADE,
  layer INTEGER NOT NULL,
  path TEXT NOT NULL,
  unit INTEGER NOT NULL,
  role INTEGER NOT NULL,
  old TEXT NOT NULL,
  new TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  undone INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (landing, layer, path)
) WITHOUT ROWID;
CREATE TABLE checkpoints (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  owner TEXT NOT NULL,
  time INTEGER NOT NULL,
  last_landing INTEGER NOT NULL
);
CREATE INDEX checkpoints_by_draft ON checkpoints (draft);
CREATE TABLE checkpoint_changes (
  checkpoint INTEGER NOT NULL REFERENCES checkpoints ON DELETE CASCADE,
  layer INTEGER NOT NULL,
  path TEXT NOT NULL,
  base TEXT NOT NULL,
  proposed TEXT NOT NULL,
  PRIMARY KEY (checkpoint, layer, path)
) WITHOUT ROWID;
CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  folder TEXT NOT NULL,
  title TEXT NOT NULL,
  updated INTEGER NOT NULL,
  mode TEXT NOT NULL,
  model TEXT NOT NULL,
  parent TEXT NOT NULL,
  is_side_chat INTEGER NOT NULL,
  is_minor INTEGER NOT NULL
);
CREATE INDEX sessions_by_draft ON sessions (draft);
CREATE INDEX sessions_by_folder ON sessions (folder, updated);
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  time INTEGER NOT NULL,
  kind TEXT NOT NULL,
  data TEXT NOT NULL
);
CREATE INDEX events_by_session ON events (session);
CREATE TABLE publications (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  repository TEXT NOT NULL,
  remote TEXT NOT NULL,
  branch TEXT NOT NULL,
  base TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  title TEXT NOT NULL,
  last_landing INTEGER NOT NULL,
  created INTEGER NOT NULL,
  stage INTEGER NOT NULL
);
CREATE INDEX publications_by_draft ON publications (draft);
CREATE TABLE published_paths (
  publication INTEGER NOT NULL REFERENCES publications ON DELETE CASCADE,
  path TEXT NOT NULL,
  PRIMARY KEY (publication, path)
) WITHOUT ROWID;
CREATE TABLE trusted_files (
  path TEXT PRIMARY KEY,
  content TEXT NOT NULL
);
)sql",
                                          R"sql(
ALTER TABLE drafts ADD COLUMN boot TEXT NOT NULL DEFAULT '';
ALTER TABLE layers ADD COLUMN branch TEXT NOT NULL DEFAULT '';
ALTER TABLE entries ADD COLUMN needs_answer INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN inode INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN with_unsaved_lines TEXT NOT NULL DEFAULT '';
CREATE TABLE absorbed_changes (
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  layer INTEGER NOT NULL,
  path TEXT NOT NULL,
  base TEXT NOT NULL,
  proposed TEXT NOT NULL,
  PRIMARY KEY (draft, layer, path, base)
) WITHOUT ROWID;
CREATE TABLE notices (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  draft TEXT REFERENCES drafts ON DELETE CASCADE,
  reader INTEGER NOT NULL,
  text TEXT NOT NULL,
  UNIQUE (draft, reader, text)
);
ALTER TABLE drafts ADD COLUMN has_rolled_back INTEGER NOT NULL DEFAULT 0;
CREATE TABLE reversals (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  kind INTEGER NOT NULL,
  batch TEXT NOT NULL,
  session TEXT NOT NULL,
  time INTEGER NOT NULL,
  is_displaced INTEGER NOT NULL,
  checkpoint_before INTEGER NOT NULL,
  checkpoint_after INTEGER NOT NULL DEFAULT 0,
  bytes INTEGER NOT NULL,
  has_output INTEGER NOT NULL,
  is_incomplete INTEGER NOT NULL DEFAULT 0,
  is_taken_back INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX reversals_by_draft ON reversals (draft, is_taken_back, kind);
CREATE TABLE reversal_files (
  reversal INTEGER NOT NULL REFERENCES reversals ON DELETE CASCADE,
  layer INTEGER NOT NULL,
  path TEXT NOT NULL,
  role INTEGER NOT NULL,
  base TEXT NOT NULL,
  proposed TEXT NOT NULL,
  PRIMARY KEY (reversal, layer, path)
) WITHOUT ROWID;
ALTER TABLE landings ADD COLUMN is_undo INTEGER NOT NULL DEFAULT 0;
ALTER TABLE landings ADD COLUMN redone_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE steps ADD COLUMN reversal INTEGER NOT NULL DEFAULT 0;
CREATE INDEX steps_by_reversal ON steps (reversal) WHERE reversal != 0;
CREATE TRIGGER step_forgotten AFTER DELETE ON steps WHEN old.reversal != 0 AND old.undone = 1 BEGIN
  UPDATE reversals SET is_incomplete = 1 WHERE id = old.reversal;
END;
ALTER TABLE checkpoints ADD COLUMN rewind INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN rewind INTEGER REFERENCES reversals ON DELETE CASCADE;
CREATE INDEX events_by_rewind ON events (rewind) WHERE rewind IS NOT NULL;
ALTER TABLE sessions ADD COLUMN reviewed_mode TEXT NOT NULL DEFAULT 'ask';
CREATE TABLE session_approvals (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  kind TEXT NOT NULL,
  value TEXT NOT NULL
);
CREATE INDEX session_approvals_by_session ON session_approvals (session);
CREATE TABLE attempts (
  session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  contest TEXT NOT NULL,
  number INTEGER NOT NULL,
  model TEXT NOT NULL,
  ending INTEGER NOT NULL,
  failure TEXT NOT NULL,
  milliseconds INTEGER NOT NULL,
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  nanodollars INTEGER NOT NULL,
  priced_tokens INTEGER NOT NULL,
  is_picked INTEGER NOT NULL
);
CREATE TABLE draft_environments (
  draft TEXT PRIMARY KEY REFERENCES drafts ON DELETE CASCADE,
  name TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE seen_marks (
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  layer INTEGER NOT NULL,
  path TEXT NOT NULL,
  key TEXT NOT NULL,
  PRIMARY KEY (draft, layer, path, key)
) WITHOUT ROWID;
CREATE TABLE origins (
  id INTEGER PRIMARY KEY,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  path TEXT NOT NULL,
  title TEXT NOT NULL,
  is_exact INTEGER NOT NULL,
  keys TEXT NOT NULL
);
CREATE INDEX origins_by_draft ON origins (draft);
CREATE INDEX origins_by_path ON origins (draft, path);
CREATE TABLE session_categories (
  session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  name TEXT NOT NULL,
  chosen TEXT NOT NULL,
  configured TEXT NOT NULL,
  PRIMARY KEY (session, name)
) WITHOUT ROWID;
)sql"};

}  // namespace galley::store
