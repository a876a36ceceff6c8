// Reads the manual and the source from the checkout, and compares their lists.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { CHECKOUT } from "../e2e/support/world.js";

export const text = (file) => fs.readFileSync(path.join(CHECKOUT, file), "utf8");

/** The first group of each match. */
export const found = (source, pattern) => [...source.matchAll(pattern)].map((match) => match[1]);

export const codeSpans = (markdown) => found(markdown, /`([^`]+)`/g);

/** The files at any depth below a folder, by their paths in the checkout. */
export function filesIn(folder) {
  return fs.readdirSync(path.join(CHECKOUT, folder), { withFileTypes: true }).flatMap((entry) => {
    const name = `${folder}/${entry.name}`;
    return entry.isDirectory() ? filesIn(name) : [name];
  });
}

export const PAGES = ["README.md", "editors/vscode/README.md", ...filesIn("docs")].filter((file) =>
  file.endsWith(".md"),
);

/** The part of a file from `start` up to the next `end`, or else to the file's end. */
export function between(file, start, end) {
  const [, rest] = text(file).split(start);
  assert.ok(rest, `${file} no longer has ${JSON.stringify(start)}`);
  return rest.split(end)[0];
}

export const section = (file, title) => between(file, `# ${title}\n`, "\n## ");

/** The cells of each row, in every table whose first column has this title. */
export function rows(markdown, title) {
  const cells = (line) => line.split(/(?<!\\)\|/).map((cell) => cell.trim());
  return found(markdown, /((?:^\|.*\n?)+)/gm)
    .map((table) => table.trim().split("\n"))
    .filter(([head]) => cells(head)[1] === title)
    .flatMap((lines) => lines.slice(2).map((line) => cells(line).slice(1, -1)));
}

/** The code in the first column of those tables. */
export const firstColumn = (markdown, title) =>
  rows(markdown, title).flatMap(([cell]) => codeSpans(cell));

export const without = (all, others) => [...new Set(all)].filter((one) => !others.includes(one));

/** Fails with the names that only one side has. An empty list means that a pattern is outdated. */
export function assertSame(page, documented, real) {
  assert.notEqual(real.length, 0, `nothing was found to compare ${page} with`);
  const faults = [
    ...without(real, documented).map((name) => `${page} lacks ${name}`),
    ...without(documented, real).map((name) => `${page} has ${name}, which does not exist`),
  ];
  assert.ok(faults.length === 0, faults.join("\n"));
}
