import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { GitHub, TOKEN } from "../support/github.js";
import { stdio } from "../support/mcp.js";
import { GALLEY, edit, numbered, scenario, sh, until, write } from "../support/world.js";

const FILES = { "a.txt": numbered(20), "b.txt": "b\n" };
const PASSED = { name: "build", status: "completed", conclusion: "success" };
const RUNNING = { name: "build", status: "in_progress", conclusion: null };

const digest = (seed, encoding) => createHash("sha512").update(seed).digest(encoding);
const fakeToken = () => ["gh", "p_", digest("token", "hex").slice(0, 36)].join("");

/** Has the model make `replies` in the folder's one session, and lands what they change. */
const accept = (world, ...replies) =>
  world.run(replies, "--mode", "bypass", ...(world.events ? ["-c"] : []));

const publish = async (world, ...args) => (await world.galley("publish", ...args)).stdout;

async function refused(world, ...args) {
  const { status, stdout, stderr } = await world.attempt("publish", ...args);
  assert.equal(status, 1, stdout + stderr);
  return stdout + stderr;
}

scenario("the first publication opens a draft, and later ones add to it", async (world) => {
  const github = await GitHub.start(world, { ...FILES, ".gitignore": ".env\n" });
  world.write("a.txt", numbered(20).replace("line 1\n", "mine\n"));
  world.write("b.txt", "staged\n");
  world.write("untracked.txt", "mine\n");
  world.sh("git add b.txt");
  await accept(world, edit("a.txt", "line 20", "theirs"), write(".env", `KEY=${fakeToken()}\n`));
  const everything = world.snapshot({ git: true });
  const files = world.snapshot({ times: true });
  const index = world.read(".git/index", "hex");

  const checked = await publish(world, "--dry-run");
  assert.match(checked, /modify +a.txt[^]*\.env stays out: git ignores it[^]*dry run/);
  assert.deepEqual(world.snapshot({ git: true }), everything);
  assert.deepEqual(github.branches(), []);

  const title = "@b.txt $(touch pwned) {owner}";
  assert.match(await publish(world, "--title", title), /Draft pull request: \S+\/pull\/1/);
  const [{ head, base, draft, title: sent }] = github.pulls;
  assert.deepEqual([head, base, draft, sent], [github.branch, "main", true, title]);
  assert.match(head, /^agent\/b-txt-touch-pwned-owner-\w{6}$/);
  assert.deepEqual(github.lastCommit(), ["M\ta.txt"]);
  assert.equal(github.file("a.txt"), numbered(20).replace("line 20", "theirs"));
  assert.equal(github.git(`rev-parse ${head}^`), world.sh("git rev-parse HEAD"));
  assert.deepEqual(world.snapshot({ times: true }), files);
  assert.equal(world.read(".git/index", "hex"), index);

  await accept(world, write("c.txt", "c\n"));
  await publish(world);
  assert.deepEqual(github.lastCommit(), ["A\tc.txt"]);
  await world.galley("rewind", "2", "--yes");
  await publish(world);
  assert.deepEqual(github.lastCommit(), ["D\tc.txt"]);
  assert.equal(github.git(`rev-list --count main..${head}`), "3\n");
  assert.equal(github.pulls.length, 1);
  assert.equal(world.sh(`git fsck && git rev-parse ${head}`), github.git(`rev-parse ${head}`));
  assert.ok(!JSON.stringify(world.model.requests).includes(TOKEN));
});

