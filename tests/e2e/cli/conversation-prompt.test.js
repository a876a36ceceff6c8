// Writing a message in a conversation: editing, pasting, history and completion.
import assert from "node:assert/strict";
import fs from "node:fs";
import { stdio } from "../support/mcp.js";
import { IDLE, Tmux } from "../support/tmux.js";
import { DONE, scenario, until, write } from "../support/world.js";

/** Presses Enter, and returns the message that the model gets. */
async function submit(world, tmux) {
  const text = `Reply ${world.model.requests.length}.`;
  world.model.script = [{ text }];
  await tmux.press("Enter");
  await tmux.expect(text, IDLE);
  return world.lastMessage();
}

const typed = (text) => new RegExp(`\n> ${text}\n {2}\\w+ mode.*$`);

scenario("a message is edited with Emacs keys, over several lines", async (world) => {
  const tmux = await Tmux.converse(world, "LANG=C galley");
  await tmux.type("wörld 日本x junk");
  await tmux.press("C-w", "BSpace", "BSpace", "C-a");
  await tmux.type("héllo ");
  await tmux.press("End", "C-j");
  await tmux.type("second\\\rthird");
  await tmux.press("Up", "End");
  await tmux.type("!");
  await tmux.expect(typed("héllo wörld 日本\n  second!\n  third"));
  assert.match(await submit(world, tmux), /héllo wörld 日本\nsecond!\nthird$/);
});

scenario("~/.editrc gives vi keys, and Ctrl-G an editor", async (world) => {
  world.write("~/.editrc", "bind -v\n");
  const tmux = await Tmux.converse(world, "EDITOR='sed -i s/two/2/' galley");
  world.model.script = [{ text: "Thinking", hangAfter: 2 }];
  await tmux.send("go");
  await until(() => world.model.requests.length === 1);
  await tmux.type("one two\x1B0dwA three");
  await tmux.expect(typed("two three"));
  await tmux.press("C-g");
  assert.doesNotMatch(await tmux.expect(typed("2 three")), /Stopp/, "Escape only edits");
});

scenario("a paste is one message, whatever it holds", async (world) => {
  const lines = Array.from({ length: 2000 }, (_, at) => `\tline ${at}`);
  const tmux = await Tmux.converse(world);
  await tmux.paste(`see\r\n/land\n!touch ran\n${lines.join("\n")}\n`);
  await tmux.expect("line 1999", "lines in all");
  assert.equal(world.model.requests.length, 0);
  assert.ok((await submit(world, tmux)).endsWith(`/land\n!touch ran\n${lines.join("\n")}`));
  assert.deepEqual([world.model.requests.length, world.exists("ran")], [1, false]);
});

scenario("the history outlasts the conversation, less what is private", async (world) => {
  const secret = "Zq8vT2mXw5Lr9KdB3nYc";
  world.commit({ ".gitignore": ".env\n", ".env": `API_TOKEN=${secret}\n` });
  const tmux = await Tmux.converse(world);
  for (const message of ["fix the parser", "add a test", " off the record", `use ${secret}`]) {
    await tmux.type(message);
    await submit(world, tmux);
  }
  await tmux.leave();
  await tmux.send("galley");
  await tmux.expect(IDLE);
  await tmux.type("begun");
  await tmux.press("Up");
  await tmux.expect(typed("add a test"));
  await tmux.press("Down");
  await tmux.expect(typed("begun"));
  await tmux.press("C-u", "C-r");
  await tmux.type("PARS\r");
  await tmux.expect(typed("fix the parser"));
  const [file] = fs.readdirSync(world.path("~/.local/state/galley/history"));
  assert.equal(world.mode(`~/.local/state/galley/history/${file}`), 0o600);
});

scenario("Tab completes commands, and Shift-Tab never reaches bypass", async (world) => {
  world.write(".galley/commands/greet.md", "---\ndescription: Say hello\n---\nGreet $ARGUMENTS");
  const tmux = await Tmux.converse(world);
  await tmux.type("/gr");
  await tmux.expect(/› \/greet +Say hello/);
  await tmux.type("\tAda");
  assert.match(await submit(world, tmux), /Greet Ada/);
  for (const mode of ["draft", "plan", "ask"]) {
    await tmux.press("BTab");
    await tmux.expect(new RegExp(`\n {2}${mode} mode.*$`));
  }
});

scenario("the prompt of an MCP server that connects late completes", async (world) => {
  world.configure(stdio(world, "s", { env: { QUIRK: "library", GATE: world.path("~/gate") } }));
  const tmux = await Tmux.converse(world);
  await tmux.type("/s:");
  world.write("~/gate", "");
  await tmux.expect(/› \/s:review +Review a change/);
  await tmux.type("\t12");
  assert.match(await submit(world, tmux), /\{"number":"12"\}/);
});

scenario("an @file completes, and is sent as the draft has it", async (world) => {
  world.commit({ ".gitignore": "*.log\n", "src/my notes.txt": "old words\n", "notes.log": "" });
  world.write("~/private.txt", "private words\n");
  fs.symlinkSync(world.path("~/private.txt"), world.path("link.txt"));
  world.model.script = [write("src/new.txt", "drafted words\n"), DONE];
  const tmux = await Tmux.converse(world);
  await tmux.send("go");
  await tmux.expect("Done.", IDLE);
  await tmux.type("read @notes");
  assert.doesNotMatch(await tmux.expect("› src/my notes.txt"), /notes\.log/);
  await tmux.type("\tand @new");
  await tmux.expect("› src/new.txt");
  await tmux.type("\t@link.txt, with @property");
  const message = await submit(world, tmux);
  assert.match(message, /read @"src\/my notes.txt" and @src\/new.txt @link.txt, with @property/);
  assert.match(message, /old words[^]*drafted words/);
  assert.doesNotMatch(message, /private words/);
  await tmux.expect("Attached src/new.txt: 1 line", "Not attached, link.txt");
});

scenario("an @file that a rule denies is neither suggested nor sent", async (world) => {
  world.configure('[permissions]\ndeny = ["file_read(*.pem)"]\n');
  world.commit({ "key.pem": "closed words\n", "key.txt": "open words\n" });
  fs.symlinkSync("key.pem", world.path("link"));
  const tmux = await Tmux.converse(world);
  await tmux.type("see @key");
  assert.doesNotMatch(await tmux.expect("› key.txt"), /key\.pem/);
  await tmux.type("\t@key.pem ");
  assert.doesNotMatch(await submit(world, tmux), /closed words/);
  await tmux.expect("Attached key.txt", "Not attached, key.pem: a rule denies reading it");
  await tmux.type("and @link ");
  assert.doesNotMatch(await submit(world, tmux), /closed words/);
});

scenario("the prompt is drawn once after the window has changed", async (world) => {
  const tmux = await Tmux.converse(world);
  await tmux.type(`start ${"word ".repeat(20)}end`);
  await tmux.expect("end");
  await tmux.command("resize-window", "-x", "30", "-y", "24");
  await tmux.type("!");
  await tmux.expect(/> start( word){4}\n[^]*end!/);
  await until(async () => (await tmux.text()).match(/> start/g).length === 1);
});
