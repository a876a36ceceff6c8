// The presets, against the real servers. scripts/test-language-servers installs and runs these.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { errorsIn, withServers } from "../e2e/support/lsp.js";
import { after, call, edit, scenario, sh, write } from "../e2e/support/world.js";

const SERVERS_PATH = process.env.LANGUAGE_SERVERS_PATH;
assert.ok(SERVERS_PATH, "LANGUAGE_SERVERS_PATH must list the folders of the servers' programs");

/** `library` defines `area` and has an old error, and `user` calls it on its second line. */
const LANGUAGES = {
  pyright: {
    library: ["shapes.py", "def area(side: int):\n    return side\n\nold = missing\n"],
    user: ["main é.py", '\uFEFFfrom shapes import area\r\nprint("🙂", area(2))\r\n'],
    widen: "s/side: int/side: int, more: int/",
    saved: ["extra.py", "extra = 1\n", "from extra import extra\n"],
  },
  typescript: {
    library: [
      "shapes.ts",
      "export function area(side: number) {\n  return side;\n}\nconst old = missing;\n",
    ],
    user: [
      "main é.ts",
      '\uFEFFimport { area } from "./shapes";\r\nconsole.log("🙂", area(2));\r\n',
    ],
    widen: "s/side: number/side: number, more: number/",
    saved: ["extra.ts", "export const extra = 1;\n", 'import { extra } from "./extra";\n'],
  },
  clangd: {
    library: ["shapes.h", "static int area(int side) {\n  return side;\n}\nint old = missing;\n"],
    user: ["main é.cpp", '\uFEFF#include "shapes.h"\r\nint f(void) { /*🙂*/ return area(2); }\r\n'],
    widen: "s/int side/int side, int more/",
    saved: ["extra.h", "int extra;\n", '#include "extra.h"\n'],
  },
};

function startWith(world, preset, files, toml = "") {
  const folders = SERVERS_PATH.split(":");
  const readable = JSON.stringify(folders.map((folder) => path.dirname(folder)));
  withServers(world, `${preset}.readable = ${readable}\n${toml}`);
  delete world.env.GALLEY_LSP_PRESETS;
  world.env.PATH = [...folders, path.dirname(process.execPath), world.env.PATH].join(":");
  world.commit(files);
}

const placesIn = (result) => errorsIn(result).map((line) => line.split(": ")[0]);

for (const [preset, language] of Object.entries(LANGUAGES)) {
  const [[library, libraryText], [user, userText]] = [language.library, language.user];
  const start = (world) => startWith(world, preset, { [library]: libraryText, [user]: userText });

  scenario(`${preset} reports new errors, also in a file that imports`, async (world) => {
    start(world);
    const [name, text, importLine] = language.saved;
    const [first] = libraryText.split("\n");
    const results = await world.run([
      edit(library, first, `\n\n${first}`),
      sh(`sed -i '${language.widen}' ${library}`),
      edit(library, "return side", "return sid"),
      after(() => world.save(name, text), edit(library, "missing", "missing ")),
      sh(`sed -i '1i ${importLine.trim()}' ${library}`),
    ]);
    const expected = [[], [`${user}:2`], [`${library}:4`], [], []];
    assert.deepEqual(results.map(placesIn), expected, results.join("\n"));
    assert.equal(world.waiting.length, 1);
  });

  scenario(`${preset} finds and renames a symbol`, async (world) => {
    start(world);
    const ask = (action, more) => call("code_symbol", { action, path: library, ...more });
    const [definition, references, outline, renamed] = await world.run([
      ask("definition", { path: user, symbol: "area", line: 2 }),
      ask("references", { symbol: "area" }),
      ask("symbols"),
      ask("rename", { symbol: "area", new_name: "surface" }),
    ]);
    assert.ok(definition.startsWith(`${library}:1: `), definition);
    assert.ok(references.includes(`${user}:2: `), references);
    assert.match(outline, /:1: function area/);
    assert.deepEqual(errorsIn(renamed), []);
    await world.galley("land");
    assert.equal(world.read(library), libraryText.replaceAll("area", "surface"), renamed);
    assert.equal(world.read(user), userText.replaceAll("area", "surface"));
  });
}

