// A set-up's result is reused in a container or a VM. GALLEY_TEST_MACHINE names the runtime.
import assert from "node:assert/strict";
import { engine } from "../e2e/support/runtimes.js";
import { MACHINE, scenario, sh, write } from "../e2e/support/world.js";

/** Each run of the script leaves another id, in the machine's root and in its home folder. */
const SETTINGS = `[environments.default]
inputs = ["deps"]
setup = "cat /proc/sys/kernel/random/uuid | tee /etc/id > ~/id"
[checks]
id = "cat /etc/id; false"`;
const LOOK = sh("echo $(cat /etc/id ~/id /etc/agent ~/agent 2>/dev/null)");
const INSTALL = sh("echo agent | tee /etc/agent > ~/agent");

const look = async (world, ...args) =>
  (await world.run([LOOK], ...args)).at(-1).split("\n")[0].split(" ");

scenario(
  "conversations and checks start from the set-up, and share nothing else",
  async (world) => {
    world.commit({ "deps/list": "1" });
    world.configure(SETTINGS);
    const [id] = (await world.run([INSTALL, LOOK]))[1].split(" ");
    assert.match(id, /^[\da-f-]{36}$/);
    assert.deepEqual(await look(world, "-c"), [id, id, "agent", "agent"]);
    assert.deepEqual(await look(world), [id, id]);

    await world.run([write("a.txt", "a")], "-c");
    assert.ok((await world.attempt("check")).stdout.includes(id));

    world.write("deps/list", "2");
    const [second] = await look(world);
    assert.notEqual(second, id);
    assert.deepEqual(await look(world), [second, second]);
  },
);

scenario("a check gets the agent's lock file, and is said to lack its tools", async (world) => {
  world.commit({ "requirements.txt": "old\n" });
  world.configure(`[environments.default]
    setup = "mkdir ~/packages; cp requirements.txt ~/packages/"
    [checks]
    packages = "grep new ~/packages/requirements.txt"
    tool = "cat /etc/agent"`);
  await world.run([INSTALL, write("requirements.txt", "new\n")]);
  assert.match(world.lastRequest(), /checks run in a new one, without what you install/);
  const { stdout } = await world.attempt("check");
  assert.match(stdout, /packages: passed/);
  assert.match(stdout, /tool: failed[^]*new (container|VM), without what the agent has installed/);
});

if (MACHINE === "container") {
  scenario("a machine that an agent has used is not saved", async (world) => {
    world.commit();
    await world.run([INSTALL]);
    world.configure(SETTINGS);
    assert.equal((await look(world, "-c")).length, 4);
    assert.equal((await look(world)).length, 2);
  });

  scenario("a conversation keeps its files when a newer set-up is saved", async (world) => {
    world.commit({ "deps/list": "1" });
    world.configure(SETTINGS);
    const [id] = await look(world);
    await world.run([INSTALL]);
    const { sessionId } = world;
    world.write("deps/list", "2");
    assert.notEqual((await look(world))[0], id);
    world.write("deps/list", "1");
    assert.deepEqual(await look(world, "--session", sessionId), [id, id, "agent", "agent"]);
  });

  scenario("/environment --again drops the saved set-up", async (world) => {
    world.commit();
    world.configure(SETTINGS);
    const [id] = await look(world);
    await world.galley("run", "-c", "/environment --again");
    assert.notEqual((await look(world))[0], id);
  });

  scenario("the set-up runs again when the engine has lost its result", async (world) => {
    world.commit();
    world.configure(SETTINGS);
    const [id] = await look(world);
    engine(world, "container", "prune", "--force");
    engine(world, "image", "prune", "--all", "--force", "--filter=label=galley.image");
    for (const args of [["-c"], []]) {
      const [inRoot, inHome] = await look(world, ...args);
      assert.notEqual(inRoot, id);
      assert.equal(inRoot, inHome);
    }
  });
}
