import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import fs from "node:fs";
import { Editor } from "../support/editor.js";
import { Terminal } from "../support/terminal.js";
import { withEnoughTime } from "../support/time-limits.js";
import { DONE, processesWith, read, scenario, sh, until, write } from "../support/world.js";

/** A long sleep that no other process on the machine has in its command line. */
function uniqueSleep() {
  const seconds = `300.${randomInt(1e8, 1e9)}`;
  return { command: `sleep ${seconds}`, running: () => processesWith(seconds) };
}

for (const prefix of ["", "setsid "]) {
  scenario(
    `"${prefix}sleep &" returns when the shell exits, and says what became of it`,
    async (world) => {
      const sleep = uniqueSleep();
      const [left, clean] = await world.run([
        sh(`${prefix}${sleep.command} & echo ok`),
        sh("echo ok"),
      ]);
      assert.match(left, /^ok\n\[exit status 0\]\n\[Processes that it left running were stopped/);
      assert.equal(clean, "ok\n[exit status 0]");
      assert.deepEqual(sleep.running(), []);
    },
  );
}

scenario("a command that runs out of time is stopped with all that it started", async (world) => {
  const sleep = uniqueSleep();
  const [result] = await withEnoughTime(
    (seconds) =>
      world.run([sh(`setsid ${sleep.command} & echo begun; wait`, { timeout_s: seconds })]),
    ([text]) => text.startsWith("begun"),
  );
  assert.match(result, /^begun\n\[timed out after \d+ s\]\n.*Set timeout_s/);
  assert.deepEqual(sleep.running(), []);
});

scenario("no pager, editor or prompt blocks", async (world) => {
  world.commit({ f: "x\n" });
  world.sh("git config core.pager 'sleep 300'; git config core.editor 'sleep 300'; echo y > f");
  const [log, commit, prompt] = await world.run(
    [sh("git -p log"), sh("git commit -a"), sh("read answer < /dev/tty")],
    "--mode",
    "bypass",
  );
  assert.match(log, /start\n\[exit status 0\]/);
  assert.match(commit, /empty commit message/);
  assert.match(prompt, /No such device/);
});

scenario("a bare cat reads nothing of the client's, whose request is answered", async (world) => {
  const editor = await Editor.open(world);
  world.model.script = [sh("echo reading; sleep 0.3; cat"), DONE];
  const turn = editor.prompt("go");
  await editor.output("reading");
  assert.ok((await editor.newSession()).sessionId);
  await turn;
  assert.deepEqual(world.results(), ["reading\n[exit status 0]"]);
});

scenario("a gigabyte of output keeps its head and tail, in bounded memory", async (world) => {
  const editor = await Editor.open(world, { mode: "bypass" });
  const results = await editor.run([
    sh("echo first; yes | head -c 1G; echo last"),
    sh("printf first; head -c 1G /dev/zero | tr '\\0' x; printf last"),
    sh("cat /bin/ls"),
    sh("printf 'caf\\351'"),
  ]);
  for (const result of results.slice(0, 2)) {
    assert.match(result, /^first[^]*\[1024.0 MiB left out\][^]*last\n\[exit status 0\]$/);
    assert.ok(result.length < 17_000);
  }
  assert.match(results[2], /^\[.* of binary output\]/);
  assert.match(results[3], /^caf\ufffd/);
  const peak = fs
    .readFileSync(`/proc/${editor.child.pid}/status`, "utf8")
    .match(/VmHWM:\s*(\d+)/)[1];
  if (!process.env.GALLEY_SANITIZER) assert.ok(peak < 100 * 1024, `${peak} KiB`);
  // The first 16 MiB of each long output are saved until the session ends.
  assert.ok(parseInt(world.sh("du -sk ~/.local/state/galley")) < (10 + 2 * 16) * 1024);
});

scenario("cancel ends endless output, and a grandchild that ignores SIGTERM", async (world) => {
  const sleep = uniqueSleep();
  const editor = await Editor.open(world, { mode: "bypass" });
  world.model.script = [sh(`echo half > f; (trap '' TERM; (${sleep.command}) & wait) & yes flood`)];
  const turn = editor.prompt("go");
  await editor.output("flood");
  await editor.cancel();
  assert.equal(await turn, "cancelled");
  assert.deepEqual(sleep.running(), []);
  assert.ok(!world.exists("f"), "half a command's work waits for a review");
});

scenario("after each kind of interruption, every kept call has one result", async (world) => {
  const editor = await Editor.open(world);
  const interrupt = async (reply, moment) => {
    world.model.script = [reply];
    const turn = editor.prompt("go");
    await moment();
    await editor.cancel();
    assert.equal(await turn, "cancelled");
  };
  const three = (command) => ({
    calls: [command, "echo second", "echo third"].flatMap((text) => sh(text).calls),
  });

  await interrupt({ text: "Writing", ...write("half", "x".repeat(99)), hangAfter: 4 }, () =>
    until(() => editor.text().includes("Writing")),
  );
  editor.answer = () => new Promise(() => {});
  await interrupt(three("echo first"), () => until(() => editor.asked.length === 1));
  editor.answer = () => "allow_once";
  await interrupt(three("echo running; sleep 300"), () => editor.output("running"));

  const results = await editor.run([]);
  assert.equal(results.length, 6);
  assert.match(results[3], /running\n\[stopped\]/);
  assert.equal(results.filter((result) => result.startsWith("Not run")).length, 5);
  assert.doesNotMatch(JSON.stringify(world.model.requests.at(-1).messages), /half/);
});

scenario("a model that repeats one failing call is cut off, with a message", async (world) => {
  world.model.script = [{ ...read("missing"), repeat: true }];
  const { status, stdout } = await world.attempt("run", "go");
  assert.equal(status, 3);
  assert.match(stdout, /Stopped: the model repeated one failing file_read call 5 times/);
  assert.match(world.lastMessage(), /Do something else/);
});

for (const [name, end] of [
  ["the end of its input", (child) => child.stdin.end()],
  ["kill -9", (child) => child.kill("SIGKILL")],
]) {
  scenario(`${name} ends the server's commands, and the draft is kept`, async (world) => {
    const sleep = uniqueSleep();
    const editor = await Editor.open(world);
    world.model.script = [
      write("a", "tool\n"),
      sh(`echo command > b; echo ready; ${sleep.command}`),
    ];
    editor.prompt("go").catch(() => {});
    await editor.output("ready");
    end(editor.child);
    await editor.child.closed;
    await until(() => sleep.running().length === 0);
    await world.galley("land");
    assert.equal(world.read("a") + world.read("b"), "tool\ncommand\n");
  });
}

scenario("Ctrl-C stops the command and keeps the draft", async (world) => {
  const sleep = uniqueSleep();
  world.model.script = [sh(`touch f; echo $((6 * 7)); ${sleep.command}`)];
  const terminal = new Terminal(world, "run", "--set", "permissions.shell=auto", "go");
  await terminal.answer("│ 42", "\x03");
  assert.equal(await terminal.exit(), 130);
  assert.match(terminal.text, /Stopped[^]*In the draft, not in your files:\n {2}Create f/);
  assert.deepEqual(sleep.running(), []);
});