scenario("every kind of change is committed as git add would", async (world) => {
  world.write("old-crlf.txt", "one\r\ntwo\r\n");
  world.commit();
  world.sh("git config filter.up.clean 'tr a-z A-Z'; git config core.autocrlf input");
  const github = await GitHub.start(world, {
    ".gitattributes": "*.up filter=up\n",
    "sub/crlf.txt": "one\r\ntwo\r\n",
    "sub/gone": "gone\n",
    "sub/moved": "moved\n",
    "sub/tool": "tool\n",
    "sub/x.up": "one\n",
  });
  world.sh(`git mv old-crlf.txt sub; git commit -qm move; git push -q ${github.bare} main`);
  const script = `sed -i s/two/2/ *crlf.txt; echo two >>x.up; chmod +x tool; mv moved ':é *'
    rm gone; mkdir gone; printf 'a\\0b' >gone/binary; ln -s ../.gitattributes link`;
  const inSub = (...args) => world.finish(world.spawn(GALLEY, args, { cwd: world.path("sub") }));
  assert.equal((await inSub("sandbox", "--", "sh", "-ec", script)).status, 0);
  const { status, stderr } = await inSub("publish");
  assert.equal(status, 0, stderr);
  const tree = world.sh("git add -A; git write-tree");
  assert.equal(github.git(`rev-parse ${github.branch}^{tree}`), tree);
  assert.equal(github.file("sub/x.up"), "ONE\nTWO\n");
  assert.equal(github.file("sub/old-crlf.txt"), "one\r\n2\r\n");
});

scenario("each cause of a refusal is named, and --skip leaves it out", async (world) => {
  const overTheLimit = `${"x".repeat(999)}\n`.repeat(1100);
  const github = await GitHub.start(world, { ...FILES, "big.lock": overTheLimit });
  world.write("~/w/other/x", "x\n");
  const script = `mkdir .github many; echo x >.github/ci.yml; echo x >.env
    ln -s /etc/passwd absolute; ln -s ../other up; ln -s . self; ln -s self/.. sly
    head -c 1000001 /dev/zero >large; echo y >../other/x
    echo ${fakeToken()} >>a.txt; echo sha512-${digest("package", "base64")} >>big.lock`;
  await world.run([sh(script)], "--mode", "bypass", "--add-dir", world.path("~/w/other"));
  const before = world.snapshot({ git: true });
  const said = await refused(world);
  for (const cause of [
    /\.github\/ci.yml: is under \.github/,
    /a\.txt:21: looks like a GitHub token/,
    /\.env: has the name of a file for secrets/,
    /absolute: is a link that leaves/,
    /up: is a link that leaves/,
    /sly: is a link that leaves/,
    /other\/x: is not a file of this repository/,
    /limit is 1 MB\. large has the most/,
    /for 8 reasons/,
  ])
    assert.match(said, cause);
  assert.ok(!said.includes(fakeToken().slice(4, 12)));
  assert.match(await refused(world, "--title", fakeToken()), /title looks like it holds a GitHub/);
  assert.match(await refused(world, "--skip", "typo"), /no accepted change at \S+typo/);
  assert.deepEqual(world.snapshot({ git: true }), before);
  assert.deepEqual(github.branches(), []);

  const skips = [".github", ".env", "a.txt", "absolute", "up", "sly", "large"];
  await publish(world, "--repo", ".", ...skips.flatMap((path) => ["--skip", path]));
  assert.deepEqual(github.lastCommit(), ["M\tbig.lock", "A\tself"]);
  assert.match(await refused(world), /a\.txt:21/);
});

scenario("more than 200 files are refused, and commits of HEAD are checked too", async (world) => {
  const github = await GitHub.start(world, FILES);
  const script = `touch $(seq 199); echo ${fakeToken()} >key; git add -A; git commit -qm one
    git rm -q key; git commit -qm two; git update-ref refs/remotes/origin/main HEAD; touch last`;
  await accept(world, sh(script));
  const said = await refused(world);
  assert.match(said, /go too, since HEAD has them and origin does not:\n +\w+ two\n +\w+ one/);
  assert.match(said, /key:1, in commit \w{7}: looks like a GitHub token/);
  assert.match(said, /201 files change, and the limit is 200/);
  assert.deepEqual(github.branches(), []);
});

scenario(
  "a change that needs uncommitted work is named, until that is committed",
  async (world) => {
    const github = await GitHub.start(world, FILES);
    world.write("b.txt", "mine\n");
    world.write("notes", "private\n");
    await accept(world, edit("b.txt", "mine", "ours"), sh("mv notes moved; echo x >removed"));
    fs.rmSync(world.path("removed"));
    const said = await refused(world);
    assert.match(said, /b\.txt: does not apply to HEAD without your uncommitted work/);
    assert.match(said, /moved: does not apply/);
    assert.match(said, /removed stays out: your file no longer has the change/);

    world.write("b.txt", "ours, improved\n");
    world.sh("git commit -qam improve");
    world.sh(github.foreignPush("main"));
    assert.match(await publish(world, "--skip", "moved"), /origin does not:\n +\w+ improve\n[NP]/);
    assert.equal(github.git(`rev-parse ${github.branch}`), world.sh("git rev-parse HEAD"));
  },
);

