// An ordinary user's overlay, with files deep in the tree that have another owner or group. Only
// root can set that up, so these tests run as root and start galley as another user.
import assert from "node:assert/strict";
import fs from "node:fs";
import { withoutPrograms } from "../support/machines.js";
import { after, edit, IS_ROOT, scenario, sh, write } from "../support/world.js";

const [USER, TEAM, COLLEAGUE] = [4242, 4343, 4444];

/** Gives the home folder to the user, and then runs `script` as root. */
function asUser(world, script) {
  world.sh(`chmod a+rx ~/..; chown -R ${USER}:${USER} ~; ${script}`);
  world.launcher.push("setpriv", `--reuid=${USER}`, `--regid=${USER}`, `--groups=${TEAM}`);
}

const groupOf = (world, name) => fs.statSync(world.path(name)).gid;
const listed = (world) => world.waiting.map(({ kind, path }) => `${kind} ${path}`);
const SHARE = `chgrp -R ${TEAM} src/shared; chmod 2775 src/shared`;

function foreignFileTests(confiner) {
  const under = (name, body) =>
    scenario(`${confiner}: ${name}`, async (world) => {
      if (confiner === "landlock") withoutPrograms(world, "bwrap");
      await body(world);
      assert.deepEqual([world.events[0].draft, world.events[0].sandboxed], ["overlay", true]);
    });

  under("commands change files and folders of another group", async (world) => {
    for (const name of ["a", "b", "gone", "still", "sub/c"])
      world.write(`src/shared/${name}`, name);
    world.write("src/theirs", "t");
    asUser(world, `${SHARE}; chown ${COLLEAGUE}:${TEAM} src/theirs; chmod 664 src/theirs`);
    const script = `set -e; echo 1 >> src/theirs; cd src/shared
      echo 1 >> a; chmod 755 b; rm gone; echo 1 > new; mv sub moved`;
    const [result] = await world.run([sh(script)]);
    assert.equal(result, "[exit status 0]");
    assert.deepEqual(listed(world), [
      "modify src/shared/a",
      "modify src/shared/b",
      "delete src/shared/gone",
      "rename src/shared/moved",
      "add src/shared/new",
      "modify src/theirs",
    ]);
    assert.equal(world.read("src/shared/a"), "a");
    await world.galley("land");
    assert.equal(world.read("src/shared/a") + world.read("src/theirs"), "a1\nt1\n");
    for (const name of ["a", "b", "new", "moved/c"])
      assert.equal(groupOf(world, `src/shared/${name}`), TEAM, name);
    assert.equal(world.mode("src/shared"), 0o2775);
  });

  under("file tools change such files, also ones that appear in the session", async (world) => {
    world.write("src/shared/a", "a\n");
    world.write("src/theirs", "t\n");
    asUser(world, `chown ${COLLEAGUE}:${TEAM} src/theirs; chmod 664 src/theirs`);
    await world.run([
      edit("src/theirs", "t", "T"),
      after(() => world.sh(SHARE), edit("src/shared/a", "a", "A")),
      write("src/shared/sub/new", "n\n"),
    ]);
    await world.galley("land");
    const names = ["src/theirs", "src/shared/a", "src/shared/sub/new"];
    assert.equal(names.map((name) => world.read(name)).join(""), "T\nA\nn\n");
    for (const name of names) assert.equal(groupOf(world, name), TEAM, name);
  });

  under("the draft follows what the user does to such files", async (world) => {
    for (const name of ["a", "b", "sub/c"]) world.write(`src/shared/${name}`, "old\n");
    asUser(world, SHARE);
    const user = `cd src/shared; echo new > a; rm -r b sub; echo sub > sub; chown ${USER} sub`;
    const results = await world.run([
      sh("true"),
      after(
        () => world.sh(user),
        sh("cd src/shared; echo more | tee -a a >> sub; grep -r . | sort"),
      ),
    ]);
    assert.equal(results[1], "a:more\na:new\nsub:more\nsub:sub\n[exit status 0]");
    await world.galley("land");
    assert.equal(world.read("src/shared/a"), "new\nmore\n");
  });

  under("a file that gets another group in the session can be changed", async (world) => {
    world.write("src/shared/a", "a\n");
    asUser(world, "true");
    const append = sh("echo b >> src/shared/a");
    const results = await world.run([sh("true"), after(() => world.sh(SHARE), append), append]);
    assert.match(results[1], /^\[exit status 0\]|run the command again/);
    assert.equal(results[2], "[exit status 0]");
    assert.deepEqual(listed(world), ["modify src/shared/a"]);
  });

  under("a file too large to copy in advance fails with the cause and the fix", async (world) => {
    world.sh("mkdir -p src/shared; truncate -s 300M src/shared/big");
    asUser(world, SHARE);
    const [result] = await world.run([sh("echo x >> src/shared/big")]);
    assert.match(result, /owner or group is not the user's own.*chgrp.*sandbox.draft = "mirror"/);
    assert.deepEqual(world.waiting, []);
  });

  // Under Landlock, commands do not see the entries of this cache.
  if (confiner === "bubblewrap")
    under("such a file in a tool's cache fails with the cause too", async (world) => {
      world.write("~/.cache/pip/entry", "e\n");
      asUser(world, `chgrp ${TEAM} ~/.cache/pip/entry`);
      const [result] = await world.run([sh("echo x >> ~/.cache/pip/entry")]);
      assert.match(result, /owner or group is not the user's own.*chgrp/);
    });

  under("the same error with another cause gets no word about owners", async (world) => {
    world.sh("mkdir -p src/shared/data; truncate -s 300M src/shared/data/big");
    asUser(world, SHARE);
    const error = "OSError: [Errno 75] Value too large for defined data type";
    const fail = (text) => sh(`echo src/shared/data/big; echo "${text}"; exit 1`);
    for (const result of await world.run([fail(error), fail(`${error}: 'src/bigger'`)])) {
      assert.match(result, /Errno 75/);
      assert.doesNotMatch(result, /owner|chown|mirror/);
    }
  });

  under("a folder that the user may not write stays so", async (world) => {
    world.write("src/closed/f", "f\n");
    asUser(world, `chown -R ${COLLEAGUE}:${COLLEAGUE} src/closed`);
    const [result] = await world.run([sh("echo x >> src/closed/f; touch src/closed/new")]);
    assert.equal(result.match(/Permission denied/g).length, 2);
    assert.deepEqual(world.waiting, []);
  });
}

if (IS_ROOT) ["bubblewrap", "landlock"].forEach(foreignFileTests);
