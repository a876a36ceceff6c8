// `galley` with no arguments, as its user sees it in tmux: turns, questions, reviews and sessions.
import assert from "node:assert/strict";
import { gate, openGate } from "../support/gates.js";
import { Terminal } from "../support/terminal.js";
import { IDLE, SHELL_PROMPT, Tmux } from "../support/tmux.js";
import { DONE, after, call, edit, read, scenario, sh, until, write } from "../support/world.js";

const DRAFT = "galley --mode draft";
const NEVER = { text: "Thinking", hangAfter: 2 };

scenario("changes pile up over turns, and one review lands or rejects them", async (world) => {
  world.commit({ "a.txt": "one\n" });
  const tmux = await Tmux.converse(world, DRAFT);
  world.model.script = [read("a.txt"), edit("a.txt", "one", "two"), { text: "Edited." }];
  await tmux.send("edit it");
  await tmux.expect("Edited.", "/changes reviews", /draft mode · 1 change to review/, IDLE);
  world.model.script = [sh("echo new >b.txt"), { text: "Added." }];
  await tmux.send("add one");
  await tmux.expect("Added.", "2 changes to review", IDLE);
  await tmux.send("/diff");
  await tmux.expect("-one", "+two", "+new", IDLE);
  assert.deepEqual([world.read("a.txt"), world.exists("b.txt")], ["one\n", false]);

  world.model.script = [{ text: "Understood." }];
  await tmux.send("/changes");
  await tmux.answer("Accept?", "y");
  await tmux.expect("2 of 2");
  await tmux.answer("Accept?", "call it c.txt");
  await tmux.expect("Understood.", IDLE);
  assert.match(world.lastRequest(), /call it c\.txt/);
  assert.deepEqual([world.read("a.txt"), world.exists("b.txt")], ["two\n", false]);

  await tmux.send("/undo");
  await tmux.expect(/1 change to review.*$/, IDLE);
  assert.equal(world.read("a.txt"), "one\n");
  await tmux.send("/land");
  await tmux.expect(/> \/land\n\nLanded 1 change/, IDLE);
  assert.equal(world.read("a.txt"), "two\n");
  await tmux.send("/undo");
  await tmux.expect(/1 change to review.*$/, IDLE);
  await world.galley("land");
  await tmux.expect("From another terminal: Landed 1 change.", /\n {2}draft mode · scripted$/);
});

scenario("a reply is rendered as Markdown, and cannot control the terminal", async (world) => {
  const text = [
    "# Plan\n\nUse **bold** and `code`, see [docs](https://example.invalid/d).",
    "__init__.py, __name__, a*b*c, x***y***z, **yes**/**no**, *so*.",
    "- first\n- second\n  1. inner",
    "| Name | Count |\n|---|--:|\n| 日本 | 7 |",
    "```c\nint *a, **b;\n```",
    "\x1B]0;title\x07 &#27;[2J end",
  ].join("\n\n");
  world.model.script = [{ text }];
  const tmux = await Tmux.converse(world);
  await tmux.send("go");
  await tmux.expect(
    "\nPlan\n\nUse bold and code, see docs (https://example.invalid/d).\n",
    "\n__init__.py, __name__, a*b*c, x***y***z, yes/no, so.\n",
    "\n• first\n• second\n  1. inner\n",
    /\nName │ Count\n─+┼─+\n日本 │ {5}7\n/,
    "\nint *a, **b;\n",
    "[2J end",
    IDLE,
  );
  assert.ok((await tmux.text("-e")).includes("\x1B[1mbold"));
  assert.ok(!tmux.raw.includes("\x1B]0;title") && !tmux.raw.includes("\x1B[2J"));
});

scenario("a long reply reaches the scrollback whole, and once", async (world) => {
  const items = Array.from({ length: 60 }, (_, at) => `item ${at}`);
  world.model.script = [{ text: `${items.map((item) => `- ${item}\n`).join("")}\nThe end.` }];
  const tmux = await Tmux.converse(world, "galley", { columns: 40, rows: 10 });
  await tmux.send("go");
  assert.deepEqual((await tmux.expect("The end.", IDLE)).match(/item \d+/g), items);
});

