import * as vscode from "vscode";
import type { Change } from "../server/protocol";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";
import { SCHEME, parseUri } from "./uris";

function decoration(badge: string, tooltip: string, gitColour: string): vscode.FileDecoration {
  const color = new vscode.ThemeColor(`gitDecoration.${gitColour}ResourceForeground`);
  return new vscode.FileDecoration(badge, tooltip, color);
}

const CONFLICT = decoration("!", "Conflict", "conflicting");
const DESTRUCTIVE = decoration("!", "Deletes or overwrites your files", "deleted");
const BY_KIND: Record<Change["kind"], vscode.FileDecoration> = {
  add: decoration("A", "Added", "added"),
  modify: decoration("M", "Modified", "modified"),
  delete: decoration("D", "Deleted", "deleted"),
  rename: decoration("R", "Renamed", "renamed"),
  replace: decoration("T", "Replaced", "modified"),
  output: decoration("I", "Ignored by git", "ignored"),
  git: decoration("G", "Commits, branches and the index", "added"),
};

function withSeenMark(
  { badge = "", tooltip = "", color }: vscode.FileDecoration,
  isWhole: boolean,
) {
  if (!isWhole) return new vscode.FileDecoration(`◐${badge}`, `${tooltip}, partly seen`, color);
  const dimmed = new vscode.ThemeColor("list.deemphasizedForeground");
  return new vscode.FileDecoration(`✓${badge}`, `${tooltip}, seen`, dimmed);
}

/** Gives changes the letters and colours that people know from Source Control. */
export class Decorations extends DisposableOwner implements vscode.FileDecorationProvider {
  readonly #changed = this.own(new vscode.EventEmitter<undefined>());
  readonly onDidChangeFileDecorations = this.#changed.event;

  constructor(private readonly draft: CurrentDraft) {
    super();
    this.own(vscode.window.registerFileDecorationProvider(this));
    this.own(draft.onDidChange(() => this.#changed.fire(undefined)));
    this.own(draft.onDidSee(() => this.#changed.fire(undefined)));
  }

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const change = uri.scheme === SCHEME ? this.draft.get(parseUri(uri).id) : undefined;
    if (!change) return undefined;
    if (change.conflict) return CONFLICT;
    if (change.warning) return DESTRUCTIVE;
    const plain = BY_KIND[change.kind];
    // The mark is a badge, since a refresh of the rows would make VS Code drop a click on one.
    const seen = uri.fragment === "row" ? this.draft.seen.get(change.id) : undefined;
    return seen ? withSeenMark(plain, seen.whole) : plain;
  }
}
