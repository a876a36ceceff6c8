// The review through the `_galley` extension: edited proposals, lines, signs, notes and findings.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { DONE, call, edit, numbered, scenario, sh, write } from "../support/world.js";

const SAVED = numbered(40);
const swap = (text, line, to) => text.replace(`line ${line}\n`, to);

async function withEdit(world, replies = [edit("f", "line 1\n", "one\n")]) {
  world.commit({ f: SAVED });
  const adapter = await Adapter.open(world);
  await adapter.run(replies);
  return adapter;
}

async function beginEdit(adapter) {
  const { change, after } = await adapter.content("f");
  return { id: change.id, revision: change.revision, text: after.replace("one", "mine") };
}

scenario(
  "an edited proposal keeps what was saved meanwhile, after a restart too",
  async (world) => {
    const first = await withEdit(world);
    const proposal = await beginEdit(first);
    first.child.stdin.end();
    await new Promise((resolve) => first.child.once("exit", resolve));
    world.save("f", swap(SAVED, 40, "saved\n"));
    const adapter = await Adapter.open(world, { sessionId: first.sessionId });
    const { revision, merged } = await adapter.request("_galley/propose", proposal);
    assert.equal(merged, true);
    const text = proposal.text.replace("mine", "mine again");
    await adapter.request("_galley/propose", { ...proposal, revision, text });
    await adapter.decide("f", "accept");
    assert.equal(world.read("f"), swap(text, 40, "saved\n"));
  },
);

scenario("an edit that overlaps a save is refused, or wins only there", async (world) => {
  const adapter = await withEdit(world);
  const proposal = await beginEdit(adapter);
  world.save("f", swap(swap(SAVED, 1, "uno\n"), 40, "saved\n"));
  await assert.rejects(adapter.request("_galley/propose", proposal), { code: -32010 });
  await adapter.request("_galley/propose", { ...proposal, overwrite: true });
  await adapter.decide("f", "accept");
  assert.equal(world.read("f"), swap(proposal.text, 40, "saved\n"));
});

scenario("resolving a conflict keeps a later save", async (world) => {
  const adapter = await withEdit(world);
  world.save("f", swap(SAVED, 1, "uno\n"));
  await adapter.refresh();
  const proposal = { ...(await beginEdit(adapter)), text: swap(SAVED, 1, "both\n") };
  world.save("f", swap(swap(SAVED, 1, "uno\n"), 40, "saved\n"));
  await adapter.request("_galley/propose", proposal);
  await adapter.decide("f", "accept");
  assert.equal(world.read("f"), swap(proposal.text, 40, "saved\n"));
});

scenario("chosen lines are accepted or rejected, and the rest waits", async (world) => {
  const adapter = await withEdit(world, [edit("f", "line 2\n", "line 2 edited\na\nb\nc\n")]);
  assert.equal((await adapter.content("f")).byLines, true);
  const { failures } = await adapter.decide("f", "accept", { newLines: [30, 999] });
  assert.match(failures[0].reason, /none of the chosen lines/);
  await adapter.decide("f", "accept", { oldLines: [1, 2], newLines: [4] });
  assert.equal(world.read("f"), swap(SAVED, 2, "line 2 edited\nb\n"));
  await adapter.decide("f", "reject", { newLines: [3] });
  assert.equal((await adapter.content("f")).after, swap(SAVED, 2, "line 2 edited\nb\nc\n"));
});

scenario("lines of a new file with CRLF can be chosen", async (world) => {
  const adapter = await withEdit(world, [sh("printf 'a\\r\\nb\\r\\nc\\r\\n' > new")]);
  await adapter.decide("new", "accept", { newLines: [1, 3] });
  assert.equal(world.read("new"), "a\r\nc\r\n");
  assert.equal(adapter.change("new").added, 1);
});

scenario("signs are at the lines of the user's own buffer", async (world) => {
  const adapter = await withEdit(world, [sh("sed -i '10s/.*/ten/; 30a new' f")]);
  const { id } = adapter.change("f");
  const signs = async (text) => (await adapter.request("_galley/signs", { id, text })).signs;
  assert.deepEqual(await signs(), [
    { hunk: 0, start: 10, lines: 1, text: "ten\n", newStart: 10, overlaps: false },
    { hunk: 1, start: 31, lines: 0, text: "new\n", newStart: 31, overlaps: false },
  ]);
  const moved = await signs("a\nb\n" + swap(SAVED, 10, "typed\n"));
  assert.deepEqual(
    moved.map(({ start, overlaps }) => `${start} ${overlaps}`),
    ["12 true", "33 false"],
  );
});

