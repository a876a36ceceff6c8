// Finds the change, hunk or lines that a review command applies to, at the revision that is shown.
import * as vscode from "vscode";
import type { Change, ChangeResponse, Hunk } from "../server/protocol";
import type { CurrentDraft } from "./current-draft";
import type { Edits } from "./edits";
import { type Lines, chosenLines } from "./lines";
import type { HunkReference } from "./sign-preview";
import { type Signs, signAt } from "./signs";
import { shows } from "./texts";
import { SCHEME, findDocument, parseUri } from "./uris";

/** Without `hunk` or `lines`, the target is the whole change. */
export interface Target {
  change: Change;
  /** The hunk's index. */
  hunk?: number;
  lines?: Lines;
  /** Where to open the proposed text, from 1. */
  line?: number;
}

/** A row or a lens passes a target, a hover a reference, an editor menu a URI, and a key nothing. */
export type Argument = Target | HunkReference | vscode.Uri | undefined;

const NONE_OPEN = "Open one of Galley's changes first.";
const NOT_PENDING = "That change is no longer pending.";
const NO_HUNK = "The cursor is not in a hunk. Next Hunk goes to one.";
const UNSAVED = "Save your edit to the draft first, so that it has its own hunks.";

export function isWhole({ hunk, lines }: Target): boolean {
  return hunk === undefined && lines === undefined;
}

/** Returns a key that both clicks of a double click share, as do the repeats of a held key. */
export function identityOf(argument: Argument): string {
  if (argument && !(argument instanceof vscode.Uri)) {
    const { id, revision } = "change" in argument ? argument.change : argument;
    return [id, revision, argument.hunk].join(" ");
  }
  const editor = vscode.window.activeTextEditor;
  return [(argument ?? editor?.document.uri)?.toString(), editor?.selection.active.line].join(" ");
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
  constructor(
    private readonly draft: CurrentDraft,
    private readonly edits: Edits,
    private readonly signs: Signs,
  ) {}

  async file(argument: Argument): Promise<Target> {
    if (argument && !(argument instanceof vscode.Uri)) {
      const { change, line } = this.#given(argument);
      return { change, line };
    }
    const document = argument ? findDocument(argument) : activeDraftEditor()?.document;
    if (!document) throw new Error(NONE_OPEN);
    return { change: (await this.#shownIn(document)).change };
  }

  async hunk(argument: Argument): Promise<Target> {
    if (argument && !(argument instanceof vscode.Uri)) return this.#given(argument);
    const editor = vscode.window.activeTextEditor;
    if (!editor) throw new Error(NONE_OPEN);
    if (editor.document.uri.scheme !== SCHEME) return this.#sign(editor);
    const { change, hunks } = await this.#uneditedIn(editor.document);
    if (hunks.length === 0) return { change };
    const hunk = hunkAt(editor, hunks);
    if (hunk < 0) throw new Error(NO_HUNK);
    return { change, hunk };
  }

  async lines(): Promise<Target> {
    const editor = activeDraftEditor();
    if (!editor) throw new Error(NONE_OPEN);
    const content = await this.#uneditedIn(editor.document);
    return { change: content.change, lines: chosenLines(editor, content) };
  }

  /**
   * Takes any edits of the proposal to the draft first, so that what lands is what the editor
   * shows. Resolves to undefined if they leave nothing to change.
   */
  async withEdits(target: Target): Promise<Target | undefined> {
    const { id, name } = target.change;
    if (!this.edits.isEdited(id)) return target;
    if (!isWhole(target)) throw new Error(UNSAVED);
    if (await this.edits.submit(id)) {
      const news = `The change to ${name} was updated while you edited it, and now has both.`;
      throw new Error(`${news} Look at it, and accept again.`);
    }
    const change = this.draft.get(id);
    return change && { change };
  }

  /** Edits are rejected with their proposal, so that restoring it brings them back too. */
  async forRejection(target: Target): Promise<Target> {
    const { id, revision } = target.change;
    const isCurrent = this.draft.get(id)?.revision === revision;
    if (!isWhole(target) || !isCurrent || !this.edits.isEdited(id)) return target;
    await this.edits.submitIfPossible(id);
    return { change: this.draft.get(id) ?? target.change };
  }

  #given(argument: Target | HunkReference): Target {
    if ("change" in argument) return argument;
    const { id, revision, hunk, line } = argument;
    const change = this.draft.get(id);
    if (!change) throw new Error(NOT_PENDING);
    return { change: { ...change, revision }, hunk, line };
  }

  async #sign(editor: vscode.TextEditor): Promise<Target> {
    const placed = await this.signs.of(editor.document);
    if (!placed) throw new Error(NONE_OPEN);
    const sign = signAt(editor, placed.signs);
    if (!sign) throw new Error(NO_HUNK);
    const { change } = placed;
    if (sign.hunk === undefined) throw new Error(`${change.name} is decided whole, in its diff.`);
    return { change, hunk: sign.hunk };
  }

  #uneditedIn(document: vscode.TextDocument): Promise<ChangeResponse> {
    if (this.edits.isEdited(parseUri(document.uri).id)) throw new Error(UNSAVED);
    return this.#shownIn(document);
  }

  async #shownIn(document: vscode.TextDocument): Promise<ChangeResponse> {
    const { id } = parseUri(document.uri);
    const content = await this.draft.content(id);
    if (!content) throw new Error(NOT_PENDING);
    if (this.edits.isEdited(id) || shows(document, content)) return content;
    throw new Error(`${content.change.name} has changed since it was shown. Look at it again.`);
  }
}
