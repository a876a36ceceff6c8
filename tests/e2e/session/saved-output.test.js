// What a set-up script writes to the project's ignored paths serves later sessions and checks.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { engine, RUNTIMES } from "../support/runtimes.js";
import { MACHINE, scenario, sh, write } from "../support/world.js";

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

const SAVED = "~/.local/state/galley/setups";
const savedFilesWith = (world, text) => world.sh(`grep -rlsaF ${text} ${SAVED} || true`);

scenario("a secret that the script writes to a file is not saved", async (world) => {
  if (!(await useProject(world))) return;
  const secret = ["printed", "7Qx2Lm9Vb4Zt"].join("-");
  world.write("~/vault", secret);
  for (const script of [
    "echo https://me:$TOKEN@site.test > node_modules/source",
    "printf me:$TOKEN | base64 > node_modules/source",
    "ln -s /cache/$TOKEN node_modules/source",
    "touch node_modules/$TOKEN",
    "echo $TOKEN > ~/.npmrc",
  ]) {
    configure(world, `${INSTALL}; ${script}`, 'secrets.TOKEN.command = "cat ~/vault"');
    const id = (await look(world)).split(" ")[1];
    assert.equal(savedFilesWith(world, secret), "", script);
    if (script.includes("node_modules")) assert.equal(savedFilesWith(world, id), "", script);
  }
  // A container or a VM may hold the secret anywhere, so there the script runs each time.
  await look(world);
  assert.equal(hasRun(world), MACHINE in RUNTIMES);
});

scenario("packages that are made from the project's sources are not reused", async (world) => {
  if (!(await useProject(world))) return;
  world.commit({ "tools.sh": "make() { :; }; make", "packages/a/package.json": "{}" });
  for (const [script, manifest, keys, isReused] of [
    ["npx() { :; }; npx prisma generate", "{}", "", false],
    [". ./tools.sh", "{}", "", false],
    ["true", '{"scripts": {"postinstall": "patch-package"}}', "", false],
    ["true", '{"dependencies": {"a": "file:packages/a"}}', "", false],
    ["true", '{"scripts": {"postinstall": "patch-package"}}', 'inputs = ["patches"]', true],
    ["true", '{"scripts": {"test": "node --test"}, "workspaces": ["packages/*"]}', "", true],
  ]) {
    world.write("package.json", manifest);
    configure(world, `${INSTALL}; ${script}`, keys);
    await world.run([]);
    await world.run([]);
    assert.equal(hasRun(world), !isReused, script + manifest);
  }
  world.write("packages/a/package.json", '{"dependencies": {"b": "1"}}');
  const saved = await look(world);
  assert.ok(hasRun(world));
  await world.run([write("packages/deep/er/package.json", "{}")], "-c");
  const checked = (await world.attempt("check")).stdout.match(/one \w{16} \w{16}/)[0];
  assert.notEqual(checked, saved);
});

scenario("a copy that was cut short is finished, and not installed over", async (world) => {
  if (!(await useProject(world)) || process.getuid() === 0) return;
  const first = await look(world);
  world.sh(`chmod 000 ${SAVED}/*/0/node_modules/version`);
  const editor = await Editor.open(world, { mode: "draft" });
  await assert.rejects(editor.prompt("go"), /saved set-up was not reused/);
  world.sh(`chmod 644 ${SAVED}/*/0/node_modules/version`);
  assert.equal((await editor.run([sh(SHOW)])).at(-1).split("\n")[0], first);
});

scenario("nothing is saved if the user's lock file changes during the script", async (world) => {
  if (!(await useProject(world))) return;
  const wait = "touch ~/waiting; echo waiting; while [ -e ~/waiting ]; do sleep 0.05; done";
  configure(world, `${INSTALL}; if grep -q one node_modules/version; then ${wait}; fi`);
  const editor = await Editor.open(world, { mode: "draft" });
  const answered = editor.run([]);
  await editor.output("waiting");
  world.write("package-lock.json", "two\n");
  world.sh("find ~/.local/state/galley -name waiting -type f -delete 2>/dev/null || true");
  await answered;
  editor.child.stdin.end();
  await editor.child.closed;
  assert.match(await look(world), /^two/);
});

scenario("saved packages are deleted once they are unused or incomplete", async (world) => {
  if (!(await useProject(world))) return;
  const idOf = async (name) => (await look(world, "--environment", name)).split(" ")[1];
  const names = ["old", "cut", "recent", "last"];
  world.configure(names.map((name) => `environments.${name}.setup = '''${INSTALL}'''\n`).join(""));
  const old = await idOf("old");
  world.sh(`touch -d '40 days ago' ${SAVED}/*/key`);
  const cut = await idOf("cut");
  world.sh(`find ${SAVED}/*/key -mtime -1 -delete`);
  const recent = await idOf("recent");
  await idOf("last");
  assert.equal(savedFilesWith(world, old) + savedFilesWith(world, cut), "");
  assert.notEqual(savedFilesWith(world, recent), "");
  if (MACHINE !== "container") return;
  assert.equal(engine(world, "images", "--quiet", "localhost/galley-setup").match(/.+/g).length, 2);
});
