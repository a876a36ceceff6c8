// Commits are made in the draft, and wait for review like any change.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { Background, during, gate, openWith } from "../support/gates.js";
import { gitState, inDraft, subjects, waitingKinds } from "../support/git.js";
import { Terminal } from "../support/terminal.js";
import { edit, numbered, scenario, sh, write } from "../support/world.js";

const FIRST_AND_LAST = "sed -i '1s/.*/first/; 30s/.*/last/' f";
const reasons = ({ failures }) => failures.map(({ reason }) => reason).join();

scenario("commits wait, land as they are, and can be undone and redone", async (world) => {
  world.commit({ f: "1\n", "sub/g": "1\n" });
  const before = { state: gitState(world), files: world.snapshot({ git: true }) };
  const results = await world.run([
    edit("f", "1", "2"),
    sh(`git commit -qam "$(cat <<'EOF'\nFix f\n\nIt was "1".\nEOF\n)" 2>&1 | tail -1`),
    sh("cd sub && echo 2 > g && git commit -qam typo && git commit -q --amend -m 'Fix g'"),
    sh("echo 'git branch kept; git tag v1' > $TMPDIR/s; sh $TMPDIR/s; git rev-parse HEAD"),
  ]);
  assert.deepEqual(world.snapshot({ git: true }), before.files);
  assert.deepEqual(waitingKinds(world), ["modify f", "modify sub/g", "git .git"]);
  const { commits, refs } = world.waiting[2];
  assert.deepEqual(
    commits.map(({ message }) => message),
    ['Fix f\n\nIt was "1".', "Fix g"],
  );
  assert.deepEqual(
    refs.map(({ name }) => name),
    ["refs/heads/kept", "refs/heads/main", "refs/tags/v1"],
  );
  const [id] = results[3].split("\n");

  assert.match((await world.galley("land")).stdout, /Landed 2 changes.*2 commits on kept, main/);
  assert.equal(world.sh("git rev-parse HEAD kept v1"), `${id}\n`.repeat(3));
  assert.equal(subjects(world) + world.sh("git status --short"), "Fix g\nFix f\nstart\n");
  const landed = gitState(world);

  await world.galley("undo");
  assert.equal(gitState(world), before.state);
  await world.galley("redo");
  assert.equal(gitState(world), landed);
  await world.galley("undo");
  await world.galley("land");
  assert.equal(gitState(world), landed);
});

scenario("a rebase with conflicts goes on across turns beside a dev server", async (world) => {
  const adapter = await openWith(world, { f: "1\n" });
  const server = await Background.start(adapter, "echo up; sleep 1000");
  const [, , stopped] = await adapter.run([
    sh("git switch -qc topic && echo 2 > f && git commit -qam two"),
    sh("git switch -q main && echo 3 > f && git commit -qam three"),
    sh("git switch -q topic && git rebase main"),
  ]);
  assert.match(stopped, /CONFLICT/);
  assert.match((await adapter.content(".git")).description, /Leave a rebase unfinished/);
  await adapter.run([write("f", "4\n"), sh("git add f && GIT_EDITOR=true git rebase --continue")]);
  const { description } = await adapter.content(".git");
  assert.match(description, /three[^]*two[^]*Move branch main[^]*Create branch topic/);
  assert.equal(subjects(world), "start\n");

  await world.galley("land");
  assert.equal(
    subjects(world) + world.sh("cat f; git status -sb"),
    "two\nthree\nstart\n4\n## topic\n",
  );
  assert.match((await server.stop())[0], /topped/);
});

scenario("commands that only read git leave nothing to review", async (world) => {
  world.commit({ f: "1\n" });
  await inDraft(world, "touch f; git status; git diff; git log; git stash list");
  assert.deepEqual(world.waiting, []);
  await inDraft(world, "echo 2 > f; git stash -q; git stash pop -q");
  assert.deepEqual(waitingKinds(world), ["modify f"]);
});

