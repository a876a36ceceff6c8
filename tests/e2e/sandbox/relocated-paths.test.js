// What becomes of the workspace's path in files, git and streams, where the draft lies elsewhere.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Editor } from "../support/editor.js";
import { withMirror, withoutUserNamespaces } from "../support/machines.js";
import { AUTO, WAIT, use } from "../support/mcp.js";
import { relocated } from "../support/relocated.js";
import {
  after,
  call,
  DONE,
  edit,
  GALLEY,
  MACHINE,
  read,
  scenario,
  sh,
  write,
} from "../support/world.js";

const OK = "[exit status 0]";
const BYPASS = ["--mode", "bypass"];

/** Commits `f`, which an ignored script and an ignored link name by its absolute path. */
function storePaths(world) {
  world.commit({ ".gitignore": "out/\n", f: "old\n" });
  world.write("out/show", `cat ${world.path("f")}\n`);
  fs.symlinkSync(world.path("f"), world.path("out/link"));
}
const SHOW = "sh out/show; cat out/link";

relocated("the real files cannot be read, and the model is told what to do", async (world) => {
  world.commit({ f: "old\n" });
  const [throughHome, denied, other] = await world.run([
    sh("echo new > f; cat ~/w/app/f"),
    sh(`cat ${world.home}/w/$(echo app)/f`),
    sh("false"),
  ]);
  assert.equal(throughHome, "new\n[exit status 0]");
  assert.match(denied, /Permission denied[^]*run in a copy .* cannot read .*w\/app itself/);
  assert.equal(other, "[exit status 1]");
});

relocated("a pattern that holds the path comes with a way that finds it", async (world) => {
  world.commit({ f: `${world.project}\n` });
  const [missed, found, plain] = await world.run([
    sh(`git grep -n ${world.project}`),
    call("file_search", { pattern: world.project }),
    sh(`grep -c . ${world.path("f")}`),
  ]);
  assert.match(missed, /this pattern may have missed the path.*Use file_search/);
  assert.deepEqual([found, plain], [`f:1:${world.project}\n`, `1\n${OK}`]);
});

relocated("generated files lead to the draft, and tools show the real path", async (world) => {
  storePaths(world);
  const resave = () => world.save("out/show", `echo saved; cat ${world.path("f")}\n`);
  const [shown, text, found, saved, , edited] = await world.run([
    sh(`echo new > f; ${SHOW}`),
    read("out/show"),
    call("file_search", { pattern: "cat", path: "out/show" }),
    after(resave, sh("sh out/show")),
    edit("out/show", `cat ${world.path("f")}`, `wc -c < ${world.path("f")}`),
    sh("sh out/show"),
  ]);
  assert.deepEqual(
    [shown, saved, edited],
    ["new\nnew\n", "saved\nnew\n", "saved\n4\n"].map((each) => each + OK),
  );
  assert.ok(text.includes(`cat ${world.path("f")}`), text);
  assert.equal(found, `out/show:1:cat ${world.path("f")}\n`);
  await world.galley("land");
  assert.equal(world.read("out/show"), `echo saved; wc -c < ${world.path("f")}\n`);
});

relocated("touching a translated file changes nothing", async (world) => {
  world.write("show", `cat ${world.path("f")}\r\n\xff "${world.project}"`);
  world.write("f", "old\n");
  await world.run([sh("touch show; cp show again; mv again show")]);
  assert.deepEqual(world.waiting, []);
});

relocated("what a command writes is reviewed and lands with the real path", async (world) => {
  world.commit();
  await world.run([
    sh(`echo $PWD > text; ln -s $PWD/text link; printf '%s' "$PWD" | sed 's,/,\\\\/,g' > escaped
      for n in $(seq 20000); do echo "$n $PWD/x"; done > large`),
  ]);
  const { stdout } = await world.galley("diff");
  assert.ok(stdout.includes(`\n+${world.project}\n`));
  assert.doesNotMatch(stdout, /mirror/);
  await world.galley("land");
  assert.equal(world.read("text"), `${world.project}\n`);
  assert.equal(fs.readlinkSync(world.path("link")), world.path("text"));
  assert.equal(world.read("escaped"), world.project.replaceAll("/", "\\/"));
  assert.equal(world.read("large"), world.sh('for n in $(seq 20000); do echo "$n $PWD/x"; done'));
});

relocated("an archive that holds the copy's path keeps its checksums", async (world) => {
  const store = `import os, zipfile; zipfile.ZipFile("a.zip", "w").writestr("path", os.getcwd())`;
  await world.run([sh(`python3 -c '${store}'`)], ...BYPASS);
  assert.equal(world.sh("python3 -m zipfile -t a.zip"), "Done testing\n");
});

