// The label and the hover of a hunk that waits, in the user's own file.
import { diffArrays } from "diff";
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

/** The lines of a hunk, each after a `-`, a `+` or a space. */
function diffLines(document: vscode.TextDocument, sign: Sign): string[] {
  const count = Math.min(sign.lines, document.lineCount - sign.start + 1);
  const removed = Array.from({ length: count }, (_, at) => document.lineAt(sign.start - 1 + at));
  const [before, after] = [removed.map(({ text }) => text), addedLines(sign)];
  const parts = diffArrays(before, after, { maxEditLength: PREVIEW_LIMIT.lines });
  const marked = (mark: string, lines: string[]) => lines.map((line) => mark + line);
  if (!parts) return [...marked("-", before), ...marked("+", after)];
  return parts.flatMap((part) => marked(part.added ? "+" : part.removed ? "-" : " ", part.value));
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

export function labelOf(document: vscode.TextDocument, sign: Sign): string {
  const lines = diffLines(document, sign);
  const added = lines.filter((line) => line.startsWith("+")).length;
  const removed = lines.filter((line) => line.startsWith("-")).length;
  const counts = [added > 0 && `+${added}`, removed > 0 && `−${removed}`];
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
  // `appendCodeblock` overlooks a fence in the text that is indented, as an unchanged line is.
  const fence = "`".repeat(Math.max(2, ...(shown.match(/`+/g) ?? []).map((it) => it.length)) + 1);
  const code = `\n${fence}diff\n${shown}\n${fence}\n`;
  const diff = new vscode.MarkdownString().appendText(remark).appendMarkdown(code);
  return [actions, diff];
}
