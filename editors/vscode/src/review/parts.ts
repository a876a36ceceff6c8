import * as vscode from "vscode";
import type { Change } from "../server/protocol";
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

/** Picks the changes for one multi-file diff. If there are many, the user can choose a part. */
export async function choosePart(changes: readonly Change[]): Promise<Part | undefined> {
  const whole = { title: "Galley: All Changes", changes };
  if (changes.length <= PART_SIZE) return whole;
  const count = Math.ceil(changes.length / PART_SIZE);
  const parts = Array.from({ length: count }, (_, index) => partAt(changes, index * PART_SIZE));
  const label = `All ${countOf(changes.length, "change")}`;
  return vscode.window.showQuickPick([...parts, { ...whole, label, description: "slow to open" }], {
    placeHolder: "Which changes to show",
  });
}
