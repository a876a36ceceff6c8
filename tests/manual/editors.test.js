// Compares the editors' manuals with the plugin's tables and the extension's manifest.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertSame,
  between,
  codeSpans,
  firstColumn,
  found,
  rows,
  text,
  without,
} from "./support.js";

const LUA = "editors/neovim/lua/galley";
const HELP = "editors/neovim/doc/galley.txt";

const keysInLua = (source) => found(source, /\{ "([^"]+)", "[A-Z][^"]*", [a-zA-Z]/g);
const keysInFile = (name) => keysInLua(text(`${LUA}/${name}.lua`));
const chatKeys = (name) => keysInLua(between(`${LUA}/chat/init.lua`, `local ${name} = {`, "\n}"));

/** Each window's keys, and the text in the help that their list follows. */
const WINDOWS = {
  // Neovim's own <C-j> and u work in the prompt.
  prompt: [[...chatKeys("PROMPT_KEYS"), "<C-j>", "u"], "In the prompt:\n"],
  transcript: [chatKeys("TRANSCRIPT_KEYS"), "In the transcript:\n"],
  review: [keysInFile("review/init"), "rest of git's data\n\n"],
  preview: [keysInFile("review/in_buffer"), "cursor. In it:\n"],
  question: [
    [
      ...found(between(`${LUA}/session/question.lua`, "local KEYS = {", "}"), /"(.+)"/g),
      ...keysInFile("session/question"),
    ],
    "keys that\napply:\n",
  ],
};

for (const [name, [keys, heading]] of Object.entries(WINDOWS)) {
  test(`Neovim's help has exactly the keys of the ${name}`, () => {
    const lines = found(between(HELP, heading, "\n\n"), /^\t([^\t\n]+)/gm);
    const documented = lines.flatMap((line) => line.replaceAll("{Visual}", "").split(/ +/));
    assertSame(HELP, documented, keys);
  });
}

test("each key that Neovim's page shows exists", () => {
  const shown = rows(text("docs/neovim.md"), "In").flatMap(([, keys]) => codeSpans(keys));
  // The signs that start a mention and a command are not mappings.
  const others = ["@", "/"];
  const keys = Object.values(WINDOWS).flatMap(([each]) => each);
  assert.notEqual(shown.length, 0);
  assert.deepEqual(without(shown, [...keys, ...others]), []);
});

test("Neovim's help has exactly the subcommands of :Galley", () => {
  const real = found(text(`${LUA}/commands/subcommands.lua`), /^M\.(\w+) =/gm);
  assertSame(HELP, found(text(HELP), /\*:Galley-(\w+)\*/g), real);
});

test("Neovim's help has exactly the options, with their defaults", () => {
  const defaults = (source) => found(source, /^\s+(\w+ = [^,]+),/gm);
  const real = defaults(between(`${LUA}/config.lua`, "local DEFAULTS = {", "}"));
  assertSame(HELP, defaults(between(HELP, "vim.g.galley = {\n", "}")), real);
});

const { keybindings, configuration } = JSON.parse(text("editors/vscode/package.json")).contributes;

test("VS Code's page and README have exactly the extension's keys", () => {
  const real = keybindings.map(({ key }) => key);
  for (const page of ["editors/vscode/README.md", "docs/vscode.md"]) {
    const documented = found(text(page).toLowerCase(), /`(ctrl\+alt\+\w+)`/g);
    assertSame(page, documented, real);
  }
});

test("VS Code's keys differ on macOS and Windows as the pages say", () => {
  for (const { key, mac, win } of keybindings) {
    const expected = ["ctrl+cmd", "shift+alt"].map((start) => key.replace("ctrl+alt", start));
    assert.deepEqual([mac, win], expected);
  }
});

test("VS Code's page has exactly the extension's settings", () => {
  const page = "docs/vscode.md";
  assertSame(page, firstColumn(text(page), "Setting"), Object.keys(configuration.properties));
});
