import * as vscode from "vscode";
import { FINDING_SOURCE } from "../editor/diagnostics";
import { editorUri } from "../editor/folders";
import type { Finding } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import { SCHEME, uriOf } from "./uris";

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

/** Shows the findings of a code review in Problems and as comment threads. */
export class Findings extends DisposableOwner implements vscode.CodeActionProvider {
  readonly #problems = this.own(vscode.languages.createDiagnosticCollection("galley"));
  readonly #comments = this.own(
    vscode.comments.createCommentController("galley.findings", "Galley"),
  );
  readonly #threads = new Map<vscode.CommentThread, Finding>();
  readonly #dismissed = new Set<string>();
  #shown = "";

  constructor(private readonly sessions: Sessions) {
    super();
    this.own(sessions.onDidChange(() => this.#update()));
    this.own(
      vscode.languages.registerCodeActionsProvider([{ scheme: "file" }, { scheme: SCHEME }], this, {
        providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
      }),
    );
  }

  provideCodeActions(document: vscode.TextDocument, range: vscode.Range): vscode.CodeAction[] {
    const isHere = (thread: vscode.CommentThread) =>
      thread.uri.toString() === document.uri.toString() && thread.range?.intersection(range);
    return [...this.#threads.keys()].filter(isHere).map(quickFixFor);
  }

  async fix(thread: vscode.CommentThread): Promise<void> {
    const finding = this.#threads.get(thread);
    if (!finding) return;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Collapsed;
    await (await this.sessions.ready()).command(`/fix ${finding.number}`);
  }

  dismiss(thread: vscode.CommentThread): void {
    this.#dismissed.add(this.#keyOf(this.#threads.get(thread)));
    this.#update();
  }

  #keyOf(finding: Finding | undefined): string {
    return JSON.stringify([this.sessions.current?.id, finding]);
  }

  /** The model reviews the draft, so in a changed file its line numbers refer to the proposal. */
  #uriOf({ path }: Finding): vscode.Uri {
    const change = this.sessions.current?.draft.at(path);
    return change?.hasText ? uriOf(change, "after") : editorUri(path);
  }

  #update(): void {
    const placed = (this.sessions.current?.status?.findings ?? [])
      .filter((finding) => !this.#dismissed.has(this.#keyOf(finding)))
      .map((finding) => ({ finding, uri: this.#uriOf(finding) }));
    const shown = JSON.stringify(placed.map(({ finding, uri }) => [finding, uri.toString()]));
    if (shown === this.#shown) return;
    this.#shown = shown;

    this.#problems.clear();
    this.#problems.set(placed.map(({ finding, uri }) => [uri, [problemFor(finding)]]));
    for (const thread of this.#threads.keys()) thread.dispose();
    this.#threads.clear();
    for (const { finding, uri } of placed) this.#threads.set(this.#thread(finding, uri), finding);
  }

  #thread(finding: Finding, uri: vscode.Uri): vscode.CommentThread {
    const thread = this.#comments.createCommentThread(uri, rangeOf(finding), [commentFor(finding)]);
    thread.label = `Finding ${finding.number}`;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    return thread;
  }
}
