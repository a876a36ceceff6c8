// A turn loses no text, and one that does not finish can go on.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { AUTO, DONE, call, edit, journey, numbered, sh } from "./support/neovim.js";

const HISTORY = "~/.local/state/nvim/galley-prompts.jsonl";
const count = (text, wanted) => text.split(wanted).length - 1;

journey("a reply that breaks off is replaced", async (world, start) => {
  const nvim = await start();
  const half = { thought: "Pondering.", text: "Half.\n\nOf a reply.", hangAfter: 3 };
  world.model.script = [{ text: "Looking.", ...call("file_list", {}) }, half, DONE];
  await nvim.keys(":Galley<CR>go<CR>");
  await nvim.reads("Of a reply.");
  world.model.dropConnections();
  await nvim.reads(/Looking\..*Trying again.*Done\./s);
  assert.doesNotMatch(await nvim.buffer("galley://chat"), /Half|Of a reply|Pondering|discarded/);
});

journey("a queued message shows, is taken back, and returns after a stop", async (world, start) => {
  const nvim = await start();
  world.model.script = [held(DONE)];
  await nvim.keys(":Galley<CR>first<CR>");
  await nvim.until(() => world.model.requests.length === 1);
  await nvim.keys("use tabs<CR>");
  await nvim.sees(/Queued\. <Up> takes it back.*\n.*> use tabs/);
  await nvim.keys("<Up>");
  await nvim.has("getline(1)", "use tabs");
  await nvim.reads(/^(?![^]*(tabs|Stopped))/);
  await nvim.keys(" here<CR>");
  await nvim.reads("> use tabs here");
  await nvim.keys("<C-c>");
  await nvim.has("getline(1)", "use tabs here");
  await nvim.reads(/^> first\n\nStopped\.$/);
});

journey("earlier prompts come back, after a restart too", async (world, start) => {
  const first = await start();
  await first.turn([DONE], () => first.keys(":Galley<CR>one<C-j>two<CR>"));
  await first.keys("never sent<Esc>:bdelete!<CR>");
  await first.has("bufloaded('galley://prompt')", 0);
  await first.keys(":Galley<CR><Up>");
  await first.has("getline(1)", "never sent");
  await first.kill();
  const nvim = await start();
  await nvim.keys(":Galley<CR>new<Up>");
  await nvim.has("getline(1, 2)", ["one", "two"]);
  await nvim.keys("<Down>");
  await nvim.has("getline(1, 2)", ["new"]);
  assert.equal(world.mode(HISTORY), 0o600);
});

for (const [kind, words] of [
  ["starts with a space", " private"],
  ["holds a secret", `use ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"}`],
]) {
  journey(`a prompt that ${kind} is remembered only in memory`, async (world, start) => {
    const nvim = await start();
    await nvim.turn([DONE], () => nvim.keys(`:Galley<CR>${words}<CR>`));
    await nvim.keys("<Up>");
    await nvim.has("getline(1)", words);
    await nvim.turn([DONE], () => nvim.keys("<CR>"));
    await nvim.turn([DONE], () => nvim.keys("ordinary<CR>"));
    assert.equal(world.read(HISTORY), '"ordinary"\n');
  });
}

