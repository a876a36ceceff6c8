// The user saves, moves or deletes a file that a running command is changing.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  Background,
  during,
  gate,
  openGate,
  openWith,
  REPORT_MARKER,
  untilFollowed,
  waitForOutput,
} from "../support/gates.js";
import { sandboxed, use, WAIT } from "../support/mcp.js";
import { edit, numbered, scenario, sh, until, write } from "../support/world.js";

const TEXT = numbered(20);
const SAVED = TEXT.replace("line 20", "the user's");
const withOne = (text) => text.replace("line 1\n", "one\n");
const TO_ONE = "sed -i 1s/.*/one/ f";
/** It reads the file before its gate, and writes it afterwards. */
const REWRITE = `text=$(sed 1s/.*/one/ f); ${gate()}; echo "$text" > f`;
const TO_TEN = edit("f", "line 10\n", "ten\n");

const COMMANDS = {
  "has changed": `${TO_ONE}; ${gate()}`,
  "has read": REWRITE,
  "has open": `exec 3<f; ${REWRITE}`,
  "is about to change": `${gate()}; ${TO_ONE}`,
};

for (const [state, command] of Object.entries(COMMANDS)) {
  for (const way of ["save", "write"]) {
    scenario(`a ${way} of a file that a command ${state} is merged`, async (world) => {
      const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
      await during(adapter, command, () => world[way]("f", SAVED));
      assert.equal(world.read("f"), withOne(SAVED));
    });
  }
}

for (const state of ["has changed", "has read"]) {
  scenario(`a save of the line that a command ${state} is a conflict`, async (world) => {
    const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
    const saved = TEXT.replace("line 1\n", "the user's\n");
    await during(adapter, `${COMMANDS[state]}; cat f`, () => world.write("f", saved));
    assert.match(adapter.change("f").conflict, /changed the same part/);
    assert.equal(world.read("f"), saved);
  });

  scenario(`deleting a file that a command ${state} is a conflict`, async (world) => {
    const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
    await during(adapter, COMMANDS[state], () => world.sh("rm f"));
    assert.match(adapter.change("f").conflict, /you have deleted it/);
    assert.ok(!world.exists("f"));
  });

  scenario(`renaming a file that a command ${state} takes the change along`, async (world) => {
    const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
    await during(adapter, COMMANDS[state], () => world.sh("mkdir to; mv f to/g"));
    assert.equal(world.read("to/g"), withOne(TEXT));
    assert.ok(!world.exists("f"));
  });
}

for (const prefix of ["", "exec 3<src;"]) {
  for (const [when, wait] of [
    ["before", () => {}],
    ["after", untilFollowed],
  ]) {
    scenario(
      `a command ends ${when} the draft follows a swap of folders: ${prefix}`,
      async (world) => {
        const adapter = await openWith(world, {
          "src/a": TEXT,
          "incoming/src/a": SAVED,
          marker: "",
        });
        const work = "sed -i 1s/.*/one/ src/a; echo work > src/new";
        await during(adapter, `${REPORT_MARKER} ${prefix} ${work}; ${gate()}`, () => {
          world.sh("mv src old; mv incoming/src src");
          return wait(adapter);
        });
        for (const name of ["src/a", "src/new"]) await adapter.decide(name, "accept");
        assert.equal(world.sh("cat src/a src/new old/a"), `${withOne(SAVED)}work\n${TEXT}`);
        assert.equal(adapter.changes.size, 0);
      },
    );
  }
}

for (const [name, saves] of [
  ["is typed in two steps", [TEXT.replace("line 20", "the us"), SAVED]],
  ["is partly taken back", [SAVED.replace("line 10", "a typo"), SAVED]],
]) {
  scenario(`a save that ${name} is kept, though another process reads it`, async (world) => {
    const adapter = await openWith(world, { f: TEXT, marker: "" }, { mode: "bypass" });
    const reader = "while sleep 0.01; do cat f > /dev/null; done &";
    await during(adapter, `${reader} ${REPORT_MARKER} ${REWRITE}`, async () => {
      for (const text of saves) {
        world.save("f", text);
        await untilFollowed(adapter);
      }
    });
    assert.equal(world.read("f"), withOne(SAVED));
  });
}

scenario("a save in a folder that the agent has renamed moves with it", async (world) => {
  world.commit({ "dir/a": TEXT, "dir/b": "b\n", ".gitignore": "data/\n" });
  world.write("dir/data/db", "precious\n");
  await world.run([sh("mv dir other")]);
  world.save("dir/a", SAVED);
  assert.equal((await world.galley("land")).stderr, "");
  assert.equal(world.sh("ls; cat other/a other/data/db"), `other\n${SAVED}precious\n`);
});

