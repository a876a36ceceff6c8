// What a user sees and does in a VS Code window.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import axe from "axe-core";
import { DONE } from "../../../../tests/e2e/support/world.js";

/** How long anything may take on a loaded machine. */
export const PATIENCE_MS = 90_000;
/** How long one attempt waits before it is made again. */
const EFFECT_MS = 10_000;
const ATTEMPT = { timeout: 5000 };

/**
 * Repeats `attempt` until it does not throw, and fails with its last error. VS Code drops keys and
 * closes menus when the focus moves, which a loaded machine does at any moment. So the steps that
 * lead to an action are repeated, and the action itself is taken once.
 */
async function persist(attempt) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(10);
    }
  }
}

/** Waits until `read` gives `expected`, and fails with the difference. */
export function becomes(read, expected) {
  return persist(async () => assert.deepEqual(await read(), expected));
}

/** Clicks a button that shows only while the mouse is over `holder`. */
export async function clickOnHover(holder, button) {
  await persist(async () => {
    await holder.hover(ATTEMPT);
    await button.click({ ...ATTEMPT, trial: true });
  });
  await button.click();
}

export class Window {
  constructor(page, world, server) {
    Object.assign(this, { page, world, server });
    this.chat = page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
    this.composer = this.chat.getByRole("textbox", { name: "Message" });
    this.transcript = this.chat.getByRole("log");
    this.question = this.chat.locator("#question");
    this.place = this.chat.locator(".place");
    this.rows = page.locator(".sidebar .customview-tree .monaco-list-row");
    this.quickInput = page.locator(".quick-input-widget");
    this.proposal = page.locator(".editor-instance .monaco-diff-editor .editor.modified");
    this.toasts = page.locator(".notification-toast");
    this.tabs = page.locator(".tabs-container .tab");
  }

  /** `query` names a folder, or an empty window. */
  async visit(query) {
    await this.page.goto(`${this.server.url}?${new URLSearchParams(query)}`);
    await this.showSidebar();
  }

  async showSidebar() {
    const icon = this.page.locator('.activitybar [role=tab]:has(a[aria-label^="Galley"])');
    if ((await icon.getAttribute("aria-selected")) !== "true") await icon.click();
  }

