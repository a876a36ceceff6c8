// Approval cards, and plans.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { call, DONE, journey, sh, write } from "./support/neovim.js";

journey(
  "a card never takes the focus, and keys typed elsewhere do not answer",
  async (world, start) => {
    const nvim = await start();
    const command = held(sh("touch made \u202E\x1B"));
    world.model.script = [command, DONE];
    await nvim.command("Galley ask go");
    await nvim.keys("ity");
    await nvim.sees("INSERT");
    command.release();
    await nvim.sees(/Run this command\?.*\ntouch made <U\+202E>\^\[ *\nin ~\/w\/app/);
    await nvim.keys("ping<CR>apA<Esc>");
    await nvim.has("getline(1, 2)", ["typing", "apA"]);
    await nvim.command("tabnew");
    await nvim.has("[bufname(), bufwinnr('galley://question')]", ["", 2]);
    assert.equal(world.model.requests.length, 1);
    await nvim.keys("<C-w>b<Esc>");
    await nvim.reads("Stopped.");
    assert.equal(world.model.requests.length, 1);
    assert.equal(await nvim.eval("bufexists('galley://question')"), 0);
  },
);

journey("every answer has its key", async (world, start) => {
  const nvim = await start();
  const commands = ["echo 1", "echo 2", "echo 3", "echo 4", "ls", "ls -a", "pwd", "date"];
  world.model.script = [...commands.map((command) => sh(command)), DONE];
  await nvim.command("Galley ask go");
  await nvim.answer(/^echo 1/m, "<CR>");
  await nvim.answer(/^echo 2/m, "rnot now<CR>");
  await nvim.answer(/^echo 3/m, "a");
  await nvim.answer(/^ls/m, "p");
  await nvim.answer(/^pwd/m, "A");
  await nvim.has("g:turns", 1);
  const [once, refused, ...rest] = world.results();
  assert.match(once + refused, /^1\n[^]*says: not now/);
  assert.doesNotMatch(rest.join(), /refused/);
  await nvim.sees("│draft");
  assert.match(world.read(".galley/config.toml"), /bash\(ls/);
});

journey("a long command says that there is more, and all of it is there", async (world, start) => {
  const nvim = await start();
  const lines = Array.from({ length: 40 }, (_, at) => `echo ${at}`);
  world.model.script = [sh(lines.join("\n"))];
  await nvim.command("Galley ask go");
  await nvim.answer("more below", "");
  await nvim.sees("more below  <CR> yes  r no  g? keys");
  await nvim.keys("G");
  await nvim.sees(/echo 39[^]*Allow once/);
  assert.ok((await nvim.buffer("galley://question")).startsWith(lines.join("\n")));
  await nvim.command("Galley stop");
  await nvim.has("bufexists('galley://question')", 0);
});

journey("a plan is edited, approved and carried out in ask mode", async (world, start) => {
  const nvim = await start();
  world.model.script = [{ text: "First plan." }, { text: "Write f." }, write("f", "x\n"), DONE];
  await nvim.command("Galley plan add a file");
  await nvim.sees("plan · needs you");
  await nvim.answer("Carry out this plan?", "rbe exact<CR>");
  await nvim.reads("Write f.");
  assert.match(world.lastMessage(), /says: be exact/);
  await nvim.answer("Edit the plan", "e");
  await nvim.has("getline(1)", "Write f.");
  await nvim.keys("A And no more.<Esc>");
  await nvim.answer("Carry out this plan?", "<CR>");
  await nvim.sees("ask · 1 change");
  assert.match(world.lastRequest(), /Write f. And no more./);
  assert.ok(!world.exists("f"));
});

journey("draft mode is among a plan's answers, and in the picker", async (world, start) => {
  const nvim = await start();
  world.model.script = [{ text: "Touch f." }, sh("touch f"), DONE];
  await nvim.command("Galley plan add a file");
  await nvim.answer(/ d +Yes, in draft mode/, "d");
  await nvim.sees("│draft · 1 change");
  assert.ok(!world.exists("f"));
  await nvim.command("Galley mode ask");
  await nvim.sees("│ask · 1 change");
  await nvim.command("Galley mode");
  await nvim.pick("draft ");
  await nvim.sees("│draft · 1 change");
});

journey("bypass has the changes that wait reviewed first", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("waits", "x\n")]);
  await nvim.command("Galley mode");
  await nvim.pick("bypass");
  await nvim.sees("mode is now bypass");
  world.model.script = [write("lands", "x\n"), DONE];
  await nvim.command("Galley ask go");
  await nvim.answer("Review the changes that wait", "c");
  await nvim.sees("Create waits");
  await nvim.confirm("R");
  await nvim.answer("Nothing to review", "<CR>");
  await nvim.lands("lands", "x\n");
  assert.ok(!world.exists("waits"));
});

