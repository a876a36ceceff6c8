// Several attempts at one task. The server runs and compares them, through slash commands.
import * as vscode from "vscode";
import { showError } from "../ui/dialogs";
import { withoutIcons } from "../ui/text";
import type { Session } from "./session";
import type { Sessions } from "./sessions";

const COUNTS = [2, 3, 4, 5, 6, 7, 8];

/** Returns the words of `/attempts` that come before the task. */
async function pickModels(session: Session): Promise<string | undefined> {
  const choices = session.conversation.option("model")?.choices ?? [];
  const models = choices.map(({ value, name }) => ({ value, label: withoutIcons(name) }));
  const placeHolder = "Choose two or more, for one attempt each";
  const picked = await vscode.window.showQuickPick(models, { placeHolder, canPickMany: true });
  return picked?.map(({ value }) => `--with "${value}"`).join(" ");
}

export async function startAttempts(session: Session): Promise<void> {
  const ways = [
    ...COUNTS.map((count) => ({ count, label: `${count} attempts` })),
    { count: undefined, label: "One for each of several models…" },
  ];
  const way = await vscode.window.showQuickPick(ways, { placeHolder: "How many, at once?" });
  const words = way && (way.count?.toString() ?? (await pickModels(session)));
  if (!words) return;
  const task = await vscode.window.showInputBox({ title: "The task of each attempt" });
  if (task) await session.command(`/attempts ${words} ${task}`);
}

/** Goes on in the attempt that the user has picked, once the command that picked it has ended. */
export function followPicks(sessions: Sessions): vscode.Disposable {
  return sessions.onDidChange(() => {
    const { current } = sessions;
    if (!current?.pickedAttempt || current.isBusy) return;
    const bookmark = { id: current.pickedAttempt, scratchFolder: current.scratchFolder };
    current.pickedAttempt = undefined;
    sessions.load(bookmark).catch(showError);
  });
}
