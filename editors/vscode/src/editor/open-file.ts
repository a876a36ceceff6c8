import path from "node:path";
import * as vscode from "vscode";
import type { SharedFile } from "../chat/messages";
import { SCHEME, parseUri } from "../review/uris";
import type { Session } from "../session/session";
import { isWithin, resolveLinks } from "./folders";

/** The server gives the model less than this. The limit only keeps a prompt small. */
const SELECTION_LIMIT = 100_000;

/** The first and last line of a selection, from 1. */
export function linesOf({ start, end }: vscode.Selection): [first: number, last: number] {
  return [start.line + 1, end.line + (end.character === 0 ? 0 : 1)];
}

/** Names the selected lines, as in `:3` or `:3-5`. */
export function lineSuffix(selection: vscode.Selection): string {
  const [first, last] = linesOf(selection);
  return first === last ? `:${first}` : `:${first}-${last}`;
}

/** The proposed side of a diff counts too, since that is the file as the agent has it. */
function pathOf({ uri }: vscode.TextDocument, session: Session): string | undefined {
  if (uri.scheme === "file") return resolveLinks(uri.fsPath);
  if (uri.scheme !== SCHEME || parseUri(uri).side !== "after") return undefined;
  return session.draft.get(parseUri(uri).id)?.path;
}

/** The active editor, if its file is in one of the session's folders. */
function sharedEditor(session: Session): [vscode.TextEditor, file: string] | undefined {
  const editor = vscode.window.activeTextEditor;
  const file = editor && pathOf(editor.document, session);
  const isShared = file && session.status?.roots.some((root) => isWithin(file, root));
  return isShared ? [editor, file] : undefined;
}

function labelOf({ selection }: vscode.TextEditor, file: string): string {
  return path.basename(file) + (selection.isEmpty ? "" : lineSuffix(selection));
}

function selectedText({ document, selection }: vscode.TextEditor): string {
  // The cut must not leave half of a surrogate pair, which is not valid in the protocol's JSON.
  const text = document.getText(selection).slice(0, SELECTION_LIMIT);
  return text.replace(/[\uD800-\uDBFF]$/, "");
}

/** Names what `openFile` would return, without copying a selection's text. */
export function openFileLabel(session: Session): string | undefined {
  const shared = sharedEditor(session);
  return shared && labelOf(...shared);
}

/** What the user is looking at, for a prompt. */
export function openFile(session: Session): SharedFile | undefined {
  const shared = sharedEditor(session);
  if (!shared) return undefined;
  const [editor, file] = shared;
  const [firstLine, lastLine] = linesOf(editor.selection);
  const selection = editor.selection.isEmpty
    ? undefined
    : { firstLine, lastLine, text: selectedText(editor) };
  const line = editor.selection.active.line + 1;
  return { label: labelOf(editor, file), file: { path: file, line, selection } };
}
