import type * as vscode from "vscode";
import type { ChangeResponse } from "../server/protocol";
import { type Side, parseUri } from "./uris";

export function textOf(content: ChangeResponse | undefined, side: Side): string {
  if (!content) return "";
  if (side !== "summary") return content[side];
  return `${content.change.title}\n\n${content.description}\n`;
}

/** Ignores line endings, which VS Code normalizes. */
export function isSameText(a: string, b: string): boolean {
  const normal = (text: string) => text.replace(/\r\n?/g, "\n");
  return normal(a) === normal(b);
}

/** Whether the document holds its side of this content. */
export function shows(document: vscode.TextDocument, content: ChangeResponse): boolean {
  return isSameText(document.getText(), textOf(content, parseUri(document.uri).side));
}
