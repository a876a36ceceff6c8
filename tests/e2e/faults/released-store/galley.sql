PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE drafts (
  id TEXT PRIMARY KEY,
  horizon INTEGER NOT NULL,
  needs_tidying INTEGER NOT NULL DEFAULT 0,
  forgotten_landing INTEGER NOT NULL DEFAULT 0
);
INSERT INTO drafts VALUES('bc916bb6ae45',1798750657147597435,0,0);
CREATE TABLE layers (
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  position INTEGER NOT NULL,
  path TEXT NOT NULL,
  is_git_folder INTEGER NOT NULL,
  PRIMARY KEY (draft, position)
);
INSERT INTO layers VALUES('bc916bb6ae45',0,'@HOME@/w/app',0);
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
INSERT INTO entries VALUES('bc916bb6ae45',0,'added','absent 0 0 ','file 644 4 3e757656cf36eca53338e520d134963a44f793f8',0,'',0,0,0,1,'');
INSERT INTO entries VALUES('bc916bb6ae45',0,'deleted','file 644 4 3367afdbbf91e638efe983616377c60477cc6612','absent 0 0 ',0,'',0,0,0,1,'');
INSERT INTO entries VALUES('bc916bb6ae45',0,'edited','file 644 4 3367afdbbf91e638efe983616377c60477cc6612','file 644 4 3e757656cf36eca53338e520d134963a44f793f8',0,'',0,0,1,0,'');
CREATE TABLE landings (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  batch TEXT NOT NULL,
  finished INTEGER NOT NULL,
  created INTEGER NOT NULL
);
INSERT INTO landings VALUES(1,'bc916bb6ae45','95a57bfc88b0',1,1798750656);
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
INSERT INTO steps VALUES(1,0,'landed',0,0,'file 644 4 3367afdbbf91e638efe983616377c60477cc6612','file 644 4 3e757656cf36eca53338e520d134963a44f793f8',8,0);
CREATE TABLE checkpoints (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  draft TEXT NOT NULL REFERENCES drafts ON DELETE CASCADE,
  owner TEXT NOT NULL,
  time INTEGER NOT NULL,
  last_landing INTEGER NOT NULL
);
INSERT INTO checkpoints VALUES(1,'bc916bb6ae45','55a6745545e2',1798750656822102794,0);
INSERT INTO checkpoints VALUES(2,'bc916bb6ae45','55a6745545e2',1798750657075465541,1);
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
INSERT INTO sessions VALUES('55a6745545e2','bc916bb6ae45','@HOME@/w/app','Released',1798750657151339836,'ask','default','',0,0);
CREATE TABLE events (
  id INTEGER PRIMARY KEY,
  session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  time INTEGER NOT NULL,
  kind TEXT NOT NULL,
  data TEXT NOT NULL
);
INSERT INTO events VALUES(1,'55a6745545e2',1798750656821510340,'briefed','{"hash":"19f9622290087f1141328520425ced68c95c5b0c"}');
INSERT INTO events VALUES(2,'55a6745545e2',1798750656822275131,'prompted','{"begins_turn":true,"checkpoint":1,"task":"","typed":"go"}');
INSERT INTO events VALUES(3,'55a6745545e2',1798750656822315651,'aside','{"notes":0,"text":"Mode: ask. The user reviews your changes when you finish."}');
INSERT INTO events VALUES(4,'55a6745545e2',1798750656822338956,'memo','{"key":"mode","text":"Mode: ask. The user reviews your changes when you finish."}');
INSERT INTO events VALUES(5,'55a6745545e2',1798750656822365385,'told','{"message":{"role":"user","text":"<galley>\nMode: ask. The user reviews your changes when you finish.\n</galley>\n\ngo"},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(6,'55a6745545e2',1798750656827941091,'said','{"message":{"calls":[{"arguments":"{\"items\":[{\"text\":\"the first step\",\"status\":\"in_progress\"}]}","id":"call_1_0","name":"todo_write"}],"role":"assistant","text":""},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(7,'55a6745545e2',1798750656828653714,'called','{"card":{"kind":"other","path":"","title":"To do"},"result":{"failed":false,"summary":"0 of 1 done","text":"","todos":[{"progress":"in_progress","text":"the first step"}]},"seen":"","tool":"todo_write"}');
INSERT INTO events VALUES(8,'55a6745545e2',1798750656828707845,'told','{"message":{"call_id":"call_1_0","role":"tool","text":"The user sees the list."},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(9,'55a6745545e2',1798750656833020677,'said','{"message":{"calls":[{"arguments":"{\"path\":\"landed\"}","id":"call_2_0","name":"file_read"}],"role":"assistant","text":""},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(10,'55a6745545e2',1798750656833703396,'called','{"card":{"kind":"read","path":"@HOME@/w/app/landed","title":"Read landed"},"result":{"failed":false,"summary":"1 line","text":""},"seen":"3367afdbbf91e638efe983616377c60477cc6612","tool":"file_read"}');
INSERT INTO events VALUES(11,'55a6745545e2',1798750656833821031,'told','{"message":{"call_id":"call_2_0","role":"tool","text":"1\told\n"},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(12,'55a6745545e2',1798750656840647092,'said','{"message":{"calls":[{"arguments":"{\"path\":\"landed\",\"old_text\":\"old\",\"new_text\":\"new\"}","id":"call_3_0","name":"file_edit"}],"role":"assistant","text":""},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(13,'55a6745545e2',1798750656848406195,'called','{"card":{"kind":"edit","path":"@HOME@/w/app/landed","title":"Edit landed"},"result":{"failed":false,"summary":"+1 -1","text":""},"seen":"3e757656cf36eca53338e520d134963a44f793f8","tool":"file_edit"}');
INSERT INTO events VALUES(14,'55a6745545e2',1798750656848522108,'told','{"message":{"call_id":"call_3_0","role":"tool","text":"Edited landed: 1 replacement, from line 1."},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(15,'55a6745545e2',1798750656851317697,'said','{"message":{"calls":[{"arguments":"{\"path\":\"rejected\",\"content\":\"x\\n\"}","id":"call_4_0","name":"file_write"}],"role":"assistant","text":""},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(16,'55a6745545e2',1798750656856296763,'called','{"card":{"kind":"edit","path":"@HOME@/w/app/rejected","title":"Write rejected"},"result":{"failed":false,"summary":"+1 -0","text":""},"seen":"587be6b4c3f93f93c489c0111bba5596147a26cb","tool":"file_write"}');
INSERT INTO events VALUES(17,'55a6745545e2',1798750656856409982,'told','{"message":{"call_id":"call_4_0","role":"tool","text":"Created rejected."},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(18,'55a6745545e2',1798750656859612259,'said','{"message":{"role":"assistant","text":"Done."},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(19,'55a6745545e2',1798750656918778714,'aside','{"notes":0,"text":"The user reviewed your changes. What was accepted is in their files, and what was rejected is gone from yours: do not redo it unless a note asks."}');
INSERT INTO events VALUES(20,'55a6745545e2',1798750656918876330,'aside','{"notes":0,"text":"- Edit landed: accepted."}');
INSERT INTO events VALUES(21,'55a6745545e2',1798750656918915668,'noticed','{"text":"Landed 1 change."}');
INSERT INTO events VALUES(22,'55a6745545e2',1798750656954736305,'aside','{"notes":0,"text":"The user reviewed your changes. What was accepted is in their files, and what was rejected is gone from yours: do not redo it unless a note asks."}');
INSERT INTO events VALUES(23,'55a6745545e2',1798750656954828672,'aside','{"notes":0,"text":"- Create rejected: rejected."}');
INSERT INTO events VALUES(24,'55a6745545e2',1798750656954857415,'memo','{"key":"","text":"The user rejected this, so do not redo it: Create rejected.\n"}');
INSERT INTO events VALUES(25,'55a6745545e2',1798750656954899838,'noticed','{"text":"Dropped 1 change."}');
INSERT INTO events VALUES(26,'55a6745545e2',1798750657019830172,'compacted','{"messages":[{"role":"user","text":"<galley>\nThe earlier conversation was shortened to this.\n\nThe user asked: go\n\nMode: ask. The user reviews your changes when you finish.\n\nThe user rejected this, so do not redo it: Create rejected.\n\n\nYour to-do list:\n[>] the first step\n\n\nYour notes on the work so far:\nThe summary.\n</galley>"},{"calls":[{"arguments":"{\"path\":\"rejected\",\"content\":\"x\\n\"}","id":"call_4_0","name":"file_write"}],"role":"assistant","text":""},{"call_id":"call_4_0","role":"tool","text":"Created rejected."},{"role":"assistant","text":"Done."}],"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(27,'55a6745545e2',1798750657075671458,'prompted','{"begins_turn":true,"checkpoint":2,"task":"","typed":"go"}');
INSERT INTO events VALUES(28,'55a6745545e2',1798750657075733490,'told','{"message":{"role":"user","text":"<galley>\nThe user reviewed your changes. What was accepted is in their files, and what was rejected is gone from yours: do not redo it unless a note asks.\n- Edit landed: accepted.\nThe user reviewed your changes. What was accepted is in their files, and what was rejected is gone from yours: do not redo it unless a note asks.\n- Create rejected: rejected.\n</galley>\n\ngo"},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(29,'55a6745545e2',1798750657077377132,'said','{"message":{"calls":[{"arguments":"{\"path\":\"edited\",\"old_text\":\"old\",\"new_text\":\"new\"}","id":"call_7_0","name":"file_edit"}],"role":"assistant","text":""},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(30,'55a6745545e2',1798750657084779823,'called','{"card":{"kind":"edit","path":"@HOME@/w/app/edited","title":"Edit edited"},"result":{"failed":false,"summary":"+1 -1","text":""},"seen":"3e757656cf36eca53338e520d134963a44f793f8","tool":"file_edit"}');
INSERT INTO events VALUES(31,'55a6745545e2',1798750657084898570,'told','{"message":{"call_id":"call_7_0","role":"tool","text":"Edited edited: 1 replacement, from line 1."},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(32,'55a6745545e2',1798750657087311889,'said','{"message":{"calls":[{"arguments":"{\"command\":\"rm deleted; echo new > added\"}","id":"call_8_0","name":"shell_execute"}],"role":"assistant","text":""},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(33,'55a6745545e2',1798750657143485873,'called','{"card":{"kind":"execute","path":"@HOME@/w/app","title":"rm deleted; echo new > added"},"result":{"failed":false,"summary":"exit status 0","text":"[exit status 0]"},"seen":"","tool":"shell_execute"}');
INSERT INTO events VALUES(34,'55a6745545e2',1798750657143590969,'told','{"message":{"call_id":"call_8_0","role":"tool","text":"[exit status 0]"},"usage":{"cached":0,"input":0,"output":0}}');
INSERT INTO events VALUES(35,'55a6745545e2',1798750657147327792,'said','{"message":{"role":"assistant","text":"Done."},"usage":{"cached":0,"input":0,"output":0}}');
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
CREATE TABLE published_paths (
  publication INTEGER NOT NULL REFERENCES publications ON DELETE CASCADE,
  path TEXT NOT NULL,
  PRIMARY KEY (publication, path)
) WITHOUT ROWID;
CREATE TABLE trusted_files (
  path TEXT PRIMARY KEY,
  content TEXT NOT NULL
);
INSERT INTO trusted_files VALUES('@HOME@/w/app/.galley/config.toml',replace('[permissions]\nallow = ["bash(trusted-tool:*)"]\n','\n',char(10)));
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('checkpoints',2);
INSERT INTO sqlite_sequence VALUES('landings',1);
CREATE INDEX landings_by_draft ON landings (draft);
CREATE INDEX checkpoints_by_draft ON checkpoints (draft);
CREATE INDEX sessions_by_draft ON sessions (draft);
CREATE INDEX sessions_by_folder ON sessions (folder, updated);
CREATE INDEX events_by_session ON events (session);
CREATE INDEX publications_by_draft ON publications (draft);
COMMIT;
PRAGMA user_version = 1;
