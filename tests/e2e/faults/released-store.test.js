// The files in released-store were written by release 1c20149, with store schema 1. They never
// change. A null in files.json is an overlay's mark for a deleted file.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../support/adapter.js";
import { STORE, scenario } from "../support/world.js";

const fixture = (name) =>
  fs.readFileSync(new URL(`released-store/${name}`, import.meta.url), "utf8");

function restore(world) {
  const config = '[permissions]\nallow = ["bash(trusted-tool:*)"]\n';
  world.commit({ landed: "old\n", edited: "old\n", deleted: "old\n" });
  world.write("landed", "new\n");
  world.write(".galley/config.toml", config);
  for (const [name, content] of Object.entries(JSON.parse(fixture("files.json")))) {
    const file = `~/.local/state/galley/${name}`;
    if (content === null) world.sh(`mknod '${world.path(file)}' c 0 0`);
    else world.write(file, content);
  }
  world.sh(`sqlite3 ${STORE}`, { input: fixture("galley.sql").replaceAll("@HOME@", world.home) });
  // Otherwise the landing would be past the journal's age limit.
  world.query("UPDATE landings SET created = unixepoch()");
}

scenario("a released store's draft lands, and its landings are undone", async (world) => {
  restore(world);
  await world.galley("land");
  assert.equal(world.sh("ls; cat added edited"), "added\nedited\nlanded\nnew\nnew\n");
  await world.galley("undo");
  await world.galley("undo");
  assert.equal(world.sh("git status --porcelain"), "?? .galley/\n");
});

scenario("a released store's session goes on, with its history and trust", async (world) => {
  restore(world);
  const [session] = await world.sessions();
  assert.equal(session.title, "Released");
  assert.match((await world.galley("run", "-c", "/permissions")).stdout, /trusted-tool/);

  const adapter = await Adapter.open(world);
  adapter.sessionId = session.id;
  await adapter.request("session/load", { cwd: world.project, mcpServers: [] });
  assert.match(JSON.stringify(adapter.received), /Edit landed[^]*Dropped 1 change[^]*rm deleted/);
  await adapter.run([]);
  for (const text of ["The summary.", "the first step", "Create rejected", "Edited edited"])
    assert.ok(world.lastRequest().includes(text), text);
});

scenario("a released store's turns rewind, files included", async (world) => {
  restore(world);
  await world.galley("rewind", "1", "--yes");
  assert.equal(world.sh("git status --porcelain"), "?? .galley/\n");
  assert.equal((await world.galley("diff")).stdout, "");
});
