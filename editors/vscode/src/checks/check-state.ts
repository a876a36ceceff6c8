import * as vscode from "vscode";
import type { CurrentDraft } from "../review/current-draft";
import type { Target } from "../review/targets";
import type { ChecksRequest, ChecksResponse } from "../server/protocol";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { showError } from "../ui/dialogs";
import { DisposableOwner } from "../ui/disposable-owner";
import { Marks } from "./marks";

const SETTLE_MS = 200;
const POLL_MS = 400;

/** Keeps the marks, and what the server last said of the checks on them. */
export class CheckState extends DisposableOwner {
  readonly marks = new Marks();
  latest: ChecksResponse | undefined;
  readonly #changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.#changed.event;
  #session: Session | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
  ) {
    super();
    const refreshSoon = () => this.#refreshIn(SETTLE_MS);
    this.own({ dispose: () => clearTimeout(this.#timer) });
    this.own(sessions.onDidChange(() => this.#followSession()));
    this.own(draft.onDidChange(() => this.#followDraft()));
    this.own(vscode.workspace.onDidSaveTextDocument(refreshSoon));
    this.own(vscode.workspace.onDidDeleteFiles(refreshSoon));
    this.own(vscode.workspace.onDidRenameFiles(refreshSoon));
    this.own(vscode.window.onDidChangeWindowState(({ focused }) => focused && refreshSoon()));
    this.own(vscode.window.onDidChangeActiveTextEditor(refreshSoon));
  }

  get isConfigured(): boolean {
    return (this.latest?.results.length ?? 0) > 0;
  }

  async ask(action: ChecksRequest["action"]): Promise<ChecksResponse> {
    const session = await this.sessions.ready();
    const { decisions } = this.marks;
    const answer = await session.channel.request("_galley/checks", { action, decisions });
    if (answer.failure) showError(answer.failure);
    if (session !== this.sessions.current) return answer;
    if (answer.running) this.#refreshIn(POLL_MS);
    this.#show(answer);
    return answer;
  }

  async toggleMark(target: Target): Promise<void> {
    this.marks.toggle(target);
    this.#changed.fire();
    await this.ask("show");
  }

  async clearMarks(): Promise<void> {
    this.marks.targets = [];
    this.#changed.fire();
    await this.ask("show");
  }

  #show(answer: ChecksResponse | undefined): void {
    if (JSON.stringify(answer) === JSON.stringify(this.latest)) return;
    this.latest = answer;
    this.#changed.fire();
  }

  #followSession(): void {
    const { current } = this.sessions;
    if (current !== this.#session) {
      this.#session = current;
      this.marks.targets = [];
      this.#show(undefined);
    }
    // A slash command may have run the checks.
    if (current?.isBusy === false) this.#refreshIn(SETTLE_MS);
  }

  #followDraft(): void {
    const count = this.marks.targets.length;
    this.marks.keepCurrent(this.draft.changes);
    if (this.marks.targets.length !== count) this.#changed.fire();
    this.#refreshIn(SETTLE_MS);
  }

  #refreshIn(milliseconds: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (!this.sessions.current || this.draft.changes.length === 0) return this.#show(undefined);
      // Nobody has asked for this, so a fault is reported only when they run the checks.
      this.ask("show").catch(() => this.#show(undefined));
    }, milliseconds);
  }
}
