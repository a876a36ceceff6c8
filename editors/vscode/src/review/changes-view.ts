import path from "node:path";
import * as vscode from "vscode";
import { editorUri } from "../editor/folders";
import type { Change } from "../server/protocol";
import { isReviewable } from "../session/draft";
import { DisposableOwner } from "../ui/disposable-owner";
import { countOf } from "../ui/text";
import type { CurrentDraft } from "./current-draft";
import type { RepeatGuard } from "./repeats";
import type { Target } from "./targets";
import { rowUriOf } from "./uris";

const GROUPS = [
  "Conflicts",
  "Protected",
  "Changes",
  "In Removed Folders",
  "Git",
  "Ignored by Git",
] as const;
type GroupName = (typeof GROUPS)[number];
const PLAIN_GROUPS: GroupName[] = ["Changes", "Git"];

interface Group {
  name: GroupName;
  rows: Target[];
}

type Node = Group | Target;

function groupOf(change: Change): GroupName {
  // Commits follow their files even when they cannot land.
  if (change.kind === "git") return "Git";
  if (change.conflict) return "Conflicts";
  if (change.protected) return "Protected";
  if (change.kind === "output") return "Ignored by Git";
  return change.outOfReach ? "In Removed Folders" : "Changes";
}

function groupItem({ name, rows }: Group): vscode.TreeItem {
  const item = new vscode.TreeItem(name, vscode.TreeItemCollapsibleState.Expanded);
  item.id = name;
  item.description = String(rows.length);
  return item;
}

function statsOf({ added, removed, byCommand }: Change): string[] {
  const counts = [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean);
  return [counts.join(" "), byCommand ? "by a command" : ""].filter(Boolean);
}

function iconOf({ kind, conflict, warning }: Change): vscode.ThemeIcon {
  if (warning)
    return new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.errorForeground"));
  if (kind === "git") return new vscode.ThemeIcon(conflict ? "warning" : "git-commit");
  return kind === "output" ? new vscode.ThemeIcon("folder") : vscode.ThemeIcon.File;
}

/** The manifest chooses a row's actions by this. */
function contextOf({ kind, conflict }: Change): string {
  if (kind !== "git") return "change";
  return conflict ? "blockedCommits" : "commits";
}

function remarksOn(change: Change): string[] {
  if (change.kind === "git") return [change.conflict ? "cannot land" : "", change.detail];
  const folder = path.dirname(change.name);
  // A narrow sidebar cuts off the end, and the detail can say what else would land.
  const origin = change.from
    ? `from ${vscode.workspace.asRelativePath(editorUri(change.from))}`
    : "";
  const unsaved = change.unsaved ? "file unsaved" : "";
  return [change.detail, origin, folder === "." ? "" : folder, ...statsOf(change), unsaved];
}

function rowItem(row: Target): vscode.TreeItem {
  const { change } = row;
  const isGit = change.kind === "git";
  const stats = isGit ? [] : statsOf(change);
  const summary = [change.title, ...stats, change.detail, change.conflict].filter(Boolean);
  const item = new vscode.TreeItem(isGit ? change.title : path.basename(change.name));
  item.id = change.id;
  item.description = remarksOn(change).filter(Boolean).join(" · ");
  item.tooltip = summary.join("\n");
  item.accessibilityInformation = { label: summary.join(", ") };
  item.resourceUri = rowUriOf(change);
  item.iconPath = iconOf(change);
  item.contextValue = contextOf(change);
  item.command = { command: "galley.openChange", title: "Open Change", arguments: [row] };
  return item;
}

/** The tree of pending changes. It has group headings only if some change needs special care. */
export class ChangesView extends DisposableOwner implements vscode.TreeDataProvider<Node> {
  readonly #changed = this.own(new vscode.EventEmitter<undefined>());
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view = this.own(
    vscode.window.createTreeView("galley.changes", { treeDataProvider: this }),
  );
  #shown: CurrentDraft["changes"] | undefined;

  constructor(
    private readonly draft: CurrentDraft,
    private readonly guard: RepeatGuard,
  ) {
    super();
    this.own(draft.onDidChange(() => this.#update()));
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return "rows" in node ? groupItem(node) : rowItem(node);
  }

  getChildren(parent?: Node): Node[] {
    if (parent) return "rows" in parent ? parent.rows : [];
    const rows = this.draft.changes.map((change) => ({ change }));
    if (rows.every(({ change }) => PLAIN_GROUPS.includes(groupOf(change)))) return rows;
    const groups = GROUPS.map((name) => ({
      name,
      rows: rows.filter(({ change }) => groupOf(change) === name),
    }));
    return groups.filter((group) => group.rows.length > 0);
  }

  async #update(): Promise<void> {
    await this.guard.whenOver();
    // VS Code drops a click on a row during a refresh, so there must be no needless ones.
    if (this.#shown === this.draft.changes) return;
    this.#shown = this.draft.changes;
    const value = this.draft.changes.filter(isReviewable).length;
    this.#view.badge = { value, tooltip: `${countOf(value, "change")} to review` };
    this.#changed.fire(undefined);
  }
}