scenario("notes follow their hunk, and can be edited until they are sent", async (world) => {
  const adapter = await withEdit(world, [sh("sed -i '1s/$/\\nmore/; 15s/.*/x/; 30s/.*/y/' f")]);
  await adapter.decide("f", "wait", { note: "Withdrawn." });
  await adapter.decide("f", "wait", { hunks: [2], note: "First words." });
  await adapter.decide("f", "reject", { hunks: [0], note: "Rude." });
  const [whole, comment, rejection] = adapter.status.notes;
  assert.deepEqual([comment.hunk, comment.line, comment.changeId], [1, 30, adapter.change("f").id]);
  await adapter.request("_galley/editNote", { id: whole.id, text: "" });
  await adapter.request("_galley/editNote", { id: comment.id, text: "Second words." });
  await adapter.request("_galley/editNote", { id: rejection.id, text: "Polite." });
  assert.equal(adapter.status.unsentNotes, 2);
  world.model.script = [DONE];
  await adapter.prompt("/notes");
  const told = JSON.stringify(world.lastRequest());
  assert.match(told, /\+y.*note: Second words\..*\+more.*note: Polite\./);
  assert.doesNotMatch(told, /Withdrawn|First words|Rude/);
  const late = adapter.request("_galley/editNote", { id: comment.id, text: "Late." });
  await assert.rejects(late, /has been sent/);
});

scenario("findings follow their code, clear when fixed, and stay dismissed", async (world) => {
  const adapter = await withEdit(world);
  const report = (line) =>
    call("report_finding", {
      path: "f",
      line,
      quote: `line ${line}`,
      severity: "note",
      explanation: "Odd.",
    });
  const turn = async (text, replies) => {
    world.model.script = [...replies, DONE];
    await adapter.prompt(text);
    await adapter.refresh();
    return adapter.status.findings.map(({ number, line }) => `${number}:${line}`).join(" ");
  };
  const reports = [report(5), report(20), report(30)];
  assert.equal(await turn("/review", reports), "1:5 2:20 3:30");
  assert.equal(await turn("/fix 1", [edit("f", "line 5\n", "a\nb\nline 5\n")]), "2:22 3:32");
  assert.equal(await turn("/fix 2", []), "2:22 3:32");
  assert.match(JSON.stringify(world.lastRequest()), /f:22: note: Odd.*Line 22 is now: line 20/);
  await adapter.request("_galley/dismissFinding", { number: 3 });
  await adapter.decide("f", "reject", { newLines: [5, 6] });
  assert.equal(await turn("Hello.", []), "1:5 2:20");
  assert.equal(await turn("/review", reports), "1:5 2:20 3:30");
  world.save("f", swap(SAVED, 20, "fixed by hand\n"));
  assert.equal(await turn("Hello.", []), "1:5 3:30");

  world.model.script = [{ status: 401, body: { error: { message: "No" } } }];
  await assert.rejects(adapter.prompt("/fix 3"));
  assert.equal(await turn("/retry", [edit("f", "line 30\n", "c\nline 30\n")]), "1:5");
});

scenario(
  "ignored output lists its files, and says which of the user's it destroys",
  async (world) => {
    world.commit({ ".gitignore": "build/\n" });
    for (const name of ["b.o", "keep.txt", "same"]) world.write(`build/${name}`, "1\n");
    const adapter = await Adapter.open(world);
    await adapter.run([sh("echo 2 > build/b.o; echo 3 > build/a.o; rm build/keep.txt")]);
    const warning = "deletes your build/keep.txt; overwrites your build/b.o";
    const { change, files, description } = await adapter.content("build");
    assert.equal(change.warning, warning);
    assert.deepEqual(
      files.map(({ action, name }) => `${action} ${name}`),
      ["delete build/keep.txt", "overwrite build/b.o", "create build/a.o"],
    );
    assert.match(description, /^Delete your build\/keep.txt$/m);
    assert.match((await world.galley("status")).stdout, new RegExp(warning));
    await adapter.run([sh("rm build/same")]);
    const stale = await adapter.decide("build", "accept", { revision: change.revision });
    assert.deepEqual([stale.failures.length, world.exists("build/same")], [1, true]);
  },
);

scenario("a move with an edit is one rename that lands, undoes and prints", async (world) => {
  const adapter = await withEdit(world, [sh("mv f g; sed -i '1s/.*/one/' g")]);
  const { change, before, after } = await adapter.content("g");
  assert.deepEqual(
    [adapter.changes.size, change.title, change.from, change.added, change.removed, before, after],
    [1, "Rename f to g", world.path("f"), 1, 1, SAVED, swap(SAVED, 1, "one\n")],
  );
  const input = (await world.galley("diff")).bytes;
  world.sh("cp -a . ../patched; cd ../patched; git apply; test ! -e f", { input });
  assert.equal(world.read("../patched/g"), after);

  world.save("f", swap(SAVED, 40, "saved\n"));
  await adapter.refresh();
  await adapter.propose("g", (await adapter.content("g")).after.replace("one", "mine"));
  await adapter.decide("g", "accept");
  assert.equal(world.read("g"), swap(swap(SAVED, 1, "mine\n"), 40, "saved\n"));
  assert.equal(world.exists("f"), false);
  await adapter.request("_galley/undo");
  assert.deepEqual([world.read("f"), world.exists("g")], [swap(SAVED, 40, "saved\n"), false]);
  assert.equal(adapter.change("g").kind, "rename");
});

scenario("a row of a second folder is named by that folder", async (world) => {
  world.write("~/w/lib/x", "x\n");
  const adapter = await Adapter.open(world, { additionalDirectories: [world.path("~/w/lib")] });
  await adapter.run([write(world.path("~/w/lib/y"), "y\n")]);
  assert.equal(adapter.change("lib/y").title, "Create lib/y");
});
