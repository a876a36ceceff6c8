import path from "node:path";
import * as vscode from "vscode";
import type {
  EditBufferRequest,
  EditBufferResponse,
  EncodingRequest,
  EncodingResponse,
  UnsavedResponse,
} from "../server/protocol";
import { editorUri, resolveLinks } from "./folders";

/** An untitled document has a path if it was opened by the name of a file yet to be made. */
export function hasFilePath({ uri }: vscode.TextDocument): boolean {
  return uri.scheme === "file" || (uri.scheme === "untitled" && path.isAbsolute(uri.fsPath));
}

function unsavedDocuments(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter((it) => it.isDirty && hasFilePath(it));
}

export function unsavedBuffers(): UnsavedResponse {
  const buffers = unsavedDocuments().map((document) => ({
    path: document.uri.fsPath,
    version: document.version,
    text: document.getText(),
    encoding: document.encoding,
  }));
  return { buffers };
}

export function fileEncoding({ path: file }: EncodingRequest): EncodingResponse {
  const uri = editorUri(file);
  const document = vscode.workspace.textDocuments
    .filter(hasFilePath)
    .find((it) => it.uri.fsPath === uri.fsPath || resolveLinks(it.uri.fsPath) === file);
  const setting = vscode.workspace.getConfiguration("files", uri).get("encoding", "");
  return { encoding: document?.encoding ?? setting };
}

export async function editBuffer(request: EditBufferRequest): Promise<EditBufferResponse> {
  const document = unsavedDocuments().find(({ uri }) => uri.fsPath === request.path);
  if (document?.version !== request.version) return { applied: false };
  const edit = new vscode.WorkspaceEdit();
  for (const { start, lines, text } of request.edits) {
    const range = new vscode.Range(start - 1, 0, start - 1 + lines, 0);
    edit.replace(document.uri, document.validateRange(range), text);
  }
  // VS Code checks the version again, and so refuses if a keystroke has changed it meanwhile.
  return { applied: await vscode.workspace.applyEdit(edit) };
}

export async function saveIfOpen(file: string): Promise<void> {
  const document = unsavedDocuments().find(({ uri }) => uri.fsPath === file);
  if (document && !(await document.save())) throw new Error(`${file} could not be saved.`);
}
