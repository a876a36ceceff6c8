import os from "node:os";
import path from "node:path";
import type * as acp from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import { isWithin, resolveLinks, workspaceRoots } from "../editor/folders";
import type { ListingMeta } from "../server/protocol";
import { confirm } from "../ui/dialogs";
import { countOf, withoutIcons } from "../ui/text";
import type { Bookmark } from "./bookmarks";
import type { Sessions } from "./sessions";

interface Entry extends vscode.QuickPickItem, Bookmark {
  title: string;
  waitingFiles: number;
  sharesDraft: boolean;
}

const DELETE = { iconPath: new vscode.ThemeIcon("trash"), tooltip: "Delete Session" };
const dates = new Intl.DateTimeFormat(vscode.env.language, {
  dateStyle: "medium",
  timeStyle: "short",
});

function entryFor(stored: acp.SessionInfo, isScratch: boolean, isCurrent: boolean): Entry {
  const { waitingFiles, parent, sharesDraft = false } = stored._meta?.galley as ListingMeta;
  const title = stored.title ?? "Untitled";
  const details = [
    stored.updatedAt && dates.format(new Date(stored.updatedAt)),
    waitingFiles > 0 && `${countOf(waitingFiles, "file")} waiting`,
    parent && "fork",
    isScratch && "scratch folder",
  ];
  return {
    id: stored.sessionId,
    scratchFolder: isScratch ? stored.cwd : undefined,
    title,
    waitingFiles,
    sharesDraft,
    label: withoutIcons(title),
    description: isCurrent ? "current" : undefined,
    detail: details.filter(Boolean).join(" · "),
    buttons: [DELETE],
  };
}

/** The sessions of this workspace's folders, and of scratch folders. */
async function entriesOf(sessions: Sessions): Promise<Entry[]> {
  const roots = workspaceRoots().map(resolveLinks);
  const scratch = resolveLinks(path.join(os.homedir(), "agent-workspace"));
  return (await sessions.connection.list())
    .filter(({ cwd }) => roots.includes(cwd) || isWithin(cwd, scratch))
    .map((it) => entryFor(it, !roots.includes(it.cwd), it.sessionId === sessions.current?.id));
}

function pick(entries: Entry[]): Promise<{ entry?: Entry; deletes?: boolean }> {
  const picker = vscode.window.createQuickPick<Entry>();
  picker.items = entries;
  picker.placeholder = entries.length > 0 ? "Resume a session" : "There are no sessions yet";
  picker.show();
  return new Promise<{ entry?: Entry; deletes?: boolean }>((resolve) => {
    picker.onDidAccept(() => resolve({ entry: picker.selectedItems[0] }));
    picker.onDidTriggerItemButton(({ item }) => resolve({ entry: item, deletes: true }));
    picker.onDidHide(() => resolve({}));
  }).finally(() => picker.dispose());
}

function describeLoss({ waitingFiles, sharesDraft }: Entry): string {
  const changes = `waiting changes to ${countOf(waitingFiles, "file")}`;
  if (sharesDraft) {
    const kept = waitingFiles > 0 ? `The ${changes} stay` : "Its draft stays";
    return `Only the conversation is deleted. ${kept} with another session, which shares the draft.`;
  }
  const lost = waitingFiles > 0 ? ` and its ${changes} are` : " is";
  return `The conversation${lost} deleted. What has landed stays, but Galley can no longer undo it.`;
}

function confirmDeletion(entry: Entry): Promise<boolean> {
  return confirm(`Delete "${entry.title}"?`, describeLoss(entry), "Delete");
}

export async function showHistory(sessions: Sessions): Promise<void> {
  const { entry, deletes } = await pick(await entriesOf(sessions));
  if (!entry) return;
  if (!deletes) await sessions.load(entry);
  else if (await confirmDeletion(entry)) await sessions.delete(entry.id);
}
