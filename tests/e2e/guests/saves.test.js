// The user keeps working while one guest process runs, on each kind of draft.
import assert from "node:assert/strict";
import fs from "node:fs";
import { openGate, waitAtGate } from "../support/gates.js";
import { withMirror } from "../support/machines.js";
import { ShellGuest } from "../support/shell-guest.js";
import { numbered, scenario, until } from "../support/world.js";

const TEXT = numbered(40);
const withLines = (lines) =>
  TEXT.replace(/^line (\d+)$/gm, (line, number) => lines[number] ?? line);
const setLine = (file, number, text) => `sed -i '${number}s/.*/${text}/' ${file}`;

function onEachDraft(name, body) {
  for (const [kind, prepare] of Object.entries({ overlay: () => {}, mirror: withMirror })) {
    scenario(`${name} (${kind})`, async (world) => {
      prepare(world);
      world.commit({ a: TEXT, b: TEXT, c: TEXT, "d/e": TEXT, ".gitignore": ".marker*\n" });
      await body(world, await ShellGuest.start(world));
    });
  }
}

async function landAll(world) {
  assert.doesNotMatch((await world.galley("status")).stdout, /conflict/);
  await world.galley("land");
}

onEachDraft("saves before, between and after a guest's edits all stay", async (world, guest) => {
  const lines = {};
  for (const [round, way] of ["save", "write", "save", "write"].entries()) {
    lines[round * 10 + 1] = `user ${round}`;
    world[way]("a", withLines(Object.fromEntries(usersOnly(lines))));
    await guest.sees("cat a", withLines(lines));
    lines[round * 10 + 6] = `guest ${round}`;
    await guest.run(setLine("a", round * 10 + 6, `guest ${round}`));
  }
  await guest.exit();
  await landAll(world);
  assert.equal(world.read("a"), withLines(lines));
});

onEachDraft("a save that first empties the file is no conflict", async (world, guest) => {
  await guest.run(setLine("a", 6, "guest"));
  world.write("a", "");
  await guest.followsUser();
  world.write("a", withLines({ 20: "user" }));
  await guest.sees("cat a", withLines({ 6: "guest", 20: "user" }));
  await landAll(world);
  assert.equal(world.read("a"), withLines({ 6: "guest", 20: "user" }));
});

const usersOnly = (lines) => Object.entries(lines).filter(([, text]) => text.startsWith("user"));

onEachDraft("a guest that writes from an old reading loses no save", async (world, guest) => {
  await guest.run("old=$(cat a)");
  world.save("a", withLines({ 1: "user" }));
  await guest.followsUser();
  await world.galley("status");
  await guest.run(`echo "$old" | sed '30s/.*/guest/' > a`);
  await landAll(world);
  assert.equal(world.read("a"), withLines({ 1: "user", 30: "guest" }));
});

scenario("a save shows although the guest keeps opening that file", async (world) => {
  world.commit({ a: "0\n" });
  const guest = await ShellGuest.start(world);
  // Half of the time the file is open, and never for long.
  await guest.run("(while :; do { read -rt 0.002 <&3; } 4<a; read -rt 0.002 <&3; done) 3<> <(:) &");
  for (let count = 1; count <= 20; count++) {
    world.save("a", `${count}\n`);
    await guest.sees("cat a", `${count}\n`);
  }
});

scenario("many large saves fill no disk, and still merge", async (world) => {
  const large = (lines) => withLines(lines) + `${"x".repeat(999)}\n`.repeat(1000);
  world.commit({ a: TEXT, large: large({}), ".gitignore": ".marker*\n" });
  const guest = await ShellGuest.start(world);
  world.save("a", withLines({ 1: "first" }));
  await guest.followsUser();
  await guest.run("old=$(cat a)");
  world.save("a", withLines({ 1: "first", 10: "second" }));
  for (let count = 0; count < 70; count++) {
    world.save("large", large({ 1: count }));
    await guest.followsUser();
  }
  const logSize = Number(world.sh("find ~ -name snapshot -type f -printf %s"));
  assert.ok(logSize > 1e6 && logSize < 45e6, `The log has ${logSize} bytes.`);
  await guest.run(`echo "$old" | sed '30s/.*/guest/' > a`);
  await landAll(world);
  assert.equal(world.read("a"), withLines({ 1: "first", 10: "second", 30: "guest" }));
});

onEachDraft("the user's build is not taken for one of a guest's edits", async (world, guest) => {
  world.write(".gitignore", ".marker*\n*.o\n");
  world.write("Makefile", "a.o: a\n\tcp a a.o\n");
  await guest.followsUser();
  await guest.run("echo guest > a");
  await world.galley("status");
  world.sh("sleep 0.05; make -rs");
  await guest.sees("cat a.o", TEXT);
  await guest.followsUser();
  await guest.sees("make -rs; cat a.o", "guest\n");
});

