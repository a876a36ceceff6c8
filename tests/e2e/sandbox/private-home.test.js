// The home folder that commands get, and the caches that last in it.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Editor } from "../support/editor.js";
import { belowFilter } from "../support/seccomp.js";
import { MACHINE, scenario, sh, snapshot } from "../support/world.js";

const HOMES = "~/.local/state/galley/homes";
const output = async (world, command, ...args) => (await world.run([sh(command)], ...args))[0];

function switchProject(world, name) {
  world.project = world.path(`~/w/${name}`);
  fs.mkdirSync(world.project, { recursive: true });
}

scenario("caches last between a project's sessions, and no other sees them", async (world) => {
  world.env.XDG_STATE_HOME = path.join(world.top, "state");
  world.write("~/.cache/go-build/old", "real\n");
  const before = snapshot(world.path("~/.cache"));
  const files = "~/.cache/go-build/new ~/.local/share/pnpm/store/new ~/.unheard-of/new";
  await output(world, `for f in ${files}; do mkdir -p \${f%/*}; echo built > $f; done`);
  assert.match(await output(world, `cat ${files}`), /^built\nbuilt\nbuilt\n/);
  assert.deepEqual(snapshot(world.path("~/.cache")), before);
  assert.ok(!world.exists("~/.unheard-of"));

  switchProject(world, "other");
  assert.doesNotMatch(await output(world, `cat ${files}`), /built/);
  world.sh("mv ../app ../moved");
  switchProject(world, "app");
  assert.doesNotMatch(await output(world, `cat ${files}`), /built/);
});

scenario("two sessions at once each have a home", async (world) => {
  const editor = await Editor.open(world, { mode: "bypass" });
  await editor.run([sh("echo first > ~/.mark")]);
  assert.match(await output(world, "echo second >> ~/.mark; cat ~/.mark"), /^second\n\[/);
  assert.match((await editor.run([sh("cat ~/.mark")])).at(-1), /^first\n\[/);
});

scenario("the homes stay within sandbox.cache_mb, and the oldest goes first", async (world) => {
  world.configure("[sandbox]\ncache_mb = 5\n");
  for (const name of ["a", "b", "c"]) {
    switchProject(world, name);
    await output(world, `head -c 2M /dev/urandom > ~/.${name}; chmod 0 ~`);
  }
  assert.equal(world.sh(`find ${HOMES} -size +1M -printf '%f\n' | sort`), ".b\n.c\n");
  await output(world, "head -c 6M /dev/urandom > ~/.large");
  assert.equal(world.sh(`find ${HOMES} -size +1M -printf '%f\n'`), ".b\n");
});

scenario("a write to the home folder is not passed off as a real one", async (world) => {
  world.write("~/.bashrc", "real\n");
  assert.match(await output(world, "echo alias >> ~/.bashrc"), /private one.*allow_write/);
  assert.equal(world.read("~/.bashrc"), "real\n");
  assert.match(await output(world, "echo lost > ../beside"), /exit status 1/);
});

scenario("a cache that a variable has moved is private too", async (world) => {
  const moved = path.join(world.top, "scratch/cargo");
  world.env.CARGO_HOME = moved;
  world.write(`${moved}/bin/tool`, "installed\n");
  world.write(`${moved}/credentials.toml`, "PRIVATE");
  const result = await output(
    world,
    'cd "$CARGO_HOME"; mkdir registry && cat bin/tool credentials.toml',
  );
  assert.equal(result, "installed\n[exit status 0]");
  assert.ok(!world.exists(`${moved}/registry`));
});

scenario("a tool's folder may be a link to another disk", async (world) => {
  world.write(`${world.top}/disk/m2/settings.xml`, "<settings><offline>true</offline></settings>");
  world.sh(`ln -s ${world.top}/disk/m2 ~/.m2`);
  const result = await output(world, "mkdir ~/.m2/repository && cat ~/.m2/settings.xml");
  assert.match(result, /<offline>true[^]*exit status 0/);
  assert.ok(!world.exists("~/.m2/repository"));
});

scenario("what the user has downloaded needs no network", async (world) => {
  world.write("Cargo.toml", "");
  const crate = "~/.cargo/registry/cache/index/a-1.0.0.crate";
  world.write(crate, "archive\n");
  assert.match(
    await output(world, `cat ${crate}; touch ${crate}.new`),
    /^archive\n\[exit status 0/,
  );
  assert.ok(!world.exists(`${crate}.new`));
});

scenario("links that a command leaves in its home lead no later mount astray", async (world) => {
  world.write("~/data/deep/file", "wanted\n");
  world.sh("mkdir ~/victim");
  const editor = await Editor.open(world, { mode: "bypass" });
  const results = await editor.run([
    sh(`ln -s /oldroot${world.path("~/victim")} ~/data`),
    sh("cat ~/data/deep/file", { allow_read: "~/data/deep/file", reason: "It needs to." }),
  ]);
  assert.match(results[1], /^wanted\n/);
  assert.deepEqual(fs.readdirSync(world.path("~/victim")), []);
});

scenario("generated files name the user's own home, once they have landed", async (world) => {
  world.commit({ ".gitignore": "node_modules\n" });
  const store = world.path("~/.local/share/pnpm/store/v10");
  world.write("node_modules/.modules.yaml", `storeDir: ${store}\n`);
  const result = await output(
    world,
    `grep -c "storeDir: $HOME/.local/share/pnpm/store" node_modules/.modules.yaml
     echo "$HOME/.conan2/p" > paths`,
    "--mode",
    "bypass",
  );
  assert.match(result, /^1\n/);
  assert.equal(world.read("paths"), `${world.home}/.conan2/p\n`);
});

if (MACHINE !== "landlock") {
  scenario(
    "a private write to a toolchain lasts until the user changes that file",
    async (world) => {
      world.write("~/.rustup/settings.toml", "old\n");
      await output(world, "echo private > ~/.rustup/settings.toml");
      assert.equal(world.read("~/.rustup/settings.toml"), "old\n");
      assert.match(await output(world, "cat ~/.rustup/settings.toml"), /^private\n/);
      world.write("~/.rustup/settings.toml", "upgraded\n");
      assert.match(await output(world, "cat ~/.rustup/settings.toml"), /^upgraded\n/);
      await output(world, "rm ~/.rustup/settings.toml");
      assert.match(await output(world, "cat ~/.rustup/settings.toml"), /^upgraded\n/);
    },
  );
}

if (!MACHINE) {
  scenario("a mount that fails is named, with its cause", async (world) => {
    belowFilter(world, 'refuse_call(b"move_mount", 28)');
    const { stdout, stderr } = await world.attempt("sandbox", "--", "true");
    assert.match(
      stdout + stderr,
      /cannot (cover|make the private home's mount at) \/\S+: No space left on device/,
    );
  });
}
