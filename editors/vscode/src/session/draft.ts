import type { DraftSummary } from "../chat/messages";
import type { Channel } from "../server/channel";
import type {
  Change,
  ChangeResponse,
  DraftNotification,
  ReadingPlan,
  Seen,
} from "../server/protocol";
import { isNotFound } from "../server/server";

const byName = new Intl.Collator("en", { numeric: true });

/** Git-ignored output is usually left in the draft, so it does not count as needing review. */
export function isReviewable({ kind }: Change): boolean {
  return kind !== "output";
}

/** Commits come last, since they can land only with or after their files. */
function inReviewOrder(a: Change, b: Change): number {
  return Number(a.kind === "git") - Number(b.kind === "git") || byName.compare(a.name, b.name);
}

/** The pending changes, as the server last listed them. Their contents are fetched on demand. */
export class Draft {
  changes: readonly Change[] = [];
  plan: ReadingPlan = { order: [], repeats: [] };
  /** By id. It is replaced, never changed. */
  seen: ReadonlyMap<string, Seen> = new Map();
  #version = 0;
  readonly #byId = new Map<string, Change>();
  readonly #contents = new WeakMap<Change, Promise<ChangeResponse | undefined>>();

  constructor(private readonly channel: Channel) {}

  get reviewable(): Change[] {
    return this.changes.filter(isReviewable);
  }

  get summary(): DraftSummary {
    const changes = this.reviewable;
    return {
      version: this.#version,
      files: changes.length,
      routine: changes.filter(({ routine }) => routine).length,
      added: changes.reduce((sum, { added }) => sum + added, 0),
      removed: changes.reduce((sum, { removed }) => sum + removed, 0),
    };
  }

  get(id: string): Change | undefined {
    return this.#byId.get(id);
  }

  at(path: string): Change | undefined {
    return this.changes.find((change) => change.path === path);
  }

  apply({ changed, removed, plan, seen }: DraftNotification): void {
    if (seen) this.seen = new Map(seen.map((it) => [it.id, it]));
    if (changed.length + removed.length === 0 && !plan) return;
    this.plan = plan ?? this.plan;
    for (const id of removed) this.#byId.delete(id);
    for (const change of changed) this.#byId.set(change.id, change);
    const planned = this.plan.order.flatMap(({ id }) => this.#byId.get(id) ?? []);
    this.changes = planned.length > 0 ? planned : [...this.#byId.values()].sort(inReviewOrder);
    this.#version++;
  }

  /** Resolves to undefined if the change is no longer pending. */
  async content(id: string): Promise<ChangeResponse | undefined> {
    const change = this.get(id);
    if (!change) return undefined;
    if (!this.#contents.has(change)) this.#contents.set(change, this.#fetch(change));
    return this.#contents.get(change);
  }

  async #fetch(change: Change): Promise<ChangeResponse | undefined> {
    try {
      return await this.channel.request("_galley/change", { id: change.id });
    } catch (error) {
      this.#contents.delete(change);
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }
}
