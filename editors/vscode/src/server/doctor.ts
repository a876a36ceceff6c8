import { execFile } from "node:child_process";
import os from "node:os";
import * as vscode from "vscode";
import type { ModelSettings } from "./model-settings";
import { findProgram } from "./program";

function report(program: string, env: NodeJS.ProcessEnv): Promise<string> {
  const cwd = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? os.homedir();
  return new Promise((resolve, reject) => {
    execFile(program, ["doctor"], { cwd, env }, (error, stdout) => {
      // It also exits with 1 when it has found something.
      if (stdout || !error) resolve(stdout);
      else reject(new Error(error.message));
    });
  });
}

/** Shows `galley doctor` for the very program and model that sessions get. */
export async function checkMachine(extensionPath: string, models: ModelSettings): Promise<void> {
  const env = { ...process.env, ...(await models.environment()) };
  const content = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Galley is checking this machine" },
    () => report(findProgram(extensionPath), env),
  );
  const document = await vscode.workspace.openTextDocument({ content, language: "plaintext" });
  await vscode.window.showTextDocument(document);
}
