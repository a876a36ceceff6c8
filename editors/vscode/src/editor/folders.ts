import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

const FOLDERS_TIMEOUT_MS = 3000;

/** The workspace's folders that are on this machine's disk, in order. */
export function workspaceRoots(): string[] {
  const uris = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
  return uris.filter(({ scheme }) => scheme === "file").map(({ fsPath }) => fsPath);
}

/** A remote window can start its extensions before it has read its workspace file's folders. */
export async function waitForFolders(): Promise<void> {
  const deadline = Date.now() + FOLDERS_TIMEOUT_MS;
  const { workspace } = vscode;
  while (workspace.workspaceFile && !workspace.workspaceFolders?.length && Date.now() < deadline)
    await sleep(50);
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