scenario(
  "a deletion outlasts the moment in which an editor has moved the file aside",
  async (world) => {
    const adapter = await openWith(world, { f: TEXT });
    await adapter.run([sh("rm f")]);
    world.sh("mv f f~");
    await adapter.refresh();
    world.write("f", SAVED);
    world.sh("rm f~");
    await adapter.refresh();
    assert.match(adapter.change("f").conflict, /you have changed it/);
  },
);

scenario(
  "a file that a command makes while the user's is away does not replace it",
  async (world) => {
    const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
    const whenGone = 'while [ -e f ]; do sleep 0.01; done; echo new >> f; echo has "written"';
    await during(adapter, `${gate()}; ${whenGone}; ${gate("end")}`, async () => {
      openGate(world);
      world.sh("rm f");
      await waitForOutput(adapter, "has written");
      world.write("f", TEXT);
      openGate(world, "end");
    });
    assert.equal(world.read("f"), TEXT);
    assert.ok(adapter.change("f"));
  },
);

scenario("a rejected conflict that a command writes back is a conflict again", async (world) => {
  const adapter = await openWith(world, { f: TEXT });
  await adapter.run([TO_TEN]);
  const saved = TEXT.replace("line 10", "the user's");
  world.save("f", saved);
  await during(adapter, REWRITE, () => adapter.decide("f", "reject"));
  assert.match(adapter.change("f").conflict, /changed the same part/);
});

scenario("a waiting change follows a folder that is moved between two runs", async (world) => {
  world.commit({ "src/deep/a": TEXT, "copy/a": TEXT });
  await world.run([edit("src/deep/a", "line 1\n", "one\n")]);
  world.sh("mv src lib");
  await world.galley("land");
  assert.equal(world.read("lib/deep/a"), withOne(TEXT));
  assert.equal(world.read("copy/a"), TEXT);
  assert.ok(!world.exists("src"));
});

scenario("a copy of a deleted file is not taken for that file", async (world) => {
  world.commit({ "src/a": TEXT, "copy/a": TEXT });
  await world.run([sh("sleep 0.1; sed -i 1s/.*/one/ src/a")]);
  world.sh("rm src/a");
  // The new file is likely to get the inode of the deleted one.
  world.write("src/b", TEXT);
  world.save("copy/a", TEXT);
  assert.match((await world.attempt("land")).stdout, /src\/a did not land: you have deleted it/);
  assert.equal(world.read("copy/a"), TEXT);
});

scenario("a file that the user adds to a folder that a command removes stays", async (world) => {
  const adapter = await openWith(world, { "d/a": "a\n", marker: "" }, { mode: "bypass" });
  await during(adapter, `${REPORT_MARKER} rm -r d; ${gate()}`, () => {
    world.write("d/new", "new\n");
    return untilFollowed(adapter);
  });
  assert.equal(world.sh("ls d"), "new\n");
});

scenario("git has the old text of a file that is too old to have been copied", async (world) => {
  world.write("f", TEXT);
  fs.utimesSync(world.path("f"), 1e9, 1e9);
  const others = Array.from({ length: 2100 }, (_, at) => [`many/${at}`, `${at}\n`]);
  const adapter = await openWith(world, Object.fromEntries(others), { mode: "bypass" });
  await during(adapter, REWRITE, () => world.write("f", SAVED));
  assert.equal(world.read("f"), withOne(SAVED));
});

for (const [name, earlier, expected] of [
  ["first", [], SAVED],
  ["later", [TO_TEN], SAVED.replace("line 10", "ten")],
]) {
  scenario(`a ${name} change is merged, though a decision came between`, async (world) => {
    const adapter = await openWith(world, { f: TEXT });
    await adapter.run([write("g", "g\n"), ...earlier]);
    await during(adapter, REWRITE, async () => {
      world.save("f", SAVED);
      await adapter.decide("g", "accept");
    });
    await adapter.decide("f", "accept");
    assert.equal(world.read("f"), withOne(expected));
  });
}

