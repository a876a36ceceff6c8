// Finds the change or hunk that a review command applies to, at the revision that is shown.
import * as vscode from "vscode";
import type { Change, ChangeResponse, Hunk } from "../server/protocol";
import type { CurrentDraft } from "./current-draft";
import { shows } from "./documents";
import { SCHEME, mainUriOf, findDocument, parseUri } from "./uris";

export interface Target {
  change: Change;
  /** The hunk's index. If omitted, the target is the whole change. */
  hunk?: number;
}

/** A tree row or a lens passes a target, an editor menu a URI, and a keybinding nothing. */
export type Argument = Target | vscode.Uri | undefined;

const NONE_OPEN = "Open one of Galley's changes first.";
const UNSAVED = "Save your edit, so that it has its own hunks.";

function isTarget(argument: Argument): argument is Target {
  return argument !== undefined && "change" in argument;
}

/** The line, from 0, at which a hunk starts in one side's document. */
export function startOf(hunk: Hunk, document: vscode.TextDocument): number {
  const start = parseUri(document.uri).side === "before" ? hunk.oldStart : hunk.newStart;
  return Math.min(Math.max(start - 1, 0), document.lineCount - 1);
}

function hunkAt({ document, selection }: vscode.TextEditor, hunks: Hunk[]): number {
  const isBefore = parseUri(document.uri).side === "before";
  return hunks.findIndex((hunk) => {
    const offset = selection.active.line - startOf(hunk, document);
    return offset >= 0 && offset < Math.max(isBefore ? hunk.oldLines : hunk.newLines, 1);
  });
}

export function activeDraftEditor(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor?.document.uri.scheme === SCHEME ? editor : undefined;
}

export class Targets {
  constructor(private readonly draft: CurrentDraft) {}

  async file(argument: Argument): Promise<Target> {
    if (isTarget(argument)) return { change: argument.change };
    const document = argument ? findDocument(argument) : activeDraftEditor()?.document;
    if (!document) throw new Error(NONE_OPEN);
    return { change: (await this.#shownIn(document)).change };
  }

  async hunk(argument: Argument): Promise<Target> {
    if (isTarget(argument)) return argument;
    const editor = activeDraftEditor();
    if (!editor) throw new Error(NONE_OPEN);
    if (editor.document.isDirty) throw new Error(UNSAVED);
    const { change, hunks } = await this.#shownIn(editor.document);
    if (hunks.length === 0) return { change };
    const hunk = hunkAt(editor, hunks);
    if (hunk < 0) throw new Error("The cursor is not in a hunk. Next Hunk goes to one.");
    return { change, hunk };
  }

  /** Saves any edits of the proposal first, so that what lands is what the editor shows. */
  async withEdits(target: Target): Promise<Target> {
    const document = findDocument(mainUriOf(target.change));
    if (!document?.isDirty) return target;
    if (target.hunk !== undefined) throw new Error(UNSAVED);
    if (!(await document.save())) throw new Error("Nothing landed, as your edit was not saved.");
    return { change: (await this.#shownIn(document)).change };
  }

  async #shownIn(document: vscode.TextDocument): Promise<ChangeResponse> {
    const content = await this.draft.content(parseUri(document.uri).id);
    if (!content) throw new Error("That change is no longer pending.");
    if (document.isDirty || shows(document, content)) return content;
    throw new Error(`${content.change.name} has changed since it was shown. Look at it again.`);
  }
}
