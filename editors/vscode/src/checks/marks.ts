import type { Target } from "../review/targets";
import { isWhole } from "../review/targets";
import type { Change, Decision } from "../server/protocol";

function keyOf({ change, hunk, lines }: Target): string {
  return JSON.stringify([change.id, change.revision, hunk, lines]);
}

export function acceptanceOf({ change, hunk, lines }: Target): Decision {
  const hunks = hunk === undefined ? undefined : [hunk];
  return { id: change.id, revision: change.revision, verdict: "accept", hunks, ...lines };
}

/** The files, hunks and lines that the user has marked, to check and land them together. */
export class Marks {
  targets: Target[] = [];

  has(target: Target): boolean {
    return this.targets.some((marked) => keyOf(marked) === keyOf(target));
  }

  /** The mark of a whole file and those of its parts replace each other. */
  toggle(target: Target): void {
    const wasMarked = this.has(target);
    this.targets = this.targets.filter((marked) => {
      if (marked.change.id !== target.change.id) return true;
      return !isWhole(marked) && !isWhole(target) && keyOf(marked) !== keyOf(target);
    });
    if (!wasMarked) this.targets.push(target);
  }

  /** A mark is for the revision that was shown, so it ends with that. */
  keepCurrent(changes: readonly Change[]): void {
    const revisions = new Map(changes.map(({ id, revision }) => [id, revision]));
    this.targets = this.targets.filter(({ change }) => revisions.get(change.id) === change.revision);
  }

  /** Undefined if nothing is marked, which stands for all changes. */
  get decisions(): Decision[] | undefined {
    return this.targets.length > 0 ? this.targets.map(acceptanceOf) : undefined;
  }
}
