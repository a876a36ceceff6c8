import assert from "node:assert/strict";
import { Adapter } from "../support/adapter.js";
import { Editor } from "../support/editor.js";
import { Background, openWith } from "../support/gates.js";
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

scenario("/land FOLDER lands that folder's output, and nothing else", async (world) => {
  world.commit({ ".gitignore": "build/\ndeps/\n" });
  const editor = await Editor.open(world);
  editor.postponeReviews();
  await editor.run([sh("mkdir build deps; touch build/x deps/y f")]);
  assert.match(editor.text(), /unless you \/land its folder: build, deps/);
  await editor.prompt("/land build");
  assert.equal(world.sh("ls . build"), ".:\nbuild\n\nbuild:\nx\n");
  await editor.prompt("/undo");
  assert.ok(!world.exists("build"));
});

const INSTALL = `mkdir -p node_modules/left-pad; echo pad > node_modules/left-pad/index.js
  echo new > node_modules/.package-lock.json; echo left-pad | tee -a package.json package-lock.json > /dev/null`;

function withPackages(world) {
  world.write("node_modules/.package-lock.json", "old\n");
  world.commit({
    ".gitignore": "node_modules/\nbuild/\n",
    "package.json": "a\n",
    "package-lock.json": "a\n",
  });
}

scenario("a manifest needs its packages, and one answer lands both", async (world) => {
  withPackages(world);
  await world.run([sh(`${INSTALL}; mkdir build; touch build/x`)]);
  assert.match((await world.galley("diff")).stderr, /Edit package.json \(needs node_modules\)/);
  const { stdout } = await world.galley("land", "package.json");
  assert.match(stdout, /^Landed 1 change. Landed node_modules too./);
  assert.equal(world.read("node_modules/left-pad/index.js"), "pad\n");
  assert.ok(!world.exists("build"));
  await world.galley("undo");
  assert.ok(!world.exists("node_modules/left-pad"));
  assert.doesNotMatch((await world.galley("land")).stdout, /--ignored.*node_modules/);
  assert.equal(world.read("node_modules/left-pad/index.js"), "pad\n");
});

scenario("a manifest names the user's files that its packages would delete", async (world) => {
  withPackages(world);
  world.write("node_modules/mine/patch.js", "x\n");
  const adapter = await Adapter.open(world);
  await adapter.run([sh(INSTALL)]);
  const { id, revision, warning } = adapter.change("package.json");
  assert.equal(warning, undefined);

  await adapter.run([sh("rm -r node_modules/mine")]);
  assert.equal(adapter.change("package.json").warning, "deletes your node_modules/mine/patch.js");
  const decisions = [{ id, revision, verdict: "accept" }];
  assert.equal((await adapter.request("_galley/decide", { decisions })).failures.length, 1);
  assert.ok(world.exists("node_modules/mine/patch.js"));
  await adapter.decide("package.json", "accept");
  assert.ok(!world.exists("node_modules/mine/patch.js"));
});

scenario("large output is listed again when the turn ends, not at each call", async (world) => {
  world.commit({ ".gitignore": "build/\n" });
  world.sh("mkdir build; cd build; seq 2100 | xargs touch; touch keep");
  const adapter = await Adapter.open(world);
  const warning = () => adapter.change("build").warning;
  let meanwhile;
  await adapter.run([
    sh("rm build/[0-9]*"),
    sh("rm build/keep"),
    after(() => adapter.refresh().then(() => (meanwhile = warning())), sh("true")),
  ]);
  assert.match(meanwhile, /and 2097 more/);
  assert.match(warning(), /and 2098 more/);
});

scenario("an editor is told what a manifest needs, and lands both by its hunks", async (world) => {
  withPackages(world);
  const adapter = await Adapter.open(world);
  await adapter.run([sh(INSTALL)]);
  assert.equal(adapter.change("package.json").detail, "needs node_modules");
  await adapter.decide("package.json", "accept", { hunks: [0] });
  assert.equal(world.read("node_modules/left-pad/index.js"), "pad\n");
  assert.equal(adapter.change("package-lock.json").detail, "");
});

scenario(
  "packages go when the last of their manifests is rejected, and come back",
  async (world) => {
    withPackages(world);
    await world.run([sh(INSTALL)]);
    assert.doesNotMatch((await world.galley("discard", "package.json")).stdout, /node_modules/);
    assert.match(
      (await world.galley("discard", "package-lock.json")).stdout,
      /Dropped node_modules too/,
    );
    assert.equal(
      (await world.run([sh("ls node_modules")], "--continue")).at(-1),
      "[exit status 0]",
    );
    await world.galley("restore");
    await world.galley("land");
    assert.equal(world.read("node_modules/left-pad/index.js"), "pad\n");
  },
);

scenario("packages that a server uses can land, but are not said to be dropped", async (world) => {
  withPackages(world);
  const adapter = await openWith(world, {});
  await adapter.run([sh(INSTALL)]);
  const server = await Background.start(adapter, "cd node_modules; echo up; sleep 300");
  await server.waitFor(/up/);
  const { failures } = await adapter.decide("node_modules", "reject");
  assert.match(failures[0].reason, /a running command uses it/);
  await adapter.decide("package.json", "accept");
  assert.equal(world.read("node_modules/left-pad/index.js"), "pad\n");
  await server.stop();
  await adapter.run([]);
  assert.doesNotMatch(world.lastRequest(), /was dropped/);
});

for (const has of ["has", "lacks"]) {
  scenario(`packages stay when a user who ${has} node_modules works beside them`, async (world) => {
    withPackages(world);
    if (has === "lacks") world.sh("rm -r node_modules");
    await world.run([sh(INSTALL)]);
    world.sh("cd $(mkdir -p node_modules; echo node_modules); mkdir x y; rmdir x; echo mine > y/f");
    const results = await world.run([sh("cat node_modules/{left-pad/index.js,y/f}")], "--continue");
    assert.equal(results.at(-1), "pad\nmine\n[exit status 0]");
    await world.galley("land");
    assert.equal(world.sh("cat node_modules/{left-pad/index.js,y/f}"), "pad\nmine\n");
  });
}

for (const step of [
  "sleep 0.02; echo mine > node_modules/.package-lock.json",
  "rm -r node_modules",
]) {
  scenario(`both are told when output is dropped after: ${step}`, async (world) => {
    withPackages(world);
    await world.run([sh(INSTALL)]);
    world.sh(step);
    assert.match((await world.galley("diff")).stderr, /output in node_modules was dropped/);
    await world.run([], "--continue");
    assert.match(world.lastRequest(), /output in node_modules was dropped/);
  });
}

for (const rules of ["", "__pycache__/\n"]) {
  scenario(`caches are no rows, with these rules: ${rules.trim()}`, async (world) => {
    world.commit({
      ".gitignore": rules,
      "pkg/m.py": "",
      "test_m.py": "import pkg.m\ndef test(): pass\n",
    });
    const adapter = await Adapter.open(world);
    const [result] = await adapter.run([sh("python3 -m pytest -q; echo > f; ls -A . pkg")]);
    assert.match(result, /\.pytest_cache[^]*__pycache__/);
    assert.deepEqual(
      [...adapter.changes.values()].map(({ name }) => name),
      ["f"],
    );
    assert.equal((await world.galley("diff")).stderr, "");
    assert.equal((await world.galley("land")).stdout, "Landed 1 change.\n");
    assert.ok(!world.exists("__pycache__"));
  });
}
