// Reviewing the draft, by keys, down to the bytes on disk.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { AUTO, DONE, edit, journey, numbered, sh, write } from "./support/neovim.js";

const TEXT = numbered(30);
const THREE_HUNKS = sh("sed -i 's/^line 2$/two/; /^line 15$/d; $a end' f.py");

for (const [layout, columns] of Object.entries({ inline: 80, diff: 140 })) {
  journey(
    `${layout}: prompt, approve, accept a hunk, reject one with a note`,
    async (world, start) => {
      world.commit({ "f.py": TEXT });
      const nvim = await start({ columns });
      world.model.script = [THREE_HUNKS, DONE, { text: "I will keep it." }];
      await nvim.keys(":Galley<CR>tidy up<CR>");
      await nvim.sees("<Tab> goes to the question");
      await nvim.keys("<Tab><CR>");
      await nvim.sees("<Tab> reviews the changes");
      await nvim.keys("<Tab>");
      await nvim.sees(/M f.py {2}\+2 -2 \(by a command\)[^]*hunk 1\/3[^]*line 2[^]*two/);
      assert.deepEqual(await nvim.eval("[&filetype, &diff]"), [
        "python",
        Number(layout === "diff"),
      ]);
      assert.equal(world.read("f.py"), TEXT);

      await nvim.keys("]c]c[cxkeep 15<CR>");
      await nvim.sees(/s sends 1 note[^]*hunk 2\/2/);
      await nvim.keys("[ca");
      await nvim.lands("f.py", TEXT.replace("line 2\n", "two\n"));
      await nvim.sees("hunk 1/1");
      assert.equal(world.model.requests.length, 2);

      await nvim.keys("r");
      await nvim.reads("I will keep it.");
      await nvim.has("g:turns", 2);
      assert.match(world.lastMessage(), /-line 15\n[^]*keep 15/);
      await nvim.sees("Nothing to review");
      await nvim.confirm("u", "Undo the last landing?");
      await nvim.lands("f.py", TEXT);
      await nvim.keys("q");
      await nvim.has("[tabpagenr('$'), bufname()]", [1, "galley://prompt"]);
    },
  );
}

journey("each kind of change is clear, and accept all takes the routine", async (world, start) => {
  world.commit({ gone: "lost line\n", old: "moved\n", ".gitignore": "out/\n" });
  world.configure(AUTO);
  const nvim = await start();
  const script = "rm gone; mv old new; printf '\\0' > bin; mkdir out .claude; touch out/a";
  await nvim.run([sh(`${script}; echo hook > .claude/a`)]);
  await nvim.review(/A .claude {2}protected/);
  await nvim.sees(/A bin {2}binary.*\n D gone {2}-1.*\n R old to new.*\n I out {2}ignored by git/);
  await nvim.keys("<Tab><Tab>");
  await nvim.sees(/Delete gone.*\n- +1 lost line/);
  await nvim.confirm("<C-a>");
  await nvim.sees("Landed 3 changes");
  const names = ["bin", "gone", "old", "new", "out", ".claude"];
  assert.deepEqual(
    names.filter((name) => world.exists(name)),
    ["bin", "new"],
  );

  await nvim.command("Galley accept .claude");
  await nvim.sees("can make programs run later. Accept it?");
  await nvim.keys("y<CR>");
  await nvim.lands(".claude/a", "hook\n");
  await nvim.sees("stays in the draft unless you accept");
  await nvim.confirm("A");
  await nvim.lands("out/a", "");
});

journey("the list decides on files, and reject all asks first", async (world, start) => {
  const nvim = await start();
  await nvim.run(["a", "b", "c", "d"].map((name) => write(name, `${name}\n`)));
  await nvim.review("Create a");
  await nvim.keys("<C-w>kj");
  await nvim.sees("Create b");
  await nvim.keys("a");
  await nvim.lands("b", "b\n");
  await nvim.sees("Create c");
  await nvim.keys("cwhy c?<CR>");
  await nvim.sees("s sends 1 note");
  await nvim.turn([DONE], () => nvim.keys("s"));
  assert.match(world.lastMessage(), /why c\?/);
  await nvim.keys("R");
  await nvim.sees("Create d");
  await nvim.keys("<C-x><CR><C-x>");
  await nvim.sees("Reject 2 changes? :Galley restore takes that back.");
  await nvim.keys("y<CR>");
  await nvim.sees("Nothing to review");
  assert.deepEqual(Object.keys(world.snapshot()), [".", "b"]);
});

journey("a proposal is edited, and keeps its BOM and CRLF", async (world, start) => {
  world.write("f", "\uFEFFa\r\nz");
  const nvim = await start();
  await nvim.run([edit("f", "a", "b")]);
  await nvim.review("hunk 1/1");
  await nvim.keys("eccdropped<Esc>:e!<CR>");
  await nvim.has("[getline(1), &modifiable]", ["b", 0]);
  await nvim.keys("ecc$& \\1 %1<Esc>");
  await nvim.command("Galley accept");
  await nvim.sees("First end your edit");
  await nvim.command("w");
  await nvim.sees("hunk 1/1");
  assert.equal(world.read("f"), "\uFEFFa\r\nz");
  await nvim.keys("a");
  await nvim.lands("f", "\uFEFF$& \\1 %1\r\nz");
});

