import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { CHECKOUT, scenario } from "../support/world.js";

const UNCOMMITTED = "# Half an idea, not yet committed.\n";

function setUp(world) {
  fs.cpSync(path.join(CHECKOUT, "examples/stats"), world.project, { recursive: true });
  world.commit();
  world.write("stats.py", UNCOMMITTED + world.read("stats.py"));
  world.write("notes.txt", "untracked\n");
  assert.throws(() => world.sh("python3 -B -m unittest"), /FAILED/);
  world.model.script = JSON.parse(
    fs.readFileSync(path.join(CHECKOUT, "examples/stats-replies.json")),
  );
  return world.snapshot({ git: true, times: true });
}

function withFix(text) {
  const formatted =
    "    if len(ordered) % 2 == 0:\n        return mean(ordered[middle - 1 : middle + 1])\n";
  return text.replace("    return ordered[middle]", `${formatted}$&`);
}

scenario(
  "on a terminal, exactly the accepted hunks land, and undo takes them back",
  async (world) => {
    const untouched = setUp(world);
    const original = world.snapshot({ git: true });
    const source = world.read("stats.py");
    const terminal = new Terminal(world, "run", "fix the test");

    assert.match(await terminal.answer("Run it? ", "\n"), /\$ sed -i .*\n {2}in .*\/w\/app\n/);
    await terminal.answer("Run it? ", "A\n");
    const first = await terminal.expect("hunk 1 of 3?");
    assert.match(first, /Ran 3 tests[^]*│ OK/);
    assert.deepEqual(world.snapshot({ git: true, times: true }), untouched);
    assert.ok(
      terminal.raw.includes('\x1b[31m-        raise ValueError("\x1b[0m\x1b[7;31mno values'),
    );
    assert.ok(
      terminal.raw.includes('\x1b[32m+        raise ValueError("\x1b[0m\x1b[7;32mneeds at'),
    );

    await terminal.answer("a note] ", "y\n");
    await terminal.answer("hunk 2 of 3?", "y\n");
    await terminal.answer("hunk 3 of 3?", "callers match on this message\n");
    assert.equal(await terminal.exit(), 0);

    assert.equal(
      world.read("stats.py"),
      withFix(source).replace("no values", "needs at least one value"),
    );
    assert.ok(!world.exists("__pycache__"));
    world.sh("python3 -B -m unittest");
    assert.match(
      world.lastMessage(),
      /2 of 3 hunks accepted[^]*population variance[^]*note: callers match on/,
    );
    assert.match(world.model.requests[0].messages[0].content, /format with `black \.`/);
    assert.equal(world.model.connections, 1);

    await world.galley("undo");
    assert.deepEqual(world.snapshot({ git: true }), original);
  },
);

scenario("from the ACP SDK's client, the same task is reviewed file by file", async (world) => {
  const untouched = setUp(world);
  const original = world.snapshot({ git: true });
  const source = world.read("stats.py");
  world.model.script[2].calls.push({
    name: "file_write",
    arguments: { path: "TIPS.md", content: "tips\n" },
  });
  const editor = await Editor.open(world);
  const beforeReview = [];
  editor.answer = ({ kind, title }) => {
    if (kind === "edit") beforeReview.push(world.snapshot({ git: true, times: true }));
    return title.includes("TIPS.md") ? "reject_once" : "allow_once";
  };

  assert.equal(await editor.prompt("fix the test"), "end_turn");

  const fixed = withFix(source).replaceAll("no values", "needs at least one value");
  const [tips, stats] = editor.reviewed();
  assert.deepEqual(beforeReview, [untouched, untouched]);
  assert.match(world.results().join(), /Ran 3 tests.*\n\nOK/);
  assert.deepEqual(tips.content, [
    { type: "diff", path: world.path("TIPS.md"), oldText: null, newText: "tips\n" },
  ]);
  assert.deepEqual(stats.content, [
    { type: "diff", path: world.path("stats.py"), oldText: source, newText: fixed },
  ]);
  assert.deepEqual(stats.locations, [{ path: world.path("stats.py") }]);
  assert.equal(world.read("stats.py"), fixed);
  assert.ok(!world.exists("TIPS.md"));

  await editor.prompt("thanks");
  assert.match(
    world.lastMessage(),
    /Create TIPS.md: rejected[^]*Edit stats.py: accepted[^]*thanks/,
  );

  editor.child.stdin.end();
  await editor.child.closed;
  await world.galley("undo");
  assert.deepEqual(world.snapshot({ git: true }), original);
});
