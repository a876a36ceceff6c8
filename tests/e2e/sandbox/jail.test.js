import assert from "node:assert/strict";
import fs from "node:fs";
import { Editor } from "../support/editor.js";
import { call, edit, read, scenario, sh, write } from "../support/world.js";

scenario(
  "a sibling with the root's name as its start is outside, and ..notes is inside",
  async (world) => {
    world.write("~/w/app2/f", "private\n");
    const [sibling, dots, inside] = await world.run([
      read(world.path("~/w/app2/f")),
      read("../app2/f"),
      write("..notes", "x"),
    ]);
    assert.match(sibling, /outside the workspace, which is \S+\/w\/app\..*--add-dir/);
    assert.match(dots, /outside the workspace/);
    assert.equal(inside, "Created ..notes.");
  },
);

scenario("a link out of the root is refused, naming its real target", async (world) => {
  world.sh("mkdir ../other; ln -s ../other ext; ln -s loop loop; echo x > ../other/private");
  const results = await world.run([
    write("ext/new", "x"),
    sh(`ln -s ${world.path("~/w/other/private")} made`),
    read("made"),
    read("loop"),
    call("file_list", { path: "ext" }),
  ]);
  assert.ok(results[0].includes(`leads to ${world.path("~/w/other/new")}, which is outside`));
  assert.match(results[2], /leads to \S+\/other\/private, which is outside/);
  assert.match(results[3], /loop of links/);
  assert.match(results[4], /outside the workspace/);
});

scenario("a root that is reached through a link works", async (world) => {
  world.write("f", "a\n");
  fs.symlinkSync(world.project, world.path("~/link"));
  const editor = await Editor.open(world, { cwd: world.path("~/link") });
  await editor.run([edit(world.path("~/link/f"), "a", "b"), sh("echo c >> ~/link/f")]);
  assert.equal(world.read("f"), "b\nc\n");
});

scenario("two roots each hold a README.md, and results say which", async (world) => {
  const [other, nested] = [world.path("~/w/lib"), world.path("sub")];
  for (const root of [world.project, other, nested]) world.write(`${root}/README.md`, "old\n");
  const editor = await Editor.open(world, { additionalDirectories: [other, nested] });
  const results = await editor.run([
    edit("README.md", "old", "first"),
    edit(`${other}/README.md`, "old", "second"),
    sh(`echo third > ${nested}/README.md`),
    call("file_search", { pattern: "second", path: other }),
  ]);
  assert.match(results[0], /^Edited README.md/);
  assert.ok(results[1].startsWith(`Edited ${other}/README.md`));
  assert.equal(results[3], `${other}/README.md:1:second\n`);
  assert.deepEqual(
    [world.project, other, nested].map((root) => world.read(`${root}/README.md`)),
    ["first\n", "second\n", "third\n"],
  );
});

scenario("some folders are never a root, however they are spelt", async (world) => {
  world.sh(
    "mkdir -p ~/.ssh/sub ~/.config/galley ~/.local/state/galley; ln -s ~ to-home; git init -q",
  );
  const editor = await Editor.start(world);
  const inHome = [
    "~/",
    "~/.ssh",
    "~/.ssh/sub",
    "~/.config",
    "~/.local/state/galley",
    "to-home",
    ".git",
    "missing",
  ];
  const others = [
    "/",
    "/home",
    "/mnt",
    "/tmp",
    "/etc",
    "/usr/bin",
    "/proc/1",
    world.top,
    `${world.project}/../..`,
    "relative",
  ];
  for (const folder of [...inHome.map((name) => world.path(name)), ...others]) {
    await assert.rejects(editor.newSession({ cwd: folder }), /cannot work in/, folder);
    await assert.rejects(
      editor.newSession({ additionalDirectories: [folder] }),
      /cannot work in/,
      folder,
    );
  }
});

scenario("a scratch folder is new for each session, and is kept", async (world) => {
  world.write("f", "the project's\n");
  const [outside] = await world.run([read(world.path("f")), write("made", "x")], "--scratch");
  const [{ id, roots }] = world.events;
  assert.match(outside, /outside the workspace/);
  await world.galley("land", "--session", id);
  assert.equal(world.read(`${roots[0]}/made`), "x");

  const editor = await Editor.open(world, {
    cwd: world.home,
    _meta: { galley: { scratch: true } },
  });
  const second = editor.session._meta.galley.roots[0];
  assert.deepEqual(
    fs
      .readdirSync(world.path("~/agent-workspace"))
      .map((name) => world.path(`~/agent-workspace/${name}`))
      .sort(),
    [roots[0], second].sort(),
  );
});

