import * as vscode from "vscode";
import type { Change, ChangeResponse, ReadingPlan, Seen } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";

/** Tracks the current session's draft, which all of the review's views show. */
export class CurrentDraft extends DisposableOwner {
  /** The changes as of the last `onDidChange`. */
  changes: readonly Change[] = [];
  plan: ReadingPlan | undefined;
  /** By id, as of the last `onDidSee`. */
  seen: ReadonlyMap<string, Seen> = new Map();
  /** False while the server starts, when no change can be told to be over. */
  isKnown = false;
  readonly #changed = this.own(new vscode.EventEmitter<Set<string>>());
  /** Fires with the ids of the changes that were added, removed or modified. */
  readonly onDidChange = this.#changed.event;
  readonly #saw = this.own(new vscode.EventEmitter<void>());
  readonly onDidSee = this.#saw.event;

  constructor(private readonly sessions: Sessions) {
    super();
    this.own(sessions.onDidChange(() => this.#compare()));
  }

  get(id: string): Change | undefined {
    return this.sessions.current?.draft.get(id);
  }

  /** The change that would alter the file that the user has at this path. */
  ofUserFile(file: string): Change | undefined {
    return this.changes.find(({ from, path }) => (from ?? path) === file);
  }

  async content(id: string): Promise<ChangeResponse | undefined> {
    return (await this.sessions.ready()).draft.content(id);
  }

  #compare(): void {
    const { current, problem } = this.sessions;
    this.isKnown = current?.status !== undefined || problem !== undefined;
    // While the server restarts, keep the old list so that open diffs are not closed.
    if (!this.isKnown) return;
    this.plan = current?.draft.plan;
    if (current && current.draft.seen !== this.seen) {
      this.seen = current.draft.seen;
      this.#saw.fire();
    }
    const changes = current?.draft.changes ?? [];
    if (changes === this.changes) return;
    const [before, after] = [new Set(this.changes), new Set(changes)];
    const differing = [...before, ...after].filter((it) => before.has(it) !== after.has(it));
    this.changes = changes;
    this.#changed.fire(new Set(differing.map(({ id }) => id)));
  }
}
