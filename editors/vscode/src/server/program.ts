import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import * as vscode from "vscode";

export class MissingProgram extends Error {}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function fromSetting(setting: string): string {
  const file = setting.startsWith("~/") ? path.join(os.homedir(), setting.slice(2)) : setting;
  if (path.isAbsolute(file) && isProgram(file)) return file;
  throw new MissingProgram(`galley.path is ${setting}, which is not a program's absolute path.`);
}

function fromPath(): string {
  // A relative entry could find a program that came with a project.
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((f) => path.isAbsolute(f));
  // `scripts/install` puts galley in ~/.local/bin, which a desktop session's PATH often lacks.
  folders.push(path.join(os.homedir(), ".local", "bin"));
  const found = folders.map((folder) => path.join(folder, "galley")).find(isProgram);
  if (found) return found;
  throw new MissingProgram("The galley program was not found. Put it on PATH, or set galley.path.");
}

/**
 * The `galley` of the setting, else the bundled one, else the one on PATH or in ~/.local/bin. The
 * setting comes first because on Ubuntu only an installed program has the AppArmor profile.
 */
export function findProgram(extensionPath: string): string {
  const setting = vscode.workspace.getConfiguration("galley").get("path", "").trim();
  if (setting) return fromSetting(setting);
  const bundled = path.join(extensionPath, "dist", "galley");
  return isProgram(bundled) ? bundled : fromPath();
}

/** Asks for `galley.path`, which the Settings editor's first tab hides in a remote window. */
export async function locateProgram(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("galley");
  const file = await vscode.window.showInputBox({
    title: "The galley program's absolute path",
    value: settings.get("path"),
    ignoreFocusOut: true,
  });
  if (file !== undefined) await settings.update("path", file, vscode.ConfigurationTarget.Global);
}