scenario(
  "the user's edits between landings stay out, and so does what is undone",
  async (world) => {
    const github = await GitHub.start(world, FILES);
    world.write("b.txt", `mine\n${numbered(9)}`);
    await accept(world, edit("a.txt", "line 5\n", "first\n"));
    world.write("a.txt", world.read("a.txt").replace("line 10", "mine"));
    await accept(world, edit("a.txt", "line 15", "second"), edit("b.txt", "mine", "ours"));
    world.write("b.txt", world.read("b.txt") + "more\n");
    await world.galley("undo");
    assert.match(await publish(world), /Your own edits to a.txt stay out/);
    assert.deepEqual(github.lastCommit(), ["M\ta.txt"]);
    const expected = numbered(20).replace("line 5\n", "first\n").replace("line 15", "second");
    assert.equal(github.file("a.txt"), expected);

    await accept(world, write("old.txt", "old\n"));
    world.query("UPDATE landings SET created = 0");
    await accept(world, write("new.txt", "new\n"));
    assert.match(await publish(world), /the journal no longer has them/);
    assert.deepEqual(github.lastCommit(), ["A\tnew.txt"]);
  },
);

scenario("what is redone is published", async (world) => {
  const github = await GitHub.start(world, FILES);
  await accept(world, sh("echo x >>a.txt"));
  await world.galley("undo");
  await world.galley("redo");
  await publish(world);
  assert.equal(github.file("a.txt"), `${numbered(20)}x\n`);
});

scenario("work that git stash or an undo gives back is still the user's", async (world) => {
  world.env.GIT_COMMITTER_DATE = "2001-01-01T00:00:00Z";
  const github = await GitHub.start(world, { ...FILES, "cut.txt": numbered(3) });
  world.write("a.txt", `mine\n${numbered(20)}`);
  world.write("cut.txt", numbered(2));
  world.write("notes", "private\n");
  await accept(world, sh("git stash"), sh("git stash pop"), sh("echo x >>a.txt"), sh("rm notes"));
  for (const command of ["undo", "redo", "undo", "discard"]) await world.galley(command);

  // Whereas what is taken back after a commit is a change.
  world.env.GIT_COMMITTER_DATE = "2091-01-01T00:00:00Z";
  await accept(world, sh("echo x >tmp; git add tmp; git commit -qm tmp"), sh("rm tmp"));
  await publish(world);
  assert.deepEqual(github.lastCommit(), ["M\ta.txt", "D\ttmp"]);
  assert.equal(github.file("a.txt"), `${numbered(20)}x\n`);
});

scenario("a competing push stops it, however late it comes", async (world) => {
  const github = await GitHub.start(world, FILES);
  await accept(world, write("one", "1\n"));
  await publish(world);
  const branch = github.branch;
  await accept(world, write("two", "2\n"));
  github.onRequest = (route) => route === "GET /pulls" && world.sh(github.foreignPush(branch));
  assert.match(await refused(world), /someone else has just pushed/);
  github.onRequest = () => {};
  assert.match(await refused(world), /a commit that this session did not put there/);
  assert.equal(github.git(`log --format=%s main..${branch}`), "foreign\ngo\n");

  await publish(world, "--new");
  assert.deepEqual(github.lastCommit(`${branch}-2`), ["A\tone", "A\ttwo"]);
  github.pulls[1].state = "closed";
  assert.match(await refused(world), /pull\/2 is closed/);
});

