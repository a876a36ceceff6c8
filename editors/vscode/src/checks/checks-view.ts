import * as vscode from "vscode";
import type { Target } from "../review/targets";
import type { CheckResult } from "../server/protocol";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CheckState } from "./check-state";

const ICONS: Record<CheckResult["state"], [string, string?]> = {
  "not run": ["circle-outline"],
  waiting: ["clock"],
  running: ["loading~spin"],
  passed: ["pass", "testing.iconPassed"],
  failed: ["error", "testing.iconFailed"],
  cancelled: ["circle-slash"],
  "out of date": ["history", "list.warningForeground"],
};

function resultRow(result: CheckResult): vscode.TreeItem {
  const row = new vscode.TreeItem(result.name);
  const [icon, color] = ICONS[result.state];
  row.iconPath = new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
  row.description = result.detail;
  row.tooltip = `${result.command}\n${result.detail}`;
  row.accessibilityInformation = { label: `${result.name}: ${result.detail}` };
  row.command = { title: "Show Output", command: "galley.showCheckOutput" };
  return row;
}

function markRow(target: Target): vscode.TreeItem {
  const row = new vscode.TreeItem(target.change.name);
  const part = target.hunk === undefined ? "" : `hunk ${target.hunk + 1} `;
  row.description = `${target.lines ? "lines " : part}marked`;
  row.iconPath = new vscode.ThemeIcon("bookmark");
  row.command = { title: "Open", command: "galley.openChange", arguments: [target] };
  return row;
}

/** Lists each check with its state, and below them what is marked. */
export class ChecksView extends DisposableOwner implements vscode.TreeDataProvider<vscode.TreeItem> {
  readonly onDidChangeTreeData: vscode.Event<void>;
  readonly #view: vscode.TreeView<vscode.TreeItem>;

  constructor(private readonly state: CheckState) {
    super();
    this.onDidChangeTreeData = state.onDidChange;
    this.#view = this.own(vscode.window.createTreeView("galley.checks", { treeDataProvider: this }));
    this.own(state.onDidChange(() => this.#update()));
  }

  getChildren(): vscode.TreeItem[] {
    const results = this.state.latest?.results ?? [];
    return [...results.map(resultRow), ...this.state.marks.targets.map(markRow)];
  }

  getTreeItem(row: vscode.TreeItem): vscode.TreeItem {
    return row;
  }

  #update(): void {
    const { latest, marks, isConfigured } = this.state;
    const states = latest?.results.map(({ state }) => state) ?? [];
    this.#view.description = latest?.subject ? `on ${latest.subject}` : "";
    const context = {
      hasChecks: isConfigured || marks.targets.length > 0,
      hasMarks: marks.targets.length > 0,
      checksRunning: latest?.running ?? false,
      checksFailed: states.includes("failed"),
      checksPassed: isConfigured && states.every((state) => state === "passed"),
    };
    for (const [key, value] of Object.entries(context)) {
      void vscode.commands.executeCommand("setContext", `galley.${key}`, value);
    }
  }
}