scenario("a stricter tsconfig.json causes new errors", async (world) => {
  const source = "export const old = missing;\nexport const same = (value) => value;\n";
  startWith(world, "typescript", { "tsconfig.json": "{}\n", "src/a.ts": source });
  const results = await world.run([
    write("tsconfig.json", '{"compilerOptions": {"noImplicitAny": true}}\n'),
  ]);
  assert.deepEqual(results.map(placesIn), [["src/a.ts:2"]], results.join("\n"));
});

scenario("so does a stricter file that tsconfig.json extends", async (world) => {
  startWith(world, "typescript", {
    "tsconfig.json": '{"extends": "./base.json"}\n',
    "base.json": "{}\n",
    "a.ts": "export const old = missing;\nexport const same = (value) => value;\n",
  });
  const results = await world.run([
    write("b.ts", "export const b = 1;\n"),
    write("base.json", '{"compilerOptions": {"noImplicitAny": true}}\n'),
  ]);
  assert.deepEqual(results.map(placesIn), [[], ["a.ts:2"]], results.join("\n"));
});

scenario("clangd cannot include a file that a rule denies", async (world) => {
  const files = { "open.txt": "#error public\n", "closed.txt": "#error private\n" };
  startWith(world, "clangd", files, '[permissions]\ndeny = ["file_read(closed.txt)"]\n');
  const [open, closed] = await world.run([
    write("a.c", '#include "open.txt"\n'),
    write("b.c", '#include "closed.txt"\n'),
  ]);
  assert.match(open, /public/);
  assert.doesNotMatch(closed, /private/);
});

/** These two need a manifest. `library` has an old error, and `user` calls `Area` on line 3. */
const PACKAGES = {
  gopls: {
    manifest: ["go.mod", "module example.test/m\n\ngo 1.21\n"],
    library: [
      "shapes/shapes.go",
      'package shapes\n\nfunc Area(side int) int { return 1 }\n\nvar Old int = ""\n',
    ],
    user: [
      "main.go",
      'package main\nimport "example.test/m/shapes"\nfunc main() { shapes.Area(2) }\n',
    ],
    widen: "s/side int/side int, more int/",
  },
  "rust-analyzer": {
    manifest: ["Cargo.toml", '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n'],
    library: ["src/shapes.rs", 'pub fn Area(side: i32) -> i32 { 1 }\npub fn old() -> i32 { "" }\n'],
    user: ["src/main.rs", "mod shapes;\n\nfn main() { shapes::Area(2); }\n"],
    widen: "s/side: i32/side: i32, more: i32/",
  },
};

// Neither conda-forge nor npm has rust-analyzer, so it is tested only where it is installed.
const withServersPath = { env: { ...process.env, PATH: `${SERVERS_PATH}:${process.env.PATH}` } };
if (spawnSync("rust-analyzer", ["--version"], withServersPath).status !== 0) {
  console.log("SKIPPED: rust-analyzer, which is not installed");
  delete PACKAGES["rust-analyzer"];
}

for (const [preset, { manifest, library, user, widen }] of Object.entries(PACKAGES)) {
  scenario(`${preset} renames, and reports new errors in a caller`, async (world) => {
    startWith(world, preset, Object.fromEntries([manifest, library, user]));
    const [renamed, widened] = await world.run([
      call("code_symbol", { action: "rename", path: library[0], symbol: "Area", new_name: "Size" }),
      sh(`sed -i '${widen}' ${library[0]}`),
    ]);
    assert.ok(renamed.includes(`${user[0]}: 1 place`), renamed);
    assert.deepEqual([renamed, widened].map(placesIn), [[], [`${user[0]}:3`]], widened);
  });
}
