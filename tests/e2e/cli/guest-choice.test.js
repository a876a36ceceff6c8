// How a user reaches a guest. With no model, Galley dials well-known ports, so this is private.
import "../support/network.js";
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { guestSettings, script } from "../support/fake-guest.js";
import { Terminal } from "../support/terminal.js";
import { IDLE, Tmux } from "../support/tmux.js";
import { scenario } from "../support/world.js";

const GUESTS = `${guestSettings("fake")}title = "Fake Agent"
[agents.codex]
command = ["no-such-program"]
`;
const ZED = { clientCapabilities: { auth: { terminal: true } } };

const withoutModel = (name, body) =>
  scenario(name, (world) => {
    delete world.env.GALLEY_BASE_URL;
    delete world.env.GALLEY_MODEL;
    world.configure(GUESTS);
    return body(world);
  });

withoutModel("--agent runs a guest with its own model, or says why not", async (world) => {
  const task = `go\n${script({ report: true })}`;
  const { stdout } = await world.galley("run", "--agent", "fake", "--model", "large", task);
  assert.match(stdout, /Fake Agent \(large\) · ask mode[^]*"model":"large"/);

  const unknown = await world.attempt("run", "--agent", "fak", "go");
  assert.equal(unknown.status, 1);
  assert.match(unknown.stderr, /There is no agent "fak"\. Use one of .*fake/);
  const missing = await world.attempt("run", "--agent", "codex", "go");
  assert.equal(missing.status, 1);
  assert.match(missing.stderr, /Codex is not installed\. \S/);
  assert.equal((await world.sessions()).length, 1);

  const completed = await world.galley("__complete", "run", "--agent", "f");
  assert.equal(completed.stdout, "fake\tFake Agent\n");
  for (const listing of [await world.galley("models"), await world.galley("run", "/model")])
    assert.match(listing.stdout, /agent:fake +Fake Agent\n[^]*agent:codex +Codex\. Not installed/);
});

withoutModel("a user with no model is led to a guest, and then needs none", async (world) => {
  assert.match((await world.attempt("run", "go")).stderr, /Fake Agent: `galley --agent fake`/);
  const editor = await Editor.start(world, ZED);
  await assert.rejects(editor.newSession(), { code: -32000, message: /You can use .*Fake Agent/ });
  await (await Editor.start(world, { ...ZED, args: ["--agent", "fake"] })).newSession();

  const terminal = new Terminal(world, "setup");
  const menu = await terminal.expect("A number from");
  await terminal.answer(": ", `${menu.match(/(\d+)\. Fake Agent/)[1]}\n`);
  assert.equal(await terminal.exit(), 0);
  assert.match(world.read("~/.config/galley/config.toml"), /\[model\]\nname = "agent:fake"\n/);

  assert.match((await world.galley("run", "hello")).stdout, /Heard: [^]*hello/);
  assert.match((await world.attempt("doctor")).stdout, /^model +ok\s+Fake Agent$/m);
  const { configOptions } = await editor.newSession();
  const { currentValue, options } = configOptions.find(({ id }) => id === "model");
  assert.equal(currentValue, "agent:fake");
  const nameOf = (choice) => options.find(({ value }) => value === choice).name;
  assert.equal(nameOf("agent:fake"), "Fake Agent");
  assert.equal(nameOf("agent:codex"), "Codex (not installed)");
});

withoutModel("a conversation completes a guest, its options and its commands", async (world) => {
  const tmux = await Tmux.converse(world);
  await tmux.type("/model fa");
  await tmux.expect(/agent:fake +Fake Agent/);
  await tmux.press("Tab", "Enter");
  await tmux.expect("ask mode · Fake Agent", IDLE);
  await tmux.send("/agent");
  await tmux.expect(/mode VALUE\):\n\* careful\s+bold/, IDLE);
  await tmux.type("/agent mode b");
  await tmux.press("Tab", "Enter");
  await tmux.expect("The agent's mode is now bold.", IDLE);
  await tmux.send(script({ report: true }));
  await tmux.expect(/b\s*o\s*l\s*d\s*"/, IDLE);
  await tmux.type("/hell");
  await tmux.expect("Its own hello");
});
