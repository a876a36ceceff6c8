// What commands can read beyond the workspace, and how the user opens more.
import assert from "node:assert/strict";
import path from "node:path";
import { Editor } from "../support/editor.js";
import { withMount } from "../support/machines.js";
import { Terminal } from "../support/terminal.js";
import { call, DONE, MACHINE, scenario, sh } from "../support/world.js";

const reason = "It needs to.";
const reading = (command, file) => sh(command, { allow_read: file, reason });
const script = (word) => `#!/bin/sh\necho ${word}\n`;

function writeProgram(world, name, text) {
  world.write(name, text);
  world.sh(`chmod +x '${world.path(name)}'`);
}

scenario(
  "the user's other files are not there, and the model is told how to ask",
  async (world) => {
    const files = [
      ...["~/other-project/.env", "~/Documents/x", "~/w/sibling/notes", "~/.bashrc"],
      ...[
        "~/.bash_history",
        "~/.cache/thumbnails/a",
        "~/.config/app/token",
        "~/.local/share/app/db",
      ],
      ...[path.join(world.top, "another-user/file"), path.join(world.top, "disk/file")],
    ];
    if (MACHINE !== "landlock")
      withMount(world, path.join(world.top, "volume"), path.join(world.top, "disk"));
    for (const file of [...files, path.join(world.top, "volume/file")])
      world.write(file, "PRIVATE");
    const results = await world.run([
      ...files.map((file) => sh(`cat ${file} ${world.path(file)}`)),
      sh(`cat ../sibling/notes; grep -rs PRIVATE ~ ${world.top}; ls -A ~ ${world.home}; true`),
    ]);
    assert.doesNotMatch(world.lastRequest(), /PRIVATE(?! ~)/);
    assert.match(results[0], /No such file[^]*not \S+\/other-project\/\.env\..*allow_read/);
    assert.match(results.at(-1), /not \S+\/w\/sibling\/notes/);
    assert.doesNotMatch(results.at(-1), /Documents|bashrc|other-project/);
  },
);

