// The program cannot list its settings. So each string in the source that reads them, and each key
// in the manual, is a candidate, and the program says which of those are settings.
import { test } from "node:test";
import { scenario } from "../e2e/support/world.js";
import { assertSame, filesIn, firstColumn, found, section, text } from "./support.js";

const PAGE = "docs/configuration.md";
const SOURCE = filesIn("server/config").map(text).join("\n");

/** For each table with a name of the user's: its source, and its page, section and column. */
const NAMED_TABLES = {
  "agents.NAME": ["guest", "guest-setup", "Any other agent", "Setting"],
  "checks.NAME": ["check", "checks", "Settings", "Key of `[checks.NAME]`"],
  "environments.NAME": ["environment", "environments", "Environments", "Key"],
  "hooks.NAME": ["hook", "hooks", "Settings", "Key of `[hooks.NAME]`"],
  "mcp.NAME": ["mcp", "mcp", "Settings", "Key"],
  "mcp.NAME.oauth": ["oauth", "mcp-login", "Settings", "Key"],
  "ssh.NAME": ["ssh", "ssh", "Settings", "Key"],
};

const wordsIn = (name) => found(text(`server/config/${name}_settings.cpp`), /"([a-z_]+)\.?"/g);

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

scenario("the manual has exactly the settings with a fixed name", async (world) => {
  const documented = firstColumn(text(PAGE), "Key");
  const candidates = [...found(SOURCE, /"([a-z]+\.[a-z_]+)"/g), ...documented];
  assertSame(PAGE, documented, await settingsAmong(world, candidates));
});

test("the manual lists exactly the tables with a name of the user's", () => {
  const documented = firstColumn(text(PAGE), "Table").map((table) => table.match(/[a-z]+/)[0]);
  assertSame(PAGE, documented, found(SOURCE, /_section = "([a-z]+)\."/g));
});

for (const [table, [source, name, title, column]] of Object.entries(NAMED_TABLES)) {
  scenario(`the manual has exactly the keys of [${table}]`, async (world) => {
    const page = `docs/${name}.md`;
    const documented = firstColumn(section(page, title), column).map((key) => key.split(".")[0]);
    const candidates = [...wordsIn(source), ...documented];
    assertSame(page, documented, await settingsAmong(world, candidates, `${table}.`));
  });
}

scenario("the manual has exactly the settings of language servers", async (world) => {
  const page = "docs/language-servers.md";
  const documented = firstColumn(section(page, "Settings"), "Key");
  const keys = wordsIn("language_server").flatMap((word) => [`lsp.${word}`, `lsp.NAME.${word}`]);
  assertSame(page, documented, await settingsAmong(world, [...keys, ...documented]));
});

test("the manual has exactly the variables that the settings are read from", () => {
  const readers = ["config", "model_settings"].map((name) => text(`server/config/${name}.cpp`));
  const real = found(readers.join("\n"), /"(GALLEY_[A-Z_]+)"/g);
  assertSame(PAGE, firstColumn(text(PAGE), "Variable"), real);
});
