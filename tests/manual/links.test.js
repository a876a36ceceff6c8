// Checks what the manual says of the checkout: its links, and its list of the tests' folders.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { CHECKOUT } from "../e2e/support/world.js";
import { PAGES, assertSame, between, codeSpans, firstColumn, found, text } from "./support.js";

const prose = (page) => text(page).replace(/^ *```[^]*?^ *```/gm, "");

/** The anchors that GitHub gives a page's headings. It numbers those that repeat. */
function anchorsOf(page) {
  const slugs = found(prose(page), /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

function linksOf(page) {
  const markdown = prose(page).replace(/(`+)[^]*?\1/g, "");
  const links = found(markdown, /(?:\]\(|^\[.+\]: |\b(?:src|href)=")([^\s)"]+)/gm);
  return links.filter((link) => !/^[a-z]+:/.test(link));
}

function leadsSomewhere(page, link) {
  const [name, anchor] = decodeURI(link).split("#");
  const target = name ? path.join(path.dirname(page), name) : page;
  if (!fs.existsSync(path.join(CHECKOUT, target))) return false;
  return anchor === undefined || anchorsOf(target).includes(anchor);
}

test("each relative link leads to a file, and each anchor to a heading", () => {
  const links = ["CHANGELOG.md", ...PAGES].flatMap((page) => linksOf(page).map((to) => [page, to]));
  assert.notEqual(links.length, 0);
  const broken = links.filter(([page, link]) => !leadsSomewhere(page, link));
  assert.deepEqual(
    broken.map((pair) => pair.join(": ")),
    [],
  );
});

function foldersIn(parent) {
  const entries = fs.readdirSync(path.join(CHECKOUT, parent), { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  return folders.filter((name) => name !== "node_modules" && !name.startsWith("."));
}

test("the manual has exactly the folders of the tests", () => {
  const page = "docs/development.md";
  const real = foldersIn("tests").map((name) => `tests/${name}`);
  assertSame(page, firstColumn(text(page), "Folder"), real);
  assertSame(page, codeSpans(between(page, "grouped by topic:", "\n\n")), foldersIn("tests/e2e"));
});
