import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import * as vscode from "vscode";

/** The workspace's folders that are on this machine's disk, in order. */
export function workspaceRoots(): string[] {
  const uris = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
  return uris.filter(({ scheme }) => scheme === "file").map(({ fsPath }) => fsPath);
}

export function isWithin(file: string, folder: string): boolean {
  return file === folder || file.startsWith(folder + path.sep);
}

/** Shortens a path for display, with `~` for the home folder. */
export function fromHome(file: string): string {
  const home = os.homedir();
  return isWithin(file, home) ? `~${file.slice(home.length)}` : file;
}

export function resolveLinks(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch {
    return file;
  }
}

/** Maps a server path back through symlinked roots, or VS Code would open a second document. */
export function editorUri(serverPath: string): vscode.Uri {
  for (const root of workspaceRoots()) {
    const real = resolveLinks(root);
    if (isWithin(serverPath, real)) return vscode.Uri.file(root + serverPath.slice(real.length));
  }
  return vscode.Uri.file(serverPath);
}
