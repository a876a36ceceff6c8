// Searches must find just what is in the draft and in unsaved buffers.
import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { after, call, edit, numbered, scenario, seeded, sh } from "../support/world.js";

const FOLDERS = [".", "a", "a/b", "a/b/c", "a/d", "e", "e/[x] y", "out", "out/deep", ".dot"];
const NAMES = ["one.txt", "two.js", "b"];

const CHANGES = [
  (file, step) => `echo word ${step} >> '${file}'`,
  (file) => `rm -r '${file}'`,
  (file, step, folder) => `rm -r '${folder}'; mkdir '${folder}'; echo word ${step} > '${file}'`,
  (file, step, folder) => `mv '${folder}' 'moved${step}'`,
  (file, step, folder) => `rm -r '${folder}'; ln -s e '${folder}'`,
  (file, step, folder) => `echo two.js >> '${folder}/.gitignore'`,
  (file, step, folder) => `echo '!*.log' > '${folder}/.ignore'`,
  (file, step, folder) => `mkdir -p '${folder}/new'; echo word ${step} > '${folder}/new/two.js'`,
];

const sortedLines = (text) =>
  text
    .split("\n")
    .filter((line) => line.includes("word"))
    .map((line) => line.replace(/^\.\//, ""))
    .sort();

for (const seed of [1, 2, 3, 4]) {
  scenario(`a search finds what ripgrep finds in the draft, with seed ${seed}`, async (world) => {
    const random = seeded(seed);
    const pick = (list) => list[random(list.length)];
    for (const folder of FOLDERS) {
      for (const name of ["one.txt", "two.js", "three.log"])
        world.write(`${folder}/${name}`, "word\n");
    }
    world.commit({ ".gitignore": "out/\n*.log\n" });
    const steps = Array.from({ length: 6 }, (_, step) => {
      const folder = pick(FOLDERS);
      const { path = ".", glob } = pick([{}, {}, { path: "a" }, { path: "out" }, { glob: "*.js" }]);
      const change = pick(CHANGES)(`${folder}/${pick(NAMES)}`, step, folder);
      const globs = `${glob ? `--type-add 'some:${glob}' -t some` : ""} -g '!.git'`;
      return [
        sh(`(${change}) 2>/dev/null; rg -n --hidden --no-messages ${globs} word ${path}`),
        call("file_search", { pattern: "word", path, glob }),
      ];
    });
    const results = await world.run(steps.flat());
    assert.ok(sortedLines(results.join("\n")).length > 0);
    steps.forEach(([command], step) => {
      const [expected, found] = results.slice(2 * step).map(sortedLines);
      assert.deepEqual(found, expected, command.calls[0].arguments.command);
    });
  });
}

scenario("a search sees the user's new files beside the draft's", async (world) => {
  world.commit({ "a/f": "word\n", "b/f": "word\n" });
  const save = () => world.sh("mkdir c; echo word | tee a/new b/new c/new");
  const results = await world.run([sh("rm a/f"), after(save, call("file_list", {}))]);
  assert.equal(results[1], "a/new\nb/f\nb/new\nc/new\n");
});

scenario("a flood of matches that the draft has deleted hides no other", async (world) => {
  world.commit({ "a/flood": "word\n".repeat(300_000), "b/f": "word\n" });
  const results = await world.run([sh("rm a/flood"), call("file_search", { pattern: "word" })]);
  assert.equal(results[1], "b/f:1:word\n");
});

scenario("a hidden path that only the draft has does not stop a search", async (world) => {
  world.commit({ "a/f": "word\n" });
  world.write(".galley/config.toml", '[sandbox]\nhide = [".env"]\n');
  const results = await world.run([sh("echo word > .env"), call("file_search", { pattern: "w" })]);
  assert.equal(results[1], "a/f:1:word\n");
});

scenario("git's and agents' folders are left out in any spelling", async (world) => {
  for (const name of ["a/.GIT/f", ".Claude/f", ".codex/f", "a/f"]) world.write(name, "word\n");
  const [result] = await world.run([call("file_search", { pattern: "word", glob: "*" })]);
  assert.equal(result, "a/f:1:word\n");
});

scenario("a glob of names keeps to the ignore rules, and one of paths to `path`", async (world) => {
  world.commit({ ".gitignore": "out/\n*.gen.js\n", "a.js": "", "src/lib/b.js": "" });
  world.write("out/c.js", "");
  world.write("d.gen.js", "");
  const lists = [{ glob: "**/*" }, { glob: "*.{js,ts}" }, { path: "src", glob: "lib/*.js" }];
  assert.deepEqual(await world.run(lists.map((list) => call("file_list", list))), [
    ".gitignore\na.js\nsrc/lib/b.js\n",
    "a.js\nsrc/lib/b.js\n",
    "src/lib/b.js\n",
  ]);
});

scenario("a warning from the loader costs a search no result", async (world) => {
  world.commit({ "one.txt": "word\n", "a/two\nlines.txt": "word\n" });
  world.env.LD_PRELOAD = "/no/such/library.so";
  const results = await world.run([
    call("file_search", { pattern: "word", glob: "one.txt" }),
    call("file_list", { path: "a" }),
  ]);
  assert.deepEqual(results, ["one.txt:1:word\n", "a/two\nlines.txt\n"]);
});

const search = (more) => call("file_search", { pattern: "word", ...more });

scenario("a search sees unsaved text, merged with the draft's", async (world) => {
  const saved = `${numbered(10)}word saved\n`;
  world.commit({ "a/[x] f": saved, "b/f": "word\n", flood: "word\n".repeat(300_000) });
  const adapter = await Adapter.open(world);
  adapter.type("a/[x] f", saved.replace("word saved", "more\nword typed"));
  adapter.type("flood", "none\n");
  const [, all, one, temp] = await adapter.run([
    edit("a/[x] f", "line 1\n", "word drafted\n"),
    search(),
    search({ path: "a/[x] f" }),
    sh('ls -A "$TMPDIR"'),
  ]);
  assert.equal(one, "a/[x] f:1:word drafted\na/[x] f:12:word typed\n");
  assert.equal(all, `${one}b/f:1:word\n`);
  assert.doesNotMatch(temp, /unsaved/);
});

scenario("files that were never saved keep to ignore rules, globs and `path`", async (world) => {
  world.commit({ ".gitignore": "/out/\n*.log\n", "src/.ignore": "!kept.log\n" });
  world.write(".git/info/exclude", "local\n");
  // A repository's own rules end at its top.
  world.write("~/w/.gitignore", "*.txt\n");
  const adapter = await Adapter.open(world);
  for (const name of ["new/deep/a.js", "b.txt", "out/c.js", "d.log", "src/kept.log", "local"])
    adapter.type(name, "word\n");
  assert.deepEqual(
    await adapter.run([
      call("file_list", {}),
      call("file_list", { path: "new" }),
      search({ glob: "*.js" }),
      search({ path: "out" }),
      search({ path: "d.log" }),
      search({ path: "missing" }),
    ]),
    [
      ".gitignore\nb.txt\nnew/deep/a.js\nsrc/.ignore\nsrc/kept.log\n",
      "new/deep/a.js\n",
      "new/deep/a.js:1:word\n",
      "out/c.js:1:word\n",
      "d.log:1:word\n",
      "missing does not exist.",
    ],
  );
});

scenario("a search shows no unsaved text that file_read would refuse", async (world) => {
  world.configure('[permissions]\ndeny = ["file_read(denied)"]\n');
  world.write(".galley/config.toml", '[sandbox]\nhide = ["hidden"]\n');
  const adapter = await Adapter.open(world);
  for (const name of ["denied", "hidden", ".claude/f", ".git/f", "~/outside", "open"])
    adapter.type(name, "word\n");
  assert.deepEqual(await adapter.run([search()]), ["open:1:word\n"]);
});

scenario("unsaved text in another root is found under its absolute path", async (world) => {
  const lib = world.path("~/w/lib");
  world.write(`${lib}/.gitignore`, "*.log\n");
  world.write(`${lib}/f`, "word saved\n");
  const adapter = await Adapter.open(world);
  await adapter.request("_galley/roots", { roots: [world.project, lib] });
  for (const name of ["f", "g.log"]) adapter.type(`${lib}/${name}`, "word typed\n");
  assert.deepEqual(await adapter.run([search({ path: lib })]), [`${lib}/f:1:word typed\n`]);
});
