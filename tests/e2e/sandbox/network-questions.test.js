// The question that is asked while a connection to a new host waits.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { online, serveWheel, storedRefusals } from "../support/network.js";
import { never } from "../support/replies.js";
import { Terminal } from "../support/terminal.js";
import { withEnoughTime } from "../support/time-limits.js";
import { call, DONE, sh } from "../support/world.js";

const get = (url, more) => sh(`curl -fsS ${url}`, more);
const HELLO = /^hello from /;
const PYPI = "PyPI (pypi.org, files.pythonhosted.org)";

function open(Client, world, options, toml = "") {
  world.configure(`[permissions]\nshell = "auto"\n${toml}`);
  return Client.open(world, options);
}

/** A command can wait for this, through a host that is allowed. */
function signal(internet, name) {
  const waiting = [];
  let isSet = false;
  internet.pages[`/${name}`] = (_, response) => (isSet ? response.end() : waiting.push(response));
  return () => {
    isSet = true;
    for (const response of waiting) response.end();
  };
}
const SIGNALS = '[sandbox]\nallow_hosts = ["other.test"]\n';

online("the first pip install asks once, for both of PyPI's hosts", async (world, internet) => {
  const url = `https://files.pythonhosted.org/${serveWheel(world, internet)}`;
  internet.page("/simple/tiny/", `<!DOCTYPE html><a href="${url}">tiny</a>`);
  world.write("tls.crt", world.read(await internet.serveTls()));
  const adapter = await open(Adapter, world);
  adapter.answer = () => ({ choice: "project" });
  const options = "-q --isolated --disable-pip-version-check --cert tls.crt -t $TMPDIR/lib";
  const [result] = await adapter.run([
    sh(`python3 -m pip install ${options} tiny && python3 $TMPDIR/lib/tiny.py`),
  ]);
  assert.match(result, /^fetched\n\[exit status 0\]$/m);
  assert.deepEqual(
    adapter.asked.map(({ kind, subject }) => [kind, subject]),
    [["host", PYPI]],
  );
  assert.match(world.read(".galley/config.toml"), /"files\.pythonhosted\.org", "pypi\.org"/);
  assert.deepEqual(storedRefusals(world), []);
});

online("allow_host names and covers the whole registry", async (world) => {
  const editor = await open(Editor, world);
  const both = "http://pypi.org http://files.pythonhosted.org";
  const [result] = await editor.run([get(both, { allow_host: "pypi.org", reason: "a test" })]);
  assert.match(result, /^hello from pypi\.org\nhello from files/);
  assert.equal(editor.asked.length, 1);
  assert.match(JSON.stringify(editor.asked[0].content), /pypi\.org, files\.pythonhosted\.org/);
});

online(
  "parallel connections share a question, and each answer lasts as it says",
  async (world, internet) => {
    const editor = await open(Editor, world, { mode: "bypass" });
    const answers = ["allow_once", "allow_always", "reject_once"];
    editor.answer = () => answers.shift();
    const many = "-Z --parallel-immediate 'http://{pypi.org,files.pythonhosted.org}/[1-5]'";
    const results = await editor.run([
      get(many),
      get(many),
      get(many),
      get("http://secret.example http://secret.example"),
      get("http://secret.example"),
    ]);
    for (const result of results.slice(0, 3)) assert.equal(result.match(/hello/g).length, 10);
    assert.match(results[4], /403[^]*The user was asked, and does not allow it/);
    assert.deepEqual(
      editor.asked.map(({ title }) => title.replace("Allow this host? ", "")),
      [PYPI, PYPI, "secret.example"],
    );
    assert.deepEqual(internet.lookups, []);
  },
);

