import * as vscode from "vscode";
import { workspaceRoots } from "../editor/folders";
import type { ModelSettings } from "../server/model-settings";
import { offer, showError } from "../ui/dialogs";
import { messageOf } from "../ui/text";
import type { Session } from "./session";
import type { Sessions } from "./sessions";

async function forwardRoots(sessions: Sessions, session: Session): Promise<void> {
  const roots = workspaceRoots();
  try {
    if (roots.length === 0) await sessions.close(session);
    else await session.channel.request("_galley/roots", { roots });
  } catch (error) {
    session.addMessage("notice", `Some workspace folders could not be used. ${messageOf(error)}`);
  }
}

async function onFoldersChanged(sessions: Sessions): Promise<void> {
  // Wait for any session that is being opened, because it was given the old folders.
  const current = await sessions.ready().catch(() => undefined);
  if (!current) return sessions.start();
  const inWorkspace = sessions.open.filter(({ scratchFolder }) => !scratchFolder);
  await Promise.all(inWorkspace.map((session) => forwardRoots(sessions, session)));
  // Showing the session again bookmarks it in the new folders too.
  if (sessions.current) sessions.show(sessions.current);
}

async function onSettingsChanged(sessions: Sessions): Promise<void> {
  const message = "Galley's new settings apply once it restarts.";
  if (!sessions.hasActiveSession || (await offer(message, "Restart"))) await sessions.start();
}

/** Compares values, because VS Code also reports edits of workspace settings, which are ignored. */
function followSettings(sessions: Sessions, models: ModelSettings): vscode.Disposable {
  const read = () => {
    const all = vscode.workspace.getConfiguration("galley");
    return JSON.stringify([all.get("path"), all.get("model")]);
  };
  let settings = read();
  return vscode.workspace.onDidChangeConfiguration(() => {
    if (read() === settings) return;
    settings = read();
    if (!models.isWriting) onSettingsChanged(sessions).catch(showError);
  });
}

/** Forwards changes of folders, files, settings and focus to the server. */
export function followEditor(sessions: Sessions, models: ModelSettings): vscode.Disposable {
  const refresh = () => sessions.current?.channel.notify("_galley/refresh");
  const { window, workspace } = vscode;
  return vscode.Disposable.from(
    workspace.onDidChangeWorkspaceFolders(() => onFoldersChanged(sessions).catch(showError)),
    workspace.onDidGrantWorkspaceTrust(() => sessions.start()),
    followSettings(sessions, models),
    workspace.onDidSaveTextDocument(({ uri }) => {
      if (uri.scheme === "file") refresh();
    }),
    workspace.onDidCreateFiles(refresh),
    workspace.onDidDeleteFiles(refresh),
    workspace.onDidRenameFiles(refresh),
    window.onDidChangeWindowState(({ focused }) => {
      if (focused) refresh();
    }),
  );
}
