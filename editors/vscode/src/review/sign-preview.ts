// The label and the hover of a hunk that waits, in the user's own file.
import * as vscode from "vscode";
import type { Change, Sign } from "../server/protocol";

/** A hover is no place to read more, so a longer hunk is left to the diff editor. */
const PREVIEW_LIMIT = { lines: 100, characters: 20_000 };

/** What a link in a hover passes to its command. It has no names, which a URI could garble. */
export interface HunkReference {
  id: string;
  revision: string;
  hunk?: number;
  /** Where the hunk starts in the proposed text, from 1. */
  line?: number;
}

const LINKS = {
  "galley.acceptHunk": "$(check) Accept",
  "galley.rejectHunk": "$(close) Reject",
  "galley.rejectHunkWithNote": "Reject with Note",
  "galley.openChange": "$(diff) Open the Diff",
};
type LinkCommand = keyof typeof LINKS;

function addedLines({ text }: Sign): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r\n?|\n/);
}

function diffLines(document: vscode.TextDocument, sign: Sign): string[] {
  const count = Math.min(sign.lines, document.lineCount - sign.start + 1);
  const removed = Array.from({ length: count }, (_, at) => document.lineAt(sign.start - 1 + at));
  return [...removed.map(({ text }) => `-${text}`), ...addedLines(sign).map((it) => `+${it}`)];
}

function remarkOn(change: Change, sign: Sign): string {
  if (sign.overlaps) return "You have edited these lines too.";
  if (sign.hunk === undefined) return "This change is decided whole, in its diff.";
  return change.detail;
}

function commandsFor(sign: Sign, isCut: boolean): LinkCommand[] {
  if (sign.hunk === undefined || isCut) return ["galley.openChange"];
  const all = Object.keys(LINKS) as LinkCommand[];
  return sign.overlaps ? all.filter((command) => command !== "galley.acceptHunk") : all;
}

export function labelOf(sign: Sign): string {
  const added = addedLines(sign).length;
  const counts = [added > 0 && `+${added}`, sign.lines > 0 && `−${sign.lines}`];
  return ["Galley", ...counts, sign.overlaps && "(conflict)"].filter(Boolean).join(" ");
}

/** Only the links are trusted, and they are made of nothing that a model wrote. */
export function previewOf(
  document: vscode.TextDocument,
  change: Change,
  sign: Sign,
): vscode.MarkdownString[] {
  const whole = diffLines(document, sign);
  const shown = whole.slice(0, PREVIEW_LIMIT.lines).join("\n").slice(0, PREVIEW_LIMIT.characters);
  const isCut = shown !== whole.join("\n");
  const { id, revision } = change;
  const reference: HunkReference = { id, revision, hunk: sign.hunk, line: sign.newStart };
  const query = encodeURIComponent(JSON.stringify([reference]));
  const commands = commandsFor(sign, isCut);
  const links = commands.map((command) => `[${LINKS[command]}](command:${command}?${query})`);
  const actions = new vscode.MarkdownString(links.join(" &nbsp;|&nbsp; "), true);
  actions.isTrusted = { enabledCommands: commands };
  const remark = isCut ? "This is only the start of the hunk." : remarkOn(change, sign);
  const diff = new vscode.MarkdownString().appendText(remark).appendCodeblock(shown, "diff");
  return [actions, diff];
}
