// Real toolchains on the user's own venv and build folders, where the draft lies at another path.
import assert from "node:assert/strict";
import { relocated } from "../support/relocated.js";
import { sh } from "../support/world.js";

const STATE = "~/.local/state/galley";

/** Lands everything, and takes away Galley's state, on which nothing may then depend. */
async function landAll(world) {
  await world.galley("land", "--ignored");
  assertNoCopyPath(world);
  world.sh(`chmod -R u+rwX ${STATE}; rm -r ${STATE}`);
}

function assertNoCopyPath(world) {
  const search = "grep -rlF mirror/files . || true; find . -lname '*mirror/files*'";
  assert.equal(world.sh(search), "");
}

const PACKAGE = {
  ".gitignore": ".venv/\n*.egg-info/\n__pycache__/\n.pytest_cache/\n",
  "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nscripts = {app = "app:main"}\n',
  "tests/test_app.py": 'import app\n\n\ndef test_word():\n    assert app.WORD == "first"\n',
};
const MODULE = 'WORD = "first"\n\n\ndef main():\n    print(WORD)\n';
// The system's pip and setuptools save copying them in.
const MAKE_VENV = "python3 -m venv --without-pip --system-site-packages";
const INSTALL = "-m pip install -q --no-index --no-build-isolation";

// Setuptools writes a .pth file for the first layout, and a finder module for the second.
for (const source of ["src/app/__init__.py", "app/__init__.py"]) {
  relocated(`the user's editable install of ${source} runs the draft's code`, async (world) => {
    world.commit({ ...PACKAGE, [source]: MODULE });
    const test = "cd tests && ../.venv/bin/python -m pytest -q";
    world.sh(`${MAKE_VENV} .venv; .venv/bin/python ${INSTALL} -e .; .venv/bin/app; ${test}`);
    const [passed, changed, failed, broken] = await world.run([
      sh(test),
      sh(`sed -i s/first/changed/ ${source}; . .venv/bin/activate; app`),
      sh(test),
      sh(`echo 'def (' >> ${source}; ${test}`),
    ]);
    assert.match(passed, /1 passed/);
    assert.equal(changed, "changed\n[exit status 0]");
    assert.match(failed, /> +assert app.WORD == "first"[^]*1 failed/);
    assert.match(broken, /SyntaxError[^]*exit status 2\]$/);
    assert.deepEqual((await world.galley("diff")).stdout.match(/(?<=^\+\+\+ b\/).*/gm), [source]);
  });
}

relocated("pip installs into the user's venv, which works after landing", async (world) => {
  world.commit({ ".gitignore": ".venv/\n" });
  world.write("~/tool/pyproject.toml", PACKAGE["pyproject.toml"]);
  world.write("~/tool/app.py", MODULE);
  world.sh("python3 -m pip wheel -q --no-index --no-build-isolation -w ~/wheels ~/tool");
  world.configure('[sandbox]\nreadable = ["~/wheels"]\n');
  world.sh("python3 -m venv .venv");
  const [installed] = await world.run([
    sh(".venv/bin/pip install -q --no-index ~/wheels/*.whl && .venv/bin/app"),
  ]);
  assert.equal(installed, "first\n[exit status 0]");
  assert.ok(!world.exists(".venv/bin/app"));
  await landAll(world);
  assert.equal(world.sh(".venv/bin/app"), "first\n");
});

relocated("a venv that the agent makes works in the draft and after landing", async (world) => {
  world.commit({ ...PACKAGE, "src/app/__init__.py": MODULE });
  const results = await world.run(
    [sh(`${MAKE_VENV} .venv; .venv/bin/python ${INSTALL} -e .`), sh(".venv/bin/app")],
    "--mode",
    "bypass",
  );
  assert.equal(results[1], "first\n[exit status 0]");
  await world.run([sh("sed -i s/first/changed/ src/app/__init__.py; .venv/bin/app")]);
  assert.equal(world.results()[0], "changed\n[exit status 0]");
  await landAll(world);
  assert.equal(world.sh(". .venv/bin/activate; app"), "changed\n");
});

