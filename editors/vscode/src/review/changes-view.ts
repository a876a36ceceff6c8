import path from "node:path";
import * as vscode from "vscode";
import { editorUri } from "../editor/folders";
import type { Change, RepeatedEdit } from "../server/protocol";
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
  "Lock Files and Generated Files",
  "Git",
  "Ignored by Git",
] as const;
type GroupName = (typeof GROUPS)[number];
const PLAIN_GROUPS: GroupName[] = ["Changes", "Git"];

interface Row extends Target {
  foldReason?: string;
  /** The title of the repeated edit that it is listed below. A file can have several rows. */
  below?: string;
}

export interface Group {
  name: string;
  rows: Row[];
  repeat?: RepeatedEdit;
}

type Node = Group | Row;

function groupOf({ change, foldReason }: Row): GroupName {
  if (foldReason) return "Lock Files and Generated Files";
  // Commits follow their files even when they cannot land.
  if (change.kind === "git") return "Git";
  if (change.conflict) return "Conflicts";
  if (change.protected) return "Protected";
  if (change.kind === "output") return "Ignored by Git";
  return change.outOfReach ? "In Removed Folders" : "Changes";
}

function groupItem({ name, rows, repeat }: Group): vscode.TreeItem {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const item = new vscode.TreeItem(name, repeat || rows[0]?.foldReason ? Collapsed : Expanded);
  item.id = name;
  item.description = repeat?.extent ?? String(rows.length);
  if (!repeat) return item;
  item.tooltip = `${name}\n${repeat.extent}`;
  item.accessibilityInformation = { label: `${name}, ${repeat.extent}` };
  item.contextValue = "repeat";
  item.iconPath = new vscode.ThemeIcon("replace-all");
  item.command = { command: "galley.openChange", title: "Open Change", arguments: [rows[0]] };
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

function rowItem(row: Row): vscode.TreeItem {
  const { change } = row;
  const isGit = change.kind === "git";
  const stats = isGit ? [] : statsOf(change);
  const summary = [change.title, ...stats, change.detail, change.conflict, row.foldReason].filter(
    Boolean,
  );
  const item = new vscode.TreeItem(isGit ? change.title : path.basename(change.name));
  item.id = row.below ? `${change.id} ${row.below}` : change.id;
  item.description = [...remarksOn(change), row.foldReason].filter(Boolean).join(" · ");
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
    const planned = new Map(this.draft.plan?.order.map((it) => [it.id, it]));
    const rows = this.draft.changes
      .filter(({ id }) => !planned.get(id)?.covered)
      .map((change) => ({ change, foldReason: planned.get(change.id)?.folded }));
    const repeats = this.draft.plan?.repeats.map((repeat) => this.#groupFor(repeat)) ?? [];
    if (rows.every((row) => PLAIN_GROUPS.includes(groupOf(row)))) return [...repeats, ...rows];
    const groups = GROUPS.map((name) => ({
      name,
      rows: rows.filter((row) => groupOf(row) === name),
    }));
    return [...repeats, ...groups.filter((group) => group.rows.length > 0)];
  }

  #groupFor(repeat: RepeatedEdit): Group {
    const changes = repeat.sites.flatMap(({ id }) => this.draft.get(id) ?? []);
    const rows = changes.map((change) => ({ change, below: repeat.title }));
    return { name: repeat.title, rows, repeat };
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