onEachDraft("a guest can rewrite or revert a line that it has read", async (world, guest) => {
  for (const name of ["a", "b"]) world.save(name, withLines({ 5: "user" }));
  await world.galley("status");
  // These take more watches than Galley allows itself.
  for (let count = 0; count < 300; count++) world.write(`d/${count}`, "new\n");
  await world.galley("status");
  world.write("c", withLines({ 5: "user" }));
  await world.galley("status");
  await guest.run(`${setLine("a", 5, "guest")}; ${setLine("c", 5, "line 5")}`);
  await landAll(world);
  assert.equal(world.read("a"), withLines({ 5: "guest" }));
  assert.equal(world.read("c"), TEXT);
  await guest.sees("cat c", TEXT);
});

onEachDraft("edits of one line that know nothing of each other conflict", async (world, guest) => {
  await guest.run(setLine("a", 5, "guest"));
  world.save("a", withLines({ 5: "user" }));
  await guest.exit();
  assert.match((await world.galley("status")).stdout, /In conflict:\n +Edit a/);
  assert.equal(world.read("a"), withLines({ 5: "user" }));
});

onEachDraft("a guest follows new, moved and deleted files and folders", async (world, guest) => {
  await guest.run("cat d/e b; ls");
  world.sh("mkdir -p new/deep; echo user > new/deep/f; mv d moved; rm b");
  await guest.sees(
    "ls -d */* b",
    "ls: cannot access 'b': No such file or directory\nmoved/e\nnew/deep\n",
  );
  await guest.followsUser();
  await guest.run(`echo guest >> new/deep/f; ${setLine("moved/e", 1, "guest")}; echo again > b`);
  world.sh("echo user > new/deep/g");
  world.save("c", withLines({ 1: "user" }));
  await guest.followsUser();
  await guest.run("rm new/deep/g; mv c renamed");
  await landAll(world);
  assert.equal(world.sh("cat new/deep/* b; head -1 moved/e"), "user\nguest\nagain\nguest\n");
  assert.deepEqual([world.exists("c"), world.read("renamed")], [false, withLines({ 1: "user" })]);
});

onEachDraft("a guest commits on top of the user's commits", async (world, guest) => {
  await guest.run("touch a; git status");
  for (const round of [1, 2]) {
    world.sh(`${setLine("a", round, "user")}; git commit -qam "user ${round}"`);
    await guest.sees("git log -1 --format=%s; git status -s", `user ${round}\n`);
  }
  await guest.followsUser();
  await guest.run(`${setLine("a", 30, "guest")}; git commit -qam guest`);
  // An editor does this all the time, and so rewrites the index.
  world.sh("touch -d 2020-01-01 b; git status");
  await guest.followsUser();
  await guest.sees("git status -s", "");
  await landAll(world);
  assert.equal(world.sh("git log --format=%s; git status -s"), "guest\nuser 2\nuser 1\nstart\n");

  world.sh(`${setLine("b", 1, "user")}; git commit -qam "user 3"`);
  await guest.sees("git log -1 --format=%s; git status -s", "user 3\n");
  await guest.followsUser();
  await guest.run(`${setLine("b", 30, "guest")}; git commit -qam again`);
  await guest.exit();
  await landAll(world);
  assert.equal(world.sh("git log -2 --format=%s; git status -s"), "again\nuser 3\n");
});

onEachDraft("a guest commits just after its git overlapped the user's", async (world, guest) => {
  await guest.run(": > .git/refs/running.lock");
  world.sh(`${setLine("a", 1, "user")}; git commit -qam user`);
  await guest.sees("git log -1 --format=%s", "user\n");
  await guest.run("rm .git/refs/running.lock");
  // The sync that shows the first marker has ended once the second shows.
  await guest.followsUser();
  await guest.followsUser();
  await guest.run(`${setLine("a", 30, "guest")}; git commit -qam guest`);
  await landAll(world);
  assert.equal(world.sh("git log --format=%s; git status -s"), "guest\nuser\nstart\n");
});

/** Runs a script in the guest before any sync has found its git idle since the user's commit. */
async function rightAfterUsersCommit(world, guest, script) {
  await guest.run(": > .git/refs/running.lock");
  world.sh(`${setLine("a", 1, "user")}; git commit -qam user; echo staged > b; git add b`);
  await guest.sees("git log -1 --format=%s; git --no-optional-locks status -s", "user\nM  b\n");
  await guest.followsUser();
  await guest.run(`${script}; rm .git/refs/running.lock`);
}

onEachDraft("a guest commits at once on top of the user's commit", async (world, guest) => {
  const commit = (line) => `${setLine("a", line, "guest")}; git commit -qm ${line} a`;
  await rightAfterUsersCommit(world, guest, `${commit(20)}; ${commit(30)}`);
  await landAll(world);
  assert.equal(world.sh("git log --format=%s; git status -s"), "30\n20\nuser\nstart\nM  b\n");
});