relocated("a venv outside the workspace fails, and the model is told why", async (world) => {
  world.commit({ ...PACKAGE, "src/app/__init__.py": MODULE });
  world.sh(`${MAKE_VENV} ~/venv; ~/venv/bin/python ${INSTALL} -e .; ~/venv/bin/app`);
  world.configure('[sandbox]\nreadable = ["~/venv"]\n');
  const [denied, hidden, advised] = await world.run([
    sh("sed -i s/first/changed/ src/app/__init__.py; ~/venv/bin/app"),
    sh("~/venv/bin/app 2>&1 | tail -1"),
    sh("PYTHONPATH=src ~/venv/bin/app"),
  ]);
  assert.match(denied, /PermissionError[^]*exit status 1[^]*run in a copy.*set PYTHONPATH/);
  assert.match(hidden, /exit status 0\]\n.*run in a copy/);
  assert.equal(advised, "changed\n[exit status 0]");
});

const C_PROJECT = {
  ".gitignore": "build/\n",
  "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(app C)
add_library(word SHARED word.c)
add_executable(app main.c)
target_link_libraries(app word)
install(TARGETS app word)
`,
  "word.h": '#define WORD "first"\n',
  "word.c": '#include "word.h"\nconst char* word(void) { return WORD; }\n',
  "main.c": "#include <stdio.h>\nconst char* word(void);\nint main(void) { puts(word()); }\n",
};
const configure = (generator) =>
  `cmake -B build -G '${generator}' -DCMAKE_BUILD_TYPE=Debug -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`;
const BUILD = "cmake --build build > /dev/null && build/app";
const INSTALL_BUILD = "cmake --install build --prefix ${TMPDIR:-$HOME}/installed > /dev/null";

for (const generator of ["Ninja", "Unix Makefiles"]) {
  relocated(`the user's build folder for ${generator} builds the draft`, async (world) => {
    world.commit(C_PROJECT);
    world.sh(`${configure(generator)}; ${BUILD}`);
    const results = await world.run([
      sh("build/app"),
      sh(`${BUILD} && ${INSTALL_BUILD}`),
      sh(`sed -i s/first/second/ word.h && ${BUILD}`),
    ]);
    assert.deepEqual(
      results,
      ["first", "first", "second"].map((word) => `${word}\n[exit status 0]`),
    );
    await landAll(world);
    assert.equal(world.sh(`build/app; ${INSTALL_BUILD}`), "second\n");
    assert.equal(world.sh(`sed -i s/second/third/ word.h; ${BUILD}`), "third\n");
  });

  relocated(`a build folder for ${generator} that lands is the user's own`, async (world) => {
    world.commit(C_PROJECT);
    const results = await world.run(
      [sh(`${configure(generator)} > /dev/null && ${BUILD}`), sh(`build/app && ${INSTALL_BUILD}`)],
      "--mode",
      "bypass",
    );
    assert.deepEqual(results, Array(2).fill("first\n[exit status 0]"));
    assertNoCopyPath(world);
    world.sh(`chmod -R u+rwX ${STATE}; rm -r ${STATE}`);
    const [{ directory }] = JSON.parse(world.read("build/compile_commands.json"));
    assert.equal(directory, world.path("build"));
    assert.equal(world.sh(`build/app; sed -i s/first/second/ word.h; ${BUILD}`), "first\nsecond\n");
  });
}

for (const folder of ["app", "my app é"]) {
  relocated(`Make stays fresh, and follows its dependency files in "${folder}"`, async (world) => {
    world.write(`../${folder}/.gitignore`, "app\n*.d\n");
    world.project = world.path(`../${folder}`);
    world.commit({
      Makefile: 'app: main.c\n\t$(CC) -MMD -I"$(CURDIR)/include" -o $@ $<\n-include app.d\n',
      "include/word.h": C_PROJECT["word.h"],
      "main.c": "#include <stdio.h>\n#include <word.h>\nint main(void) { puts(WORD); }\n",
    });
    world.sh("make");
    const results = await world.run([
      sh("make -q"),
      sh("sed -i s/first/second/ include/word.h; make -s && ./app"),
    ]);
    assert.deepEqual(results, ["[exit status 0]", "second\n[exit status 0]"]);
  });
}

