// Around a call, Galley looks only where its watchers point, and the overlay keeps its caches.
// Neither may ever show less than a look at everything would.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { Background, openWith } from "../support/gates.js";
import { after, call, MACHINE, numbered, scenario, sh, write } from "../support/world.js";

const TEXT = numbered(20);
/** After a change, the overlay is refreshed once more, which would hide a missing watch. */
const SETTLE = [sh("true"), sh("true")];

const mapped = (file, text) =>
  `import mmap; f = open("${file}", "r+b"); m = mmap.mmap(f.fileno(), 0); m[:1] = b"${text}"`;

function isWatched(adapter, file) {
  const folder = `/proc/${adapter.child.pid}/fdinfo`;
  const inode = ` ino:${fs.statSync(adapter.world.path(file)).ino.toString(16)} `;
  return fs.readdirSync(folder).some((name) => {
    try {
      return fs.readFileSync(`${folder}/${name}`, "utf8").includes(inode);
    } catch {
      return false;
    }
  });
}

/** Opens a project whose commands look at so many files that the overlay's caches are worth keeping. */
async function openLargeTree(world) {
  world.sh(`mkdir -p node_modules/many node_modules/pkg/lib; cd node_modules
    (cd many; seq 6000 | xargs touch); echo old | tee pkg/lib/a pkg/b pkg/linked; ln pkg/linked ~/linked`);
  const adapter = await openWith(world, { ".gitignore": "node_modules/\n", f: "old\n" });
  await adapter.run([sh("ls -lR | wc -l"), ...SETTLE]);
  if (!MACHINE) assert.ok(isWatched(adapter, "node_modules/pkg/lib"));
  return adapter;
}

// `cp` goes by the size that the overlay remembers, and running a file by the mode.
const LOOK = `cd node_modules/pkg; for f in lib/a lib/new b linked fresh/deep/c; do
  cp $f "$TMPDIR"/copy && cat "$TMPDIR"/copy; [ -x $f ] && echo runs; done 2>/dev/null
  git log --format=%s; echo end`;

scenario("a command sees each change in an ignored folder of a large tree", async (world) => {
  const adapter = await openLargeTree(world);
  const expected = [];
  const steps = [
    "echo new > lib/new",
    "echo saved > t; mv t lib/a",
    "echo longer >> b",
    "chmod +x b",
    "echo longer >> ~/linked",
    "mkdir -p fresh/deep",
    "echo deep > fresh/deep/c",
    "mv lib old; mkdir lib",
    "echo again > lib/a",
    "rm -r fresh b",
    "mkdir -p ~/closed/deep; chmod 600 ~/closed; mv ~/closed fresh",
    "chmod 700 fresh",
    "echo reopened > fresh/deep/c",
    "rm -r fresh",
    "git commit -q --allow-empty -m later",
    "seq 9000 | xargs touch; mkdir -p fresh/deep",
    "echo overflowed > fresh/deep/c",
  ].flatMap((change) => {
    const act = () =>
      expected.push(world.sh(`(cd node_modules/pkg; ${change}); TMPDIR=~; ${LOOK}`));
    return [...SETTLE, sh(LOOK), after(act, sh(LOOK))];
  });
  const seen = (await adapter.run(steps)).filter((result, at) => at % 4 === 3);
  assert.deepEqual(
    seen.map((result) => result.replace("[exit status 0]", "")),
    expected,
  );
});

scenario("a change that raised no event shows from the next turn", async (world) => {
  const adapter = await openLargeTree(world);
  const check = sh("test -x node_modules/pkg/b");
  assert.equal((await adapter.run([check, ...SETTLE, check])).at(-1), "[exit status 1]");
  world.sh("ln node_modules/pkg/b ~/b; chmod +x ~/b");
  assert.equal((await adapter.run([check])).at(-1), "[exit status 0]");
});

scenario("a folder that was replaced while a command used it shows afterwards", async (world) => {
  const adapter = await openLargeTree(world);
  const job = await Background.start(adapter, "cd node_modules/pkg/lib; echo in; sleep 300");
  await job.waitFor(/in\n/);
  world.sh("cd node_modules/pkg; mv lib old; mkdir lib; echo new > lib/a");
  const results = await adapter.run([
    ...SETTLE,
    call("shell_stop", { id: job.id }),
    sh("cat node_modules/pkg/lib/a"),
  ]);
  assert.match(results.at(-1), /^new\n/);
});

