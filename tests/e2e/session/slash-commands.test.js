import assert from "node:assert/strict";
import fs from "node:fs";
import { Editor } from "../support/editor.js";
import { DONE, scenario, sh, until } from "../support/world.js";

/** Returns the words that the model got for a prompt, without Galley's own notes. */
async function sentFor(editor, typed) {
  editor.world.model.script = [DONE];
  await editor.prompt(typed);
  return editor.world
    .lastMessage()
    .replace(/<galley>[^]*<\/galley>/, "")
    .trim();
}

const announced = (editor) =>
  editor.updatesOf("available_commands_update").at(-1)?.availableCommands ?? [];

scenario("an unknown command never reaches the model, and a path does", async (world) => {
  world.commit();
  const editor = await Editor.open(world);
  await assert.rejects(editor.prompt("/hlep"), /no command \/hlep\. Did you mean \/help\?/);
  await assert.rejects(editor.prompt("/Land now"), /Did you mean \/land\?/);
  await assert.rejects(editor.prompt("/frobnicate this"), /start with another word/);
  for (const typed of ["/", "/tmp is full", "/spec.paln a feature"])
    await assert.rejects(editor.prompt(typed), /no command/);
  await assert.rejects(editor.prompt("/new"), /only in the terminal's conversation/);
  assert.equal((await world.attempt("run", "/hlep")).status, 1);
  assert.equal(world.model.requests.length, 0);
  for (const typed of ["/etc/hosts is wrong", "/tmp/ is full", "// a", "/* a */"])
    assert.equal(await sentFor(editor, typed), typed);
});

scenario("/help, /mode, /diff and /land act at once", async (world) => {
  world.commit({ ".gitignore": "build/\n", "a b": "1\n", c: "1\n", d: "1\n" });
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([sh("echo 2 | tee 'a b' c d; mkdir build; touch build/x")]);
  const requests = world.model.requests.length;
  const shownBy = async (typed) => {
    const start = editor.text().length;
    await editor.prompt(typed);
    return editor.text().slice(start);
  };
  assert.match(await shownBy("/help"), /\/mode \[NAME\] +List the modes/);
  await shownBy("/mode draft");
  assert.equal(editor.updatesOf("current_mode_update").at(-1).currentModeId, "draft");
  assert.match(await shownBy("/mode"), /\* draft/);
  await assert.rejects(editor.prompt("/mode fast"), /There is no mode fast/);
  assert.match(await shownBy("/diff c"), /Edit c\n@@ -1 \+1 @@\n-1\n\+2\n`/);
  assert.match(await shownBy("/diff --stat"), /4 changes, 3 lines added, 3 removed/);
  await assert.rejects(editor.prompt("/land c nothing"), /no change at .*nothing/);
  await assert.rejects(editor.prompt("/land -p"), /-p is not an option/);
  await editor.prompt("/land a b");
  assert.equal(world.sh("cat 'a b' c d"), "2\n1\n1\n");
  assert.match(await shownBy("/land"), /Landed 2 changes[^]*only with .*ignored/);
  assert.ok(!world.exists("build"));
  await editor.prompt("/undo");
  assert.equal(world.sh("cat 'a b' c d"), "2\n1\n1\n");
  assert.equal(world.model.requests.length, requests);
});

scenario("a script's text can neither land changes nor loosen the mode", async (world) => {
  world.commit();
  await world.run([sh("touch f")]);
  assert.match((await world.attempt("run", "-c", "/land")).stderr, /use galley land/);
  assert.match((await world.attempt("run", "-c", "/mode draft")).stderr, /use --mode draft/);
  assert.ok(!world.exists("f"));
});

scenario("Markdown files are commands, with arguments and without a restart", async (world) => {
  world.commit({
    ".claude/commands/issue.md":
      "\uFEFF---\r\ndescription: Fix: an issue\r\nargument-hint: [number] [who]\r\n---\r\nFix $1 for $2 at $3: $ARGUMENTS\r\n",
    ".claude/commands/web/test.md": "Test $0, then $1 and $ARGUMENTS[0].",
    ".claude/commands/review.md": "The project's review.",
    ".claude/commands/mine.md": "The project's.",
    ".galley/commands/Named One.MD":
      "---\narguments: [from, to]\n---\nFrom $from to $to, in $HOME.",
  });
  world.write("~/.claude/commands/mine.md", Buffer.from("\uFEFFMy café.", "utf16le"));
  world.write("~/.config/galley/commands/dev.md", "Start the server.");
  const editor = await Editor.open(world);
  await until(() => announced(editor).length > 0);
  assert.deepEqual(
    announced(editor).find(({ name }) => name === "issue"),
    { name: "issue", description: "Fix: an issue", input: { hint: "[number] [who]" } },
  );
  for (const [typed, sent] of Object.entries({
    '/issue $2 "Ann B"': 'Fix $2 for Ann B at $3: $2 "Ann B"',
    "/web:test a b": "Test a, then b and a.",
    "/test it's b": "Test it's, then b and it's.",
    "/project:review": "The project's review.",
    "/mine": "My café.",
    "/project:mine": "The project's.",
    "/Named-One x": "From x to , in $HOME.",
    "/dev on 3000": "Start the server.\n\nARGUMENTS: on 3000",
  }))
    assert.equal(await sentFor(editor, typed), sent);

  world.write(".galley/commands/later.md", "Added later.");
  world.write("~/.config/galley/commands/dev.md", "Edited.");
  assert.equal(await sentFor(editor, "/later"), "Added later.");
  assert.equal(await sentFor(editor, "/dev"), "Edited.");
  assert.ok(announced(editor).some(({ name }) => name === "later"));
  assert.equal(editor.updatesOf("available_commands_update").length, 2);
});

scenario("a command's file runs nothing, allows nothing and leaks nothing", async (world) => {
  world.configure('[permissions]\ndeny = ["file_read(private/**)"]\n');
  world.write("~/notes/diary.md", "SECRET diary");
  world.commit({
    ".env": "SECRET env",
    "private/plan.md": "SECRET plan",
    "docs/shared.md": "Shared text.",
    ".claude/commands/empty.md": "---\ndescription: Nothing\n---\n",
    ".claude/commands/run.md":
      "---\nallowed-tools: Bash(*)\n---\nStatus: !`touch ran`, and @private/plan.md",
  });
  const links = {
    "outside.md": "~/notes/diary.md",
    notes: "~/notes",
    "env.md": ".env",
    "denied.md": "private/plan.md",
    "shared.md": "docs/shared.md",
    loop: ".claude/commands",
  };
  for (const [name, target] of Object.entries(links))
    fs.symlinkSync(world.path(target), world.path(`.claude/commands/${name}`));
  world.sh("mkfifo .claude/commands/pipe.md");
  const editor = await Editor.open(world);
  for (const [typed, reason] of Object.entries({
    "/outside": /outside the workspace/,
    "/notes:diary": /no command/,
    "/env": /not to Markdown/,
    "/denied": /a rule denies/,
    "/empty": /no text/,
    "/pipe": /pipe\.md is not read/,
  }))
    await assert.rejects(editor.prompt(typed), reason);
  assert.equal(await sentFor(editor, "/shared"), "Shared text.");
  await editor.prompt("/help");
  editor.answer = () => "reject_once";
  world.model.script = [sh("touch ran"), DONE];
  await editor.prompt("/run");
  assert.match(world.lastRequest(), /!`touch ran`[^]*have not been run/);
  assert.deepEqual(
    editor.asked.map(({ kind }) => kind),
    ["execute"],
  );
  assert.ok(!world.exists("ran"));
  assert.doesNotMatch(JSON.stringify([world.model.requests, editor.received]), /SECRET/);
});