relocated("sources keep their bytes, so git sees and commits the real path", async (world) => {
  const script = `cat ${world.path("f")}\n`;
  world.write("out/tracked.d", script);
  fs.symlinkSync(world.path("f"), world.path("link"));
  world.commit({ f: "old\n", show: script });
  world.write(".git/info/exclude", "out/\n");
  world.write("untracked", script);
  const [status, denied, , committed] = await world.run(
    [
      sh("git status --short"),
      sh("sh show"),
      write("written", script),
      sh("echo : >> show; git add -A; git commit -qm more"),
    ],
    ...BYPASS,
  );
  assert.equal(status, `?? untracked\n${OK}`);
  assert.match(denied, /Permission denied[^]*If a source file or a link holds it/);
  assert.equal(committed, OK);
  assert.equal(
    world.sh("git show HEAD:untracked HEAD:written HEAD:show"),
    `${script.repeat(3)}:\n`,
  );
  assert.equal(world.sh("git status --short"), "");
});

relocated("a commit that holds the copy's path never lands", async (world) => {
  world.commit();
  const commit = "git add -A; git commit -qm more";
  for (const command of [`pwd > f; ${commit}`, 'git commit -q --allow-empty -m "in $PWD"']) {
    const [result] = await world.run([sh(command)], ...BYPASS);
    assert.match(result, /cannot land.*commit it in the next/);
    assert.match(world.waiting.at(-1).conflict, /path of the draft's copy/);
    assert.equal(world.sh("git log --format=%s; git status --short; git fsck"), "start\n");
  }
  await world.run([sh("pwd > f"), sh(commit)], ...BYPASS);
  assert.equal(world.sh("git show HEAD:f; git status --short"), `${world.project}\n`);
});

relocated("git's own pointers and hooks lead into the copy", async (world) => {
  world.commit({ f: "old\n", "hooks/check": "grep -q new f\n" });
  world.write(".git/hooks/pre-commit", `#!/bin/sh\nsh ${world.path("hooks/check")}\n`);
  world.sh("chmod +x .git/hooks/pre-commit; git config core.worktree $PWD");
  const results = await world.run(
    [sh("echo other > f; git commit -qam no"), sh("echo new > f; git commit -qam yes")],
    ...BYPASS,
  );
  assert.deepEqual(results, ["[exit status 1]", OK]);
  assert.equal(
    world.sh("git log --format=%s; git config core.worktree"),
    `yes\nstart\n${world.project}\n`,
  );
});

relocated("git's conditional includes apply as at the real path", async (world) => {
  world.commit();
  const include = (condition, file) => `[includeIf "${condition}"]\npath = ${file}\n`;
  const conditions = ["gitdir:~/w/", `gitdir/i:${world.project.toUpperCase()}/`, "gitdir:./w/"];
  conditions.push("gitdir:w/app/", "onbranch:main", "gitdir:~/.local/", "gitdir:galley/");
  conditions.forEach((_, at) => world.write(`~/${at}.inc`, `[seen]\nby = ${at}\nlast = ${at}\n`));
  world.write("~/more.inc", conditions.map((each, at) => include(each, `${at}.inc`)).join(""));
  const odd = '[seen "a.b\\"c"]\nflag\ntext = "x\\n\\"y\\" \\\\ # z"\n';
  world.write("~/.gitconfig", `[include]\npath = more.inc\n[seen]\nlast = own\n${odd}`);
  const list = "git config --get-regexp '^seen'";
  const change = () => fs.appendFileSync(world.path("~/.gitconfig"), "[seen]\nlater = 1\n");
  const before = world.sh(list);
  assert.match(before, /by 0[^]*by 4\nseen.last 4\nseen.last own/);
  const results = await world.run([sh(list), after(change, sh(list))]);
  assert.deepEqual(results, [before + OK, world.sh(list) + OK]);
});

relocated("a relative path that leaves the roots finds what is readable", async (world) => {
  world.configure('[sandbox]\nreadable = ["~/w"]\n');
  world.write("../lib/f", "outside\n");
  world.write("~/.ssh/key", "secret\n");
  world.sh("ln -s ../lib/f link");
  const [found, refused, later] = await world.run([
    sh("cat ../lib/f link; realpath ../lib/f; echo new > f"),
    sh("cat ../../.ssh/key; echo x > ../lib/f"),
    after(() => world.write("../later", "later\n"), sh("cat ../later")),
  ]);
  assert.equal(found, `outside\noutside\n${world.path("../lib/f")}\n${OK}`);
  assert.match(refused, /key: No such file.*\n.*f: Permission denied/);
  assert.deepEqual([later, world.read("../lib/f")], [`later\n${OK}`, "outside\n"]);
  assert.equal(world.sh("find ~/.local/state/galley/{drafts,mirrors} -lname '/*'"), "");
});

relocated("each draft's copy leads to that draft, and the rest is shared", async (world) => {
  storePaths(world);
  world.write("other", "");
  // A file that has only just changed is copied twice.
  await sleep(100);
  const step = (word) => sh(`echo ${word} > f; ${SHOW}; stat -c %i other`);
  const [first] = await world.run([step("first")]);
  const firstSession = world.sessionId;
  const [second] = await world.run([step("second")]);
  assert.match(first, /^first\nfirst\n\d+/);
  assert.equal(second, first.replaceAll("first", "second"));
  await world.run([sh(SHOW)], "--session", firstSession);
  assert.equal(world.results().at(-1), `first\nfirst\n${OK}`);
});

relocated("a killed session's paths reach no other draft", async (world) => {
  storePaths(world);
  await sleep(100);
  const editor = await Editor.open(world);
  world.model.script = [sh("echo first > f; pwd > where; echo written; sleep 300"), DONE];
  editor.prompt("go").catch(() => {});
  await editor.output("written\n");
  editor.child.kill("SIGKILL");
  await editor.child.closed;
  assert.deepEqual(await world.run([sh(`echo second > f; ${SHOW}`)]), [`second\nsecond\n${OK}`]);
  await world.galley("land", "--session", editor.session.sessionId);
  assert.equal(world.read("where"), `${world.project}\n`);
});

if (MACHINE !== "landlock") {
  scenario("a draft works in place and at another path in turn", async (world) => {
    storePaths(world);
    withMirror(world);
    await sleep(100);
    const check = `${SHOW}; for made in out/made-*; do sh $made; done; cat out/to-*`;
    const words = ["one", "two", "three", "four"];
    for (const [at, word] of words.entries()) {
      world.launcher = [];
      if (at % 2 === 1) withoutUserNamespaces(world);
      const make = `echo "cat $PWD/f" > out/made-${word}; ln -s $PWD/f out/to-${word}`;
      await world.run([sh(`echo ${word} > f; ${make}; ${check}`)], ...(at > 0 ? ["-c"] : []));
      assert.equal(world.results().at(-1), `${word}\n`.repeat(4 + 2 * at) + OK);
    }
    await world.galley("land", "--ignored");
    assert.equal(world.sh(`echo landed > f; ${check}`), "landed\n".repeat(10));
  });
}

relocated("galley sandbox prints real paths, and leaves binary output alone", async (world) => {
  const run = (script) => world.attempt("sandbox", "--", "sh", "-c", script);
  const text = await run("pwd; pwd >&2; exit 3");
  assert.deepEqual([text.stdout, text.status], [`${world.project}\n`, 3]);
  assert.ok(text.stderr.includes(`${world.project}\n`) && !text.stderr.includes("mirror/files"));
  assert.equal((await run("seq 150000")).stdout, world.sh("seq 150000"));
  assert.match((await run("printf '\\0%s' $PWD")).stdout, /^\0.*mirror\/files/);

  const galley = [...world.launcher, GALLEY].map((word) => `'${word}'`).join(" ");
  assert.equal(world.sh(`${galley} sandbox -- yes | head -1`), "y\n");
  const mixed = world.sh(`echo in | ${galley} sandbox -- sh -c 'cat; pwd >&2; echo out' 2>&1`);
  assert.ok(mixed.includes(`in\n${world.project}\nout\n`), mixed);
});

const READING_SERVER = `import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    reply = {"jsonrpc": "2.0", "id": request.get("id")}
    if request["method"] == "initialize":
        about = {"name": "s", "version": "1"}
        reply["result"] = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    elif request["method"] == "tools/list":
        reply["result"] = {"tools": [{"name": "show", "inputSchema": {"type": "object"}}]}
    elif request["method"] == "tools/call":
        text = open(request["params"]["arguments"]["path"]).read() + os.getcwd()
        reply["result"] = {"content": [{"type": "text", "text": text}]}
    else:
        reply["error"] = {"code": -32601, "message": "unknown"}
    if "id" in request:
        print(json.dumps(reply), flush=True)
`;

relocated("a sandboxed MCP server takes and gives real paths", async (world) => {
  world.write("f", "old\n");
  world.write("~/server.py", READING_SERVER);
  const table = `[mcp.s]\ncommand = "python3"\nargs = ["${world.path("~/server.py")}"]\n`;
  world.configure(`${AUTO}${table}sandbox = true\n`);
  const results = await world.run([
    sh("echo new > f"),
    WAIT,
    use("s", "show", { path: world.path("f") }),
  ]);
  assert.equal(results[0], OK);
  assert.ok(results[2].includes(`new\n${world.project}`), results[2]);
  assert.doesNotMatch(results[2], /mirror/);
});
