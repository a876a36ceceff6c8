import path from "node:path";
import * as vscode from "vscode";
import { editorUri } from "../editor/folders";
import type { Change } from "../server/protocol";
import { isReviewable } from "../session/draft";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";
import { choosePart, isPartTab } from "./parts";
import { activeDraftEditor, startOf } from "./targets";
import { SCHEME, mainUriOf, parseUri, uriOf } from "./uris";

function draftUriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

/** `line` counts from 1. */
function atLine(line: number | undefined): vscode.TextDocumentShowOptions {
  return line ? { selection: new vscode.Range(line - 1, 0, line - 1, 0) } : {};
}

function moveTo(editor: vscode.TextEditor, line: number): void {
  editor.selection = new vscode.Selection(line, 0, line, 0);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** Opens changes in diff editors, moves between hunks, and closes the tabs of decided changes. */
export class Diffs extends DisposableOwner {
  constructor(private readonly draft: CurrentDraft) {
    super();
    this.own(draft.onDidChange(() => this.#closeFinished()));
  }

  async open(change: Change, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
    if (!change.hasText) {
      await vscode.window.showTextDocument(uriOf(change, "summary"), options);
      return;
    }
    const sides = [uriOf(change, "before"), uriOf(change, "after")];
    const title = `${path.basename(change.name)} (Galley)`;
    await vscode.commands.executeCommand("vscode.diff", ...sides, title, options);
  }

  async openAll(): Promise<void> {
    const part = await choosePart(this.draft.changes);
    if (!part) return;
    const entries = part.changes.map((change) => {
      const before = change.kind === "add" ? undefined : uriOf(change, "before");
      return [mainUriOf(change), before, mainUriOf(change)];
    });
    await vscode.commands.executeCommand("vscode.changes", part.title, entries);
  }

  /** Opens the file's pending change if it has one, since the file itself may not exist yet. */
  async openPath(file: string, line?: number): Promise<void> {
    const options = atLine(line);
    const change = this.draft.changes.find((it) => it.path === file);
    if (change) await this.open(change, options);
    else await vscode.commands.executeCommand("vscode.open", editorUri(file), options);
  }

  /** Goes to the next hunk in that direction, and at the end of a file on to the next file. */
  async step(direction: 1 | -1): Promise<void> {
    const editor = activeDraftEditor();
    if (editor && (await this.#stepWithin(editor, direction))) return;
    const id = editor && parseUri(editor.document.uri).id;
    const changes = this.draft.changes.filter(isReviewable);
    if (direction < 0) changes.reverse();
    const next = changes[(changes.findIndex((it) => it.id === id) + 1) % changes.length];
    if (!next) return;
    const hunk = (await this.draft.content(next.id))?.hunks.at(direction > 0 ? 0 : -1);
    await this.open(next, atLine(Math.max(hunk?.newStart ?? 1, 1)));
  }

  async #stepWithin(editor: vscode.TextEditor, direction: 1 | -1): Promise<boolean> {
    const content = await this.draft.content(parseUri(editor.document.uri).id);
    const lines = (content?.hunks ?? []).map((hunk) => startOf(hunk, editor.document));
    const cursor = editor.selection.active.line;
    const line =
      direction > 0 ? lines.find((it) => it > cursor) : lines.findLast((it) => it < cursor);
    if (line !== undefined) moveTo(editor, line);
    return line !== undefined;
  }

  #isFinished(tab: vscode.Tab): boolean {
    if (tab.isDirty) return false;
    if (isPartTab(tab)) return this.draft.changes.length === 0;
    const uri = draftUriOf(tab);
    if (uri?.scheme !== SCHEME) return false;
    const { id, side } = parseUri(uri);
    const change = this.draft.get(id);
    if (!change) return true;
    // A change can gain or lose its text, and is then shown in the other kind of tab.
    return side === "summary" ? change.hasText : !change.hasText;
  }

  async #closeFinished(): Promise<void> {
    const { tabGroups } = vscode.window;
    const tabs = tabGroups.all.flatMap((group) => group.tabs).filter((it) => this.#isFinished(it));
    if (tabs.length > 0) await tabGroups.close(tabs, true);
  }
}
