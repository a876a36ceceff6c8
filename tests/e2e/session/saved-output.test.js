// What a set-up script writes to the project's ignored paths serves later sessions and checks.
import assert from "node:assert/strict";
import { scenario, sh, write } from "../support/world.js";

/** Each run of the script leaves another id. */
const INSTALL = `mkdir -p node_modules/.bin; cp package-lock.json node_modules/version
ln -sf ../id node_modules/.bin/link; rm -f node_modules/stale
od -An -N8 -tx8 /dev/urandom | tr -d ' ' | tee ~/id > node_modules/id`;
const SHOW = "echo $(cat node_modules/version node_modules/.bin/link ~/id)";

/** Returns whether sessions share a set-up, which they do not with a draft at another path. */
async function useProject(world) {
  const ignored = "node_modules/\nbuild/\n.venv/\n";
  world.commit({ ".gitignore": ignored, "package-lock.json": "one\n", "package.json": "{}" });
  configure(world, INSTALL);
  if (!/at another path/.test((await world.galley("run", "/tools")).stdout)) return true;
  assert.notEqual(await look(world), await look(world));
  return false;
}

function configure(world, script, keys = "") {
  const checks = `[checks]\nshow = "${SHOW}; false"`;
  world.configure(`[environments.default]\n${keys}\nsetup = '''${script}'''\n${checks}`);
}

const look = async (world, ...args) => (await world.run([sh(SHOW)], ...args)).at(-1).split("\n")[0];
const hasRun = (world) => /# Set up/.test(JSON.stringify(world.events));

scenario("packages are installed once, and again for another lock file", async (world) => {
  if (!(await useProject(world))) return;
  const first = await look(world);
  assert.match(first, /^one (\w{16}) \1$/);
  await world.run([sh("echo agent > node_modules/id"), write("a.txt", "a")], "-c");
  assert.ok((await world.attempt("check")).stdout.includes(first));
  assert.equal(await look(world), first);
  assert.match(JSON.stringify(world.events), /Reuse what the set-up has made: node_modules/);
  assert.ok(!world.exists("node_modules"));

  world.write("package-lock.json", "two\n");
  assert.match(await look(world, "-c"), /^two/);
  const second = await look(world);
  assert.match(second, /^two/);
  assert.equal(await look(world), second);

  // The agent's own lock file counts for the checks, and is never saved.
  await world.run([write("package-lock.json", "three\n")], "-c");
  assert.equal(await look(world, "-c"), second);
  assert.match((await world.attempt("check")).stdout, /three/);
  assert.match(await look(world), /^two/);

  configure(world, `${INSTALL}; echo new > node_modules/version`);
  assert.match(await look(world), /^new/);
});

scenario("saved packages never replace newer ones of the user's", async (world) => {
  if (!(await useProject(world))) return;
  world.write("node_modules/stale", "");
  world.write("node_modules/mine", "mine");
  const first = await look(world);
  assert.match((await world.run([sh("ls node_modules")]))[0], /^id\nmine\nversion\n/);
  assert.ok(!hasRun(world) && world.exists("node_modules/stale"));

  world.write("node_modules/version", "the user's");
  const second = await look(world, "--mode", "bypass");
  assert.notEqual(second, first);
  assert.equal(world.read("node_modules/version"), "one\n");
  assert.equal(await look(world), second);
  world.sh("rm -r node_modules");
  assert.match(await look(world, "-c"), /^one (\w{16}) \1$/);
});

scenario("output that may follow from any file is reused only with inputs", async (world) => {
  const build = "mkdir -p build; cp package.json build/";
  if (!(await useProject(world))) return;
  const record = `mkdir -p .venv; echo '{"dir_info": {}}' > .venv/direct_url.json`;
  const inputs = 'inputs = ["package-lock.json"]';
  for (const [script, keys, isReused] of [
    [build, "", false],
    [build, inputs, true],
    [`${build}; true`, `${inputs}\nsecrets.A.command = "echo 7Qx2Lm9Vb4Zt"`, false],
    [`${INSTALL}; touch not-ignored`, inputs, false],
    [record, "", false],
    [record.replace("{}", '{"editable": true}'), "", true],
  ]) {
    configure(world, script, keys);
    await world.run([]);
    await world.run([]);
    assert.equal(hasRun(world), !isReused, script);
  }
});
