// The model's questions, the open file, ports, notifications and mistyped commands.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { AUTO, DONE, call, journey, sh, until, write, writeScript } from "./support/neovim.js";

const ask = (...choices) => call("ask_user", { question: "Which store?", choices });

journey(
  "the model's question is answered by key, in words, or not at all",
  async (world, start) => {
    const nvim = await start();
    world.model.script = [ask("SQLite", "Postgres"), ask("Redis"), ask("Files"), ask("Tape"), DONE];
    await nvim.command("Galley ask go");
    await nvim.answer(/The agent asks.*\nWhich store\? *\n +1 +SQLite *\n +2 +Postgres/, "2");
    await nvim.answer(/1 +Redis/, "<CR>Memory<CR>");
    await nvim.answer(/1 +Files/, "r");
    await nvim.sees(/1 +Tape/);
    await nvim.command("Galley chat");
    await nvim.sees("Type your answer");
    await nvim.keys("Paper<CR>");
    await nvim.has("g:turns", 1);
    assert.match(world.results().join("\n"), /: Postgres\n.*: Memory\n.*skipped.*\n.*: Paper$/);
  },
);

journey("the open file and selection go with a message, unless left out", async (world, start) => {
  world.write("open.txt", "one\ntwo words\nthree\n");
  const nvim = await start({ files: ["open.txt"] });
  await nvim.command("Galley chat");
  await nvim.sees("with open.txt (<S-Tab> omits)");
  await nvim.keys("<Esc><C-w>tjwvj$<Esc>");
  await nvim.command("Galley chat");
  await nvim.sees("with open.txt:2-3 (");
  await nvim.turn([DONE], () => nvim.keys("explain<CR>"));
  assert.match(world.lastMessage(), /open\.txt[^]*\nwords\nthree/);
  await nvim.reads("> explain  with open.txt:2-3");

  await nvim.keys("<S-Tab>");
  await nvim.sees("without open.txt:2-3");
  await nvim.keys("<Esc><C-w>tggVy");
  await nvim.command("Galley chat");
  await nvim.sees("without open.txt:1 ");
  await nvim.turn([DONE], () => nvim.keys("again<CR>"));
  assert.doesNotMatch(world.lastMessage(), /open\.txt/);
});

journey("a dev server's port is offered, and opened in the browser", async (world, start) => {
  world.configure(AUTO);
  world.write("page", "in the sandbox\n");
  const browser = writeScript(world, "~/bin/xdg-open", 'echo "$1" > ~/new; mv ~/new ~/opened');
  world.env.PATH = `${browser.replace(/\/xdg-open$/, "")}:${world.env.PATH}`;
  const nvim = await start();
  await nvim.run([sh("python3 -m http.server 0 --bind 127.0.0.1", { background: true })]);
  await nvim.sees(/Port \d+ is open\. :Galley open/);
  await nvim.sees(/1 task · :\d/);
  await nvim.command("Galley open");
  await nvim.until(() => world.exists("~/opened"));
  const url = world.read("~/opened").trim();
  assert.equal(await (await fetch(`${url}/page`)).text(), "in the sandbox\n");
  await nvim.reads(`is at ${url}`);
});

journey("a user who is elsewhere is notified, unless they opt out", async (world, start) => {
  const nvim = await start();
  const hidden = held(ask("SQLite"));
  world.model.script = [hidden, DONE];
  await nvim.command("Galley ask go");
  await until(() => world.model.requests.length === 1);
  await nvim.command("tabnew");
  await nvim.has("tabpagenr()", 2);
  hidden.release();
  await nvim.answer("A question waits", "1");
  await nvim.sees("Galley: Done.");

  await nvim.command("tabclose");
  await nvim.run([]);
  await nvim.loseFocus();
  await nvim.run([]);
  await nvim.until(async () => (await nvim.desktopNotifications()).length > 0);

  await nvim.configure({ notifications: false });
  await nvim.run([]);
  await nvim.configure({ notifications: true });
  await nvim.run([write("f", "x\n")]);
  await nvim.until(async () => (await nvim.desktopNotifications()).length > 1);
  assert.deepEqual(await nvim.desktopNotifications(), [
    "Galley: Done.",
    "Galley: Done, with 1 change to review.",
  ]);
});

journey("a command that fails stays in the prompt, and /new starts anew", async (world, start) => {
  const nvim = await start();
  await nvim.run([]);
  await nvim.command("Galley chat");
  await nvim.keys("/forward nowhere<CR>");
  await nvim.reads("Name a port");
  await nvim.has("getline(1)", "/forward nowhere");
  await nvim.keys("<C-u>/ne");
  await nvim.sees("Start a new session");
  await nvim.keys("w<CR>");
  await nvim.until(async () => !(await nvim.buffer("galley://chat")).includes("> go"));
  await nvim.run([]);
  assert.equal(world.model.requests.at(-1).messages.length, 2);
});

journey("the user's own command is completed, and gets its attachments", async (world, start) => {
  world.write(
    ".galley/commands/explain.md",
    "---\ndescription: Say why\n---\nExplain $ARGUMENTS.\n",
  );
  world.write("f", "a\nthe second\n");
  const nvim = await start({ files: ["f"] });
  await nvim.run([]);
  await nvim.command("2Galley ask");
  await nvim.has("getline(1)", "@f:2-2 ");
  await nvim.keys("<Esc>I/ex");
  await nvim.sees(/\/explain +Say why/);
  await nvim.turn([DONE], () => nvim.keys("plain <CR>"));
  assert.match(world.lastMessage(), /Explain @f:2-2[^]*the second/);

  await nvim.keys("/mode draft<CR>");
  await nvim.sees("│draft");
  await nvim.keys("/hepl<CR>");
  await nvim.reads("Did you mean /help?");
  assert.equal(world.model.requests.length, 2);
});

journey("the chat shows what the session has cost", async (world, start) => {
  world.configure("[model]\nprice_input = 2\nprice_output = 10\n");
  const nvim = await start();
  world.model.script = [{ ...DONE, usage: { input: 100_000, output: 5000 } }];
  await nvim.command("Galley ask go");
  await nvim.sees("scripted $0.25");
});
