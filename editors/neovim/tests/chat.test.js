// The transcript and the prompt.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import {
  AUTO,
  DONE,
  call,
  journey,
  numbered,
  read,
  sh,
  write,
  writeScript,
} from "./support/neovim.js";

const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

journey("the chat streams and folds, and leaves the user's cursor alone", async (world, start) => {
  world.configure(AUTO);
  const nvim = await start();
  const last = held({ text: numbered(60) });
  const todo = call("todo_write", { items: [{ text: "port the tests", status: "pending" }] });
  world.model.script = [
    { thought: "pondering", ...sh("echo '```'; echo out$((1+1))") },
    todo,
    last,
  ];
  await nvim.keys(":Galley<CR>first<C-j>second<CR>");
  await nvim.sees(/> first.*\n.*> second[^]*Thought[^]*✓ echo[^]*○ port the tests/);
  assert.equal(world.model.requests[0].messages.at(-1).content.endsWith("first\nsecond"), true);
  assert.doesNotMatch(await nvim.screen(), /pondering|out2/);
  await nvim.keys("<Esc><C-w>k8G<CR>");
  await nvim.sees(/````.*\n.*``` *\n.*out2/);
  const place = await nvim.eval("[getcurpos(), line('w0'), &filetype]");
  last.release();
  await nvim.reads("line 60");
  assert.deepEqual(await nvim.eval("[getcurpos(), line('w0'), &filetype]"), place);
  assert.equal(place[2], "markdown");
  await nvim.turn([{ text: `${numbered(60)}the end` }], () => nvim.keys("imore<CR>"));
  await nvim.sees("the end");
});

journey("a command's output is live, and a turn is steered and stopped", async (world, start) => {
  world.configure(AUTO);
  const nvim = await start();
  const command = sh("echo out$((1+1)); until [ -e go ]; do sleep 0.02; done");
  const first = held(read("none"));
  world.model.script = [first, command];
  await nvim.keys(":Galley<CR>start<CR>");
  await nvim.until(() => world.model.requests.length === 1);
  await nvim.keys("use tabs<CR>");
  // Requests are handled in order, so the server has the message once this is answered.
  await nvim.command("Galley mode ask");
  await nvim.sees("mode is now ask");
  first.release();
  await nvim.sees("out2");
  assert.match(world.lastMessage(), /use tabs/);
  await nvim.keys("<C-c>");
  await nvim.sees(/✗ echo[^]*Stopped\./);
});

journey("files and commands complete, and mentions reach the model", async (world, start) => {
  world.commit({ "src/my notes.txt": "x\n", f: numbered(5) });
  const nvim = await start({ files: ["f"] });
  await nvim.turn([DONE], () => nvim.keys("jVj:Galley ask explain<CR>"));
  assert.match(world.lastMessage(), /explain[^]*f#L2-3:\nline 2\nline 3$/);
  await nvim.lua(`vim.diagnostic.set(vim.api.nvim_create_namespace("t"), 0, { ... })`, {
    lnum: 3,
    col: 0,
    message: "misspelt",
  });
  await nvim.keys("G:.Galley ask<CR>and @myno");
  await nvim.sees("@src/my\\ notes.txt");
  await nvim.keys("<Tab><CR>");
  await nvim.has("getline(1)", "@f:5-5 and @src/my\\ notes.txt ");
  await nvim.turn([DONE], () => nvim.keys("@problems, me@f @nobody<CR>"));
  assert.match(world.lastMessage(), /line 5\n[^]*f:4: error: misspelt/);
  assert.match(world.lastMessage(), /src\/my%20notes.txt>.*, me@f @nobody/);
  await nvim.keys("/too");
  await nvim.sees("/tools");
  await nvim.keys("<Tab><CR><CR>");
  await nvim.reads("file_read");
  await nvim.keys("/export");
  await nvim.has("pumvisible()", 1);
  await nvim.keys("<CR>");
  await nvim.reads(/\.md/);
  await nvim.has("[pumvisible(), getline(1, '$')]", [0, [""]]);
});

journey("images are pasted or mentioned, and a bad one is named", async (world, start) => {
  world.write("shot.png", PNG);
  world.write("fake.png", "text");
  writeScript(world, "~/bin/wl-paste", `cat ${world.path("shot.png")}`);
  world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
  const nvim = await start();
  await nvim.command("Galley image");
  await nvim.sees("@image1");
  await nvim.turn([DONE], () => nvim.keys("@shot.png <CR>"));
  assert.equal((await world.sessions())[0].title, "[2 images]");
  await nvim.keys("@fake.png <CR>");
  await nvim.reads("An image must be a PNG");
});

journey("only what is typed in the prompt runs as the user", async (world, start) => {
  const nvim = await start();
  await nvim.turn([DONE], () => nvim.command("Galley ask !touch scripted"));
  assert.match(world.lastMessage(), /!touch scripted/);
  await nvim.turn([], () => nvim.keys(":Galley<CR>!touch typed<CR>"));
  assert.deepEqual([world.exists("scripted"), world.exists("typed")], [false, true]);
});

journey("a failed turn says why, and the prompt can be had back", async (world, start) => {
  const nvim = await start();
  const refusal = { status: 401, body: { error: { message: "wrong key" } } };
  await nvim.turn([refusal], () => nvim.keys(":Galley<CR>long prompt<CR>"));
  await nvim.reads("wrong key");
  await nvim.keys("<Esc>u");
  await nvim.has("getline(1)", "long prompt");
  await nvim.keys("g?");
  await nvim.sees("Send, or steer");
  await nvim.keys("q");
  await nvim.has("bufname()", "galley://prompt");
  await nvim.keys("q");
  await nvim.has("winnr('$')", 1);
});

journey("model, permissions and background work are at hand", async (world, start) => {
  world.configure("[model]\ncontext = 100000\n");
  const nvim = await start({
    init: `vim.o.statusline = "[%{v:lua.require'galley'.statusline()}]"`,
  });
  await nvim.sees("[]");
  await nvim.command("Galley permissions");
  await nvim.pick("shell");
  await nvim.pick("auto");
  await nvim.sees("shell is now auto");
  await nvim.command("Galley model");
  await nvim.pick("scripted");
  await nvim.command("Galley model other");
  await nvim.run([sh("sleep 300", { background: true })]);
  assert.equal(world.model.requests.at(-1).model, "other");
  await nvim.sees(/other \d+%[^]*\[Galley ask · 1 task\]/);
  await nvim.command("Galley tasks");
  await nvim.pick("sleep 300");
  await nvim.sees("[Galley ask]");
});

journey("findings are diagnostics and a quickfix list, and can be fixed", async (world, start) => {
  world.commit({ f: "a\n" });
  world.write("f", "a\nbug\n");
  const nvim = await start();
  const finding = { path: "f", line: 2, quote: "bug", severity: "warning", explanation: "Odd." };
  await nvim.turn([call("report_finding", finding), DONE], () => nvim.command("Galley review"));
  await nvim.command("Galley findings");
  await nvim.sees(/f\|2 warning +1\| Odd\./);
  await nvim.keys("<CR>");
  await nvim.has("[expand('%:t'), line('.')]", ["f", 2]);
  const [{ lnum, severity, message }] = await nvim.lua("return vim.diagnostic.get(0)");
  assert.deepEqual([lnum, severity, message], [1, 2, "Odd."]);
  await nvim.turn([DONE], () => nvim.command("Galley fix"));
  assert.match(world.lastMessage(), /f:2.*Odd\./);
});

journey("the sidebar comes back whole, however it was closed", async (world, start) => {
  const nvim = await start();
  await nvim.turn([{ text: "Still here." }], () => nvim.keys(":Galley<CR>go<CR>"));
  const layout =
    "[range(1, winnr('$'))->map('bufname(winbufnr(v:val))'), winheight(0), &cmdheight]";
  for (const keys of [":q<CR>", "<C-w>k:bdelete<CR>", "<C-w>o", "<C-w>k:edit<CR>"]) {
    await nvim.keys(`<Esc>${keys}`);
    await nvim.eval("0");
    await nvim.keys(":Galley<CR>");
    await nvim.has(layout, [["", "galley://chat", "galley://prompt"], 3, 1]);
    await nvim.sees("Still here.");
  }
});

journey("the end of a turn is announced while the chat is closed", async (world, start) => {
  const nvim = await start();
  for (const [replies, message] of [
    [[], /Galley: Done\.$/m],
    [[write("f", "x\n")], "Galley: Done, with 1 change to review."],
  ]) {
    const last = held(DONE);
    world.model.script = [...replies, last];
    await nvim.keys(":Galley<CR>go<CR><Esc>q");
    await nvim.has("winnr('$')", 1);
    last.release();
    await nvim.until(async () => (await nvim.messages()).match(message));
  }
});