journey("a question without a stop of its own can still be stopped", async (world, start) => {
  const nvim = await start();
  world.model.script = [{ text: "A plan." }];
  await nvim.command("Galley plan go");
  await nvim.answer("Carry out this plan?", "<Esc>");
  await nvim.has("g:turns", 1);
  await nvim.sees(/│plan +scripted/);
  assert.equal(world.model.requests.length, 1);
});

journey("a plan can be asked for about a range", async (world, start) => {
  world.write("f", "a\nb\n");
  const nvim = await start({ files: ["f"] });
  world.model.script = [{ text: "A plan." }];
  await nvim.command("2Galley plan rename this");
  await nvim.sees("Carry out this plan?");
  assert.match(world.lastMessage(), /rename this[^]*f#L2-2:\nb/);
});

journey("windows have their sizes back after a card", async (world, start) => {
  const nvim = await start({ lines: 40 });
  const command = held(sh("true"));
  world.model.script = [command, DONE];
  await nvim.command("Galley ask go");
  await nvim.command("split | resize 28");
  await nvim.has("winheight(0)", 28);
  const sizes = await nvim.eval("winrestcmd()");
  command.release();
  await nvim.answer("Allow once", "<CR>");
  await nvim.has("[g:turns, winrestcmd()]", [1, sizes]);
});

journey("a note given with a stop reaches the model, or else the prompt", async (world, start) => {
  const nvim = await start();
  const addNote = async (title, note) => {
    await nvim.answer(title, `c${note}<CR>`);
    await nvim.sees(`Your note: ${note}`);
  };
  world.model.script = [sh("touch made")];
  await nvim.command("Galley ask go");
  await addNote("Run this command?", "wrong folder");
  await nvim.keys("<Esc>");
  await nvim.has("g:turns", 1);
  assert.equal(await nvim.buffer("galley://prompt"), "");

  world.model.script = [sh("touch other")];
  await nvim.command("Galley ask again");
  await addNote(/^touch other/m, "not yet");
  assert.match(world.lastRequest(), /They say: wrong folder/);
  await nvim.command("Galley stop");
  await nvim.has("g:turns", 2);

  world.model.script = [{ text: "A plan." }];
  await nvim.command("Galley plan go");
  await addNote("Carry out this plan?", "too big");
  await nvim.keys("<Esc>");
  await nvim.has("g:turns", 3);
  assert.equal(await nvim.buffer("galley://prompt"), "not yet\ntoo big");

  world.model.script = [sh("touch last")];
  await nvim.command("Galley mode ask");
  await nvim.sees("│ask");
  await nvim.command("Galley ask go");
  await addNote(/^touch last/m, "no");
  await nvim.command("Galley ask queued");
  await nvim.reads("> queued");
  await nvim.answer("Your note: no", "<Esc>");
  await nvim.has("getbufline('galley://prompt', 3, '$')", ["no", "queued"]);
});

journey("a patch's question and card show each of its files", async (world, start) => {
  world.commit({ f: "old\n", g: "gone\n", h: "kept\n" });
  world.configure('[permissions]\nask = ["file_edit(g)"]');
  const nvim = await start({ lines: 40 });
  const input = `*** Begin Patch
*** Update File: f
-old
+new
*** Delete File: g
*** Update File: h
*** Move to: i
*** End Patch`;
  world.model.script = [call("apply_patch", { input }), DONE];
  await nvim.command("Galley ask go");
  await nvim.sees(/Edit f[^]*\+new[^]*Delete g[^]*-gone[^]*Move h to i[^]*Allow once/);
  await nvim.answer("Allow once", "<CR>");
  await nvim.sees("3 changes");
  await nvim.reads("+new\nDelete g\n");
});
