// What only the mirror does. The other files run on it too, with GALLEY_TEST_MACHINE=mirror.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Editor } from "../support/editor.js";
import { openGate, waitAtGate } from "../support/gates.js";
import { withMirror, withSmallDisk } from "../support/machines.js";
import { after, DONE, IS_ROOT, read, scenario, sh, until, write } from "../support/world.js";

const STATE = "~/.local/state/galley";

function mirrorScenario(name, body) {
  scenario(name, (world) => {
    withMirror(world);
    return body(world);
  });
}

/** The project's files of which Galley's state has a copy, once for each copy. */
function copies(world, below) {
  if (!world.exists(`${STATE}/${below}`)) return [];
  const found = world.sh(`find ${STATE}/${below} -type f -path '*/w/app/*' -printf '%f\\n' | sort`);
  return found.split("\n").slice(0, -1);
}

const notices = (world) => world.events.filter(({ type }) => type === "notice").map((e) => e.text);
const waiting = (world) => world.waiting.map(({ kind, path }) => `${kind} ${path}`);

mirrorScenario("the copy is made for the first call, and shown if it is large", async (world) => {
  world.sh("mkdir many; cd many; seq 2500 | xargs touch; head -c 2M /dev/urandom > big");
  await world.run([]);
  assert.deepEqual(copies(world, ""), []);
  await world.run([read("many/1")]);
  assert.match(notices(world)[0], /^Copying 2502 files \(2 MiB\) for the draft/);
  await world.run([sh("true")]);
  assert.deepEqual(notices(world), []);
});

mirrorScenario("a stored draft keeps only its changes, and shares the rest", async (world) => {
  for (const name of ["a", "d/b", "d/c", "e/gone"]) world.write(name, "old\n");
  // A file that has only just changed is copied twice.
  await sleep(100);
  const [inode] = await world.run([sh("echo new > d/b; rm e/gone; stat -c %i a")]);
  const first = world.sessionId;
  assert.deepEqual([copies(world, "drafts"), copies(world, "mirrors")], [["b"], ["a", "c"]]);

  world.write("d/c", "the user's\n");
  const [seen] = await world.run([sh("stat -c %i a; cat d/* e/*")]);
  assert.equal(seen, inode.replace("[", "old\nthe user's\nold\n["));
  assert.deepEqual(world.waiting, []);

  await world.galley("land", "--session", first);
  assert.deepEqual([world.read("d/b"), world.exists("e/gone")], ["new\n", false]);
  assert.deepEqual(copies(world, "drafts"), []);
});

mirrorScenario("a spare copy that has been damaged yields no change", async (world) => {
  for (const name of ["a", "b", "d/c"]) world.write(name, "old\n");
  await world.run([sh("true")]);
  world.sh(`cd ${STATE}/mirrors/*/files${world.project}; rm -r d; : > a; echo x > stray`);
  const [seen] = await world.run([sh("ls; cat a d/c")], "--mode", "bypass");
  assert.equal(seen, "a\nb\nd\nold\nold\n[exit status 0]");
  assert.deepEqual(Object.keys(world.snapshot()), [".", "a", "b", "d", "d/c"]);
});

mirrorScenario("a killed session's copy is freed, and its changes are kept", async (world) => {
  for (const name of ["a", "b"]) world.write(name, "old\n");
  const editor = await Editor.open(world);
  world.model.script = [sh("echo new > a; echo written; sleep 300"), DONE];
  editor.prompt("go").catch(() => {});
  await editor.output("written\n");
  editor.child.kill("SIGKILL");
  await editor.child.closed;
  assert.deepEqual(copies(world, "drafts"), ["a", "b"]);
  await world.run([]);
  assert.deepEqual(copies(world, "drafts"), ["a"]);
  const { stdout } = await world.galley("diff", "--session", editor.session.sessionId);
  assert.match(stdout, /^diff --git a\/a b\/a\n[^]*-old\n\+new\n$/);
});

mirrorScenario("a kill while the copy is made leaves no change behind", async (world) => {
  world.sh("for d in $(seq 40); do mkdir $d; (cd $d; seq 50 | xargs touch); done");
  const before = world.snapshot();
  const editor = await Editor.open(world);
  world.model.script = [sh("sleep 300"), DONE];
  editor.prompt("go").catch(() => {});
  const copy = (draft) => world.exists(`${STATE}/drafts/${draft}/mirror/files${world.project}/10`);
  await until(() => fs.readdirSync(world.path(`${STATE}/drafts`)).some(copy));
  editor.child.kill("SIGKILL");
  await editor.child.closed;
  const [count] = await world.run([sh("find . -type f | wc -l")], "-c");
  assert.match(world.results().at(-1), /^2000\n/, count);
  assert.deepEqual([world.waiting, world.snapshot()], [[], before]);
});

mirrorScenario("the copy follows every kind of change that the user makes", async (world) => {
  world.sh("mkdir -p gone/in was_folder locked; touch gone/in/f was_file same locked/f");
  world.sh("echo aaa > same; ln -s same link; chmod 555 locked");
  const list = "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; cat same";
  const change = () =>
    world.sh(`rm -r gone was_folder was_file; touch was_folder; mkdir -p was_file/in
      touch -r same ~/time; echo bbb > same; touch -r ~/time same; ln -sf was_folder link
      chmod 755 locked; mv locked/f locked/g; chmod 500 locked`);
  const [, seen] = await world.run([sh("true"), after(change, sh(list))]);
  assert.equal(seen, `${world.sh(list)}[exit status 0]`);
  assert.deepEqual(world.waiting, []);
});

