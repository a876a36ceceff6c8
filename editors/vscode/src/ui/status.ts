import * as vscode from "vscode";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "./disposable-owner";
import { countOf } from "./text";

/** Shows Galley's state in the status bar, and sets the context keys for `when` clauses. */
export class Status extends DisposableOwner {
  readonly #item = this.own(vscode.window.createStatusBarItem("galley.status"));
  readonly #keys = new Map<string, boolean>();

  constructor(private readonly sessions: Sessions) {
    super();
    this.#item.name = "Galley";
    this.own(sessions.onDidChange(() => this.#update()));
  }

  #update(): void {
    const session = this.sessions.current;
    this.#setKey("hasSession", session !== undefined);
    this.#setKey("asking", this.sessions.asking !== undefined);
    this.#setKey("busy", session?.isBusy ?? false);
    this.#setKey("hasChanges", (session?.draft.changes.length ?? 0) > 0);
    this.#setKey("hasNotes", (session?.status?.unsentNotes ?? 0) > 0);
    this.#setKey("canUndo", session?.status?.canUndo ?? false);
    this.#setKey("canRedo", session?.status?.canRedo ?? false);
    this.#setKey("canRestore", session?.status?.canRestore ?? false);

    const content = this.#content(session);
    if (!content) {
      this.#item.hide();
      return;
    }
    [this.#item.text, this.#item.command] = content;
    this.#item.show();
  }

  #content(session: Session | undefined): [text: string, command: string] | undefined {
    if (this.sessions.asking) return ["$(bell-dot) Galley asks", "galley.focusQuestion"];
    if (session?.isBusy) return ["$(loading~spin) Galley", "galley.focusChat"];
    const count = session?.draft.reviewable.length ?? 0;
    if (count === 0) return undefined;
    return [`$(diff-multiple) ${countOf(count, "change")} to review`, "galley.openAll"];
  }

  #setKey(key: string, value: boolean): void {
    if (this.#keys.get(key) === value) return;
    this.#keys.set(key, value);
    void vscode.commands.executeCommand("setContext", `galley.${key}`, value);
  }
}
