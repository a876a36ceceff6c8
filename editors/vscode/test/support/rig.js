// One world, one code-server and one browser window for all tests, since each is slow to start.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { CHECKOUT, World } from "../../../../tests/e2e/support/world.js";
import { ScriptedModel } from "../../../../tests/model/server.js";
import { CodeServer } from "./code-server.js";
import { PATIENCE_MS, Window } from "./window.js";

const VIEWPORT = { width: 1440, height: 900 };

let world, server, browser, window;

before(async () => {
  world = new World(await ScriptedModel.start());
  world.commit({ ".gitignore": "out/\n" });
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, env: world.env, args: ["--disable-gpu"] });
  server = await CodeServer.start(world);
  const page = await browser.newPage({ viewport: VIEWPORT, reducedMotion: "reduce" });
  page.setDefaultTimeout(PATIENCE_MS);
  window = new Window(page, world, server);
  await window.visit({ folder: world.project });
  await window.place.waitFor();
});

after(async () => {
  await browser?.close();
  server?.stop();
  await world.dispose();
});

/** Has the server of each later session use the scripted model. */
function configureModel(more = "") {
  world.configure(`[model]\nbase_url = "${world.model.url}"\nname = "scripted"\n${more}`);
}

/** Chromium draws a page that is behind another about once a second, which slows every click. */
async function closeOtherPages() {
  for (const page of window.page.context().pages()) {
    if (page !== window.page) await page.close();
  }
}

async function tidyUp() {
  await closeOtherPages();
  await window.page.keyboard.press("Escape");
  await window.closeEditors();
  await window.clearNotifications();
  await window.showSidebar();
  await window.newSession();
}

/** A test that starts in a new session, in which commands run unasked unless `config` is given. */
export function scenario(name, body, { config = '[permissions]\nshell = "auto"\n' } = {}) {
  test(name, async () => {
    try {
      if (config === null) world.configure("");
      else configureModel(`context = 200000\n${config}`);
      await tidyUp();
      await body(window, world);
      assert.deepEqual(world.model.faults.splice(0), []);
    } catch (error) {
      const file = `build/vscode-failures/${name.replace(/\W+/g, "-")}.png`;
      await window.page.screenshot({ path: path.join(CHECKOUT, file) });
      throw error;
    }
  });
}
