// Typing, double presses and a Vim user's habits decide nothing unseen.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { DONE, call, edit, journey, numbered, sh, write } from "./support/neovim.js";

/** Longer than any test, so that no result depends on the machine's speed. */
const NEVER = { decision_delay: 3_600_000 };
const TOO_SOON = "That key came too soon";

journey("typing in the prompt never answers a question", async (world, start) => {
  const nvim = await start();
  world.model.script = [sh("touch made"), DONE];
  await nvim.keys(":Galley<CR>go<CR>");
  await nvim.sees("Run this command?");
  await nvim.keys("also<Tab>please");
  await nvim.has("getline(1)", "also\tplease");
  await nvim.sees("A question waits: <Esc><Tab>");
  await nvim.keys("<CR>");
  await nvim.sees("Queued. A question waits for your answer");

  await nvim.configure(NEVER);
  for (const word of ["please", "instead"]) {
    await nvim.keys(`<Tab>${word}`);
    await nvim.has("[bufname(), getline(1)]", ["galley://prompt", word]);
    await nvim.keys("<C-u>");
  }
  await nvim.keys("<Tab>jpa<CR>");
  await nvim.sees(TOO_SOON);
  assert.deepEqual([world.model.requests.length, world.exists(".galley")], [1, false]);
});

journey("text from before the model's question is not its answer", async (world, start) => {
  const nvim = await start();
  const ask = held(call("ask_user", { question: "Which store?" }));
  world.model.script = [ask, DONE];
  await nvim.keys(":Galley<CR>go<CR>");
  await nvim.until(() => world.model.requests.length === 1);
  await nvim.keys("and use tabs");
  await nvim.sees("and use tabs");
  ask.release();
  await nvim.sees("The agent asks");
  await nvim.keys("<CR>");
  await nvim.sees("Queued. A question waits");
  const answer = "The one that the rest of the service has, unless it cannot do this at all";
  await nvim.turn([DONE], () => nvim.keys(`${answer}<CR>`));
  assert.deepEqual(world.results(), [`The user answers: ${answer}`]);
  await nvim.sees(/You: The one that[^]*at all/);
});

journey("a second press does not answer the next question", async (world, start) => {
  const nvim = await start();
  world.model.script = [sh("echo one"), sh("echo two"), DONE];
  await nvim.command("Galley ask go");
  await nvim.answer(/^echo one/m, "");
  await nvim.configure(NEVER);
  await nvim.keys("<CR>");
  await nvim.answer(/^echo two/m, "<CR>");
  await nvim.sees(TOO_SOON);
  assert.equal(world.model.requests.length, 2);
});

journey("a second press does not decide the next row", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("a", "a\n"), write("b", "b\n")]);
  await nvim.review("Create a");
  await nvim.configure(NEVER);
  await nvim.keys("<C-w>ka");
  await nvim.sees("Create b");
  await nvim.keys("a");
  await nvim.sees(TOO_SOON);
  assert.deepEqual([world.exists("a"), world.exists("b")], [true, false]);
});

journey("a Vim user's habits in a proposal ask first, and do and dp work", async (world, start) => {
  const text = numbered(30);
  world.write("f", text);
  const nvim = await start({ columns: 140 });
  await nvim.run([1, 10, 20, 30].map((at) => edit("f", `line ${at}\n`, `new ${at}\n`)));
  await nvim.review("hunk 1/4");
  for (const [keys, question] of [
    ["<C-a>", "Accept 1 change?"],
    ["A  # note", "Accept all of f?"],
    ["Rtext", "Reject all of f?"],
    ["ggVGr", "Reject the chosen lines of 4 hunks?"],
  ]) {
    await nvim.keys(keys);
    await nvim.sees(question);
    await nvim.keys("<CR>");
  }
  await nvim.keys("ggvawy");
  await nvim.has("getreg()", "new ");
  await nvim.sees("hunk 1/4");
  assert.equal(world.read("f"), text);

  await nvim.keys("dp");
  await nvim.sees("hunk 1/3");
  await nvim.keys("do");
  await nvim.sees("hunk 1/2");
  await nvim.keys("<C-w>hdo");
  await nvim.lands("f", text.replace("line 1\n", "new 1\n").replace("line 20", "new 20"));
});

journey("u undoes an edit, and asks before a landing that is off screen", async (world, start) => {
  world.write("b", numbered(20));
  const nvim = await start();
  await nvim.run([write("a", "a\n"), edit("b", "line 1\n", "one\n"), edit("b", "line 20", "end")]);
  await nvim.review("Create a");
  await nvim.confirm("A");
  await nvim.sees("hunk 1/2");
  await nvim.keys("eA typed<Esc>:w<CR>");
  await nvim.has("[getline(1), &modifiable, &buftype]", ["one typed", 0, "nofile"]);
  await nvim.keys("u");
  await nvim.has("getline(1)", "one");
  await nvim.sees("Undid your edit");
  await nvim.keys("<C-r>");
  await nvim.has("getline(1)", "one typed");
  await nvim.sees("Redid your edit");

  await nvim.keys("a");
  await nvim.sees(/hunk 1\/1[^]*Landed/);
  await nvim.keys("u");
  await nvim.sees(/hunk \d\/2[^]*waits for review again/);
  assert.equal(world.read("b"), numbered(20));
  await nvim.keys("u");
  await nvim.sees("Undid your edit");
  assert.ok(world.exists("a"));
  await nvim.confirm("u", "Undo the landing in a?");
  await nvim.sees(/Create a[^]*waits for review again/);
  await nvim.keys("<C-r>");
  await nvim.lands("a", "a\n");
});

journey("typing that runs on into the review stays in the prompt", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("a", "a\n")]);
  await nvim.configure(NEVER);
  await nvim.keys(":Galley<CR><Tab>do more");
  await nvim.has("[bufname(), getline(1), tabpagenr('$')]", ["galley://prompt", "do more", 2]);
});
