// The agent pushes its branch and opens a pull request, with the user's credentials and consent.
import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { GitHub, TOKEN } from "../support/github.js";
import { after, call, scenario, sh } from "../support/world.js";

const BRANCH = "agent/fix";
const push = (more) => call("git_push", { branch: BRANCH, ...more });
const commit = (file, text, message) =>
  `mkdir -p $(dirname ${file}); echo ${text} > ${file}; git add -A; git commit -qm '${message}'`;
const start = sh(`git checkout -qb ${BRANCH}; ${commit("a.txt", "new", "Fix a")}`);
const isPush = ({ title }) => title.startsWith("git push");

scenario("a push asks even in bypass, shows the commits and opens a draft", async (world) => {
  const github = await GitHub.start(world, { "a.txt": "old\n" });
  world.configure('[permissions]\nallow = ["bash(git push:*)"]\nweb = "auto"');
  const editor = await Editor.open(world, { mode: "bypass" });
  const text = { title: "@a.txt $(touch x)", body: "Why.\nHow." };
  editor.answer = () => "reject_once";
  assert.match((await editor.run([start, push(text)]))[1], /refused/);
  assert.deepEqual([github.branches(), github.pulls], [[], []]);
  const [question] = editor.asked;
  assert.equal(question.title, `git push origin ${BRANCH}`);
  assert.match(JSON.stringify(question), /1 new commit.*\w{7} Fix a \(a.txt\).*Why\..*How\./);
  assert.ok(!question.options.some(({ kind }) => kind === "allow_always"));

  const shown = world.sh("git rev-parse HEAD");
  editor.answer = () => {
    world.sh(commit("b.txt", "later", "Add b"));
    return "allow_once";
  };
  assert.match((await editor.run([push(text)])).at(-1), /draft pull request: \S+\/pull\/1/);
  assert.equal(github.git(`rev-parse ${BRANCH}`), shown);
  const [{ title, body, head, base, draft }] = github.pulls;
  assert.deepEqual([{ title, body }, head, base, draft], [text, BRANCH, "main", true]);

  editor.answer = () => "allow_once";
  assert.match((await editor.run([push(text)])).at(-1), /open already/);
  assert.match(JSON.stringify(editor.asked.at(-1)), /existing branch.*Add b/);
  assert.deepEqual([github.lastCommit(), github.pulls.length], [["A\tb.txt"], 1]);
  await editor.run([sh("cat ~/.config/gh/hosts.yml; env")]);
  assert.ok(!JSON.stringify(world.model.requests).includes(TOKEN));
});

scenario("an environment's secret is neither pushed nor published", async (world) => {
  const github = await GitHub.start(world, { "a.txt": "old\n" });
  const twoLines = "echo correct-horse-battery; echo staple";
  world.configure(`[environments.default]\nsecrets.WORD.command = "${twoLines}"`);
  const leak = sh(`git checkout -qb ${BRANCH}; ${commit("a.txt", '"$WORD"', "Leak")}`);
  assert.match((await world.run([leak, push()], "--mode", "bypass"))[1], /a.txt:1.*looks like/);
  assert.match((await world.attempt("publish")).stdout, /a.txt:1.*looks like/);

  const editor = await Editor.open(world);
  await editor.run([]);
  await editor.prompt("/environment none");
  assert.match((await editor.run([push()])).at(-1), /a.txt:1.*looks like/);
  assert.deepEqual(github.branches(), []);
});

scenario("the card lists what a branch gains from the remote's other branches", async (world) => {
  const { bare } = await GitHub.start(world, { "a.txt": "old\n" });
  world.sh(`git push -q ${bare} HEAD:refs/heads/live; ${commit("a.txt", "new", "Unreleased")}`);
  world.sh(`git push -q ${bare} HEAD:main; git branch live`);
  const editor = await Editor.open(world);
  editor.answer = () => "reject_once";
  await editor.run([push({ branch: "live" })]);
  assert.match(JSON.stringify(editor.asked), /also gain 1 commit.*Unreleased \(a.txt\)/);
});

scenario("the commits are reviewed before they are pushed", async (world) => {
  const github = await GitHub.start(world, { "a.txt": "old\n" });
  const editor = await Editor.open(world, { mode: "draft" });
  editor.answer = (question) => (isPush(question) ? "allow_once" : undefined);
  assert.match((await editor.run([start, push()]))[1], /still wait for the user's review/);
  assert.deepEqual(github.branches(), []);
  editor.answer = () => "allow_once";
  assert.match((await editor.run([push()])).at(-1), /^Pushed/);
  assert.deepEqual([github.file("a.txt"), github.pulls], ["new\n", []]);
});

scenario("a push is never forced, and sends nothing that publishing refuses", async (world) => {
  const github = await GitHub.start(world, { "a.txt": "old\n" });
  const editor = await Editor.open(world, { mode: "bypass" });
  await editor.run([start, push()]);
  const pushed = github.git("for-each-ref");
  const token = ["gh", "p_", "a1B2c3D4e5F6".repeat(3)].join("");
  const results = await editor.run([
    sh("git commit -q --amend -m Other"),
    push(),
    push({ branch: `+${BRANCH}` }),
    push({ branch: "main" }),
    after(
      () => world.sh(`git checkout -qb agent/ci; ${commit(".github/ci.yml", token, "CI")}`),
      push({ branch: "agent/ci", title: "CI", body: token }),
    ),
  ]);
  assert.match(results[3], /never forced/);
  assert.match(results[4], /has no branch/);
  assert.match(results[5], /only the user pushes to main/);
  assert.match(results[6], /under \.github[^]*GitHub token[^]*the body: holds/);
  await editor.setMode("review");
  assert.match((await editor.run([push()])).at(-1), /Nothing is pushed in review mode/);
  assert.equal(editor.asked.filter(isPush).length, 1);

  world.sh("git branch agent/more HEAD^");
  const more = push({ branch: "agent/more" });
  assert.match((await world.run([more], "--mode", "bypass"))[0], /nobody is there to ask/);
  world.configure('[permissions]\ndeny = ["bash(git push:*)"]');
  assert.match((await world.run([more]))[0], /denies this/);
  assert.equal(github.git("for-each-ref"), pushed);
});
