// Running commands see the user's saves, and their file watchers hear of them.
import assert from "node:assert/strict";
import { Background, during, gate, openWith, waitForOutput } from "../support/gates.js";
import { withoutWatches } from "../support/machines.js";
import { edit, numbered, scenario, sh, write } from "../support/world.js";

const TEXT = numbered(20);

/** Watches one path with inotify, and at each event prints what another one holds. */
const WATCH = `
import ctypes, os, sys
libc = ctypes.CDLL(None)
events = libc.inotify_init()
CHANGES = 0xfc6
while libc.inotify_add_watch(events, sys.argv[1].encode(), CHANGES) or True:
    try:
        print("sees", repr(open(sys.argv[2]).read()[-12:]), flush=True)
    except OSError as failure:
        print("sees", failure.strerror, flush=True)
    os.read(events, 65536)
`;

async function watch(adapter, watched, file) {
  const job = await Background.start(
    adapter,
    `exec python3 - ${watched} ${file} <<'END'\n${WATCH}END`,
  );
  await job.waitFor(/sees/);
  return job;
}

for (const [name, prepare] of Object.entries({ with: () => {}, without: withoutWatches })) {
  scenario(`a running command sees each kind of change, ${name} watches`, async (world) => {
    prepare(world);
    const adapter = await openWith(world, { a: "old\n", b: "old\n", gone: "", "d/x": "old\n" });
    const isDone = `[ "$(cat a b new/deep/c moved/x)" = "$(printf '1\\n2\\n3\\nold')" ] && ! ls gone d`;
    const command = `exec 3<a; cat b d/x; ls new; ${gate()}; until ${isDone}; do sleep 0.01; done`;
    const result = await during(adapter, `${command} 2>/dev/null`, () => {
      world.save("a", "1\n");
      world.write("b", "2\n");
      world.write("new/deep/c", "3\n");
      world.sh("rm gone; mv d moved");
    });
    assert.match(result, /exit status 0/);
    assert.equal(adapter.changes.size, 0);
  });
}

for (const watched of ["src", "src/f"]) {
  for (const way of ["save", "write"]) {
    scenario(
      `a watcher of ${watched} hears of each ${way}, with no call between`,
      async (world) => {
        const adapter = await openWith(world, { "src/f": "old\n" });
        await adapter.run([sh("true")]);
        const turn = adapter.run([
          sh(`python3 - ${watched} src/f <<'END' | sed -u /last/q\n${WATCH}END`),
        ]);
        for (const [seen, next] of [
          ["old", "first"],
          ["first", "second"],
          ["second", "last"],
        ]) {
          await waitForOutput(adapter, `sees '${seen}`);
          world[way]("src/f", `${next}\n`);
        }
        await waitForOutput(adapter, "sees 'last");
        world[way]("src/f", "after the end\n");
        await turn;
        assert.equal(adapter.changes.size, 0);
      },
    );
  }

  scenario(`a watcher of ${watched} follows edits, merges and decisions`, async (world) => {
    const adapter = await openWith(world, { "src/f": TEXT });
    const job = await watch(adapter, watched, "src/f");
    await adapter.run([sh("cat src/f")]);
    world.save("src/f", `${TEXT}first\n`);
    await job.waitFor(/first/);
    await adapter.run([edit("src/f", "line 1\n", "one\n")]);
    world.save("src/f", `${TEXT}second\n`);
    await job.waitFor(/second/);
    await adapter.run([edit("src/f", "second", "agent's")]);
    await job.waitFor(/agent's/);
    job.output = "";
    await adapter.decide("src/f", "reject");
    await job.waitFor(/second/);
    assert.equal((await adapter.run([sh("cat src/f")]))[0], `${TEXT}second\n[exit status 0]`);
    assert.equal(adapter.changes.size, 0);
  });
}

scenario("a watcher hears of new and deleted files", async (world) => {
  const adapter = await openWith(world, { "src/other": "" });
  const job = await watch(adapter, "src", "src/f");
  world.write("src/f", "created\n");
  await job.waitFor(/created/);
  await job.stop();
  const next = await watch(adapter, "src", "src/f");
  world.sh("rm src/f");
  await next.waitFor(/No such file/);
  assert.equal(adapter.changes.size, 0);
});

scenario("a watched file or folder shows no rejected text, and can be read", async (world) => {
  const adapter = await openWith(world, { "src/f": "old\n" });
  await watch(adapter, "src/f", "src/f");
  await watch(adapter, "src", "src/f");
  await adapter.run([sh("echo agent >> src/f"), write("src/new", "")]);
  await adapter.decide("src/f", "reject");
  await adapter.decide("src/new", "reject");
  assert.equal((await adapter.run([sh("ls src; cat src/f")]))[0], "f\nold\n[exit status 0]");
});

for (const [name, move] of [
  ["renamed", "mv src lib"],
  ["replaced", "mv src lib; mv other src"],
]) {
  scenario(`a watched folder that the user has ${name} shows under each name`, async (world) => {
    const adapter = await openWith(world, { "src/f": "first\n", "other/f": "other\n" });
    const job = await watch(adapter, "src", "src/f");
    world.save("src/f", "saved\n");
    await job.waitFor(/saved/);
    world.sh(move);
    const [result] = await adapter.run([sh("grep -r . * 2>&1 | sort")]);
    assert.equal(result, `${world.sh("grep -r . * | sort")}[exit status 0]`);
    assert.equal(adapter.changes.size, 0);
  });
}

scenario("a running command sees what the user generates in an ignored folder", async (world) => {
  world.write("gen/deep/x", "old\n");
  const adapter = await openWith(world, { ".gitignore": "gen/\n" });
  const wait = `until [ "$(cat gen/deep/{x,y})" = newnew ]; do sleep 0.01; done 2>/dev/null`;
  const result = await during(adapter, `cat gen/deep/{x,y}; ${gate()}; ${wait}`, () => {
    for (const name of ["x", "y"]) world.save(`gen/deep/${name}`, "new");
  });
  assert.match(result, /exit status 0/);
});

scenario("what a watcher was shown is no output once the user ignores it", async (world) => {
  const adapter = await openWith(world, { f: "" });
  const job = await watch(adapter, ".", "out/x");
  world.write("out/x", "mine\n");
  await job.waitFor(/mine/);
  world.write(".gitignore", "out\n");
  await adapter.refresh();
  assert.equal(adapter.changes.size, 0);
});

scenario("a hidden file stays hidden from a running command when it is saved", async (world) => {
  const settings = `[sandbox]\nhide = ["${world.path("secret")}"]\n`;
  const adapter = await openWith(world, { secret: "old key\n", f: "" }, { settings });
  const command = `${gate()}; until [ -s f ]; do sleep 0.01; done; cat secret`;
  const result = await during(adapter, command, async () => {
    world.write("secret", "new key\n");
    await adapter.refresh();
    world.write("f", "saved\n");
  });
  assert.doesNotMatch(result, /key/);
  assert.equal(world.sh("grep -rlE '(old|new) key' ~/.local/state || true"), "");
});
