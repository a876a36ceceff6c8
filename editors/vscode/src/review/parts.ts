import * as vscode from "vscode";
import type { Change, ReadingPlan } from "../server/protocol";
import { isReviewable } from "../session/draft";
import { countOf, withoutIcons } from "../ui/text";

/** VS Code loads every file of a multi-file diff before it shows the first. */
const PART_SIZE = 100;

interface Part {
  title: string;
  changes: readonly Change[];
}

/** The stable API has no type for the tab of a multi-file diff, so it is known by its title. */
export function isPartTab({ label }: vscode.Tab): boolean {
  return /^Galley: (All )?Changes\b/.test(label);
}

function partAt(all: readonly Change[], start: number): Part & vscode.QuickPickItem {
  const changes = all.slice(start, start + PART_SIZE);
  const label = `Changes ${start + 1} to ${start + changes.length}`;
  const description = withoutIcons(`from ${changes[0]?.name ?? ""}`);
  return { title: `Galley: ${label}`, changes, label, description };
}

/** Leaves out the folded files, unless nothing else is left to read. */
function unfolded(all: readonly Change[], plan: ReadingPlan | undefined): Part {
  const folded = new Set(plan?.order.filter((it) => it.folded).map(({ id }) => id));
  const changes = all.filter(({ id }) => !folded.has(id));
  const count = all.length - changes.length;
  if (count === 0 || !changes.some(isReviewable))
    return { title: "Galley: All Changes", changes: all };
  return { title: `Galley: All Changes but ${countOf(count, "folded file")}`, changes };
}

/** Picks the changes for one multi-file diff. If there are many, the user can choose a part. */
export async function choosePart(
  all: readonly Change[],
  plan: ReadingPlan | undefined,
): Promise<Part | undefined> {
  const whole = unfolded(all, plan);
  const { changes } = whole;
  if (changes.length <= PART_SIZE) return whole;
  const count = Math.ceil(changes.length / PART_SIZE);
  const parts = Array.from({ length: count }, (_, index) => partAt(changes, index * PART_SIZE));
  const label = `All ${countOf(changes.length, "change")}`;
  return vscode.window.showQuickPick([...parts, { ...whole, label, description: "slow to open" }], {
    placeHolder: "Which changes to show",
  });
}
