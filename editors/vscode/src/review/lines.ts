// Turns a selection in one side of a diff into the lines of a decision.
import type * as vscode from "vscode";
import { linesOf } from "../editor/open-file";
import type { ChangeResponse, Decision, Hunk } from "../server/protocol";
import { parseUri } from "./uris";

export type Lines = Required<Pick<Decision, "oldLines" | "newLines">>;

function linesFrom(start: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => start + index);
}

function selectedLines({ selections }: vscode.TextEditor): Set<number> {
  const lines = selections.flatMap((selection) => {
    const [first, last] = linesOf(selection);
    return linesFrom(first, Math.max(last - first + 1, 1));
  });
  return new Set(lines);
}

/** The lines that a hunk has in the other side, if the selection covers the hunk in this one. */
function linesOpposite(hunk: Hunk, isBefore: boolean, selected: Set<number>): number[] {
  const removed = linesFrom(hunk.oldStart, hunk.oldLines);
  const added = linesFrom(hunk.newStart, hunk.newLines);
  const [here, there] = isBefore ? [removed, added] : [added, removed];
  // A hunk with no lines on this side is covered by the two lines around it.
  const start = isBefore ? hunk.oldStart : hunk.newStart;
  const needed = here.length > 0 ? here : [start - 1, start];
  return needed.every((line) => selected.has(line)) ? there : [];
}

export function chosenLines(editor: vscode.TextEditor, content: ChangeResponse): Lines {
  const isBefore = parseUri(editor.document.uri).side === "before";
  // VS Code ends a line at a lone carriage return, so its line numbers would not be the server's.
  if (!content.byLines || /\r(?!\n)/.test(isBefore ? content.before : content.after)) {
    throw new Error(`${content.change.name} cannot be decided by lines.`);
  }
  const selected = selectedLines(editor);
  const { lineCount } = editor.document;
  // The empty line after a final line break is not a line of the file.
  if (editor.document.lineAt(lineCount - 1).text === "") selected.delete(lineCount);
  const here = [...selected];
  const there = content.hunks.flatMap((hunk) => linesOpposite(hunk, isBefore, selected));
  if (here.length === 0) throw new Error("Select some of the lines that have changed.");
  return isBefore ? { oldLines: here, newLines: there } : { oldLines: there, newLines: here };
}