journey("a note goes with an allow, and a plan's edits with a refusal", async (world, start) => {
  const nvim = await start();
  world.model.script = [{ text: "Run:\n```\nls\n```" }, { text: "Again:\n```\nls\n```" }];
  await nvim.command("Galley plan go");
  await nvim.answer("Edit the plan", "e");
  await nvim.has("getline(1)", "Run:");
  await nvim.keys("A my edit<Esc>");
  await nvim.answer("Carry out this plan?", "r<CR>");
  await nvim.reads("Again:");
  assert.match(world.lastRequest(), /Run: my edit/);
  world.model.script = [{ text: "Listing.", ...sh("ls") }, DONE];
  await nvim.answer("Carry out this plan?", "<CR>");
  await nvim.answer("Run this command?", "conly this once<CR>");
  await nvim.sees("Your note: only this once");
  await nvim.keys("<CR>");
  await nvim.has("g:turns", 1);
  assert.match(world.lastRequest(), /only this once/);
  await nvim.reads(/ls\n```\n\n(.*\n\n)?Listing\./);
});

journey(
  "a model's error leads to the settings, and a retry adds no message",
  async (world, start) => {
    const nvim = await start();
    const refusal = { status: 401, body: { error: { message: "wrong key" } } };
    await nvim.turn([refusal], () => nvim.command("Galley plan precious"));
    await nvim.reads(/wrong key.*\n:Galley config sets up a model/);
    await nvim.command("Galley config");
    await nvim.sees('# base_url = "http');
    assert.ok(!world.exists("~/.config/galley/config.toml"));
    world.model.script = [refusal];
    await nvim.command(String.raw`%s/^# \ze\[model]$// | write`);
    await nvim.until(async () => (await nvim.messages()).includes("wrong key"));
    world.model.script = [{ text: "Yes." }];
    await nvim.command(String.raw`%s/^\[model]$/&\rmax_tokens = 777/ | write`);
    await nvim.sees("uses these settings");
    world.model.script = [DONE];
    await nvim.command("Galley retry");
    await nvim.sees("Carry out this plan?");
    assert.match(JSON.stringify(world.model.requests.at(-1)), /tokens":777/);
    assert.equal(count(await nvim.buffer("galley://chat"), "precious"), 1);
    assert.equal(count(world.lastRequest(), "precious"), 1);
  },
);

journey("a silent model is named, and can be asked again", async (world, start) => {
  const nvim = await start();
  world.model.script = [held(DONE), { text: "At last." }];
  await nvim.command("Galley ask go");
  const age = `local session = require("galley.session.sessions").current
    if not (session and session.waiting) then return false end
    session.started, session.waiting.since = session.started - 60000, session.waiting.since - 60000
    return true`;
  await nvim.until(async () => world.model.requests.length === 1 && (await nvim.lua(age)));
  await nvim.reads(/Working for \d min.*\nscripted at .* has not answered yet.\n:Galley retry/);
  await nvim.command("Galley retry");
  await nvim.reads(/At last\.$/);
});

journey("a turn that was cut off is marked, and its message is edited", async (world, start) => {
  const nvim = await start();
  world.model.script = [held(DONE)];
  await nvim.keys(":Galley<CR>cut off<CR>");
  await nvim.until(() => world.model.requests.length === 1);
  await nvim.keys("queued<CR>");
  await nvim.reads("> queued");
  process.kill(Number((await nvim.servers())[0]), "SIGKILL");
  await nvim.reads(/This turn did not finish.*\/retry/);
  await nvim.has("getline(1)", "queued");
  await nvim.turn([DONE], () => nvim.keys("<C-u>/retry <CR>"));
  await nvim.keys("<Esc><C-w>kggR");
  await nvim.answer("Rewind to before turn 1", "<CR>");
  await nvim.has("getbufline('galley://prompt', 1)", ["cut off"]);
});

journey("a long command is marked as cut, and one key shows all", async (world, start) => {
  world.configure(AUTO);
  const nvim = await start();
  await nvim.run([sh(`true ${"word ".repeat(50)}; rm -f hidden`)]);
  await nvim.sees(/✓ true word.*… <CR>/);
  await nvim.keys(":Galley<CR><Esc><C-w>k3G<CR>");
  await nvim.sees(/rm\s+-f\s+hidden/);
});

journey("findings follow their code, and can be dismissed", async (world, start) => {
  world.commit({ f: "start\n" });
  world.write("f", numbered(20));
  const nvim = await start({ files: ["f"] });
  const finding = (line) => ({ path: "f", line, quote: `line ${line}`, severity: "warning" });
  const report = (line) => call("report_finding", { ...finding(line), explanation: "Odd." });
  await nvim.turn([report(2), report(15), DONE], () => nvim.command("Galley review"));
  const fix = edit("f", "line 2\n", "a\nb\nc\n");
  await nvim.turn([fix, DONE], () => nvim.command("Galley fix 1"));
  const lines = "luaeval('vim.diagnostic.get(0)')->map('getline(v:val.lnum + 1)')";
  await nvim.sees("1 change");
  await nvim.has(lines, ["line 15"]);
  await nvim.command("Galley accept");
  await nvim.has("getline(2)", "a");
  await nvim.has(lines, ["line 15"]);
  await nvim.command("17 | Galley dismiss");
  await nvim.has(lines, []);
});