scenario("while a command runs, its output shows and the user can act", async (world) => {
  world.model.script = [sh(`seq 100; ${gate()}`), DONE];
  const tmux = await Tmux.converse(world, DRAFT);
  await tmux.send("go");
  await tmux.expect(
    /│ 6\n {2}│ … 85 lines left out\n[^]*│ 100\n {2}│ at gate/,
    /Working \d+s · esc stops/,
  );
  await tmux.send("/mode ask");
  await tmux.expect(/\n {2}ask mode/);
  await tmux.send("and be brief");
  await tmux.expect("Queued: and be brief");
  await tmux.type("unsent");
  openGate(world);
  await tmux.expect("lines left out", "Done.", /\n\n> unsent\n/);
  assert.match(world.lastRequest(), /and be brief/);
  assert.doesNotMatch(world.lastRequest(), /\/mode|unsent/);
});

scenario("Escape and Ctrl-C stop a turn, and what was queued comes back", async (world) => {
  const tmux = await Tmux.converse(world);
  world.model.script = [NEVER, NEVER];
  await tmux.send("first");
  await until(() => world.model.requests.length === 1);
  await tmux.send("later");
  await tmux.expect("Queued: later");
  await tmux.press("Escape");
  await tmux.expect("Stopped.", /\n\n> later\n/);
  await tmux.press("Enter");
  await until(() => world.model.requests.length === 2);
  await tmux.press("C-c");
  await tmux.expect(/Stopped\.[^]*Stopped\./, IDLE);
});

scenario("a question leaves a half-written message alone", async (world) => {
  const tmux = await Tmux.converse(world);
  const hasTyped = () => tmux.expect("> half a thought");
  world.model.script = [after(hasTyped, sh("echo $((6 * 7))")), DONE];
  await tmux.type("go\rhalf a thought");
  await tmux.expect("A question waits. Send your message, or press Tab.");
  await tmux.press("Tab");
  await tmux.answer("Run it?", "y");
  await tmux.expect("│ 42", "Done.", /\n\n> half a thought\n/);
});

scenario("the model's question takes a number, words or a skip", async (world) => {
  const ask = (question) => call("ask_user", { question, choices: ["SQLite", "Postgres"] });
  world.model.script = [ask("Which store?"), ask("For tests?"), ask("Sure?"), DONE];
  const tmux = await Tmux.converse(world);
  await tmux.send("go");
  for (const [question, answer] of [
    ["Which store?", "2"],
    ["For tests?", "in memory"],
    ["Sure?", ""],
  ]) {
    await tmux.expect(`\n${question}\n  1. SQLite\n  2. Postgres\n`);
    await tmux.answer("Your answer:", answer);
  }
  await tmux.expect("Done.", IDLE);
  assert.match(world.results().join("\n"), /answers: Postgres\n.*answers: in memory\n.*skipped/);
});

scenario("galley run asks the model's question too, and --json reports it", async (world) => {
  const ask = call("ask_user", { question: "Which?", choices: ["a", "b"] });
  world.model.script = [ask, DONE];
  const terminal = new Terminal(world, "run", "go");
  await terminal.answer("Your answer: ", "1\n");
  assert.equal(await terminal.exit(), 0);
  assert.deepEqual(world.results(), ["The user answers: a"]);

  assert.match((await world.run([ask]))[0], /Nobody can answer/);
  const event = (wanted) => world.events.find(({ type }) => type === wanted);
  const expected = { type: "question", id: event("call").id, text: "Which?", choices: ["a", "b"] };
  assert.deepEqual(event("question"), expected);
});

scenario("a wrong command and a failed request lose nothing", async (world) => {
  const tmux = await Tmux.converse(world);
  await tmux.send("/lnad now");
  await tmux.expect("Did you mean /land?", IDLE);
  await tmux.send("/help");
  await tmux.expect("/rewind", "/new", "Shift-Tab", IDLE);
  assert.equal(world.model.requests.length, 0);

  world.model.script = [{ status: 400, body: { error: { message: "out of credit" } } }, DONE];
  await tmux.send("go");
  await tmux.expect("out of credit", "/retry asks again", IDLE);
  await tmux.leave();
  await tmux.clear();
  await tmux.send("galley -c");
  await tmux.expect("This turn did not finish", IDLE);
  await tmux.send("/retry");
  await tmux.expect("Done.", IDLE);
  assert.deepEqual(world.model.requests[1].messages, world.model.requests[0].messages);
});

scenario("a message that reached no model comes back to the prompt", async (world) => {
  delete world.env.GALLEY_MODEL;
  const tmux = await Tmux.converse(world);
  await tmux.send("a long thought");
  await tmux.expect(/> a long thought\n\n\w[^]*\n\n> a long thought\n {2}ask mode$/);
});

