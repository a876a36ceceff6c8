// code-server turns every proposed API on, so no test would notice that the manifest needs one.
import assert from "node:assert/strict";
import fs from "node:fs";

const STABLE_MENUS = [
  "commandPalette",
  "comments/commentThread/title",
  "editor/context",
  "editor/title",
  "explorer/context",
  "view/item/context",
  "view/title",
];

const manifest = JSON.parse(fs.readFileSync(new URL("../package.json", import.meta.url), "utf8"));
const { commands, configuration, keybindings, menus } = manifest.contributes;
const declared = commands.map(({ command }) => command);

assert.equal(manifest.enabledApiProposals, undefined, "the manifest asks for proposed APIs");
assert.equal(
  manifest.engines.vscode,
  `^${manifest.devDependencies["@types/vscode"]}`,
  "the API's types must be those of the oldest supported VS Code",
);
for (const menu of Object.keys(menus)) {
  assert.ok(STABLE_MENUS.includes(menu), `the menu ${menu} is not known to be stable`);
}
for (const { command } of [...Object.values(menus).flat(), ...keybindings]) {
  assert.ok(declared.includes(command), `the command ${command} is not declared`);
}
for (const [name, { scope }] of Object.entries(configuration.properties)) {
  assert.ok(["machine", "application"].includes(scope), `a workspace could set ${name}`);
}