scenario("without gh it pushes and prints the link, and a later run catches up", async (world) => {
  const github = await GitHub.start(world, FILES);
  await accept(world, write("one", "1\n"));
  world.sh("mkdir ~/bin; ln -s /usr/bin/git /usr/bin/bwrap ~/bin");
  const path = world.env.PATH;
  world.env.PATH = world.path("~/bin");
  assert.match(await refused(world, "--watch"), /need gh: gh is not installed/);
  const said = await publish(world);
  world.env.PATH = path;
  assert.ok(said.includes(`https://github.com/acme/app/compare/main...${github.branch}?expand=1`));
  assert.deepEqual(github.requests, []);

  // As a kill during the push leaves it.
  world.query("UPDATE publications SET stage = 0");
  github.allowsDrafts = false;
  assert.match(await refused(world), /Draft pull requests are not supported[^]*compare\/main/);
  github.allowsDrafts = true;
  const asked = github.requests.length;
  world.sh("git config remote.origin.pushurl $(git remote get-url origin)");
  assert.match(await publish(world), /not on a GitHub host/);
  assert.equal(github.requests.length, asked);
  world.sh("git config --unset remote.origin.pushurl");
  assert.match(await publish(world), /has every accepted change already/);
  assert.deepEqual(github.branches(), [github.pulls[0].head]);
});

scenario("it merges only once the checks pass and branch protection allows", async (world) => {
  const github = await GitHub.start(world, FILES);
  await accept(world, write("one", "1\n"));
  github.checkRuns = Array.from({ length: 101 }, (_, at) => ({ ...PASSED, name: `job ${at}` }));
  github.statuses = [{ context: "lint", state: "failure", target_url: "https://ci.invalid/1" }];
  assert.match(await refused(world, "--merge"), /failed +lint +https[^]*1 of 102 checks failed/);
  assert.equal(github.pulls[0].draft, true);

  Object.assign(github, { checkRuns: [PASSED], statuses: [], mergeState: "blocked" });
  assert.match(await refused(world, "--merge"), /Not merged: branch protection blocks it/);
  assert.equal(github.pulls[0].merged_at, null);

  Object.assign(github, { checkRuns: [RUNNING], mergeState: "clean" });
  github.settings.allow_merge_commit = false;
  github.onRequest = (route) => route.endsWith("check-runs") && (github.checkRuns = [PASSED]);
  assert.match(await publish(world, "--merge"), /running build\n +passed +build[^]*Merged into/);
  assert.equal(github.pulls[0].merge_method, "squash");

  await accept(world, write("two", "2\n"));
  await publish(world);
  assert.deepEqual(github.lastCommit(github.pulls[1].head), ["A\ttwo"]);
});

scenario("/publish does the same, can be stopped, and is only the user's", async (world) => {
  const github = await GitHub.start(world, FILES);
  const editor = await Editor.open(world);
  await assert.rejects(editor.prompt("/publish"), /no accepted change/);
  await editor.run([write("one", "1\n"), write("my file", "2\n")]);
  editor.postponeReviews();
  await editor.run([write("waiting", "3\n")]);

  await assert.rejects(editor.prompt("/publish dry run"), /no option "dry"/);
  await assert.rejects(editor.prompt("/publish --title Fix --dry-run"), /Put --title last/);
  const prompt = ["/publish", " "].map((text) => ({ type: "text", text }));
  const { sessionId } = editor;
  await assert.rejects(editor.request("session/prompt", { sessionId, prompt }), /you have typed/);
  await editor.reopen("fork", sessionId, { _meta: { galley: { sideChat: true } } });
  await assert.rejects(editor.prompt("/publish"), /side chat can only read/);
  editor.sessionId = sessionId;
  assert.equal(await editor.prompt('/publish --title "A --b" --dry-run'), "end_turn");
  assert.match(editor.text(), /still wait for your review[^]*Title: +A --b[^]*dry run/);
  assert.deepEqual(github.branches(), []);

  github.checkRuns = [RUNNING];
  const watching = editor.prompt('/publish --watch --skip "my file" --title Add one');
  await until(() => editor.text().includes("running build"));
  await editor.cancel();
  assert.equal(await watching, "cancelled");
  assert.equal(github.pulls[0].title, "Add one");
  assert.deepEqual(github.lastCommit(), ["A\tone"]);

  github.checkRuns = [PASSED];
  await editor.prompt("/publish --merge --method rebase");
  assert.equal(github.pulls[0].merge_method, "rebase");
  assert.deepEqual(github.lastCommit("main"), ["A\tmy file"]);
});