for (const [name, command, between, expected] of [
  ["alone", REWRITE, [], SAVED],
  ["with the file open", `exec 3<f; ${REWRITE}`, [], SAVED],
  ["after another landing", REWRITE, [TO_TEN], SAVED.replace("line 10", "ten")],
]) {
  scenario(`in bypass, a background command ${name} takes back no save`, async (world) => {
    const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
    const job = await Background.start(adapter, command);
    await job.waitFor(/at gate/);
    world.save("f", SAVED);
    await adapter.run(between);
    openGate(world);
    await job.waitFor(/exit status 0/);
    await adapter.run([]);
    assert.equal(world.read("f"), withOne(expected));
  });
}

scenario("a save that a background command takes back during another waits", async (world) => {
  const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
  const job = await Background.start(adapter, REWRITE);
  await job.waitFor(/at gate/);
  world.save("f", SAVED);
  const waitForIt = `${gate("second")}; until grep -q one f; do sleep 0.01; done`;
  await during(adapter, waitForIt, () => openGate(world), "second");
  await adapter.run([]);
  assert.equal(world.read("f"), SAVED);
  assert.ok(adapter.change("f"));
});

for (const [name, command, expected] of [
  ["another line", TO_ONE, withOne(SAVED)],
  ["the next line", "echo more >> f", `${SAVED}more\n`],
  ["the saved line", "sed -i s/user/USER/ f", SAVED.replace("user", "USER")],
]) {
  scenario(`an old background command changes ${name} of a save`, async (world) => {
    const adapter = await openWith(world, { f: TEXT });
    const job = await Background.start(adapter, `${gate()}; ${command}`);
    await job.waitFor(/at gate/);
    world.write("f", TEXT.replace("line 20", "an earlier save"));
    await adapter.refresh();
    world.save("f", SAVED);
    // A mirror copies a file again until that is older than a tick of the clock.
    await sleep(100);
    await adapter.refresh();
    openGate(world);
    await job.waitFor(/exit status 0/);
    await adapter.decide("f", "accept");
    assert.equal(world.read("f"), expected);
  });
}

scenario("a file that a command is still writing is not replaced under it", async (world) => {
  const adapter = await openWith(world, { f: TEXT, g: "" }, { mode: "bypass" });
  const saved = TEXT.replace("line 1\n", "the user's\n");
  const seen = "until [ -s g ]; do sleep 0.01; done";
  await during(adapter, `exec 3>>f; echo a >&3; ${gate()}; ${seen}; echo b >&3`, () => {
    world.save("f", saved);
    world.save("g", "saved\n");
  });
  assert.equal(world.read("f"), `${saved}a\nb\n`);
});

scenario("after a kill, a command's change still has the base that it saw", async (world) => {
  const adapter = await openWith(world, { "src/a": TEXT, "incoming/src/a": SAVED, f: TEXT });
  adapter.run([sh(`sed -i 1s/.*/one/ src/a f; ${gate()}`)]);
  await waitForOutput(adapter, "at gate");
  adapter.child.kill("SIGKILL");
  await adapter.child.closed;
  world.sh("mv src old; mv incoming/src src; rm f");
  assert.match((await world.attempt("land")).stdout, /f did not land: you have deleted it/);
  assert.equal(world.read("src/a"), withOne(SAVED));
});

scenario("a sandboxed MCP server builds on what was saved before its call", async (world) => {
  const settings = `mcp = "auto"\n${sandboxed(world, "s")}`;
  const adapter = await openWith(world, { f: TEXT }, { mode: "bypass", settings });
  await adapter.run([WAIT]);
  world.save("f", SAVED);
  await adapter.run([use("s", "write", { path: "f" })]);
  assert.equal(world.read("f"), "written\n");
});

scenario("beside a server, other commands and file tools build on a save", async (world) => {
  const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
  await Background.start(adapter, "sleep 300");
  world.save("f", SAVED);
  await adapter.run([sh(TO_ONE)]);
  world.save("f", world.read("f").replace("line 5", "five"));
  await adapter.run([TO_TEN]);
  assert.match(world.read("f"), /^one\n[^]*five\n[^]*ten\n[^]*the user's\n$/);
});

scenario("a background command's own landing is no save of the user's", async (world) => {
  const adapter = await openWith(world, { f: TEXT }, { mode: "bypass" });
  const script = `${gate("a")}; echo a >> f; ${gate("b")}; sed -i '$s/a/b/' f; sleep 300`;
  await Background.start(adapter, script);
  for (const name of ["a", "b"]) {
    openGate(world, name);
    await until(() => adapter.change("f"));
    await adapter.run([]);
  }
  assert.equal(world.read("f"), `${TEXT}b\n`);
});
