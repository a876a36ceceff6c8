import * as vscode from "vscode";
import type { Change, ChangeResponse } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { Owner } from "../ui/owner";

/** The draft of whichever session is showing, which is the one that all review views present. */
export class CurrentDraft extends Owner {
  /** As the views were last told. */
  changes: readonly Change[] = [];
  readonly #changed = this.own(new vscode.EventEmitter<Set<string>>());
  /** Gives the ids of the changes that came, went or differ. */
  readonly onDidChange = this.#changed.event;

  constructor(private readonly sessions: Sessions) {
    super();
    this.own(sessions.onDidChange(() => this.#compare()));
  }

  get(id: string): Change | undefined {
    return this.sessions.current?.draft.get(id);
  }

  async content(id: string): Promise<ChangeResponse | undefined> {
    return (await this.sessions.ready()).draft.content(id);
  }

  #compare(): void {
    const { current, problem } = this.sessions;
    // While the server restarts, the diffs that are open should stay.
    if (!current?.status && !problem) return;
    const changes = current?.draft.changes ?? [];
    if (changes === this.changes) return;
    const [before, after] = [new Set(this.changes), new Set(changes)];
    const differing = [...before, ...after].filter((it) => before.has(it) !== after.has(it));
    this.changes = changes;
    this.#changed.fire(new Set(differing.map(({ id }) => id)));
  }
}