  async resizeSidebar(width) {
    const box = await this.page.locator(".part.sidebar").boundingBox();
    await this.page.mouse.move(box.x + box.width, 20 + box.y);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, 20 + box.y, { steps: 2 });
    await this.page.mouse.up();
  }

  /** Keys pressed in a webview reach VS Code late, and could overtake each other. */
  async #leaveChat() {
    // The mouse is used directly, since an open menu covers the window and has to get the click.
    const bar = await this.page.locator(".part.statusbar").boundingBox();
    await this.page.mouse.click(bar.x + 700, bar.y + 10);
  }

  /**
   * Opens Quick Open, in which `>` starts a command. It lists only the commands that were enabled
   * when it opened, so it is opened again until it has the one that is wanted.
   */
  async #quickOpen(text, label) {
    await persist(async () => {
      await this.#leaveChat();
      if (await this.quickInput.isVisible())
        await this.quickInput.locator("input[type=text]").press("Escape", ATTEMPT);
      await this.page.keyboard.press("F1");
      await this.quickInput.locator("input[type=text]").fill(text, ATTEMPT);
      await this.#choice(label).waitFor({ timeout: 2 * ATTEMPT.timeout });
    });
    await this.pick(label);
  }

  #choice(label) {
    return this.quickInput.locator(".monaco-list-row .label-name", { hasText: label }).first();
  }

  command(title) {
    return this.#quickOpen(`>${title}`, title);
  }

  async openFile(name) {
    await this.#quickOpen(this.world.path(name), name.split("/").at(-1));
    await this.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
  }

  pick(label) {
    return this.#choice(label).click();
  }

  /** Answers the input box with this title. */
  async enter(title, text) {
    await this.quickInput.locator(".quick-input-title", { hasText: title }).waitFor();
    const input = this.quickInput.locator(".quick-input-box input");
    await input.fill(text);
    await input.press("Enter");
  }

  dialog(button) {
    return this.page.locator(".monaco-dialog-box").getByRole("button", { name: button }).click();
  }

  notification(text) {
    return this.toasts.filter({ hasText: text }).first().waitFor();
  }

  answerNotification(text, button) {
    return this.toasts.filter({ hasText: text }).getByRole("button", { name: button }).click();
  }

  /** Those of an earlier test could cover a button, or be taken for this test's. */
  async clearNotifications() {
    if ((await this.toasts.count()) === 0) return;
    await this.command("Notifications: Clear All Notifications");
    await becomes(() => this.toasts.count(), 0);
  }

  button(name) {
    return this.chat.getByRole("button", { name, exact: typeof name === "string" });
  }

  /** A new card ignores keys, and only a click waits for that by itself. */
  async cardTakesAnswers() {
    await this.question.locator('.answers[aria-disabled="false"]').waitFor();
  }

  async answerByKey(key) {
    await this.cardTakesAnswers();
    await this.question.press(key);
  }

  says(text) {
    return this.transcript.getByText(text).last().waitFor();
  }

  /** Sends a message, to which the model will make `replies`. */
  async send(text, replies = []) {
    this.world.model.script = replies;
    await this.composer.fill(text);
    await this.button("Send").click();
  }

  /** Waits until the model has made all of its replies and the turn is over. */
  async finished() {
    await becomes(() => this.world.model.script.length, 0);
    await this.transcript.locator("> :last-child", { hasText: this.#lastWords }).waitFor();
    await this.button("Rewind").waitFor();
  }

  #lastWords = "";
  #turns = 0;

  /** A last reply that no other turn has, so that `finished` cannot take an old one for it. */
  done() {
    this.#lastWords = `${DONE.text} (${++this.#turns})`;
    return { text: this.#lastWords };
  }

  /** A whole turn. Returns the results of its calls. */
  async run(replies, text = "go") {
    await this.send(text, [...replies, this.done()]);
    await this.finished();
    return this.world.results().slice(-replies.length);
  }

  async newSession() {
    await this.showChat(true);
    const header = this.page.locator(".sidebar .pane-header").first();
    await clickOnHover(header, header.locator('a[aria-label="New Session"]'));
    await this.chat.getByRole("heading", { name: "Galley" }).waitFor();
    await this.chat.locator("#composer:focus").waitFor();
  }

  /**
   * Chooses from the chat's `…` menu until `effect` shows, so the item must be harmless to repeat.
   * The menu would ignore a click that came at once, and closes when an editor takes the focus.
   */
  chatMenu(title, effect) {
    const header = this.page.locator(".sidebar .pane-header").first();
    const item = this.page.getByRole("menuitem", { name: title });
    return persist(async () => {
      if (await effect.isVisible()) return;
      await this.#leaveChat();
      await header.hover(ATTEMPT);
      await header.getByRole("button", { name: "More Actions" }).click(ATTEMPT);
      await item.hover(ATTEMPT);
      await item.press("Enter", ATTEMPT);
      await effect.waitFor({ timeout: PATIENCE_MS / 4 });
    });
  }

  async switchMode(name) {
    await this.button(/^Mode: /).click();
    await this.pick(name);
    await this.button(`Mode: ${name}`).waitFor();
  }

  /** Folding the chat away leaves room for a long list of changes. */
  async showChat(isShown) {
    const header = this.page.locator(".sidebar .pane-header").first();
    if ((await header.getAttribute("aria-expanded")) === String(isShown)) return;
    await header.locator(".title").click();
  }

  async closeEditors() {
    if ((await this.tabs.count()) === 0) return;
    await this.#quickOpen(">View: Close All Editors", /^View: Close All Editors$/);
    const discard = this.page.getByRole("button", { name: "Don't Save" });
    await persist(async () => {
      if (await discard.isVisible()) await discard.click(ATTEMPT);
      assert.equal(await this.tabs.count(), 0, "the editors have closed");
    });
  }

  async cursorReaches(name, line) {
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
    await this.page.locator(".statusbar").getByText(`Ln ${line},`).waitFor();
  }

  /** What axe finds wrong in the chat, contrast included. */
  async accessibilityFaults() {
    const frame = await (await this.chat.locator("body").elementHandle()).ownerFrame();
    await frame.evaluate(axe.source);
    // The page is transparent, so axe has to be told what VS Code paints behind it.
    await frame.evaluate("document.body.style.background = 'var(--vscode-sideBar-background)'");
    const { violations } = await frame.evaluate("axe.run({ runOnly: ['wcag2a', 'wcag2aa'] })");
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  }

  row(name) {
    return this.rows.filter({ has: this.page.getByText(name, { exact: true }) });
  }

  rowLabels() {
    return this.rows.evaluateAll((rows) => rows.map((row) => row.ariaLabel.trim()));
  } /** VS Code drops a click that meets a refresh of the list, so one with no effect is repeated. */
  async rowAction(name, action) {
    const others = this.page.locator(".monaco-dialog-box, .quick-input-widget:visible, .tab");
    const state = async () =>
      JSON.stringify([
        await this.rowLabels(),
        await this.toasts.allTextContents(),
        await others.allTextContents(),
      ]);
    for (let attempt = 0; attempt < 3; attempt++) {
      await this.row(name).waitFor();
      const before = await state();
      await clickOnHover(this.row(name), this.row(name).getByRole("button", { name: action }));
      for (const deadline = Date.now() + EFFECT_MS; Date.now() < deadline; await sleep(20)) {
        if ((await state()) !== before) return;
      }
    }
    throw new Error(`${action} on ${name} had no effect`);
  }

  /** code-server sometimes opens a workspace file with no folders, and never reads them later. */
  async visitWorkspace(file) {
    await persist(async () => {
      await this.page.goto(`${this.server.url}?${new URLSearchParams({ workspace: file })}`);
      const explorer = this.page.locator('.activitybar [role=tab]:has(a[aria-label^="Explorer"])');
      if ((await explorer.getAttribute("aria-selected")) !== "true") await explorer.click();
      await this.page
        .locator(".explorer-folders-view .monaco-list-row")
        .first()
        .waitFor({ timeout: EFFECT_MS });
    });
    await this.showSidebar();
  }
  async openChange(name) {
    await this.row(name).click({ position: { x: 60, y: 10 } });
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  /** Clicks a lens in the row that also has `beside`, such as "1 of 3". */
  lens(beside, title) {
    const row = this.page.locator(".codelens-decoration:visible", { hasText: beside });
    return row.locator("a", { hasText: new RegExp(`^\\s*${title}$`) }).click();
  }

  /** The text on the screen, in the active editor or in its proposed side. */
  async editorText() {
    const editor = this.page.locator(".editor-instance .monaco-editor[data-uri]").last();
    const lines = await editor
      .locator(".lines-content > .view-lines > .view-line")
      .evaluateAll((all) => all.map((line) => [line.offsetTop, line.textContent]));
    const inOrder = lines.sort(([a], [b]) => a - b).map(([, text]) => text);
    return inOrder.join("\n").replaceAll("\u00A0", " ");
  }
}
