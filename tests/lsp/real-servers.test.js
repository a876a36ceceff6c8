// The presets, against the real servers. scripts/test-language-servers installs and runs these.
import assert from "node:assert/strict";
import path from "node:path";
import { errorsIn, withServers } from "../e2e/support/lsp.js";
import { after, call, edit, scenario, sh } from "../e2e/support/world.js";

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

for (const [preset, language] of Object.entries(LANGUAGES)) {
  const [[library, libraryText], [user, userText]] = [language.library, language.user];
  const start = (world) => {
    const folders = SERVERS_PATH.split(":");
    const readable = JSON.stringify(folders.map((folder) => path.dirname(folder)));
    withServers(world, `${preset}.readable = ${readable}\n`);
    delete world.env.GALLEY_LSP_PRESETS;
    world.env.PATH = [...folders, path.dirname(process.execPath), world.env.PATH].join(":");
    world.commit({ [library]: libraryText, [user]: userText });
  };
  const placesIn = (result) => errorsIn(result).map((line) => line.split(": ")[0]);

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