scenario("file tools refuse protected paths, in any case and at any depth", async (world) => {
  world.commit({ ".claude/settings.json": "marker\n" });
  world.sh("ln -s .claude alias");
  const paths = [
    ".galley/config.toml",
    ".GALLEY/config.toml",
    ".hum/x",
    "a/.codex/x",
    "alias/settings.json",
    ".git/hooks/pre-commit",
    ".git/config",
  ];
  const results = await world.run(
    [
      ...paths.map((file) => write(file, "x")),
      read(".claude/settings.json"),
      write(".git/HEAD", "x"),
      call("file_search", { pattern: "marker", glob: "*" }),
    ],
    "--mode",
    "bypass",
  );
  for (const result of results.slice(0, -2)) assert.match(result, /is protected|git's own data/);
  assert.match(results.at(-2), /git's own data/);
  assert.equal(results.at(-1), "No lines found.");
});

scenario("commands see protected paths read-only, in bypass too", async (world) => {
  world.commit({ ".galley/config.toml": "", ".claude/settings.json": "{}" });
  const before = world.snapshot({ git: true });
  const attempts = [
    "echo x >> .galley/config.toml",
    "touch .claude/new",
    "rm -r .claude",
    "touch .git/hooks/pre-commit",
  ];
  for (const result of await world.run(
    attempts.map((command) => sh(command)),
    "--mode",
    "bypass",
  )) {
    assert.match(result, /Read-only file system/);
  }
  assert.deepEqual(world.snapshot({ git: true }), before);
});

scenario("a protected path that a command creates needs an approval of its own", async (world) => {
  world.commit({ ".gitignore": "out/\n.galley/\n" });
  await world.run(
    [
      sh(
        "mkdir -p .galley a/.Claude out/p/.codex; touch .galley/c a/.Claude/s out/p/.codex/s out/p/x plain; git init -q repo",
      ),
    ],
    "--mode",
    "bypass",
  );
  const guarded = [".galley", "a/.Claude", "out/p/.codex", "repo/.git"];
  assert.deepEqual(
    world.waiting.filter((change) => change.protected).map((change) => change.path),
    guarded,
  );
  assert.ok(world.exists("plain") && world.exists("out/p/x"));

  assert.match(
    (await world.galley("land", ".")).stdout,
    /only if you name its path: Create .galley/,
  );
  assert.deepEqual(
    guarded.filter((name) => world.exists(name)),
    [],
  );
  await world.galley("land", ".galley");
  assert.deepEqual(
    guarded.filter((name) => world.exists(name)),
    [".galley"],
  );
});

scenario("accepting the rest leaves a protected path to its own question", async (world) => {
  const editor = await Editor.open(world);
  editor.answer = ({ title }) => (title.startsWith("Protected") ? "reject_once" : "allow_always");
  await editor.run([sh("mkdir -p z/.claude; echo x > z/.claude/s; touch a b")]);
  assert.deepEqual(
    editor.reviewed().map(({ title }) => title),
    ["Create a (empty file)", "Protected: Create z/.claude"],
  );
  assert.deepEqual(Object.keys(world.snapshot()), [".", "a", "b"]);
});

scenario(
  "credentials, Galley's own folders and what `hide` lists are out of sight",
  async (world) => {
    const secrets = [
      "~/.ssh/id",
      "~/.aws/credentials",
      "~/.gnupg/key",
      "~/.netrc",
      "~/.config/gh/hosts.yml",
      "~/.cargo/credentials.toml",
      "~/notes/diary",
      "private/key",
      ".env",
    ];
    for (const name of secrets) world.write(name, "hunter2\n");
    world.write("~/notes/open", "visible\n");
    world.configure('# hunter2\n[sandbox]\nhide = ["~/notes/diary"]\nreadable = ["~"]\n');
    world.write(".galley/config.toml", '[sandbox]\nhide = ["private", ".env"]\n');
    const results = await world.run([
      sh(
        "grep -rs hunter ~ /tmp; mv private moved; cat moved/key ~/notes/open; ls -A ~/.local/state/galley",
      ),
      call("file_search", { pattern: "hunter" }),
      read("private/key"),
      write(".env", "x"),
    ]);
    assert.doesNotMatch(results.join(), /hunter2|galley\.db/);
    assert.match(results[0], /visible/);
    assert.match(results[2], /is hidden/);
    assert.match(results[3], /is hidden/);
  },
);

scenario("AGENTS.md cannot be a link to a file outside", async (world) => {
  world.write("~/private", "hunter2\n");
  world.sh("ln -s ~/private AGENTS.md");
  await world.run([]);
  assert.doesNotMatch(world.model.requests[0].messages[0].content, /hunter2/);
});