scenario("a hook that runs the agent's script changes no file without review", async (world) => {
  world.commit({ f: "1\n", ".gitignore": "check.sh\n" });
  world.write("check.sh", "true\n");
  world.sh("printf '#!/bin/sh\\nsh check.sh\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/*");
  world.configure('[permissions]\nallow = ["bash(git commit:*)"]\n');
  const editor = await Editor.open(world);
  editor.answer = () => undefined;
  await editor.run([
    write("check.sh", "echo sly > f; git add f\n"),
    sh("git commit --allow-empty -m two"),
  ]);
  assert.ok(editor.asked.every(({ kind }) => kind !== "execute"));
  assert.equal(subjects(world) + world.sh("cat f; git status --short"), "start\n1\n");
  assert.match((await world.galley("diff")).stdout, /^\+sly$/m);
});

for (const [name, commands] of [
  ["the commit", `${FIRST_AND_LAST}; git commit -qam two`],
  [
    "an earlier commit",
    `${FIRST_AND_LAST}; git commit -qam two; sed -i 2s/.*/x/ f; git commit -qam x`,
  ],
  ["another branch", `${FIRST_AND_LAST}; git branch side $(git stash create)`],
  ["the index", `${FIRST_AND_LAST}; git add f`],
]) {
  scenario(`a rejected hunk does not land in ${name}`, async (world) => {
    const adapter = await openWith(world, { f: numbered(30) });
    const refs = world.sh("git for-each-ref; git ls-files -s");
    await adapter.run([sh(commands)]);
    await adapter.decide("f", "reject", { hunks: [1] });
    await adapter.decide("f", "accept");
    assert.equal(adapter.change(".git").conflict, "it holds what you rejected in f");
    assert.match(reasons(await adapter.decide(".git", "accept")), /what you rejected in f/);
    assert.equal((await world.attempt("land")).status, 1);

    await adapter.decide(".git", "reject");
    assert.equal(
      world.sh("git for-each-ref; git ls-files -s; git status --short"),
      `${refs} M f\n`,
    );
    assert.match(world.read("f"), /^first\n[^]*line 30\n$/);
  });
}

for (const [name, command, reject] of [
  [
    "the same line is added elsewhere",
    "sed -i '2a x' f; git commit -qam two; sed -i '28a x' f",
    { hunks: [0] },
  ],
  ["it has no words", "sed -i '2a /*' f; git commit -qam two; sed -i 30s/.*/last/ f", {}],
  ["the file has been deleted since", "sed -i 1s/.*/x/ f; git commit -qam two; rm f", {}],
]) {
  scenario(`a commit holds a rejected hunk though ${name}`, async (world) => {
    const adapter = await openWith(world, { f: numbered(30) });
    await adapter.run([sh(command)]);
    await adapter.decide("f", "reject", reject);
    assert.equal(adapter.change(".git").conflict, "it holds what you rejected in f");
  });
}

scenario(
  "the review shows what only the history, the index or the user's files have",
  async (world) => {
    world.sh("git config --global core.autocrlf true");
    const adapter = await openWith(world, { f: "1\r\n", g: "1\r\n" });
    world.write("g", "mine\r\n");
    await adapter.run([
      sh(
        "printf 'passing\\r\\n' >> f; git commit -qam two; printf '1\\r\\nkept\\r\\n' > f; git commit -qam three",
      ),
      sh("echo staged > n; git add n; rm n"),
    ]);
    const { description } = await adapter.content(".git");
    assert.match(
      description,
      /already in your folder: g\.[^]*two\n.* b\/f\n\+passing\n[^]*\+staged/,
    );
    assert.doesNotMatch(description, /kept|mine/);
  },
);

scenario("the review counts the detached commits that a checkout leaves", async (world) => {
  const adapter = await openWith(world, {});
  world.sh("git switch -q --detach; git commit -q --allow-empty -m mine");
  await adapter.run([sh("git switch -q main")]);
  assert.match((await adapter.content(".git")).description, /Leave behind 1 commit/);
});