const listing = (adapter) =>
  [...adapter.changes.values()]
    .map(({ id, revision, conflict }) => `${id} ${revision} ${conflict ?? ""}`)
    .sort();

/** Each step is a command, or an array with what the user does. */
const STEPS = [
  "echo one >> src/a",
  "echo two >> src/a",
  `python3 -c '${mapped("src/a", "X")}'`,
  "mkdir out; ln src/a out/link; echo three >> out/link; rm out/link",
  "chmod +x src/a",
  "mkdir -p src/new/deep; echo c > src/new/deep/c",
  "echo more >> src/new/deep/c",
  "mv src/new src/moved",
  "echo d > src/moved/deep/d",
  "rm -r src/moved; mkdir -p src/moved/deep; echo e > src/moved/deep/e",
  "chmod 500 src/moved/deep",
  "chmod 700 src/moved/deep; rm -r src/moved",
  "rm -r lib",
  ["echo mine > lib/mine"],
  "mkdir -p lib; echo again > lib/x",
  "echo built > out/built",
  "echo '' > .gitignore",
  "echo more >> out/built",
  "echo out/ > .gitignore",
  ["sed -i 10s/.*/saved/ src/a"],
  ["sed -i 1s/.*/conflict/ src/a"],
  ["git checkout -q src/a"],
  ["mv src/a src/renamed"],
  "git add many; git commit -qm many",
  "git commit -q --amend -m renamed",
  "cd many; for n in $(seq 5000); do : > 1.tmp; rm 1.tmp; : > 2.tmp; rm 2.tmp; done; echo x >> 7",
  "echo y >> many/7",
];

scenario("the listing after each call is the one that a full comparison gives", async (world) => {
  const files = { ".gitignore": "out/\n", "src/a": TEXT, "lib/x": "x\n", "lib/sub/y": "y\n" };
  const adapter = await openWith(world, files);
  await adapter.run([sh("mkdir many; for n in $(seq 100); do echo $n > many/$n; done")]);
  const listings = [];
  const compare = async () => {
    // The answer to any request comes after the call's own news.
    await adapter.request("_galley/turns", {});
    const reported = listing(adapter);
    await adapter.refresh();
    listings.push({ reported, full: listing(adapter) });
  };
  const replies = STEPS.flatMap((step, at) => [
    Array.isArray(step) ? after(() => world.sh(step[0]), sh(`: ${at}`)) : sh(step),
    after(compare, sh(`true ${at}`)),
  ]);
  for (const result of await adapter.run(replies)) assert.match(result, /exit status 0/);
  assert.equal(listings.length, STEPS.length);
  listings.forEach(({ reported, full }, at) => assert.deepEqual(reported, full, `${STEPS[at]}`));
  assert.ok(new Set(listings.map(({ full }) => full.join())).size > STEPS.length / 2);
});

scenario("a command sees saves of changed files that raise no event", async (world) => {
  world.write("node_modules/pkg/f", TEXT);
  const adapter = await openWith(world, { ".gitignore": "node_modules/\n", a: TEXT, b: TEXT });
  const saveMapped = async () => {
    const script = `${mapped("b", "X")}; print(flush=True); input()`;
    holder = spawn("python3", ["-c", script], { cwd: world.project });
    await once(holder.stdout, "data");
  };
  let holder;
  const look = sh("head -qc1 a b node_modules/pkg/f");
  const results = await adapter.run([
    call("file_read", { path: "node_modules/pkg/f" }),
    write("node_modules/pkg/f", `${TEXT}more\n`),
    sh("echo more | tee -a a b; sleep 0.1"),
    ...SETTLE,
    after(() => world.sh("ln a ~/a; printf X 1<> ~/a"), look),
    after(saveMapped, look),
    after(() => world.sh("printf X 1<> node_modules/pkg/f"), look),
  ]);
  holder.kill();
  assert.deepEqual(
    results.slice(-3).map((result) => result.slice(0, 3)),
    ["Xll", "XXl", "XXX"],
  );
});
