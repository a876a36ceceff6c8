import path from "node:path";
import * as vscode from "vscode";
import { editorDiagnostics } from "../editor/diagnostics";
import { lineSuffix } from "../editor/open-file";
import { SCHEME, parseUri } from "../review/uris";
import { countOf } from "../ui/text";
import type { Attachment } from "./messages";

const PROBLEM_LIMIT = 200;

/** Formats a URI without percent-encoding, because the model reads it. */
function plainUri(uri: vscode.Uri): string {
  if (uri.scheme !== SCHEME) return `file://${uri.path}`;
  // A draft document's path is only a display name, so label it with its side of the diff.
  return `galley-${parseUri(uri).side}:${uri.path.slice(1)}`;
}

/** Attaches only a link, so the user's permission rules apply when the model reads the file. */
export function fileAttachment(uri: vscode.Uri): Attachment {
  const name = path.basename(uri.fsPath);
  return { kind: "file", label: name, block: { type: "resource_link", name, uri: plainUri(uri) } };
}

export function selectionAttachment(): Attachment | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor || editor.selection.isEmpty) return undefined;
  const { document, selection } = editor;
  const lines = lineSuffix(selection);
  const resource = { uri: plainUri(document.uri) + lines, text: document.getText(selection) };
  const label = path.basename(document.fileName) + lines;
  return { kind: "selection", label, block: { type: "resource", resource } };
}

export function problemsAttachment(): Attachment | undefined {
  const lines = editorDiagnostics()
    .filter((problem) => vscode.workspace.getWorkspaceFolder(vscode.Uri.file(problem.path)))
    .slice(0, PROBLEM_LIMIT)
    .map((problem) => `${problem.path}:${problem.line}: ${problem.severity}: ${problem.message}`);
  if (lines.length === 0) return undefined;
  const heading = "In the files as my editor has them, without the changes that wait in the draft:";
  const resource = { uri: "galley:problems", text: [heading, ...lines].join("\n") };
  const label = countOf(lines.length, "problem");
  return { kind: "problems", label, block: { type: "resource", resource } };
}