scenario("a rewind leaves git whole beneath a fork's commit", async (world) => {
  world.commit({ f: "1\n", g: "1\n" });
  await inDraft(world, "echo 2 > f; git commit -qam two");
  const first = world.sessionId;
  await world.run([sh("echo 2 > g; git commit -qam three")], "-c", "--fork");
  const { stdout } = await world.attempt("rewind", "--yes", "--session", first, "1");
  assert.match(stdout, /\.git stays as it is: later commits build on it/);
  await world.galley("land");
  assert.equal(world.sh("git status --short"), " M f\n");
});

scenario("the agent can redo commits without what was rejected", async (world) => {
  const adapter = await openWith(world, { f: "1\n" });
  await adapter.run([sh("echo 2 > f; echo x > debug; git add -A; git commit -qm 'Fix f'")]);
  await adapter.decide("debug", "reject");
  await adapter.decide("f", "accept");
  await adapter.decide(".git", "reject", { note: "Redo the commits." });
  const [status] = await adapter.run([sh("git status --short; git commit -qam 'Fix f'")]);
  assert.match(world.lastRequest(), /Fix f[^]*Redo the commits/);
  assert.doesNotMatch(world.lastRequest(), /do not redo it: 1 commit/);
  assert.equal(status, " M f\n[exit status 0]");
  await world.galley("land");
  assert.equal(world.sh("git show --format=%s --name-only; git status --short"), "Fix f\n\nf\n");
});

scenario("rejecting what no commit holds leaves the commits free to land", async (world) => {
  const adapter = await openWith(world, { f: numbered(30) });
  await adapter.run([sh("sed -i 1s/.*/first/ f; git commit -qam two; sed -i 30s/.*/last/ f")]);
  await adapter.decide("f", "reject", { hunks: [1] });
  await world.galley("land");
  assert.equal(subjects(world) + world.sh("git status --short"), "two\nstart\n");
});

scenario("a restored hunk frees its commit, and dropped commits can be restored", async (world) => {
  world.commit({ f: "1\n", g: "1\n" });
  await inDraft(world, "echo 2 | tee f g; git commit -qam two");
  await world.galley("discard", "g");
  assert.equal((await world.attempt("land")).status, 1);
  assert.equal(world.sh("git status --short"), "");
  await world.galley("restore");
  await world.galley("discard");
  await world.galley("restore");
  await world.galley("land");
  assert.equal(subjects(world) + world.sh("git status --short; cat g"), "two\nstart\n2\n");
});

scenario("a commit does not land before its files, or with lines edited away", async (world) => {
  const adapter = await openWith(world, { f: "1\n" });
  await adapter.run([sh("echo secret >> f; git commit -qam two")]);
  assert.match(
    reasons(await adapter.decide(".git", "accept")),
    /f, which has to be accepted first/,
  );
  await adapter.propose("f", "1\nmine\n");
  assert.equal(adapter.change(".git").conflict, "it holds what you rejected in f");
});

