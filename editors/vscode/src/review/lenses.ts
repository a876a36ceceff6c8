import * as vscode from "vscode";
import type { Change, ChangeResponse } from "../server/protocol";
import { DisposableOwner } from "../ui/disposable-owner";
import { withoutIcons } from "../ui/text";
import type { CurrentDraft } from "./current-draft";
import type { Edits, KeptEdit } from "./edits";
import type { RepeatGuard } from "./repeats";
import { type Target, startOf } from "./targets";
import { shows } from "./texts";
import { SCHEME, parseUri } from "./uris";

function lens(line: number, title: string, command = "", argument?: Target | string) {
  const range = new vscode.Range(line, 0, line, 0);
  return new vscode.CodeLens(range, { title, command, arguments: [argument] });
}

/** What a decision covers besides the diff. It comes early, since the end of a row is cut off. */
function detailLenses(line: number, { detail, hasText }: Change): vscode.CodeLens[] {
  return hasText && detail ? [lens(line, `$(info) ${withoutIcons(detail)}`)] : [];
}

function hunkLenses(document: vscode.TextDocument, { change, hunks }: ChangeResponse) {
  return hunks.flatMap((hunk, index) => {
    const line = startOf(hunk, document);
    const target = { change, hunk: index };
    return [
      lens(line, "$(check) Accept", "galley.acceptHunk", target),
      lens(line, "$(close) Reject", "galley.rejectHunk", target),
      ...detailLenses(line, change),
      lens(line, "Reject with Note", "galley.rejectHunkWithNote", target),
      lens(line, "Comment", "galley.commentOnHunk", target),
      lens(line, `${index + 1} of ${hunks.length}`),
    ];
  });
}

/** A conflict has no Accept lens until the user has edited it. */
function acceptTitle(change: Change): string | undefined {
  if (change.conflict) return undefined;
  return change.kind === "delete" ? "Accept Deletion" : "Accept";
}

function commitLenses(change: Change): vscode.CodeLens[] {
  const target = { change };
  if (change.conflict) {
    return [
      lens(0, "$(close) Drop the Commits", "galley.dropCommits", target),
      lens(0, "$(sync) Have the Agent Redo the Commits", "galley.redoCommits", target),
    ];
  }
  return [
    lens(0, "$(check) Accept", "galley.acceptCommits", target),
    lens(0, "$(close) Reject", "galley.dropCommits", target),
    lens(0, "Reject with Note", "galley.rejectFileWithNote", target),
  ];
}

function fileLenses(change: Change): vscode.CodeLens[] {
  if (change.kind === "git") return commitLenses(change);
  const target = { change };
  const accept = acceptTitle(change);
  return [
    ...(accept ? [lens(0, `$(check) ${accept}`, "galley.acceptFile", target)] : []),
    lens(0, "$(close) Reject", "galley.rejectFile", target),
    ...detailLenses(0, change),
    lens(0, "Reject with Note", "galley.rejectFileWithNote", target),
  ];
}

function discardLens(id: string): vscode.CodeLens {
  return lens(0, "Discard Your Edits", "galley.discardEdit", id);
}

function editLenses(change: Change, kept: KeptEdit | undefined): vscode.CodeLens[] {
  const target = { change };
  return [
    ...(kept ? [lens(0, "$(warning) Not in the draft")] : []),
    lens(0, "$(check) Accept with Your Edits", "galley.acceptFile", target),
    lens(0, "$(close) Reject", "galley.rejectFile", target),
    ...detailLenses(0, change),
    discardLens(change.id),
  ];
}

/** Describes what the diff cannot show. A summary document already has this in its text. */
function infoLenses({ change, description, editable }: ChangeResponse): vscode.CodeLens[] {
  if (!change.hasText) return [];
  const lines = [
    change.kind === "rename" ? change.title : "",
    // The detail has a lens of its own.
    description
      .split("\n")
      .filter((line) => line !== change.detail)
      .join(" "),
    change.conflict && editable ? "Edit this side to resolve it." : "",
  ];
  const text = withoutIcons(lines.filter(Boolean).join(" · "));
  const icon = change.conflict || change.protected ? "warning" : "info";
  return text ? [lens(0, `$(${icon}) ${text}`)] : [];
}

/** Puts Accept and Reject above each hunk. Each lens is tied to the revision that is shown. */
export class Lenses extends DisposableOwner implements vscode.CodeLensProvider {
  readonly #changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChangeCodeLenses = this.#changed.event;

  constructor(
    private readonly draft: CurrentDraft,
    private readonly edits: Edits,
    private readonly guard: RepeatGuard,
  ) {
    super();
    this.own(vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this));
    this.own(draft.onDidChange(() => this.#changed.fire()));
    this.own(edits.onDidChange(() => this.#changed.fire()));
    this.own(
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        if (uri.scheme === SCHEME) this.#changed.fire();
      }),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const { id, side } = parseUri(document.uri);
    if (side === "before") return [];
    await this.guard.whenOver();
    const content = await this.draft.content(id);
    const isEdited = this.edits.isEdited(id);
    if (!content)
      return [lens(0, "This change is no longer pending"), ...(isEdited ? [discardLens(id)] : [])];
    if (isEdited) return editLenses(content.change, this.edits.kept(id));
    // VS Code asks again once it has loaded the newer text.
    if (!shows(document, content)) return [];
    const { change, hunks } = content;
    const decisions = hunks.length > 0 ? hunkLenses(document, content) : fileLenses(change);
    return [...decisions, ...infoLenses(content)];
  }
}
