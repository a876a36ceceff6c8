// The program cannot list its settings. So each string in the source that reads them, and each key
// in the manual, is a candidate, and the program says which of those are settings.
import assert from "node:assert/strict";
import { test } from "node:test";
import { scenario } from "../e2e/support/world.js";
import { assertSame, filesIn, firstColumn, found, text } from "./support.js";

const PAGE = "docs/configuration.md";
const SOURCE = filesIn("server/config").map(text).join("\n");

/** These pages explain the settings with a fixed name that the configuration page leaves out. */
const TOPICS = ["models", "permissions", "sandbox", "runtimes"];

/** For each table with a name of the user's: its source and its page. */
const NAMED_TABLES = {
  "agents.NAME": ["guest", "guests"],
  "checks.NAME": ["check", "review"],
  "environments.NAME": ["environment", "runtimes"],
  "hooks.NAME": ["hook", "configuration"],
  "mcp.NAME": ["mcp", "mcp"],
  "mcp.NAME.oauth": ["oauth", "mcp"],
  "ssh.NAME": ["ssh", "ssh"],
};

const settingsIn = (name) => firstColumn(text(`docs/${name}.md`), "Setting");

const wordsIn = (name) =>
  found(text(`server/config/settings/${name}_settings.cpp`), /"([a-z_]+)\.?"/g);

/** The second key is never a setting, so the program always stops before it runs the command. */
async function isSetting(world, key) {
  const words = ["sandbox", "--set", `${key}=1.5`, "--set", "no.such_key=1", "--", "true"];
  return !(await world.attempt(...words)).stderr.includes(`${key} is not a setting`);
}

/** A key that holds a table may be known only together with one of its entries. */
async function settingsAmong(world, candidates, prefix = "") {
  // The table oauth has this entry, and all other tables take any name.
  const entry = "scopes";
  const settings = [];
  for (const name of new Set(candidates)) {
    const key = prefix + name;
    if ((await isSetting(world, key)) || (await isSetting(world, `${key}.${entry}`)))
      settings.push(name);
  }
  return settings;
}

scenario("the manual has exactly the settings with a fixed name, each once", async (world) => {
  const documented = ["configuration", ...TOPICS].flatMap(settingsIn);
  const candidates = [...found(SOURCE, /"([a-z]+\.[a-z_]+)"/g), ...documented];
  assertSame("The manual", documented, await settingsAmong(world, candidates));
  assert.deepEqual(documented, [...new Set(documented)]);
});

test("the manual lists exactly the tables whose settings are explained elsewhere", () => {
  const documented = firstColumn(text(PAGE), "Table").map((table) => table.match(/[a-z]+/)[0]);
  const named = found(SOURCE, /_section = "([a-z]+)\."/g);
  const fixed = TOPICS.flatMap(settingsIn);
  assertSame(PAGE, documented, [...named, ...fixed.map((key) => key.split(".")[0])]);
});

for (const [table, [source, name]] of Object.entries(NAMED_TABLES)) {
  scenario(`the manual has exactly the keys of [${table}]`, async (world) => {
    const page = `docs/${name}.md`;
    const keys = firstColumn(text(page), `Key of \`[${table}]\``);
    const documented = keys.map((key) => key.split(".")[0]);
    const candidates = [...wordsIn(source), ...documented];
    assertSame(page, documented, await settingsAmong(world, candidates, `${table}.`));
  });
}

scenario("the manual has exactly the settings of language servers", async (world) => {
  const page = "docs/tools.md";
  const documented = settingsIn("tools");
  const keys = wordsIn("language_server").flatMap((word) => [`lsp.${word}`, `lsp.NAME.${word}`]);
  assertSame(page, documented, await settingsAmong(world, [...keys, ...documented]));
});

test("the manual has exactly the variables that the settings are read from", () => {
  const readers = ["config", "settings/model_settings"].map((name) =>
    text(`server/config/${name}.cpp`),
  );
  const real = found(readers.join("\n"), /"(GALLEY_[A-Z_]+)"/g);
  assertSame(PAGE, firstColumn(text(PAGE), "Variable"), real);
});