scenario("of the machine, commands see only the system's folders", async (world) => {
  const [result] = await world.run([
    sh("for d in /usr /etc /var/log /var/lib/apt /srv /mnt; do ls $d &>/dev/null && echo $d; done"),
  ]);
  assert.match(result, /^\/usr\n\/etc\n\[/);
});

scenario("a readable path always asks, and lasts as long as the answer says", async (world) => {
  world.write("~/Documents/x", "wanted\n");
  world.write("~/Documents/y", "beside\n");
  const editor = await Editor.open(world, { mode: "bypass" });
  const answers = ["reject_once", "allow_once", "allow_always"];
  editor.answer = () => answers.shift();
  const results = await editor.run([
    reading("cat ~/Documents/x", "~/Documents/x"),
    reading("cat ~/Documents/x ~/Documents/y", "~/Documents/x"),
    sh("cat ~/Documents/x"),
    reading("cat ~/Documents/y; echo more >> ~/Documents/y", "~/Documents"),
    reading("cat ~/Documents/*", "~/Documents/y"),
  ]);
  assert.match(results[0], /refused/);
  assert.match(results[1], /^wanted\n(?!beside)/);
  assert.match(results[2], /^cat: [^]*exit status 1/);
  assert.match(results[3], /^beside\n[^]*exit status 1/);
  assert.match(results[4], /^wanted\nbeside\n\[exit status 0\]$/);
  assert.equal(editor.asked.length, 3);
  assert.match(editor.asked[0].content[0].content.text, /read \S+\/Documents\/x, and what it/);
});

scenario("p makes a path readable for good, and /tools lists it", async (world) => {
  world.write("~/data/set", "rows\n");
  world.model.script = [reading("true", "~/data"), DONE];
  const terminal = new Terminal(world, "run", "go");
  await terminal.answer("Run it? ", "p\n");
  assert.equal(await terminal.exit(), 0);
  assert.match(world.read(".galley/config.toml"), /readable = \[".*\/data"\]/);
  assert.match((await world.run([sh("cat ~/data/set")]))[0], /^rows\n/);
  assert.match((await world.galley("run", "/tools")).stdout, /readable +\S+\/data/);
});

scenario(
  "reading may be asked for in plan mode, but never of a credential store",
  async (world) => {
    world.write("~/.ssh/id", "PRIVATE");
    world.write("~/notes", "plans\n");
    const editor = await Editor.open(world, { mode: "plan" });
    editor.answer = ({ kind }) => (kind === "switch_mode" ? "reject_once" : "allow_once");
    const results = await editor.run([
      reading("cat ~/notes", "~/notes"),
      reading("cat ~/.ssh/id", "~/.ssh/id"),
      reading("cat ~/.ssh/id ~/notes", "~"),
      reading("true", "~/missing"),
    ]);
    assert.match(results[0], /^plans\n/);
    assert.match(results[1], /cannot be readable/);
    assert.match(results[2], /^cat: .*\nplans\n/);
    assert.match(results[3], /does not exist/);
  },
);

scenario("sandbox.readable follows the user's links, and needs trust", async (world) => {
  world.write(path.join(world.top, "disk/data/set"), "rows\n");
  world.write("~/private/file", "PRIVATE");
  world.sh(`ln -s ${world.top}/disk/data ~/data; ln -s ~/private planted`);
  world.configure(`[sandbox]\nreadable = ["~/data", "${world.path("planted")}"]\n`);
  world.write(".galley/config.toml", '[sandbox]\nreadable = ["~/private"]\n');
  const [result] = await world.run([sh("cat ~/data/set ~/private/file planted/file")]);
  assert.match(result, /^rows\ncat: .*\ncat: /);
});

scenario("all of the machine can be made readable again, less its credentials", async (world) => {
  world.write("~/Documents/x", "wanted\n");
  world.write("~/.config/app/settings", "set\n");
  world.write("~/.config/gh/hosts.yml", "PRIVATE");
  world.configure('[sandbox]\nreadable = ["/", "~"]\n');
  const [result] = await world.run([
    sh(`set -e; ls /var/log >/dev/null; mkdir -p ~/.cache/new; echo drafted > f
        cat ~/Documents/x ~/.config/app/settings f; ! cat ~/.config/gh/hosts.yml 2>/dev/null`),
  ]);
  assert.match(result, /^wanted\nset\ndrafted\n\[exit status 0\]/);
});

scenario("a sibling that the project uses is one question away", async (world) => {
  world.env.PATH += `:${path.dirname(process.execPath)}`;
  world.write("~/w/linked/index.js", "console.log('linked');\n");
  world.write("~/w/lib/Cargo.toml", '[package]\nname = "lib"\nversion = "1.0.0"\n');
  world.write("~/w/lib/src/lib.rs", "");
  world.write("src/lib.rs", "");
  const manifest = '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\n';
  world.write("Cargo.toml", `${manifest}lib = { path = "../lib" }\n`);
  world.sh("mkdir node_modules; ln -s ../../linked node_modules/linked");
  const [node, cargo] = [`node -e 'require("linked")'`, "cargo tree --offline"];
  const editor = await Editor.open(world, { mode: "bypass" });
  const results = await editor.run([
    sh(`${node} 2>/dev/null`),
    reading(node, "../linked"),
    reading(cargo, "../lib"),
  ]);
  assert.match(results[0], /not \S+\/w\/lib or \S+\/w\/linked\./);
  assert.match(results[1], /^linked\n/);
  assert.match(results[2], /lib v1\.0\.0[^]*exit status 0/);
});

scenario("the rest of a root's repository is readable, with its secrets masked", async (world) => {
  world.commit({ "web/f": "", "api/.env": "API_TOKEN=Zq8rT2mK9xW4pL7vB3nC\n" });
  world.write("~/w/lib/x", "");
  world.project = world.path("web");
  world.sh("mkdir a");
  const results = await world.run([sh("cat ../api/.env"), sh("cd a && cat ../../../lib/x")]);
  assert.match(results[0], /^API_TOKEN=\[secret:API_TOKEN\]/);
  assert.match(results[1], /not \S+\/w\/lib\/x\./);
});

scenario("a folder above the root can be opened while other commands run", async (world) => {
  world.write("~/w/lib/x", "sibling\n");
  const editor = await Editor.open(world, { mode: "bypass" });
  const later = 'until [ -e "$TMPDIR/go" ]; do sleep 0.01; done; cat "$PWD/f"';
  const results = await editor.run([
    sh(later, { background: true }),
    sh(later, { background: true, allow_read: "~/w", reason }),
    sh('echo drafted > f; cat ~/w/app/f; touch "$TMPDIR/go"'),
    ...[1, 2].map((id) => call("shell_output", { id, wait_s: 30 })),
  ]);
  for (const result of results.slice(2)) assert.match(result, /^drafted\n/);
});

scenario("git works in a worktree, whose main checkout stays closed", async (world) => {
  world.commit({ f: "one\n" });
  world.sh("git worktree add -q ../feature; echo PRIVATE > untracked");
  world.project = world.path("../feature");
  const [result] = await world.run([sh("git log --format=%s; cat ../app/untracked")]);
  assert.match(result, /^start\ncat: [^]*not \S+\/app\/untracked/);
});

scenario("what PATH leads to works, and shows no project around it", async (world) => {
  writeProgram(world, "~/tools/sdk-1/bin/tool", '#!/bin/sh\ncat "${0%/*}/../lib/word"\n');
  world.write("~/tools/sdk-1/lib/word", "prefix\n");
  writeProgram(world, "~/downloads/single", script("single"));
  writeProgram(world, "~/dotfiles/bin/own", script("own"));
  writeProgram(world, "~/.pyenv/versions/3/bin/python", script("known"));
  for (const name of [
    "dotfiles/lib/x",
    "dotfiles/.git/HEAD",
    "downloads/tax",
    "other/.env",
    "other/notes",
    "tools/sdk-1/notes",
  ])
    world.write(`~/${name}`, "PRIVATE");
  world.sh("ln -s sdk-1 ~/tools/current; mkdir ~/bin; ln -s ../downloads/single ~/bin");
  writeProgram(world, "~/other/run", script("run"));
  const folders = ["tools/current/bin", "bin", "dotfiles/bin", "other", ""];
  world.env.PATH += folders.map((name) => `:${world.path(`~/${name}`)}`).join("");
  const [result] = await world.run([
    sh("tool; single; own; run; ~/.pyenv/versions/3/bin/python; grep -Rs PRIVATE ~"),
  ]);
  assert.match(result, /^prefix\nsingle\nown\nrun\nknown\n\[exit/);
});

scenario("the model is told why Docker fails, and what to ask for", async (world) => {
  const message = "Cannot connect to the Docker daemon at unix:///var/run/docker.sock.";
  writeProgram(world, "~/bin/docker", `${script(message)}exit 1\n`);
  world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
  assert.match((await world.run([sh("docker ps")]))[0], /socket is closed.*with unsandboxed/);
});

scenario("a socket with a name as long as Chromium's fits in the temp folder", async (world) => {
  const bind = `import os, socket
folder = os.environ["TMPDIR"] + "/.org.chromium.Chromium.AbCdEf"
os.mkdir(folder)
socket.socket(socket.AF_UNIX).bind(folder + "/SingletonSocket")
print(os.environ["TMPDIR"])`;
  const [result] = await world.run([sh(`python3 -c '${bind}'`)]);
  assert.match(result, /exit status 0/);
  if (MACHINE === "landlock") assert.ok(!world.exists(result.split("\n")[0]));
});