mirrorScenario(
  "a folder that the user swaps in during a command is not overwritten",
  async (world) => {
    world.write("d/f", "first\n");
    world.write("~/other/f", "second\n");
    const editor = await Editor.open(world, { mode: "bypass" });
    const wait = `echo begun; ${waitAtGate()}`;
    world.model.script = [sh(`${wait}; echo more >> d/f`), DONE];
    const turn = editor.prompt("go");
    await editor.output("begun\n");
    world.sh("mv d ~/old; mv ~/other d");
    openGate(world);
    editor.postponeReviews();
    await turn;
    // The command appends to whichever of the two files the copy has by then.
    assert.match(world.read("d/f"), /^second\n(more\n)?$/);
  },
);

mirrorScenario("with too little room nothing runs, and omit makes it fit", async (world) => {
  world.commit({ ".gitignore": "target/\n" });
  world.sh("mkdir target; fallocate -l 40M target/big; truncate -s 10G sparse");
  withSmallDisk(world, STATE, "80m");
  const [refused] = await world.run([sh("echo ran")]);
  assert.match(refused, /needs 10\d MiB .* has \d+ MiB free.*sandbox.omit.*app\/target \(41 MiB\)/);

  world.write(".galley/config.toml", '[sandbox]\nomit = ["target"]\n');
  const [built] = await world.run([
    sh("mkdir target && echo new > target/big && stat -c %s sparse"),
  ]);
  assert.equal(built, `${10 * 2 ** 30}\n[exit status 0]`);
  assert.deepEqual(waiting(world), ["output target"]);
});

mirrorScenario("what is made at an omitted path never replaces the user's own", async (world) => {
  world.commit({ ".gitignore": "data/\n", ".galley/config.toml": '[sandbox]\nomit = ["data"]\n' });
  world.write("data/log", "precious\n");
  await world.run([sh("mkdir data; echo new >> data/log")], "--mode", "bypass");
  assert.match((await world.attempt("land", "--ignored")).stdout, /sandbox.omit/);
  await world.run([write("data/log", "new\n")], "--mode", "bypass");
  assert.ok(world.waiting.some(({ conflict }) => conflict));
  assert.equal(world.read("data/log"), "precious\n");
});

mirrorScenario("a stored draft is shown and landed without a copy of the rest", async (world) => {
  world.commit({ ".gitignore": "*.o\n", a: "old\n", key: "secret\n" });
  const hide = `sandbox.hide=["${world.path("key")}"]`;
  await world.run([sh("echo new > a; touch a.o")], "--set", hide);
  assert.equal(world.sh(`grep -rl secret ${STATE}/drafts ${STATE}/mirrors || true`), "");
  world.sh(`chmod -R u+rwx ${STATE}/mirrors; rm -r ${STATE}/mirrors`);
  assert.deepEqual((await world.galley("diff")).stdout.match(/^diff .*/gm), ["diff --git a/a b/a"]);
  await world.galley("land");
  assert.deepEqual([world.read("a"), world.exists("a.o")], ["new\n", false]);
  assert.deepEqual(copies(world, ""), [".gitignore", "a", "a.o"]);
});

mirrorScenario("touching a set-id file changes nothing", async (world) => {
  world.sh("echo : > s; chmod 4755 s");
  await world.run([sh("touch s")]);
  assert.deepEqual(world.waiting, []);
});

scenario("a draft that holds changes stays of its kind", async (world) => {
  for (const [first, then] of [
    ["mirror", "overlay"],
    ["overlay", "mirror"],
  ]) {
    await world.run([sh(`echo x > ${first}`)], "--set", `sandbox.draft=${first}`);
    await world.run([sh("true")], "-c", "--set", `sandbox.draft=${then}`);
    assert.deepEqual([world.events[0].draft, waiting(world)], [first, [`add ${first}`]]);
  }
});

if (IS_ROOT) {
  scenario("a checkout of another group gets a mirror, which can change it", async (world) => {
    world.write("f", "a\n");
    world.sh("chmod a+rx ~/..; chown -R 4242:4242 ~; chgrp -R 4343 .");
    world.launcher.push("setpriv", "--reuid=4242", "--regid=4242", "--groups=4343");
    await world.run([sh("echo b >> f")], "--mode", "bypass");
    assert.deepEqual([world.events[0].draft, world.read("f")], ["mirror", "a\nb\n"]);
    assert.equal(fs.statSync(world.path("f")).gid, 4343);
  });
}

mirrorScenario(
  "folders keep their times, so builds that depend on one stay fresh",
  async (world) => {
    world.write("assets/icons/f", "");
    world.sh("touch -d 2020-01-01 assets assets/icons");
    const times = "stat -c %y assets assets/icons";
    assert.deepEqual(await world.run([sh(times)]), [`${world.sh(times)}[exit status 0]`]);
  },
);