relocated("a tracked makefile that names the real sources is never up to date", async (world) => {
  const makefile = `out: ${world.path("word")}\n\tcp $< $@\n`;
  world.commit({ ".gitignore": "out\n", Makefile: makefile, word: "first\n" });
  world.sh("make");
  const [denied, mended] = await world.run([
    sh("echo second > word; make && cat out"),
    sh("sed -i '1s,/.*/,,' Makefile; make -s && cat out"),
  ]);
  assert.match(denied, /Permission denied[^]*exit status 2[^]*make it relative/);
  assert.equal(mended, "second\n[exit status 0]");
});

relocated("Ninja does not take the real header's time from its log", async (world) => {
  world.commit({
    ".gitignore": "app\n.ninja_*\n",
    "build.ninja": `rule cc
  command = cc -MMD -MF app.d -I$$PWD/include -o $out $in
  depfile = app.d
  deps = gcc
build app: cc main.c
`,
    "include/word.h": C_PROJECT["word.h"],
    "main.c": "#include <stdio.h>\n#include <word.h>\nint main(void) { puts(WORD); }\n",
  });
  world.sh("ninja");
  const build = "ninja > /dev/null && ./app";
  const [built] = await world.run([sh(`sed -i s/first/second/ include/word.h; ${build}`)]);
  assert.equal(built, "second\n[exit status 0]");
  await landAll(world);
  assert.equal(world.sh(`sed -i s/second/third/ include/word.h; ${build}`), "third\n");
});

relocated("Cargo does not take a real file's time from its fingerprint", async (world) => {
  world.commit({
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[workspace]\nmembers = ["app"]\n',
    "app/Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n',
    "app/src/main.rs": 'fn main() { print!("{}", include_str!("../../word")); }\n',
    word: "first\n",
  });
  const run = "cargo run -q --offline";
  world.sh(run);
  const [built] = await world.run([sh(`echo second > word; ${run}`)]);
  assert.equal(built, "second\n[exit status 0]");
  await world.galley("land", "--ignored");
  world.sh(`chmod -R u+rwX ${STATE}; rm -r ${STATE}`);
  assert.equal(world.sh(`${run}; echo third > word; ${run}`), "second\nthird\n");
});

relocated("a path compiled into a program fails loudly, or is right", async (world) => {
  world.commit({
    ".gitignore": "show\n",
    word: "first\n",
    "show.c": '#include <unistd.h>\nint main(void) { execlp("cat", "cat", WORD, NULL); }\n',
  });
  const compile = `cc -DWORD='"'$PWD/word'"' -o show show.c`;
  world.sh(compile);
  const [denied] = await world.run([sh("echo second > word; ./show")]);
  assert.match(denied, /word: Permission denied[^]*rebuild that from clean/);
  await world.galley("discard");

  await world.run([sh(compile)], "--mode", "bypass");
  const [drafted] = await world.run([sh("echo second > word; ./show")]);
  assert.deepEqual([drafted, world.sh("./show")], ["second\n[exit status 0]", "first\n"]);
});

relocated("builds work although the path of Galley's state has a space", async (world) => {
  world.env.XDG_STATE_HOME = world.path("~/my state");
  world.commit({ ...C_PROJECT, ...PACKAGE, ".gitignore": "*\n", "src/app/__init__.py": MODULE });
  world.sh(`${configure("Unix Makefiles")}; ${MAKE_VENV} .venv; .venv/bin/python ${INSTALL} -e .`);
  const edit = `sed -i s/first/second/ ${world.path("word.h")} $PWD/src/app/__init__.py`;
  const [built] = await world.run([sh(`${edit}; .venv/bin/app; ${BUILD}; pwd; pwd -P`)]);
  assert.equal(built, `second\nsecond\n${world.project}\n${world.project}\n[exit status 0]`);
  await world.galley("land", "--ignored");
  assertNoCopyPath(world);
  assert.equal(world.sh(`grep -rlE '/tmp/galley-[0-9]+-' . || true`), "");
  assert.equal(world.sh(`ls -l /tmp 2>&1 | grep -c -- "-> ${world.home}/" || true`), "0\n");
  assert.equal(world.sh(`sed -i s/second/third/ word.h; ${BUILD}`), "third\n");
});
