// `galley sandbox`
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { Terminal } from "../support/terminal.js";
import { GALLEY, processesWith, scenario } from "../support/world.js";

const script = (world, text, ...flags) =>
  world.attempt("sandbox", ...flags, "--", "sh", "-c", text);

scenario("its changes land undoably, whatever its exit status", async (world) => {
  world.commit({ f: "old\n" });
  const result = await script(world, "echo new > f; git commit -qam two; touch ../g; exit 7");
  assert.equal(result.status, 7);
  assert.match(result.stderr, /Read-only file system[^]*galley undo/);
  assert.equal(world.sh("cat f; git log -1 --format=%s"), "new\ntwo\n");
  // One that changes nothing does not take the other's place.
  await world.galley("sandbox", "--", "true");
  await world.galley("undo");
  assert.equal(world.sh("cat f; git log -1 --format=%s"), "old\nstart\n");
});

scenario("with --draft its changes wait for diff and land", async (world) => {
  world.commit({ f: "old\n" });
  const result = await world.galley("sandbox", "--draft", "--", "sed", "-i", "s/old/new/", "f");
  assert.equal(result.stdout, "");
  assert.match(result.stderr, /In the draft, not in your files:\n {2}Edit f\n/);
  assert.equal(world.read("f"), "old\n");
  assert.match((await world.galley("diff")).stdout, /-old\n\+new\n/);
  await world.galley("land");
  assert.equal(world.read("f"), "new\n");
});

scenario("with --temp it has a fresh folder, and reads only the system", async (world) => {
  world.write("f", "mine\n");
  world.write("~/g", "mine\n");
  const text = `pwd; ls -A; touch new; cat ${world.path("f")} ${world.path("~/g")}; ls /usr/bin/sh`;
  const { status, stdout, stderr } = await script(world, text, "--temp");
  const [folder, ...rest] = stdout.split("\n");
  assert.deepEqual([status, rest], [0, ["/usr/bin/sh", ""]]);
  assert.equal(stderr.match(/No such file/g).length, 2);
  assert.ok(!world.exists(folder) && !world.exists("new"));
  assert.match((await world.attempt("diff")).stderr, /there is no session/);
});

for (const flags of [[], ["--draft"], ["--temp"]]) {
  scenario(`sandbox ${flags} passes on bytes, words and statuses as they are`, async (world) => {
    const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, at) => at % 256));
    const child = world.spawn(GALLEY, ["sandbox", ...flags, "--", "tee", "f"]);
    child.stdin.write(bytes);
    assert.ok((await world.finish(child)).bytes.equals(bytes));

    const words = ["", "a b", "[a,b]", "--", "--draft", "-h", "$HOME", "*", "'\"\\", "é\n"];
    const printed = await world.galley("sandbox", ...flags, "--", "printf", "<%s>", ...words);
    assert.equal(printed.stdout, words.map((word) => `<${word}>`).join(""));

    assert.equal((await script(world, "kill -TERM $$", ...flags)).status, 143);
    assert.equal((await world.attempt("sandbox", ...flags, "--", "no-such-program")).status, 127);
    assert.equal(world.sh(`${GALLEY} sandbox ${flags} -- yes 2> ~/e | head -1; cat ~/e`), "y\n");
  });
}

scenario("rules hold for it, and wrong usage is explained", async (world) => {
  world.configure('[permissions]\ndeny = ["bash(touch:*)"]\nask = ["bash(mkdir:*)"]\n');
  for (const words of [
    ["touch", "f"],
    ["env", "touch", "f"],
    ["mkdir", "f"],
  ]) {
    const { status, stdout, stderr } = await world.attempt("sandbox", "--", ...words);
    assert.deepEqual([status, stdout, world.exists("f")], [1, "", false]);
    assert.match(stderr, /was not run\. .*bash\((touch|mkdir):\*\).*config.toml:\d\)\.\n$/);
  }
  const terminal = new Terminal(world, "sandbox", "--draft", "--", "mkdir", "f");
  assert.doesNotMatch(await terminal.answer("Run it? ", "\n"), /land at once/);
  await terminal.expect("Create f");

  for (const words of [[], ["--"], ["ls", "-l"]]) {
    const { status, stderr } = await world.attempt("sandbox", ...words);
    assert.equal(status, 2);
    assert.match(stderr, /command after --/);
  }
});

scenario("it reads a terminal, and Ctrl-C ends it with nothing landed", async (world) => {
  const marker = randomUUID();
  const text = `printf 'Name? '; read name; echo $name > f; trap '' INT; echo "got $name"; sleep 300`;
  const terminal = new Terminal(world, "sandbox", "--", "sh", "-c", text, marker);
  await terminal.answer("Name? ", "half\n");
  await terminal.answer("got half", "\x03");
  assert.equal(await terminal.exit(), 130);
  assert.deepEqual(processesWith(marker), []);
  assert.ok(!world.exists("f"));
  assert.match((await world.galley("diff")).stdout, /\+half/);
});