onEachDraft("commits that know nothing of each other conflict", async (world, guest) => {
  await guest.run(`: > .git/refs/running.lock; git commit -q --allow-empty -m guest`);
  world.sh("git commit -q --allow-empty -m user");
  await guest.run("rm .git/refs/running.lock");
  assert.match((await world.galley("status")).stdout, /1 commit on main \(conflict/);
});

onEachDraft("a guest at once takes the user's commit back", async (world, guest) => {
  await rightAfterUsersCommit(world, guest, `${setLine("a", 1, "line 1")}; git commit -qm back a`);
  await landAll(world);
  assert.equal(world.sh("git log --format=%s; git status -s"), "back\nuser\nstart\nM  b\n");
  assert.equal(world.read("a"), TEXT);
});

scenario(
  "a lock that the user's git held only briefly does not stay for a guest",
  async (world) => {
    world.commit({ a: TEXT });
    const guest = await ShellGuest.start(world);
    await guest.run(
      `(${waitAtGate()}; ls .git/index.lock; touch "$TMPDIR"/looked) >/dev/null 2>&1 &`,
    );
    guest.child.kill("SIGSTOP");
    world.write(".git/index.lock", "");
    openGate(world);
    await until(() => world.sh("find ~/.local/state/galley/drafts/*/temp -name looked") !== "");
    fs.rmSync(world.path(".git/index.lock"));
    guest.child.kill("SIGCONT");
    await guest.sees("git commit -q --allow-empty -m guest", "");
  },
);

scenario("a mirror leaves out the locks of the user's git", async (world) => {
  withMirror(world);
  world.commit({ "Cargo.lock": "" });
  world.sh("touch .git/index.lock .git/refs/heads/main.lock");
  const guest = await ShellGuest.start(world);
  await guest.run("test -e Cargo.lock && git commit -q --allow-empty -m guest");
});

onEachDraft("a guest's edit follows the user's switch and stash", async (world, guest) => {
  await guest.run(`${setLine("a", 30, "guest")}; git status`);
  const state = "git branch --show-current; git status -s; cat a";
  world.sh(`git switch -qc topic; ${setLine("a", 1, "topic")}; git commit -qam topic`);
  await guest.sees(state, `topic\n M a\n${withLines({ 1: "topic", 30: "guest" })}`);
  world.sh(`git switch -q main; ${setLine("a", 10, "user")}`);
  await guest.sees(state, `main\n M a\n${withLines({ 10: "user", 30: "guest" })}`);
  world.sh("git stash -q");
  await guest.sees("cat a", withLines({ 30: "guest" }));
  await guest.run(setLine("a", 35, "more"));
  world.sh("git stash pop -q");
  await guest.sees("cat a", withLines({ 10: "user", 30: "guest", 35: "more" }));
  await landAll(world);
  assert.equal(world.read("a"), withLines({ 10: "user", 30: "guest", 35: "more" }));
});

onEachDraft("a guest sees each decision, and edits the file again", async (world, guest) => {
  await guest.run(setLine("a", 5, "landed"));
  await landAll(world);
  await guest.run(setLine("a", 15, "rejected"));
  await world.galley("discard");
  assert.equal(await guest.run("cat a"), withLines({ 5: "landed" }));
  world.save("a", withLines({ 5: "landed", 25: "user" }));
  await guest.sees("cat a", withLines({ 5: "landed", 25: "user" }));
  await guest.run(setLine("a", 5, "reworded"));
  await landAll(world);
  await world.galley("undo");
  assert.equal(world.read("a"), withLines({ 5: "landed", 25: "user" }));
  await guest.run(setLine("a", 35, "last"));
  await guest.exit();
  assert.match(guest.errors, /The user rejected this[^]*\+rejected/);
  await landAll(world);
  assert.equal(world.read("a"), withLines({ 5: "reworded", 25: "user", 35: "last" }));
});

onEachDraft("a save shows once the guest has closed the file", async (world, guest) => {
  await guest.run("exec 5>>a; echo guest >&5");
  world.save("a", withLines({ 1: "user" }));
  await guest.followsUser();
  await guest.run("echo more >&5; exec 5>&-");
  await guest.sees("cat a", `${withLines({ 1: "user" })}guest\nmore\n`);
});

onEachDraft("many saves leave no conflict, and no descriptors", async (world, guest) => {
  const descriptors = () => fs.readdirSync(`/proc/${guest.child.pid}/fd`).length;
  await guest.run(setLine("a", 30, "guest"));
  const before = descriptors();
  for (let count = 0; count < 50; count++) {
    const lines = { 1: `user ${count}` };
    for (const name of ["b", "a"]) world[count % 2 ? "save" : "write"](name, withLines(lines));
    await guest.sees("cat a", withLines({ ...lines, 30: "guest" }));
  }
  await guest.run(setLine("b", 30, "guest"));
  assert.ok(descriptors() < before + 20);
  await landAll(world);
  for (const name of ["a", "b"])
    assert.equal(world.read(name), withLines({ 1: "user 49", 30: "guest" }));
});