scenario("-c resumes with the draft, and /new starts afresh", async (world) => {
  world.model.script = [write("a.txt", "a\n"), { text: "Wrote **it**." }, DONE, DONE];
  const tmux = await Tmux.converse(world, DRAFT);
  await tmux.send("first task");
  await tmux.expect("Wrote it.", IDLE);
  assert.match(await tmux.leave(), /galley -c goes on/);
  await tmux.clear();

  await tmux.send("galley -c");
  await tmux.expect("> first task", "Wrote it.", "draft mode · 1 change to review", IDLE);
  await tmux.send("second task");
  await tmux.expect("Done.", IDLE);
  assert.match(world.lastRequest(), /first task/);

  await tmux.send("/new");
  const [, id] = /galley\s+--session\s+(\w+)/.exec(await tmux.expect(/\n {2}draft mode$/));
  await tmux.send("third task");
  await tmux.expect(/third task[^]*Done\./, IDLE);
  assert.doesNotMatch(world.lastRequest(), /first task/);
  assert.match((await world.galley("diff", "--session", id)).stdout, /a\.txt/);
});

scenario("a user who is elsewhere is notified, and no other", async (world) => {
  const [FOCUS_IN, FOCUS_OUT] = ["\x1B[I", "\x1B[O"];
  const NOTIFICATION = /(?<=\]99;;Galley: )[\w ]+/g;
  world.model.script = [{ text: "One." }, sh("true"), { text: "Two." }];
  const terminal = await Tmux.converse(world, "TMUX= TERM=xterm-kitty galley");
  await terminal.type(`${FOCUS_IN}first\r`);
  await terminal.expect("One.", IDLE);
  await terminal.type(`second\r${FOCUS_OUT}`);
  await terminal.expect("Run it?");
  await terminal.type(`y\r${FOCUS_OUT}`);
  await until(() => terminal.raw.includes("The turn has ended"));
  assert.deepEqual(terminal.raw.match(NOTIFICATION), ["A question waits", "The turn has ended"]);
});

scenario("terminal.notifications turns the bell off", async (world) => {
  world.model.script = [DONE, DONE];
  for (const notifies of [true, false]) {
    const tmux = await Tmux.converse(world, `galley --set terminal.notifications=${notifies}`);
    await tmux.type("go\r\x1B[O");
    await tmux.expect("Done.", IDLE);
    await tmux.leave();
    await until(() => tmux.raw.includes("goes on with this conversation"));
    assert.equal(tmux.raw.includes("\x07"), notifies);
  }
});

scenario("a warning in the log is printed above the prompt", async (world) => {
  world.commit({ ".gitignore": "*.log\n" });
  world.write("~/bin/git", "#!/bin/sh\nexit 1\n");
  world.sh("chmod +x ~/bin/git");
  world.model.script = [write("a.txt", "a\n"), DONE];
  const tmux = await Tmux.converse(world, "PATH=~/bin:$PATH galley");
  await tmux.send("go");
  const text = await tmux.expect(/^galley: .*git/m, "Done.", IDLE);
  assert.doesNotMatch(text, /Working/);
});

scenario("the terminal is given back on Ctrl-Z, on leaving and on a signal", async (world) => {
  const tmux = await Tmux.start(world);
  await tmux.send("stty -g >~/before; galley");
  await tmux.expect(IDLE);
  await tmux.type("kept");
  await tmux.press("C-z");
  await tmux.expect("Stopped", SHELL_PROMPT);
  await tmux.send("jobs -p >~/pid; fg; echo status $? $(stty -g | cmp - ~/before && echo same)");
  await tmux.expect(/> kept\n.*$/);
  process.kill(Number(world.read("~/pid")), "SIGTERM");
  await tmux.expect("status 130 same");
  await tmux.send("galley; echo status $? $(stty -g | cmp - ~/before && echo same)");
  await tmux.expect(IDLE);
  await tmux.send("/quit");
  await tmux.expect("status 0 same");
  assert.deepEqual(await world.sessions(), [], "a conversation with no message is not stored");
});

scenario("a dumb terminal gets a plain conversation, and a script gets an error", async (world) => {
  world.env.TERM = "dumb";
  world.model.script = [write("a.txt", "a\n"), DONE];
  const terminal = new Terminal(world);
  await terminal.answer("ask> ", "write it\n");
  await terminal.answer("ask, 1 change> ", "/land\n");
  await terminal.answer("ask> ", "\x04");
  assert.equal(await terminal.exit(), 0);
  assert.equal(world.read("a.txt"), "a\n");
  assert.ok(!terminal.raw.includes("\x1B"));

  const { status, stderr } = await world.attempt();
  assert.equal(status, 2);
  assert.match(stderr, /needs a terminal/);
});
