import * as vscode from "vscode";
import { editorUri } from "../editor/folders";
import type { Definition, Problem, SymbolRequest, SymbolResponse } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";
import { SCHEME, proposalIdOf, uriOf } from "./uris";

const PAUSE_MS = 100;
const POLL_MS = 500;

function markFor({ start, end, message }: Problem, source: string): vscode.Diagnostic {
  const range = new vscode.Range(start.line, start.character, end.line, end.character);
  const mark = new vscode.Diagnostic(range, message, vscode.DiagnosticSeverity.Error);
  mark.source = source;
  return mark;
}

/** Gives the proposed side of a diff the errors, hovers and definitions of the draft's servers. */
export class Language
  extends DisposableOwner
  implements vscode.HoverProvider, vscode.DefinitionProvider
{
  readonly #marks = this.own(vscode.languages.createDiagnosticCollection("galley-draft"));
  #timer: NodeJS.Timeout | undefined;
  /** Counts updates, so that a late answer cannot replace a newer one. */
  #round = 0;

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
  ) {
    super();
    const { languages, window, workspace } = vscode;
    const recheck = () => this.#schedule(PAUSE_MS, true);
    this.own(languages.registerHoverProvider({ scheme: SCHEME }, this));
    this.own(languages.registerDefinitionProvider({ scheme: SCHEME }, this));
    this.own(draft.onDidChange(recheck));
    this.own(window.onDidChangeVisibleTextEditors(recheck));
    this.own(workspace.onDidSaveTextDocument(recheck));
    this.own(
      workspace.onDidChangeTextDocument(({ document }) => {
        if (proposalIdOf(document.uri) !== undefined) recheck();
      }),
    );
    this.own({ dispose: () => clearTimeout(this.#timer) });
  }

  async provideHover(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.Hover | undefined> {
    const text = (await this.#ask(document, position, "hover"))?.hover;
    // A server can quote the agent's comments, and an image in one would be fetched unasked.
    return text ? new vscode.Hover(text.replaceAll("![", "!\u200B[")) : undefined;
  }

  async provideDefinition(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.Location[]> {
    const answer = await this.#ask(document, position, "definition");
    return (answer?.definitions ?? []).map((definition) => this.#locate(definition));
  }

  /** The position is the draft's, so a changed file opens as its proposal. */
  #locate({ path, position }: Definition): vscode.Location {
    const change = this.sessions.current?.draft.at(path);
    const uri = change?.hasText ? uriOf(change, "after") : editorUri(path);
    return new vscode.Location(uri, new vscode.Position(position.line, position.character));
  }

  /** Unsaved edits have moved the text away from the one that the server knows. */
  #idOf({ uri, isDirty }: vscode.TextDocument): string | undefined {
    const id = proposalIdOf(uri);
    return id !== undefined && !isDirty && this.draft.get(id) ? id : undefined;
  }

  async #ask(
    document: vscode.TextDocument,
    { line, character }: vscode.Position,
    want: SymbolRequest["want"],
  ): Promise<SymbolResponse | undefined> {
    const id = this.#idOf(document);
    if (id === undefined) return undefined;
    const params = { id, position: { line, character }, want };
    return this.sessions.current?.channel.request("_galley/symbol", params);
  }

  #schedule(delay: number, recheck: boolean): void {
    clearTimeout(this.#timer);
    const round = ++this.#round;
    this.#timer = setTimeout(() => void this.#update(round, recheck), delay);
  }

  async #update(round: number, recheck: boolean): Promise<void> {
    const channel = this.sessions.current?.channel;
    const marks = new Map<vscode.Uri, vscode.Diagnostic[]>();
    let isPending = false;
    for (const { document } of vscode.window.visibleTextEditors) {
      const id = this.#idOf(document);
      if (id === undefined) continue;
      // The request fails if the change has just been decided, and another update follows then.
      const found = await channel?.request("_galley/problems", { id, recheck }).catch(() => null);
      if (!found) continue;
      const shown = found.problems.map((problem) => markFor(problem, found.source));
      marks.set(document.uri, shown);
      isPending ||= found.pending;
    }
    if (round !== this.#round) return;
    this.#marks.clear();
    this.#marks.set([...marks]);
    if (isPending) this.#schedule(POLL_MS, false);
  }
}
