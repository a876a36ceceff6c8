import { execFile } from "node:child_process";
import os from "node:os";
import * as vscode from "vscode";
import { workspaceRoots } from "../editor/folders";
import { Owner } from "../ui/owner";
import type { ModelSettings } from "./model-settings";
import { findProgram } from "./program";

/** By this name, the manifest gives it a language whose long lines wrap. */
const REPORT = vscode.Uri.from({ scheme: "galley-doctor", path: "Galley Doctor" });

function runDoctor(program: string, env: NodeJS.ProcessEnv): Promise<string> {
  const cwd = workspaceRoots()[0] ?? os.homedir();
  return new Promise((resolve) => {
    // It also exits with 1 when it has found something. Without a report, the error is the finding.
    execFile(program, ["doctor"], { cwd, env }, (error, stdout) =>
      resolve(stdout || (error?.message ?? "")),
    );
  });
}

/** Shows `galley doctor` in a read-only document. It needs no server, so it works without one. */
export class Doctor extends Owner implements vscode.TextDocumentContentProvider {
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
