// What Galley does when a machine or its engine misbehaves.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Adapter } from "../e2e/support/adapter.js";
import { engine, withSettings } from "../e2e/support/runtimes.js";
import { processesWith, scenario, sh, until } from "../e2e/support/world.js";

const DRAFTS = "~/.local/state/galley/drafts";

/** Puts a script in Podman's place, and returns its path. */
function replaceEngine(world, script) {
  const program = world.path("~/engine/podman");
  world.write("~/engine/podman", `#!/bin/sh\n${script}\n`);
  fs.chmodSync(program, 0o755);
  world.env.PATH = `${world.path("~/engine")}:${world.env.PATH}`;
  return program;
}

/** Acts as an executor, whose kinds of message are those of sandbox/src/machine/wire.hpp. */
function actAsExecutor() {
  const [START, QUIT, LISTEN, READY, ANSWER, FAILED] = [4n, 9n, 10n, 15n, 16n, 18n];
  const numbers = (...values) => Buffer.from(new BigUint64Array(values).buffer);
  const send = (kind, id, body = Buffer.alloc(0)) =>
    process.stdout.write(Buffer.concat([numbers(kind, id, BigInt(body.length)), body]));
  const handle = (kind, id, body) => {
    if (kind === QUIT) process.exit();
    if (kind >= LISTEN) send(ANSWER, id, kind === LISTEN ? numbers(1n) : Buffer.from("cut"));
    if (kind !== START) return;
    if (body.includes("act-dead")) process.exit();
    if (body.includes("act-huge")) process.stdout.write(numbers(0n, id, 2n ** 63n));
    if (body.includes("act-loud")) send(FAILED, id, Buffer.from("\x1b]0;x\x07".repeat(1e6)));
  };
  let input = Buffer.alloc(0);
  send(READY, 0n);
  process.stdin.on("data", (chunk) => {
    input = Buffer.concat([input, chunk]);
    while (input.length >= 24 && input.length >= 24 + Number(input.readBigUInt64LE(16))) {
      const end = 24 + Number(input.readBigUInt64LE(16));
      handle(input.readBigUInt64LE(0), input.readBigUInt64LE(8), input.subarray(24, end));
      input = input.subarray(end);
    }
  });
}

scenario("a machine that dies, hangs or talks nonsense costs only its command", async (world) => {
  world.commit({ "a.txt": "one\n" });
  const executor = world.path("~/executor.cjs");
  fs.writeFileSync(executor, `(${actAsExecutor})()`);
  replaceEngine(world, `[ "$1" != start ] || exec '${process.execPath}' '${executor}'`);
  withSettings(world, { runtime: "container", engine: "podman", image: "localhost/none" });
  world.configure('[permissions]\nshell = "auto"\n[sandbox]\nidle_timeout_s = 1\n');
  const adapter = await Adapter.open(world);
  const [dead, huge, silent, loud] = await adapter.run([
    sh("act-dead"),
    sh("act-huge"),
    sh("act-silent", { timeout_s: 1 }),
    sh("act-loud"),
  ]);
  assert.match(dead, /The sandbox ended while this command ran/);
  assert.match(huge, /The sandbox ended while this command ran/);
  assert.match(silent, /timed out/i);
  assert.match(loud, /nothing was run: [ -~]{1000}$/);
  await until(() => processesWith(executor).length === 0);
  assert.deepEqual(await adapter.run([]), [dead, huge, silent, loud]);
});

scenario("a container is kept when its engine's program moves", async (world) => {
  const program = replaceEngine(world, 'exec /usr/bin/podman "$@"');
  await world.run([sh("echo installed > /etc/mark")]);
  fs.rmSync(program);
  assert.match((await world.run([sh("cat /etc/mark")], "-c")).at(-1), /^installed\n/);
  await world.galley("sessions", "delete", "--force", world.sessionId);
  assert.equal(engine(world, "ps", "--all", "--quiet"), "");
});

scenario("a container whose engine was down is deleted later", async (world) => {
  replaceEngine(world, '[ ! -e ~/down ] && exec /usr/bin/podman "$@"');
  await world.run([sh("true")]);
  world.write("~/down", "");
  const { stderr } = await world.attempt("sessions", "delete", "--force", world.sessionId);
  fs.rmSync(world.path("~/down"));
  assert.match(stderr, /not deleted yet, since podman does not answer/);
  await world.run([]);
  assert.equal(engine(world, "ps", "--all", "--quiet"), "");
  assert.equal(fs.readdirSync(world.path(DRAFTS)).length, 1);
});
