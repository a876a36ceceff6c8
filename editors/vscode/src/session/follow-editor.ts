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
    session.tell("notice", `The workspace's folders could not all be used. ${messageOf(error)}`);
  }
}

async function onFoldersChanged(sessions: Sessions): Promise<void> {
  // A session that is being opened has the folders of a moment ago.
  const current = await sessions.ready().catch(() => undefined);
  if (!current) return sessions.start();
  const inWorkspace = sessions.open.filter(({ scratchFolder }) => !scratchFolder);
  await Promise.all(inWorkspace.map((session) => forwardRoots(sessions, session)));
  // This bookmarks it in the new folders too.
  if (sessions.current) sessions.show(sessions.current);
}

async function onSettingsChanged(sessions: Sessions): Promise<void> {
  const news = "Galley's new settings hold once it restarts.";
  if (!sessions.isAtWork || (await offer(news, "Restart"))) await sessions.start();
}

/** By value, as VS Code also reports edits of a workspace's settings, which have no effect. */
function followSettings(sessions: Sessions, models: ModelSettings): vscode.Disposable {
  const read = () => JSON.stringify(vscode.workspace.getConfiguration("galley"));
  let settings = read();
  return vscode.workspace.onDidChangeConfiguration(() => {
    if (read() === settings) return;
    settings = read();
    if (!models.isWriting) onSettingsChanged(sessions).catch(showError);
  });
}

/** Tells the server of what happens in the editor. */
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
