// Reading beyond the workspace, saved output, and the lines around a match.
import assert from "node:assert/strict";
import fs from "node:fs";
import { MACHINES, withoutAnySandbox } from "../support/machines.js";
import { AUTO, WAIT, stdio, use } from "../support/mcp.js";
import { PIXEL } from "../support/models.js";
import { online } from "../support/network.js";
import { MACHINE, call, numbered, read, scenario, sh, write } from "../support/world.js";

const TOKEN = "k9Zr2Qv7Lm4Xp8Tb1Nc6";
const savedIn = (text) => /of the output is in (\S+)\]/.exec(text)[1];
const lastResult = ({ messages }) => messages.at(-1).content;
const readSaved = (more) => (request) => read(savedIn(lastResult(request)), more);

/** Has the model make the replies, and checks each result against its pattern. */
async function expectResults(world, steps, ...args) {
  const results = await world.run(
    steps.map(([reply]) => reply),
    ...args,
  );
  steps.forEach(([, pattern], at) => assert.match(results[at], pattern, `${at}: ${results[at]}`));
  return results;
}

const ON_EACH = MACHINE ? { [MACHINE]: () => {} } : { overlay: () => {}, ...MACHINES };

for (const [name, machine] of Object.entries(ON_EACH)) {
  scenario(`file_read reads what commands can, and nothing else: ${name}`, async (world) => {
    machine(world);
    world.write(".env", `API_TOKEN=${TOKEN}\n`);
    world.write(".claude/settings.json", "PRIVATE");
    for (const file of ["denied", "~/notes", "~/.ssh/id", "~/lib/hidden", "~/lib/key.pem"])
      world.write(file, "PRIVATE\n");
    world.write("~/.npmrc", "fund=false\n//registry.example/:_authToken=PRIVATE0123456789\n");
    world.write("~/lib/open", "shared\r\n");
    world.write("~/lib/.env", "DB_PASSWORD=PRIVATE9x8y7z6w\n");
    world.write("~/lib/shot.png", Buffer.from(PIXEL, "base64"));
    world.sh("ln -s ~/lib linked");
    world.configure(`[permissions]\ndeny = ["file_read(denied)", "file_read(*.pem)"]
      [sandbox]\nreadable = ["~/lib"]\nhide = ["~/lib/hidden"]\n`);
    const setUp = `cd "$TMPDIR"; cp "$OLDPWD/.env" log; echo "in $OLDPWD" >> log; mkfifo pipe
      for f in denied .claude/settings.json drafted; do ln -s "$OLDPWD/$f" "to-\${f##*/}"; done
      ln -s ${world.path("~/notes")} to-notes; ln -s ${world.path("~/lib/key.pem")} to-key
      mkdir -p ~/.cache/dep; echo source > ~/.cache/dep/a.c; realpath ~/.cache/dep/a.c; echo "$PWD"`;
    const printed =
      (line) =>
      ({ messages }) => {
        const output = messages.find(({ role }) => role === "tool").content;
        return output.split("\n")[line];
      };
    const closed = /commands cannot read it.*allow_read/;
    await expectResults(world, [
      [sh(setUp), /exit status 0/],
      [write("drafted", "new\n"), /Created/],
      [(request) => read(printed(0)(request)), /^1\tsource\n$/],
      [read("~/.cache/dep/a.c"), /^1\tsource\n$/],
      [(request) => read(`${printed(1)(request)}/log`), /^1\tAPI_TOKEN=\[secret:/],
      [read("$TMPDIR/log", { offset: 2 }), new RegExp(`^2\tin ${world.project}\n$`)],
      [read("/etc/passwd", { limit: 1 }), /^1\troot:/],
      [read("../../lib/open"), /^1\tshared\n$/],
      [read("linked/open"), /^1\tshared\n$/],
      [read("~/lib/.env"), /^1\tDB_PASSWORD=\[secret:/],
      [read("~/.npmrc"), /fund=false/],
      [read("$TMPDIR/to-drafted"), /^1\tnew\n$/],
      [read("~/notes"), closed],
      [read("$TMPDIR/to-notes"), closed],
      [read("/etc/shadow"), /cannot read it|is hidden|is empty|or device/],
      [read("~/.ssh/id"), /is hidden/],
      [read("~/lib/hidden"), /is hidden/],
      [read("~/.config/galley/config.toml"), /is hidden/],
      [read("~/lib/key.pem"), /denies this/],
      [read("$TMPDIR/to-key"), /denies this/],
      [read("$TMPDIR/to-denied"), /denies this/],
      [read("$TMPDIR/to-settings.json"), /is protected/],
      [read("$TMPDIR/pipe"), /is a pipe/],
      [read("/etc"), /is a folder/],
      [read("/bin/sh"), /is a binary file/],
      [write("/etc/new", "x"), /outside the workspace/],
      [sh("seq 20000"), /left out/],
      [readSaved({ offset: 9999, limit: 1 }), /^9999\t9999\n/],
      [read("~/lib/shot.png"), /is an image/],
    ]);
    assert.doesNotMatch(world.lastRequest(), new RegExp(`PRIVATE|${TOKEN}|root:[*!$]`));
    assert.ok(JSON.stringify(world.lastMessage()).includes(PIXEL));
  });
}

scenario("without a sandbox, file_read adds only saved output", async (world) => {
  withoutAnySandbox(world);
  world.write("long", numbered(9000));
  await expectResults(world, [
    [read("/etc/passwd"), /outside the workspace/],
    [call("file_search", { pattern: "line" }), /of 9000 lines/],
    [readSaved({ offset: 9000 }), /^9000\tlong:9000:line 9000\n$/],
  ]);
});

scenario("the cut output of commands and MCP tools is saved, masked", async (world) => {
  world.write(".env", `API_TOKEN=${TOKEN}\n`);
  world.configure(stdio(world, "s") + AUTO);
  const print = "seq 9000; cat .env; seq 9000";
  const masked = /^9001\tAPI_TOKEN=\[secret:/;
  const middle = { offset: 9001, limit: 1 };
  // The job starts to print after its first report, and prints more than a pipe holds.
  const job = `echo ready; until [ -e "$TMPDIR/go" ]; do sleep 0.01; done; ${print}; seq 60000; touch "$TMPDIR/end"`;
  await expectResults(world, [
    [sh(print), /^1\n[^]*left out\]\n\[All of the output is in [^]*\n9000\n\[exit status 0\]$/],
    [readSaved(middle), masked],
    [sh(`cat "$TMPDIR"/galley-output/* | grep -c 'secret:API_TOKEN'`), /^1\n/],
    [sh(job, { background: true }), /with id 1/],
    [sh('cd "$TMPDIR"; touch go; until [ -e end ]; do sleep 0.01; done'), /exit status 0/],
    [call("shell_output", { id: 1 }), /left out/],
    [readSaved({ offset: 9001, limit: 2 }), /API_TOKEN=\[secret:/],
    [WAIT, /ready/],
    [use("s", "echo", { text: numbered(9000) }), /left out/],
    [readSaved(middle), /has only 9000 lines/],
  ]);
});

online("a long page is saved", async (world, internet) => {
  internet.page("/long", `<pre>${numbered(9000)}</pre>`, "text/html");
  const steps = [
    [call("web_fetch", { url: "http://site.test/long" }), /left out/],
    [readSaved({ offset: 8990 }), /\tline 9000\n/],
  ];
  await expectResults(world, steps, "--set", 'sandbox.allow_hosts=["site.test"]');
});

scenario("a result that is cut to fit a small context is saved", async (world) => {
  const steps = [
    [sh("seq 3000"), /left out/],
    [readSaved({ offset: 1500, limit: 1 }), /^1500\t1500\n/],
  ];
  await expectResults(world, steps, "--set", "model.context=12000");
});

scenario("saved output stays within its limits, and follows no link", async (world) => {
  let first;
  const afterFirst = (request) => {
    first = savedIn(lastResult(request));
    return sh('truncate -s 48M "$TMPDIR/galley-output/older.txt"');
  };
  fs.mkdirSync(world.path("~/target"));
  await expectResults(world, [
    [sh("seq 9000"), /All of the output/],
    [afterFirst, /exit status 0/],
    [sh("yes 'a line' | head -c 17M"), /The first 16(\.0)? MiB of the output/],
    [sh('cat "$TMPDIR"/galley-output/* | wc -c'), new RegExp(`^${64 * 2 ** 20}\n`)],
    [() => read(first), /no longer saved/],
    [sh(`cd "$TMPDIR"; rm -r galley-output; ln -s ${world.path("~/target")} galley-output`), /0/],
    [sh("seq 9000"), /could not be saved[^]*\n9000\n\[exit status 0\]/],
  ]);
  assert.deepEqual(fs.readdirSync(world.path("~/target")), []);
});

scenario("file_search shows the lines around a match", async (world) => {
  const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
  world.write("a-1:b", "1\r\nx: -\r\nhit\r\n4\r\nhit\r\n6\r\n7\r\n8\r\nhit\r\n");
  world.write("c", "hit\n2\n");
  world.write("denied", "hit\nPRIVATE\n");
  world.write(
    ".env",
    `SIGNING_KEY="-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----"\n`,
  );
  world.configure('[permissions]\ndeny = ["file_read(denied)"]\n');
  const search = (pattern, context) => call("file_search", { pattern, context });
  const [around, bad, ...keys] = await world.run([
    search("^hit", 1),
    search("hit", -1),
    search("BEGIN", 1),
    search("END PRIV", 1),
  ]);
  const lines = ["-2-x: -", ":3:hit", "-4-4", ":5:hit", "-6-6", "", "-8-8", ":9:hit", ""];
  const expected = lines.map((line) => (line ? `a-1:b${line}\n` : "--\n")).join("");
  assert.equal(around, `${expected}c:1:hit\nc-2-2\n`);
  assert.match(bad, /context must be/);
  for (const result of keys) assert.match(result, /\.env-2-\[secret:[^\n]*\]\n/);
});
