import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { withoutAnySandbox } from "../support/machines.js";
import { withEnoughTime } from "../support/time-limits.js";
import { call, read, scenario, sh } from "../support/world.js";

scenario(
  "with the sandbox off, commands start in the draft and the user is told",
  async (world) => {
    world.write(".galley/config.toml", "");
    world.write("hidden/f", "key\n");
    world.configure(`[permissions]\nshell = "auto"\n[sandbox]\nhide = ["~/w/app/hidden"]\n`);
    world.env.GALLEY_SANDBOX = "off";
    const editor = await Editor.open(world);
    editor.postponeReviews();
    const results = await editor.run([
      sh("touch drafted ~/real"),
      sh("echo x > .galley/config.toml"),
      call("file_search", { pattern: "key" }),
    ]);
    assert.deepEqual([world.exists("drafted"), world.exists("~/real")], [false, true]);
    assert.match(results[1], /Read-only file system/);
    assert.equal(results[2], "No lines found.");
    assert.match(editor.asked[0].content[0].content.text, /no sandbox: it runs with your full/);
    assert.equal(editor.session._meta.galley.sandboxed, false);
    await editor.prompt("/tools");
    assert.match(editor.text(), /There is no sandbox, since[^]*\nsandbox: none/);

    await editor.setMode("review");
    assert.match((await editor.run([sh("true")])).at(-1), /no command runs in review mode/);
  },
);

scenario("a required sandbox that is missing fails session/new", async (world) => {
  world.write(".galley/config.toml", '[sandbox]\nmode = "required"\n');
  assert.equal((await Editor.open(world)).session._meta.galley.sandboxed, true);
  withoutAnySandbox(world);
  await assert.rejects(Editor.open(world), {
    code: -32602,
    message: /"required" \(.*config.toml:2\).*bubblewrap/,
  });
});

scenario("writable opens a folder to commands, and hide still holds inside it", async (world) => {
  world.write("~/out/private/f", "key\n");
  world.write("notes/f", "key\n");
  world.configure('[sandbox]\nwritable = ["~/out"]\nhide = ["~/out/private"]\n');
  world.write(".galley/config.toml", '[sandbox]\nhide = ["notes"]\n');
  const results = await world.run([
    sh("echo x > ~/out/f; cat ~/out/private/f notes/f"),
    read("notes/f"),
  ]);
  assert.equal(world.read("~/out/f"), "x\n");
  assert.equal(results[0].match(/No such file|Permission denied/g).length, 2);
  assert.match(results[1], /hidden/);
  const [inPlan] = await world.run([sh("echo y > ~/out/f")], "--mode", "plan");
  assert.match(inPlan, /Read-only file system/);

  for (const path of ["~/w", "~/w/app/notes", "~/.ssh", "/"]) {
    world.configure(`[sandbox]\nwritable = ["${path}"]\n`);
    const { stderr } = await world.attempt("run", "go");
    assert.match(stderr, /config.toml:2: sandbox.writable is refused/);
  }
});

scenario("the limit on CPU time holds, and cannot be raised", async (world) => {
  world.configure("[sandbox]\ncpu_s = 1\n");
  const [spin, raise] = await world.run([sh("while :; do :; done"), sh("ulimit -t unlimited")]);
  assert.match(spin, /exit status (137|152)[^]*1 s of CPU, with sandbox.cpu_s/);
  assert.match(raise, /cannot modify limit/);
});

scenario("a turn stops at its time limit, and its draft is kept", async (world) => {
  const attempt = (seconds) => {
    world.model.script = [{ ...sh("echo x > f; sleep 300"), repeat: true }];
    const limit = `agent.turn_timeout_s=${seconds}`;
    return world.attempt("run", "--set", "permissions.shell=auto", "--set", limit, "go");
  };
  const { status, stdout } = await withEnoughTime(attempt, (run) =>
    run.stdout.includes("Create f"),
  );
  assert.equal(status, 3);
  assert.match(stdout, /Stopped after \d+ s, the limit that agent.turn_timeout_s sets[^]*Create f/);
});
