// What the user is told, and what becomes of their edits, after a landing has been killed.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { killLandingAt } from "../support/halting.js";
import { GALLEY, numbered, scenario, sh } from "../support/world.js";

const OLD = numbered(10);
const ANNOUNCED = /A landing in \S*app was interrupted, and has been rolled back\./;

/** Lands `keep`, and kills a second landing once it has written the files that start with `a`. */
async function killSecondLanding(world) {
  const names = ["a1", "a2", "z", "f1", "f2", "f3"];
  for (const name of names) world.write(name, OLD);
  const original = world.snapshot();
  await world.run([sh("echo x > keep; echo agent >> a2; echo agent > a3; sed -i 1cagent a1 f* z")]);
  await world.galley("land", "keep");
  await killLandingAt(world, "f2");
  assert.deepEqual([world.sh("grep -l agent a* z || true")], ["a1\na2\na3\n"]);
  return { ...original, keep: world.snapshot().keep };
}

scenario("an undo that finds a killed landing says so, and stops there", async (world) => {
  const withKeep = await killSecondLanding(world);
  const { stdout, stderr } = await world.galley("undo");
  assert.match(stderr, ANNOUNCED);
  assert.equal(stderr.match(/interrupted/g).length, 1);
  assert.match(stdout, /Undo again to go further back/);
  assert.deepEqual(world.snapshot(), withKeep);
  assert.equal((await world.galley("undo")).stderr, "");
  assert.ok(!world.exists("keep"));
});

const RECOVERERS = {
  "a command in another project": async (world) => {
    world.sh("mkdir ../other");
    const cwd = world.path("../other");
    const { stderr } = await world.finish(world.spawn(GALLEY, ["sandbox", "--", "true"], { cwd }));
    return stderr.replaceAll("\n", " ");
  },
  "a new session in an editor": async (world) => {
    const adapter = await Adapter.open(world);
    await adapter.refresh();
    return JSON.stringify(adapter.sent("session/update"));
  },
  "the session's next turn": async (world) => {
    await world.run([], "-c");
    assert.match(world.lastMessage(), ANNOUNCED);
    return JSON.stringify(world.events);
  },
};

for (const [who, recover] of Object.entries(RECOVERERS)) {
  scenario(`${who} announces the recovery, and undo still stops at it`, async (world) => {
    const withKeep = await killSecondLanding(world);
    const id = world.sessionId;
    assert.match(await recover(world), ANNOUNCED);
    assert.deepEqual(world.snapshot(), withKeep);
    await world.galley("undo", "--session", id);
    assert.deepEqual(world.snapshot(), withKeep);
  });
}

scenario("deleting the session announces the recovery", async (world) => {
  const withKeep = await killSecondLanding(world);
  assert.match((await world.galley("sessions", "delete", "-f", world.sessionId)).stderr, ANNOUNCED);
  assert.deepEqual(world.snapshot(), withKeep);
});

scenario("the user's edits since stay, and the agent's lines go or are named", async (world) => {
  await killSecondLanding(world);
  world.sh("echo mine | tee -a a1 a2 a3 z");
  const { stderr } = await world.galley("discard");
  assert.equal(world.read("a1"), `${OLD}mine\n`);
  assert.equal(world.read("z"), `${OLD}mine\n`);
  assert.equal(world.sh("tail -qn2 a2 a3"), "agent\nmine\nagent\nmine\n");
  assert.match(stderr, /may hold a part of it: \S*app\/a2, \S*app\/a3\. /);
});

scenario("a rollback leaves out a folder that the user has removed since", async (world) => {
  world.commit({ "lib/a": OLD, "lib/b": OLD });
  await world.run([sh("rm lib/a")]);
  await world.galley("land");
  world.query("UPDATE landings SET finished = 0");
  world.sh("rm -r lib");
  assert.match((await world.galley("diff")).stderr, ANNOUNCED);
  assert.ok(!world.exists("lib"));
});
