// Commands in a conversation at awkward moments: pasted, queued, at a question, beside a command.
import assert from "node:assert/strict";
import { gate, openGate } from "../support/gates.js";
import { Terminal } from "../support/terminal.js";
import { IDLE, SHELL_PROMPT, Tmux } from "../support/tmux.js";
import { DONE, call, scenario, sh, until, write } from "../support/world.js";

const DRAFT = "galley --mode draft";
const NEVER = { text: "Thinking", hangAfter: 2 };

scenario("/land leaves out the unfinished work of a running command", async (world) => {
  world.commit({ "a.txt": "old\n" });
  const command = `(echo half; (${gate()}) >&2; echo rest) >a.txt`;
  world.model.script = [write("one.txt", "1\n"), sh(command), DONE];
  const tmux = await Tmux.converse(world, DRAFT);
  await tmux.send("go");
  await tmux.expect("│ at gate");
  await tmux.send("/land");
  await tmux.expect("Landed 1 change", "The running command's changes are left out.");
  assert.match((await world.attempt("land")).stderr, /unfinished work of a running command/);
  await tmux.send("/land");
  await tmux.expect("Nothing has landed");
  assert.deepEqual([world.read("one.txt"), world.read("a.txt")], ["1\n", "old\n"]);
  openGate(world);
  await tmux.expect("Done.", IDLE);
  await tmux.send("/land");
  await tmux.expect(/Done\.[^]*Landed 1 change/, IDLE);
  assert.equal(world.read("a.txt"), "half\nrest\n");
});

scenario("only a ! that was typed runs, and several lines need braces", async (world) => {
  world.model.script = [{ text: "One." }, { text: "Two." }];
  const tmux = await Tmux.converse(world);
  await tmux.paste("!touch pasted");
  await tmux.expect("\n> !touch pasted");
  await tmux.press("Enter");
  await tmux.expect("One.", IDLE);
  assert.match(world.lastMessage(), /!touch pasted$/);
  await tmux.press("Up", "Enter");
  await tmux.expect("Two.", IDLE);

  await tmux.type("!");
  await tmux.paste("touch first\ntouch second");
  await tmux.expect("shell> !touch first", "with no sandbox");
  await tmux.press("Enter");
  await tmux.expect("Nothing has run", IDLE);
  assert.deepEqual([world.exists("pasted"), world.exists("first")], [false, false]);
  await tmux.send("!{\ntouch first\necho $((6 * 7))\n}");
  await tmux.expect("│ 42", IDLE);
  assert.ok(world.exists("first"));
});

scenario("stopping or leaving names what was queued, and joins no command", async (world) => {
  world.model.script = [NEVER, NEVER];
  const tmux = await Tmux.converse(world);
  await tmux.send("/changes then add a test");
  await tmux.expect("Write /changes alone.", IDLE);
  await tmux.send("go");
  await until(() => world.model.requests.length === 1);
  await tmux.send("!true\r/changes\rtouch it up");
  await tmux.expect("Queued: touch it up");
  await tmux.press("Escape");
  await tmux.expect("Not sent: !true", "Not sent: /changes", /\n\n> touch it up\n {2}ask/);
  await tmux.press("Enter");
  await until(() => world.model.requests.length === 2);
  await tmux.send("last words");
  await tmux.expect("Queued: last words");
  assert.match(await tmux.leave(), /Not sent: last words/);
  assert.match(world.sh("cat ~/.local/state/galley/history/*"), /last words/);
});

scenario("a command at a question is never its answer", async (world) => {
  const ask = call("ask_user", { question: "Which store?" });
  world.model.script = [sh("echo new >a.txt"), ask, DONE];
  const tmux = await Tmux.converse(world);
  await tmux.send("go");
  await tmux.answer("Run it?", "/mode draft");
  await tmux.expect("The mode is now draft");
  await tmux.answer("Run it?", "y");
  await tmux.answer("Your answer:", "/diff");
  await tmux.expect("+new");
  await tmux.answer("Your answer:", "/bogus");
  await tmux.expect("/bogus does not work at this question");
  await tmux.answer("Your answer:", "/tmp/store");
  assert.equal((await tmux.expect("Done.", IDLE)).match(/Which store/g).length, 1);
  assert.match(world.results()[1], /^The user answers: \/tmp\/store$/m);

  await tmux.send("/changes");
  await tmux.answer("Accept?", "/land");
  await tmux.expect("/land does not work during a review");
  await tmux.answer("Accept?", "/quit");
  await tmux.expect(SHELL_PROMPT);
  assert.equal(world.exists("a.txt"), false);

  const review = new Terminal(world, "land", "-p");
  await review.answer("Accept?", "/land\n");
  await review.answer("does not work at this question", "y\n");
  assert.equal(await review.exit(), 0);
  assert.equal(world.read("a.txt"), "new\n");
});

scenario("Shift-Tab just before leaving is saved, and /new stays in scratch", async (world) => {
  world.model.script = [DONE, sh("pwd"), { text: "There." }];
  const tmux = await Tmux.converse(world, "galley --scratch", { columns: 200 });
  await tmux.send("go");
  const [, folder] = /Galley \S+ in (\S+)/.exec(await tmux.expect("Done.", IDLE));
  await tmux.press("BTab", "C-d");
  const [resume] = /galley --session \w+/.exec(await tmux.expect(SHELL_PROMPT));
  await tmux.clear();
  await tmux.send(resume);
  await tmux.expect(/\n {2}draft mode.*$/);
  await tmux.send("/new");
  await tmux.expect("This is a new conversation.", IDLE);
  await tmux.send("where");
  await tmux.expect("There.", IDLE);
  assert.equal(world.results()[0].split("\n")[0], folder);
});
