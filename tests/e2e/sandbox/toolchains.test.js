import assert from "node:assert/strict";
import path from "node:path";
import { scenario, sh, snapshot } from "../support/world.js";

/**
 * Builds and runs, edits `source` in the draft, and builds and runs again. `build` prints the word
 * that is in `source`. Nothing may change in the home folder, project included.
 */
async function assertBuilds(world, { files, ignored, source, setUp = "true", build }) {
  world.commit({ ...files, ".gitignore": ignored.map((name) => `${name}\n`).join("") });
  world.env.XDG_STATE_HOME = path.join(world.top, "state");
  const before = snapshot(world.home, { git: true });
  const results = await world.run([
    sh(`set -e; ${setUp}; ${build}`),
    sh(`sed -i s/first/second/ ${source} && ${build}`),
  ]);
  assert.match(results[0], /(^|\n)first\n\[exit status 0\]/);
  assert.match(results[1], /(^|\n)second\n\[exit status 0\]/);
  assert.deepEqual(snapshot(world.home, { git: true }), before);
  const { stdout } = await world.galley("diff");
  assert.deepEqual(stdout.match(/(?<=^\+\+\+ b\/).*/gm), [source]);
}

const C_PROGRAM = '#include <stdio.h>\nint main(void) { puts("first"); }\n';

scenario("make builds in a draft", (world) =>
  assertBuilds(world, {
    files: { "main.c": C_PROGRAM, Makefile: "app: main.o\n\t$(CC) -o $@ $^\n" },
    ignored: ["app", "*.o"],
    source: "main.c",
    build: "make && make -q && ./app",
  }),
);

scenario("CMake builds in a draft", (world) =>
  assertBuilds(world, {
    files: {
      "main.c": C_PROGRAM,
      "CMakeLists.txt":
        "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app main.c)\n",
    },
    ignored: ["build/"],
    source: "main.c",
    setUp: "cmake -B build",
    build: "cmake --build build && build/app",
  }),
);

scenario("Cargo builds in a draft", (world) =>
  assertBuilds(world, {
    files: {
      "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n',
      "src/main.rs": 'fn main() { println!("first"); }\n',
    },
    ignored: ["target/", "Cargo.lock"],
    source: "src/main.rs",
    // Installing writes to ~/.cargo.
    setUp: "cargo install --offline --debug --path .",
    build: "cargo run --offline",
  }),
);

scenario("npm installs and builds in a draft", (world) => {
  world.env.PATH += `:${path.dirname(process.execPath)}`;
  world.write("~/package/package.json", '{"name": "show", "version": "1.0.0", "bin": "show.js"}');
  world.write("~/package/show.js", "#!/usr/bin/env node\nprocess.stdin.pipe(process.stdout);\n");
  world.sh("tar -C ~ -czf show.tgz package");
  const manifest = { scripts: { build: "show < word" }, dependencies: { show: "file:show.tgz" } };
  return assertBuilds(world, {
    files: { "package.json": JSON.stringify(manifest), word: "first\n" },
    ignored: ["node_modules/", "package-lock.json"],
    source: "word",
    setUp: "npm install --offline --no-audit",
    build: "npm run --offline --silent build",
  });
});

scenario("pip builds a package into a venv in a draft", (world) =>
  assertBuilds(world, {
    files: {
      "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nscripts = {app = "app:main"}\n',
      "app.py": 'def main():\n    print("first")\n',
    },
    ignored: [".venv/", "*.egg-info/", "__pycache__/"],
    source: "app.py",
    // The system's pip and setuptools save copying them in.
    setUp:
      "python3 -m venv --without-pip --system-site-packages .venv; " +
      ".venv/bin/python -m pip install --no-index --no-build-isolation -e .",
    build: ".venv/bin/app",
  }),
);
