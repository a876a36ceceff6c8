import * as vscode from "vscode";
import { FINDING_SOURCE } from "../editor/diagnostics";
import { editorUri } from "../editor/folders";
import type { Finding } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import type { RepeatGuard } from "./repeats";
import { SCHEME, uriOf } from "./uris";

const RELOAD_PAUSE_MS = 100;

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};

function rangeOf({ line, endLine }: Finding): vscode.Range {
  return new vscode.Range(line - 1, 0, endLine - 1, Number.MAX_SAFE_INTEGER);
}

function problemFor(finding: Finding): vscode.Diagnostic {
  const severity = SEVERITIES[finding.severity];
  const problem = new vscode.Diagnostic(rangeOf(finding), finding.explanation, severity);
  problem.source = FINDING_SOURCE;
  problem.code = finding.number;
  return problem;
}

function quickFixFor(thread: vscode.CommentThread): vscode.CodeAction {
  const action = new vscode.CodeAction("Fix This with Galley", vscode.CodeActionKind.QuickFix);
  action.command = { command: "galley.fixFinding", title: action.title, arguments: [thread] };
  return action;
}

function commentFor({ explanation, fix, severity }: Finding): vscode.Comment {
  // Punctuation is escaped and the code is indented, so neither is parsed as Markdown.
  const text = explanation.replace(/[!-/:-@[-`{-~]/g, "\\$&");
  const code = fix ? `\n\nSuggested:\n\n${fix.replace(/^/gm, "    ")}` : "";
  const body = new vscode.MarkdownString(text + code);
  return { body, author: { name: "Galley" }, label: severity, mode: vscode.CommentMode.Preview };
}

interface Placed {
  finding: Finding;
  uri: vscode.Uri;
}

/** Returns a key that stays the same for a finding wherever its code moves. */
function identityOf({ number, explanation }: Finding): string {
  return `${number} ${explanation}`;
}

/** Shows the findings of a code review in Problems and as comment threads. */
export class Findings extends DisposableOwner implements vscode.CodeActionProvider {
  readonly #problems = this.own(vscode.languages.createDiagnosticCollection("galley"));
  readonly #comments = this.own(
    vscode.comments.createCommentController("galley.findings", "Galley"),
  );
  readonly #threads = new Map<vscode.CommentThread, Finding>();
  #shown = "";
  #reloadTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly guard: RepeatGuard,
  ) {
    super();
    this.own(sessions.onDidChange(() => this.#update()));
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => this.#onEdit(document)));
    this.own({ dispose: () => clearTimeout(this.#reloadTimer) });
    this.own(
      vscode.languages.registerCodeActionsProvider([{ scheme: "file" }, { scheme: SCHEME }], this, {
        providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
      }),
    );
  }

  provideCodeActions(document: vscode.TextDocument, range: vscode.Range): vscode.CodeAction[] {
    const threads = this.#threadsIn(document);
    return threads.filter((thread) => thread.range?.intersection(range)).map(quickFixFor);
  }

  async fix(thread: vscode.CommentThread): Promise<void> {
    const finding = this.#threads.get(thread);
    if (!finding || !this.guard.admit(`fix ${finding.number}`)) return;
    const fixed = (await this.sessions.ready()).command(`/fix ${finding.number}`);
    await this.guard.whenOver();
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Collapsed;
    await fixed;
  }

  async dismiss(thread: vscode.CommentThread): Promise<void> {
    const number = this.#threads.get(thread)?.number;
    if (number === undefined || !this.guard.admit(`dismiss ${number}`)) return;
    await (await this.sessions.ready()).channel.request("_galley/dismissFinding", { number });
  }

  #threadsIn({ uri }: vscode.TextDocument): vscode.CommentThread[] {
    return [...this.#threads.keys()].filter((thread) => thread.uri.toString() === uri.toString());
  }

  /** VS Code moves marks with a reloaded text, even those that were already at their new lines. */
  #onEdit(document: vscode.TextDocument): void {
    if (this.#threadsIn(document).length === 0) return;
    clearTimeout(this.#reloadTimer);
    this.#reloadTimer = setTimeout(() => {
      if (!document.isDirty) this.#draw(this.#placed());
    }, RELOAD_PAUSE_MS);
  }

  /** The model reviews the draft, so in a changed file its line numbers refer to the proposal. */
  #placed(): Placed[] {
    const session = this.sessions.current;
    return (session?.status?.findings ?? []).map((finding) => {
      const change = session?.draft.at(finding.path);
      return { finding, uri: change?.hasText ? uriOf(change, "after") : editorUri(finding.path) };
    });
  }

  async #update(): Promise<void> {
    await this.guard.whenOver();
    const placed = this.#placed();
    const shown = JSON.stringify(placed.map(({ finding, uri }) => [finding, uri.toString()]));
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.#draw(placed);
  }

  #draw(placed: Placed[]): void {
    this.#problems.clear();
    this.#problems.set(placed.map(({ finding, uri }) => [uri, [problemFor(finding)]]));
    const states = new Map<string, vscode.CommentThreadCollapsibleState>();
    for (const [thread, finding] of this.#threads) {
      states.set(identityOf(finding), thread.collapsibleState);
      thread.dispose();
    }
    this.#threads.clear();
    for (const { finding, uri } of placed) {
      const thread = this.#comments.createCommentThread(uri, rangeOf(finding), [
        commentFor(finding),
      ]);
      thread.label = `Finding ${finding.number}`;
      thread.canReply = false;
      thread.collapsibleState =
        states.get(identityOf(finding)) ?? vscode.CommentThreadCollapsibleState.Expanded;
      this.#threads.set(thread, finding);
    }
  }
}
