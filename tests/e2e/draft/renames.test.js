// A folder that has moved is one change in the review.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { scenario, sh, snapshot } from "../support/world.js";

const MOVE = 'python3 -c \'import os; os.rename("dir", "other")\'';
const FILES = {
  "dir/a": "a\n",
  "dir/b": "b\n",
  "dir/c": "c\n",
  "dir/sub/same": "a\n",
  'dir/sub/é "x"': "odd\n",
  "dir/sub/__init__.py": "",
};

const listed = (world) =>
  world.waiting.map(({ kind, from, path }) => [kind, from, path].filter(Boolean).join(" "));
const files = (world) => world.sh("grep -r --exclude-dir=.git --exclude=.gitignore . | sort");

scenario("a moved folder lands, undoes and prints as one rename", async (world) => {
  world.commit(FILES);
  world.sh("mkdir dir/empty; ln -s ../a dir/sub/link; chmod 755 dir/a; chmod 700 dir/sub");
  world.sh(`cp -a . ../patched; cp -a . ../moved; cd ../moved; ${MOVE}`);
  const before = world.snapshot();
  await world.run([sh(MOVE)]);
  assert.deepEqual(listed(world), ["rename dir other"]);

  const input = (await world.galley("diff")).bytes;
  world.sh("git apply; diff -r -x empty other ../moved/other; test ! -e dir/a", {
    cwd: world.path("../patched"),
    input,
  });
  await world.galley("land", "dir");
  assert.deepEqual(world.snapshot(), snapshot(world.path("../moved")));
  assert.match((await world.galley("diff")).stderr, /No change waits/);
  await world.galley("undo");
  assert.deepEqual(world.snapshot(), before);
});

scenario("a rejected rename leaves nothing in the draft", async (world) => {
  world.commit(FILES);
  const editor = await Editor.open(world);
  editor.answer = ({ kind }) => (kind === "execute" ? "allow_once" : "reject_once");
  await editor.run([sh("mkdir -p new/place; mv dir new/place/other")]);
  assert.deepEqual(
    editor.reviewed().map(({ title }) => title),
    ["Rename dir to new/place/other"],
  );
  assert.equal(editor.reviewed()[0].content[0].content.text, "6 files, same content");
  const results = await editor.run([sh("ls; git status --short")]);
  assert.equal(results.at(-1), "dir\n[exit status 0]");
  assert.equal(editor.reviewed().length, 1);
});

scenario("files that leave a folder, or join one, are renames of their own", async (world) => {
  world.commit({ ...FILES, "one/f": "f\n" });
  await world.run([sh("mkdir new; mv dir/b dir/c new; mv one/f dir; rmdir one")]);
  assert.deepEqual(listed(world), [
    "rename one/f dir/f",
    "rename dir/b new/b",
    "rename dir/c new/c",
  ]);
});

const MIXED = `${MOVE}; echo edited >> other/b; rm other/c; echo new > other/new`;

const MOVED = ["a:a", "sub/same:a", 'sub/é "x":odd'];

for (const verdict of ["accept", "reject"]) {
  for (const rest of ["accept", "reject"]) {
    for (const position of [0, 1, 4]) {
      const name = `${verdict} a rename as decision ${position + 1}, and ${rest} the changes in it`;
      scenario(name, async (world) => {
        world.commit(FILES);
        const adapter = await Adapter.open(world, { mode: "ask" });
        await adapter.run([sh(MIXED)]);
        const waiting = () => [...adapter.changes.values()].map((change) => change.name).sort();
        assert.deepEqual(waiting(), ["dir/b", "dir/c", "other", "other/b", "other/new"]);

        const order = ["other/new", "dir/c", "other/b", "dir/b"];
        order.splice(position, 0, "other");
        // Once a file is back in the old folder, the others are each a rename of their own.
        const isSplit = position === 4 && rest === "reject";
        for (const [at, each] of order.entries()) {
          for (const name of each === "other" && isSplit ? waiting() : [each]) {
            if (adapter.change(name)) await adapter.decide(name, each === "other" ? verdict : rest);
          }
          await adapter.refresh();
          if (!isSplit) assert.deepEqual(waiting(), order.slice(at + 1).sort());
        }
        const expected = [
          ...MOVED.map((file) => `${verdict === "accept" ? "other" : "dir"}/${file}`),
          ...(rest === "accept"
            ? ["other/b:b", "other/b:edited", "other/new:new"]
            : ["dir/b:b", "dir/c:c"]),
        ];
        assert.deepEqual(files(world).trimEnd().split("\n").sort(), expected.sort());
        assert.deepEqual(waiting(), []);
        assert.equal(world.exists("dir"), verdict === "reject" || rest === "reject");
        assert.equal(world.exists("other"), verdict === "accept" || rest === "accept");
      });
    }
  }
}

const IGNORED = { ".gitignore": ".env\ndeps/\n", "dir/.env": "key\n", "dir/deps/x/f": "built\n" };

for (const mode of ["ask", "bypass"]) {
  scenario(`${mode}: the user's ignored files move with their folder`, async (world) => {
    world.commit({ ...FILES, ...IGNORED });
    world.sh(`cp -a . ../moved; cd ../moved; ${MOVE}`);
    const before = world.snapshot();
    await world.run([sh(MOVE)], "--mode", mode);
    if (mode === "ask") await world.galley("land");
    assert.deepEqual(world.snapshot(), snapshot(world.path("../moved")));
    await world.galley("undo");
    assert.deepEqual(world.snapshot(), before);
  });
}

scenario("ignored files that changed after the move neither land nor are lost", async (world) => {
  world.commit({ ...FILES, ...IGNORED });
  await world.run([sh(`${MOVE}; echo unseen | tee other/.env other/deps/x/f`)]);
  await world.galley("land");
  assert.equal(world.read("other/a"), "a\n");
  assert.equal(world.read("dir/.env") + world.read("dir/deps/x/f"), "key\nbuilt\n");
  assert.ok(!world.exists("other/.env") && !world.exists("other/deps"));
  await world.galley("land", "other/.env");
  assert.equal(world.read("other/.env"), "unseen\n");
});

scenario("an ignored file is not deleted before it has landed at its new place", async (world) => {
  world.commit({ ...FILES, ...IGNORED });
  await world.run([sh(MOVE)]);
  world.write("dir/mine", "mine\n");
  const { stdout, stderr } = await world.attempt("land");
  assert.match(stdout + stderr, /it has moved to other\/.env/);
  assert.equal(
    world.read("dir/.env") + world.read("dir/mine") + world.read("other/b"),
    "key\nmine\nb\n",
  );
  await world.galley("land", "other/.env");
  await world.galley("land");
  assert.equal(world.read("other/.env"), "key\n");
  assert.ok(!world.exists("dir/.env"));
});

scenario("what the user saves in the old folder meanwhile is kept", async (world) => {
  world.commit(FILES);
  await world.run([sh(MOVE)]);
  world.save("dir/b", "mine\n");
  await world.galley("land");
  assert.equal(world.read("other/b") + world.read("other/a"), "mine\na\n");
  assert.ok(!world.exists("dir"));
});
