import * as vscode from "vscode";
import type { CurrentDraft } from "../review/current-draft";
import type { Edits } from "../review/edits";
import { type Target, startOf } from "../review/targets";
import { shows } from "../review/texts";
import { SCHEME, parseUri } from "../review/uris";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CheckState } from "./check-state";

/** Puts Mark above each hunk, in a project that has checks. */
export class MarkLenses extends DisposableOwner implements vscode.CodeLensProvider {
  readonly onDidChangeCodeLenses: vscode.Event<void>;

  constructor(
    private readonly state: CheckState,
    private readonly draft: CurrentDraft,
    private readonly edits: Edits,
  ) {
    super();
    this.onDidChangeCodeLenses = state.onDidChange;
    this.own(vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this));
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const { id, side } = parseUri(document.uri);
    if (side === "before" || !this.state.isConfigured || this.edits.isEdited(id)) return [];
    const content = await this.draft.content(id);
    if (!content || content.change.conflict || !shows(document, content)) return [];
    const { change, hunks } = content;
    if (hunks.length === 0) return [this.#lens(0, { change })];
    return hunks.map((each, hunk) => this.#lens(startOf(each, document), { change, hunk }));
  }

  #lens(line: number, target: Target): vscode.CodeLens {
    const title = this.state.marks.has(target) ? "$(bookmark) Marked" : "Mark";
    const command = { title, command: "galley.markHunk", arguments: [target] };
    return new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command);
  }
}