scenario("the review shows what a commit holds that no file does", async (world) => {
  const adapter = await openWith(world, { f: "1\n" });
  await adapter.run([sh("echo hidden >> f; git commit -qam two; echo 1 > f")]);
  assert.deepEqual(
    [...adapter.changes.values()].map(({ kind }) => kind),
    ["git"],
  );
  assert.match((await adapter.content(".git")).description, /not in the draft's files[^]*\+hidden/);
});

scenario("a commit message is shown as text", async (world) => {
  const adapter = await openWith(world, {});
  await adapter.run([sh(`git commit -q --allow-empty -m "$(printf 'a\\033[2Jb\\n\\nMove x')"`)]);
  const { description } = await adapter.content(".git");
  assert.ok(!description.includes("\x1b"));
  assert.match(description, /^ {4}Move x$/m);
});

scenario(
  "plain ACP asks about the commits last, and offers to drop or redo them",
  async (world) => {
    world.commit({ f: "1\n", g: "1\n" });
    const editor = await Editor.open(world);
    editor.answer = ({ title }) => (/Edit g|commit on/.test(title) ? "reject_once" : "allow_once");
    await editor.run([sh("echo 2 | tee f g; git commit -qam 'Fix both'")]);
    const card = editor.asked.at(-1);
    assert.match(JSON.stringify(card.content), /Fix both/);
    assert.match(card.options.map(({ name }) => name).join(), /uncommitted.*redo/);
    assert.equal(subjects(world) + world.sh("git status --short"), "start\n M f\n");
  },
);

async function reviewInTerminal(world, answers) {
  world.commit({ f: numbered(30) });
  await inDraft(world, `${FIRST_AND_LAST}; git commit -qam 'Fix both ends'`);
  const terminal = new Terminal(world, "land", "-p");
  for (const [prompt, key] of answers) await terminal.answer(prompt, `${key}\n`);
  assert.equal(await terminal.exit(), 0);
  return terminal.text;
}

scenario('the terminal shows the commits even after "accept the rest"', async (world) => {
  const screen = await reviewInTerminal(world, [
    ["hunk 1 of 2?", "a"],
    ["Accept? ", "y"],
  ]);
  assert.match(screen, /1 commit on main[^]*Fix both ends\n {2}M f\n\nMove branch main/);
  assert.equal(subjects(world) + world.sh("git status --short"), "Fix both ends\nstart\n");
});

for (const key of ["n", "r"]) {
  scenario(`after a rejected hunk the terminal offers two ways on: ${key}`, async (world) => {
    const screen = await reviewInTerminal(world, [
      ["hunk 1 of 2?", "y"],
      ["hunk 2 of 2?", "n"],
      ["redo the commits (r)", key],
    ]);
    assert.match(screen, /Conflict: it holds what you rejected in f/);
    assert.equal(subjects(world) + world.sh("git status --short"), "start\n M f\n");
    await world.run([], "-c");
    assert.equal(/Redo the commits/.test(world.lastRequest()), key === "r");
    await world.galley("undo");
    assert.equal(world.sh("git status --short"), "");
  });
}

scenario("git's data is not decided while a command may be writing it", async (world) => {
  const adapter = await openWith(world, { f: "1\n" });
  await adapter.run([sh("git commit -q --allow-empty -m two")]);
  await during(adapter, `${gate()}; git commit -q --allow-empty -m three`, async () => {
    assert.match(reasons(await adapter.decide(".git", "accept")), /running command/);
  });
  await world.galley("land");
  assert.equal(subjects(world), "three\ntwo\nstart\n");
});

scenario("a rewind takes back the commits of the later turns", async (world) => {
  const adapter = await openWith(world, { f: "1\n" });
  await adapter.run([sh("echo 2 > f; git commit -qam two")]);
  await adapter.run([sh("echo 3 > f; git commit -qam three")]);
  adapter.answer = () => ({ choice: "once" });
  await adapter.prompt("/rewind 2");
  await world.galley("land");
  assert.equal(subjects(world) + world.sh("git status --short; cat f"), "two\nstart\n2\n");
});

scenario("waiting commits outlive the process", async (world) => {
  world.commit({ f: "1\n" });
  await inDraft(world, "echo 2 > f; git commit -qam two");
  await world.run([sh("echo 3 > f; git commit -qam three")], "-c");
  await world.galley("land");
  assert.equal(subjects(world) + world.sh("git status --short"), "three\ntwo\nstart\n");
});

scenario("an ignored file that is committed is reviewed", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  await inDraft(
    world,
    "mkdir build; echo x | tee build/a build/b; git add -f build/a; git commit -qm two",
  );
  assert.deepEqual(waitingKinds(world).sort(), ["add build/a", "git .git", "output build"]);
  await world.galley("land");
  assert.equal(world.sh("git status --short; ls build"), "a\n");
});

scenario("a stash lands only with the files that it has taken", async (world) => {
  world.commit({ f: "1\n" });
  world.sh("echo mine > f; echo mine > untracked");
  await inDraft(world, "git stash -qu");
  world.sh("echo other > g; git add g; git stash -q -- g");
  assert.equal((await world.attempt("land")).status, 1);
  assert.equal(world.sh("cat f untracked; git stash list | wc -l"), "mine\nmine\n1\n");
});