online(
  "a client gives up and retries, past the command's timeout, while the user thinks",
  async (world, internet) => {
    let editor;
    const attempt = async (seconds) => {
      internet.requests.length = 0;
      editor = await open(Editor, world, {}, SIGNALS);
      let release;
      const hasRetried = new Promise((resolve) => (release = resolve));
      internet.pages["/retrying"] = (_, response) => response.end(release);
      editor.answer = () => hasRetried.then(() => "allow_once");
      const script = `curl -s -m ${seconds} -d order http://site.test/abandoned
      curl -s http://other.test/retrying http://site.test/retried`;
      return (await editor.run([sh(script, { timeout_s: seconds })]))[0];
    };
    // Only the time outside the question counts, which a busy machine can stretch.
    const result = await withEnoughTime(attempt, (text) => !text.includes("timed out"));
    assert.match(result, /hello from site\.test\n\[exit status 0\]$/);
    assert.deepEqual(internet.visits, ["other.test/retrying", "site.test/retried"]);
    assert.equal(editor.asked.length, 1);
    const [late] = (
      await editor.run([sh("curl -s http://site.test; sleep 300", { timeout_s: 1 })])
    ).slice(-1);
    assert.match(late, /timed out after 1 s/);
  },
);

online("the terminal asks: no, for the command, the session, the project, stop", async (world) => {
  const hosts = ["notsite.test", "notsite.test", "site.test", "site.test", "site.test", "pypi.org"];
  world.model.script = [...hosts.map((host) => get(`http://${host}`))];
  world.model.script.push(sh("curl -s http://other.test; sleep 300"));
  const terminal = new Terminal(world, "run", "--set", "permissions.shell=auto", "go");
  const answer = (keys) => terminal.answer("Allow this host? ", keys);
  assert.match(await answer("\r"), /waiting to connect to notsite\.test/);
  await answer("y\r");
  await answer("a\r");
  assert.ok((await answer("p\r")).includes(PYPI));
  await answer("\x1B");
  assert.equal(await terminal.exit(), 130);
  assert.deepEqual(
    world.results().map((result) => HELLO.test(result)),
    [false, false, true, true, true, true],
  );
  assert.doesNotMatch(world.read(".galley/config.toml"), /site\.test/);
});

online(
  "the command's end withdraws the terminal's question, though it prints",
  async (world, internet) => {
    const end = signal(internet, "end");
    world.configure(SIGNALS);
    world.model.script = [
      sh("curl -s http://site.test & curl -s http://other.test/end; seq 99999; kill $!"),
      DONE,
    ];
    const terminal = new Terminal(world, "run", "--set", "permissions.shell=auto", "go");
    await terminal.expect("Allow this host? ");
    end();
    assert.equal(await terminal.exit(), 0);
    assert.match(
      terminal.text,
      /│ 1\n[^]*│ 99999\n[^]*site\.test refused, since the command ended/,
    );
    assert.match(world.results()[0], /call again with allow_host/);
  },
);

online("a cancelled question is no refusal, and is asked again", async (world) => {
  const editor = await open(Editor, world);
  editor.answer = () => editor.cancel().then(never);
  world.model.script = [get("http://site.test")];
  assert.equal(await editor.prompt("go"), "cancelled");
  editor.answer = () => "allow_once";
  assert.match((await editor.run([get("http://site.test")])).at(-1), HELLO);
});

online("a sub-agent's command asks under its name", async (world) => {
  const adapter = await open(Adapter, world);
  const start = call("agent_start", { name: "helper", task: "fetch it" });
  world.model.script = [start, get("http://site.test"), DONE, DONE];
  await adapter.prompt("go");
  const [{ title, taskId, toolCallId }] = adapter.asked;
  assert.deepEqual([title, taskId], ["Sub-agent helper asks: Allow this host?", "@helper"]);
  const card = adapter
    .sent("session/update")
    .find(({ update }) => update.toolCallId === toolCallId);
  assert.equal(card.update.status, "completed");
});

online(
  "nothing asks in the background, in review, for this machine or with web blocked",
  async (world) => {
    const editor = await open(Editor, world);
    const status = "curl -s --noproxy '' -o /dev/null -w '%{http_code}'";
    const results = await editor.run([
      sh(`${status} http://site.test`, { background: true }),
      call("shell_output", { id: 1, wait_s: 30 }),
      sh(`${status} http://localhost:81`),
    ]);
    assert.match(`${results[0]}\n${results[1]}`, /^403/m);
    assert.match(results[2], /^403/);
    await editor.setMode("review");
    assert.match((await editor.run([sh(`${status} http://site.test`)])).at(-1), /^403/);
    await editor.setMode("ask");
    await editor.prompt("/permissions web blocked");
    assert.match((await editor.run([sh(`${status} http://site.test`)])).at(-1), /^403/);
    assert.deepEqual(editor.asked, []);
  },
);
