import { execFile } from "node:child_process";
import os from "node:os";
import * as vscode from "vscode";
import { workspaceRoots } from "../editor/folders";
import { DisposableOwner } from "../ui/disposable-owner";
import type { ModelSettings } from "./model-settings";
import { findProgram } from "./program";

/** The manifest matches this file name to a language that has word wrap on. */
const REPORT = vscode.Uri.from({ scheme: "galley-doctor", path: "Galley Doctor" });

function runDoctor(program: string, env: NodeJS.ProcessEnv): Promise<string> {
  const cwd = workspaceRoots()[0] ?? os.homedir();
  return new Promise((resolve) => {
    // The doctor exits with 1 if it finds a problem, so the error matters only without a report.
    execFile(program, ["doctor"], { cwd, env }, (error, stdout) =>
      resolve(stdout || (error?.message ?? "")),
    );
  });
}

/** Shows `galley doctor` in a read-only document. It works even if the server cannot start. */
export class Doctor extends DisposableOwner implements vscode.TextDocumentContentProvider {
  readonly #changed = this.own(new vscode.EventEmitter<vscode.Uri>());
  readonly onDidChange = this.#changed.event;
  #report = "";

  constructor(
    private readonly extensionPath: string,
    private readonly models: ModelSettings,
  ) {
    super();
    this.own(vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, this));
  }

  provideTextDocumentContent(): string {
    return this.#report;
  }

  async check(): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error("Galley runs once you trust this workspace.");
    const env = await this.models.environment();
    this.#report = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "Galley is checking this machine" },
      () => runDoctor(findProgram(this.extensionPath), env),
    );
    this.#changed.fire(REPORT);
    await vscode.window.showTextDocument(REPORT);
  }
}