journey("a review follows the agent, but never over the user's edit", async (world, start) => {
  const nvim = await start();
  const [second, third] = [held(write("f", "second\n")), held(write("f", "third\n"))];
  world.model.script = [write("f", "first\n"), second, third, DONE];
  await nvim.command("Galley ask go");
  await nvim.sees("working · 1 change");
  await nvim.review("1 first");
  second.release();
  await nvim.sees("1 second");
  await nvim.keys("eccmine<Esc>");
  await nvim.sees("1 mine");
  third.release();
  await nvim.has("g:turns", 1);
  await nvim.command("w");
  await nvim.sees("have changed meanwhile. :w! keeps");
  await nvim.command("w!");
  await nvim.has("[&modifiable, maparg('A', 'n') != '']", [0, 1]);
  await nvim.confirm("A");
  await nvim.lands("f", "mine\n");
});

journey("a decision names the revision that was shown", async (world, start) => {
  const nvim = await start();
  const unseen = held(write("f", "never shown\n"));
  world.model.script = [write("f", "shown\n"), unseen, DONE];
  await nvim.command("Galley ask go");
  await nvim.sees("1 change");
  await nvim.review("1 shown");
  await nvim.keys("x");
  await nvim.sees("Reject, because:");
  unseen.release();
  await nvim.has("g:turns", 1);
  await nvim.keys("no<CR>");
  await nvim.sees("f: it has changed since it was shown");
  await nvim.sees("1 never shown");
});

journey("saving over a change shows a conflict, which an edit resolves", async (world, start) => {
  world.write("f", "old\n");
  const nvim = await start({ files: ["f"] });
  await nvim.run([write("f", "agent\n")]);
  await nvim.keys("ccmine<Esc>:w<CR>");
  await nvim.review(/! f .*conflict[^]*cannot land[^]*e resolves it[^]*<<<<<<< your file/);
  await nvim.keys("e:w<CR>");
  await nvim.sees(/Galley: .*marker/);
  await nvim.keys(":g/^[<lt>=>]/d<CR>:w<CR>");
  await nvim.sees(/ M f /);
  await nvim.sees("hunk 1/1");
  assert.equal(world.read("f"), "mine\n");
  await nvim.confirm("A");
  await nvim.lands("f", "mine\nagent\n");
});

journey("odd names and modelines stay text", async (world, start) => {
  const names = ["a|let g:ran=1", "b %{execute('let g:ran=1')} #*", "c\n`touch ran` é"];
  const modeline = "vim: set textwidth=13 :\n";
  const nvim = await start({ init: "vim.o.modeline = true" });
  const files = names.map((name) => write(name, modeline));
  await nvim.turn([...files, { text: modeline }], () => nvim.command("Galley ask go"));
  for (const name of names) {
    await nvim.review(`Create ${name.split("\n")[0]}`);
    await nvim.command("doautoall FocusGained");
    const widths = "getbufinfo()->map('getbufvar(v:val.bufnr, \"&tw\")')->index(13)";
    assert.equal(await nvim.eval(widths), -1);
    await nvim.confirm("A");
    await nvim.lands(name, modeline);
  }
  assert.deepEqual([await nvim.eval("exists('g:ran')"), world.exists("ran")], [0, false]);
});

journey("a review catches up with what happened out of sight", async (world, start) => {
  world.write("f", "old\n");
  const nvim = await start({ columns: 140 });
  await nvim.run([edit("f", "old", "first")]);
  await nvim.review("1 first");
  await nvim.keys("gT");
  await nvim.run([edit("f", "first", "second")]);
  await nvim.keys("gt");
  await nvim.sees("1 second");
  world.save("f", "another program\n");
  await nvim.command("doautocmd FocusGained");
  await nvim.sees("! f");
});

journey("the command-line window holds up the screen, but not the agent", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("f", "first\n")]);
  await nvim.review("1 first");
  const second = held(write("f", "second\n"));
  world.model.script = [second, sh("ls"), DONE];
  await nvim.command("Galley ask go");
  await nvim.sees("working");
  await nvim.keys(":<C-f>");
  await nvim.has("getcmdwintype()", ":");
  second.release();
  await nvim.until(() => world.model.requests.length === 4);
  await nvim.keys(":quit<CR>");
  await nvim.sees(/1 second[^]*Run this command/);
  await nvim.keys("q");
  await nvim.has("[tabpagenr('$'), bufwinnr('galley://question')]", [1, 4]);
});

journey("a landing from the terminal shows in the chat and the buffer", async (world, start) => {
  world.commit({ f: "old\n" });
  const nvim = await start({ files: ["f"] });
  await nvim.run([edit("f", "old", "new")]);
  await world.galley("land");
  await nvim.reads("From the terminal: Landed 1 change.");
  await nvim.has("getbufline('f', 1)", ["new"]);
});