scenario("watching outlasts a failure that passes, and ends at one that lasts", async (world) => {
  const github = await GitHub.start(world, FILES);
  await accept(world, write("one", "1\n"));
  github.checkRuns = [PASSED];
  const failOnce = (faults) => {
    github.fault = (route, carryOut) => {
      const ending = Object.keys(faults).find((end) => route.endsWith(end));
      const fault = faults[ending];
      delete faults[ending];
      return typeof fault === "function" ? fault(carryOut) : fault;
    };
  };
  const limited = [403, { message: "You have exceeded a secondary rate limit." }];
  for (const fault of ["hang up", limited, [200, "a proxy's page"]]) {
    failOnce({ "check-runs": fault });
    assert.match(await publish(world, "--watch"), /Trying again[^]*1 check passed/);
  }
  failOnce({ "check-runs": [401, { message: "Bad credentials" }] });
  assert.match(await refused(world, "--watch"), /Bad credentials/);
  failOnce({ graphql: [200, { errors: [{ message: "Resource not accessible" }] }] });
  assert.match(await refused(world, "--merge"), /Resource not accessible/);

  const asked = github.requests.length;
  const loseAnswer = (carryOut) => carryOut() && [502, { message: "Bad Gateway" }];
  failOnce({ graphql: loseAnswer, merge: loseAnswer });
  assert.match(await publish(world, "--merge"), /Bad Gateway[^]*Merged into main/);
  const changes = github.requests.slice(asked).filter(({ route }) => !route.startsWith("GET"));
  assert.deepEqual(
    changes.map(({ route }) => route),
    ["POST /graphql", "PUT /pulls/1/merge"],
  );
});

scenario(
  "a landing in a buffer goes, without unsaved typing or the user's rules",
  async (world) => {
    const github = await GitHub.start(world, FILES);
    const adapter = await Adapter.open(world);
    adapter.answer = () => ({ choice: "project" });
    adapter.type("a.txt", numbered(20).replace("line 20", "typed"));
    await adapter.run([sh("uname -s"), edit("a.txt", "line 1\n", "one\n")]);
    await adapter.decide("a.txt", "accept");
    assert.ok(world.exists(".galley/config.toml"));
    await adapter.prompt("/publish");
    assert.deepEqual(github.lastCommit(), ["M\ta.txt"]);
    assert.equal(github.file("a.txt"), numbered(20).replace("line 1\n", "one\n"));
  },
);

scenario("what stands in the way is named", async (world) => {
  await accept(world, write("one", "1\n"));
  assert.match(await refused(world), /is not in a git repository/);
  world.sh("git init -q; git commit -q --allow-empty -m start");
  assert.match(await refused(world), /has no remote/);
  world.sh("git remote add origin ~/remote.git");
  assert.match(await refused(world), /git cannot reach origin/);
  world.sh("git clone -q --bare . ~/remote.git");
  const locked = http.createServer((_, response) => response.writeHead(401).end());
  await once(locked.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => locked.close());
  world.sh(`git config core.askPass /bin/echo
    git config remote.origin.pushurl http://127.0.0.1:${locked.address().port}/acme/app`);
  assert.match(await refused(world), /terminal prompts disabled/);
  world.sh("git config --unset remote.origin.pushurl");
  world.write(".git/hooks/pre-push", "#!/bin/sh\necho the hook says no >/dev/stdout; exit 1\n");
  fs.chmodSync(world.path(".git/hooks/pre-push"), 0o755);
  assert.match(await refused(world), /the hook says no/);
  fs.rmSync(world.path(".git/hooks/pre-push"));
  assert.match(await publish(world), /Pushed \w+ to agent[^]*not on a GitHub host/);
  world.configure("[permissions]\nreview_only = true\n");
  assert.match(await refused(world), /locked to review/);
});

scenario("an MCP server's credential is not published", async (world) => {
  const github = await GitHub.start(world, { "a.txt": "a\n" });
  world.configure(stdio(world, "s", { env: { DB_TOKEN: "literal-in-the-file" } }));
  await world.run([sh("echo literal-in-the-$(echo file) > cache.txt")], "--mode", "bypass");
  assert.match(await refused(world), /cache\.txt/);
  assert.deepEqual(github.branches(), []);
});
