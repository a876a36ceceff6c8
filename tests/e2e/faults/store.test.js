// A store that is damaged, too new or out of room.
import assert from "node:assert/strict";
import fs from "node:fs";
import { DONE, GALLEY, STORE, numbered, scenario, write } from "../support/world.js";

scenario("a store from a newer version is refused, and not touched", async (world) => {
  await world.run([write("f", "x")]);
  const [version] = world.query("PRAGMA user_version");
  world.query("PRAGMA user_version = 99");
  const bytes = world.read(STORE, "latin1");
  for (const args of [["run", "go"], ["sessions"], ["land"]])
    assert.match((await world.attempt(...args)).stderr, /newer Galley/);
  assert.equal(world.read(STORE, "latin1"), bytes);
  world.query(`PRAGMA user_version = ${version}`);
  await world.galley("land");
  assert.equal(world.read("f"), "x");
});

for (const [part, offset] of [
  ["header", 0],
  ["tables", 4096],
]) {
  scenario(`a store with damaged ${part} is named, and nothing is removed`, async (world) => {
    await world.run([write("f", "x")]);
    const whole = fs.readFileSync(world.path(STORE));
    const damaged = Buffer.from(whole).fill("z", offset);
    world.write(STORE, damaged);
    const { status, stderr } = await world.attempt("run", "go");
    assert.equal(status, 1);
    assert.match(stderr, /galley\.db: .*left as it is/);
    assert.ok(fs.readFileSync(world.path(STORE)).equals(damaged));
    world.write(STORE, whole);
    await world.galley("land");
    assert.equal(world.read("f"), "x");
  });
}

scenario("a damaged event is named, and the draft can still land", async (world) => {
  await world.run([write("f", "x")]);
  world.query("UPDATE events SET data = '{' WHERE kind = 'said'");
  assert.match((await world.attempt("run", "-c", "go")).stderr, /event \d+ of .* is damaged/);
  await world.galley("land");
  assert.equal(world.read("f"), "x");
});

scenario("on a full disk a turn fails clearly, and goes on once there is room", async (world) => {
  world.env.XDG_STATE_HOME = world.path("~/small");
  fs.mkdirSync(world.env.XDG_STATE_HOME);
  world.model.script = [write("f", "kept\n"), DONE, { text: numbered(60_000) }, DONE];
  const script = `
    mount -t tmpfs -o size=4m small ~/small
    "$0" run first
    head -c 8M /dev/zero > ~/small/filler; truncate -s -300K ~/small/filler
    "$0" run -c second > /dev/null; echo "status $?"
    rm ~/small/filler
    "$0" run -c third && "$0" land`;
  const { status, stdout, stderr } = await world.finish(
    world.spawn("unshare", ["--map-root-user", "--mount", "bash", "-c", script, GALLEY]),
  );
  assert.equal(status, 0, stderr);
  assert.match(stdout, /status 1/);
  assert.match(stderr, /Is its disk full\?/);
  assert.match(world.lastRequest(), /first[^]*second[^]*third/);
  assert.equal(world.read("f"), "kept\n");
});
