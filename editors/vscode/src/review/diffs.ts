import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { editorUri } from "../editor/folders";
import type { Change } from "../server/protocol";
import { isReviewable } from "../session/draft";
import { DisposableOwner } from "../ui/disposable-owner";
import { withoutLinks } from "../ui/text";
import type { CurrentDraft } from "./current-draft";
import type { Edits } from "./edits";
import { choosePart, isPartTab } from "./parts";
import type { RepeatGuard } from "./repeats";
import { type Signs, rangeOf } from "./signs";
import { startOf } from "./targets";
import { SCHEME, mainUriOf, parseUri, uriOf } from "./uris";

function draftUriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

/** `line` counts from 1. */
function atLine(line: number | undefined): vscode.TextDocumentShowOptions {
  return line ? { selection: new vscode.Range(line - 1, 0, line - 1, 0) } : {};
}

/** Returns false if there is no further line in that direction. */
async function stepWithin(editor: vscode.TextEditor, lines: number[], direction: 1 | -1) {
  const cursor = editor.selection.active.line;
  const line =
    direction > 0 ? lines.find((it) => it > cursor) : lines.findLast((it) => it < cursor);
  if (line === undefined) return false;
  editor.selection = new vscode.Selection(line, 0, line, 0);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  // In the user's own file, the hunk is only to be seen in its preview.
  if (editor.document.uri.scheme !== SCHEME) {
    await vscode.commands.executeCommand("editor.action.showHover", { focus: "noAutoFocus" });
  }
  return true;
}

function titleOf({ name, from }: Change): string {
  const names = new Set([from ?? name, name].map((it) => path.basename(it)));
  return `${[...names].join(" → ")} (Galley)`;
}

/** Where the hunks of a document's change start, from 0. */
interface Stops {
  id: string;
  lines: number[];
}

/** Opens changes in diff editors, moves between hunks, and closes the tabs of decided changes. */
export class Diffs extends DisposableOwner {
  #closing = Promise.resolve();

  constructor(
    private readonly draft: CurrentDraft,
    private readonly edits: Edits,
    private readonly signs: Signs,
    private readonly guard: RepeatGuard,
  ) {
    super();
    this.own(draft.onDidChange(() => this.#closeFinished()));
    this.own(edits.onDidChange(() => this.#closeFinished()));
    // A tab that outlasted its change because it was dirty goes once it is saved or reverted.
    this.own(vscode.window.tabGroups.onDidChangeTabs(() => this.#closeFinished()));
  }

  /** `line` counts from 1, in the proposed text. */
  async open(change: Change, line?: number): Promise<void> {
    const options = atLine(line);
    if (!change.hasText) {
      await vscode.window.showTextDocument(uriOf(change, "summary"), options);
      return;
    }
    const sides = [uriOf(change, "before"), uriOf(change, "after")];
    await vscode.commands.executeCommand("vscode.diff", ...sides, titleOf(change), options);
  }

  async openUserFile(change: Change): Promise<void> {
    const file = change.from ?? change.path;
    const found = fs.statSync(file, { throwIfNoEntry: false });
    if (found) {
      const command = found.isDirectory() ? "revealInExplorer" : "vscode.open";
      await vscode.commands.executeCommand(command, editorUri(file));
      return;
    }
    const message = `${change.name} is only in the draft. Accept it to have it among your files.`;
    void vscode.window.showInformationMessage(withoutLinks(message));
    await this.open(change);
  }

  async openAll(): Promise<void> {
    const part = await choosePart(this.draft.changes, this.draft.plan);
    if (!part) return;
    const entries = part.changes.map((change) => {
      const before = change.kind === "add" ? undefined : uriOf(change, "before");
      return [mainUriOf(change), before, mainUriOf(change)];
    });
    await vscode.commands.executeCommand("vscode.changes", part.title, entries);
  }

  /** Opens the file's pending change if it has one, since the file itself may not exist yet. */
  async openPath(file: string, line?: number): Promise<void> {
    const change = this.draft.changes.find((it) => it.path === file);
    if (change) await this.open(change, line);
    else await vscode.commands.executeCommand("vscode.open", editorUri(file), atLine(line));
  }

  /** Goes to the next hunk in that direction, and at the end of a file on to the next file. */
  async step(direction: 1 | -1): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const stops = editor && (await this.#stopsIn(editor.document));
    if (editor && stops && (await stepWithin(editor, stops.lines, direction))) return;
    const id = stops?.id;
    const changes = this.draft.changes.filter(isReviewable);
    if (direction < 0) changes.reverse();
    const next = changes[(changes.findIndex((it) => it.id === id) + 1) % changes.length];
    if (!next) return;
    const hunk = (await this.draft.content(next.id))?.hunks.at(direction > 0 ? 0 : -1);
    await this.open(next, Math.max(hunk?.newStart ?? 1, 1));
  }

  async #stopsIn(document: vscode.TextDocument): Promise<Stops | undefined> {
    if (document.uri.scheme === SCHEME) {
      const { id } = parseUri(document.uri);
      const hunks = (await this.draft.content(id))?.hunks ?? [];
      return { id, lines: hunks.map((hunk) => startOf(hunk, document)) };
    }
    const placed = await this.signs.of(document);
    if (!placed) return undefined;
    const lines = placed.signs.map((sign) => rangeOf(sign, document).start.line);
    return { id: placed.change.id, lines };
  }

  #isFinished(tab: vscode.Tab): boolean {
    if (tab.isDirty) return false;
    if (isPartTab(tab)) return this.draft.changes.length === 0;
    const uri = draftUriOf(tab);
    if (uri?.scheme !== SCHEME) return false;
    const { id, side } = parseUri(uri);
    if (this.edits.kept(id)) return false;
    const change = this.draft.changes.find((it) => it.id === id);
    if (!change) return true;
    // A change can gain or lose its text, and is then shown in the other kind of tab.
    return side === "summary" ? change.hasText : !change.hasText;
  }

  /** Tabs are closed one batch at a time, since closing a tab twice is an error. */
  #closeFinished(): void {
    this.#closing = this.#closing.then(() => this.#closeNow()).catch(() => undefined);
  }

  async #closeNow(): Promise<void> {
    await this.guard.whenOver();
    if (!this.draft.isKnown) return;
    const { tabGroups } = vscode.window;
    const tabs = tabGroups.all.flatMap((group) => group.tabs).filter((it) => this.#isFinished(it));
    if (tabs.length > 0) await tabGroups.close(tabs, true);
  }
}
