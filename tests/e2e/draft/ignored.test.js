import assert from "node:assert/strict";
import { Editor } from "../support/editor.js";
import { after, scenario, sh, write } from "../support/world.js";

const rows = (world) => world.waiting.map(({ kind, path }) => `${kind} ${path}`);

scenario("ignored output is one row per folder, which lands only by name", async (world) => {
  world.commit({ ".gitignore": "build/\n*.o\n", "src/a.c": "" });
  await world.run([
    sh("mkdir -p build/deep; touch build/x build/deep/y src/a.o src/b.o; echo x > src/a.c"),
  ]);
  assert.deepEqual(rows(world), ["modify src/a.c", "output build", "output src"]);
  assert.doesNotMatch((await world.galley("diff")).stdout, /build/);
  await world.galley("land");
  assert.ok(!world.exists("build") && !world.exists("src/a.o"));
  await world.galley("land", "build");
  assert.ok(world.exists("build/deep/y"));
  await world.galley("undo");
  assert.ok(!world.exists("build"));
});

scenario("output is never asked about, and stays for the next turn", async (world) => {
  const editor = await Editor.open(world);
  await editor.run([sh("mkdir deps; echo built > deps/x"), write(".gitignore", "deps\n")]);
  assert.deepEqual(
    editor.reviewed().map(({ title }) => title),
    ["Create .gitignore"],
  );
  await editor.setMode("bypass");
  assert.match((await editor.run([sh("cat deps/x")])).at(-1), /^built/);
  assert.ok(!world.exists("deps"), "a change of mode lands nothing");
});

scenario(
  "output gives way to the user's own build, which is then redone for the draft",
  async (world) => {
    world.commit({
      ".gitignore": "build/\n",
      in: "real\n",
      Makefile: "build/out: in\n\tmkdir -p build; cp in $@\n",
    });
    const results = await world.run([
      sh("echo draft > in; make -s; touch build/extra"),
      after(
        () => world.sh("sleep 0.05; make -s"),
        sh("ls build; cat build/out; make -s; cat build/out"),
      ),
    ]);
    assert.match(results[1], /^out\nreal\ndraft\n/);
  },
);

scenario(
  "tracked files and lone ignored ones are reviewed, whatever the draft ignores",
  async (world) => {
    world.write("build/tracked", "old\n");
    world.commit({ "src/a": "old\n" });
    world.write(".gitignore", "build/\n.env\n");
    world.sh("mkdir notes; echo old | tee .env notes/untracked build/junk");
    await world.run([
      sh(
        "echo '*' > .gitignore; echo new | tee src/a notes/untracked build/tracked build/junk; rm .env",
      ),
      write("build/written", "x"),
    ]);
    assert.deepEqual(rows(world), [
      "delete .env",
      "modify .gitignore",
      "modify build/tracked",
      "add build/written",
      "modify notes/untracked",
      "modify src/a",
      "output build",
    ]);
  },
);

scenario("output needs a review once the user tracks its path", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  await world.run([sh("sleep 0.1; mkdir build; echo new > build/f")]);
  assert.deepEqual(rows(world), ["output build"]);
  world.sh("git update-index --add --cacheinfo 100644,$(git rev-parse :.gitignore),build/f");
  await world.run([], "--continue");
  assert.deepEqual(rows(world), ["add build/f"]);
});

scenario("a root below the top of a repository follows the rules above it", async (world) => {
  world.commit({ ".gitignore": "deps/\n", "pkg/f": "old\n" });
  const top = world.project;
  world.project = world.path("pkg");
  await world.run([sh("mkdir deps; touch deps/x; echo new > f")]);
  assert.deepEqual(rows(world), ["modify f", "output deps"]);
  world.sh("git apply", { input: (await world.galley("diff")).bytes });
  assert.equal(world.read(`${top}/pkg/f`), "new\n");
});

scenario("in bypass output lands too, still newer than its sources", async (world) => {
  world.commit({
    ".gitignore": "a.out\n",
    "z.in": "old\n",
    Makefile: "a.out: z.in\n\tcp z.in a.out\n",
  });
  await world.run([sh("echo new > z.in; sleep 0.05; make -s")], "--mode", "bypass");
  assert.equal(world.read("a.out"), "new\n");
  assert.match(world.sh("make"), /up to date/);
});

scenario("naming a folder lands no ignored file that merely lies in it", async (world) => {
  world.commit({ ".gitignore": "build/\n*.o\n", "src/a.c": "" });
  await world.run([sh("mkdir build; touch build/x src/a.o src/b.o; echo x > src/a.c")]);
  assert.match((await world.galley("land", "src")).stdout, /Lands only with --ignored/);
  assert.equal(world.sh("ls src; cat src/a.c"), "a.c\nx\n");
  await world.galley("land", "--ignored", "src");
  assert.ok(world.exists("src/a.o") && !world.exists("build"));
  await world.galley("land", "--ignored");
  assert.ok(world.exists("build/x"));
});

scenario("/land lands one folder's output, and nothing that needs a review", async (world) => {
  world.commit({ ".gitignore": "build/\ndeps/\n" });
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([sh("mkdir build deps; touch build/x deps/y f")]);
  assert.match(editor.text(), /unless you \/land its folder: build, deps/);
  await editor.prompt("/land build");
  assert.equal(world.sh("ls . build"), ".:\nbuild\n\nbuild:\nx\n");
  await assert.rejects(editor.prompt("/land f"), /no ignored output at/);
  await assert.rejects(editor.prompt("/land"), /Name the folder/);
  await editor.prompt("/undo");
  assert.ok(!world.exists("build"));
});
