import * as vscode from "vscode";
import { fileAttachment, selectionAttachment } from "./chat/attachments";
import type { ChatView } from "./chat/chat-view";
import { locateProgram } from "./server/program";
import { startAttempts } from "./session/attempts";
import { pickGuestOption } from "./session/guests";
import { showHistory } from "./session/history";
import type { ModelPicker } from "./session/model-picker";
import * as pickers from "./session/pickers";
import type { Session } from "./session/session";
import type { Sessions } from "./session/sessions";
import { showError } from "./ui/dialogs";

/** Command handlers, keyed by command id without the `galley.` prefix. */
type Commands = Record<string, (...args: never[]) => unknown>;

export function sessionCommands(sessions: Sessions, models: ModelPicker): Commands {
  const inSession = (act: (session: Session) => unknown) => async () => act(await sessions.ready());
  return {
    history: () => showHistory(sessions),
    fork: () => pickers.fork(sessions, {}),
    forkWithDraft: () => pickers.fork(sessions, { ownDraft: true }),
    sideChat: () => pickers.fork(sessions, { sideChat: true }),
    startAttempts: inSession(startAttempts),
    compareAttempts: inSession((session) => session.command("/attempts")),
    pickAttempt: inSession((session) => session.command("/pick")),
    pickPlace: () => pickers.pickWorkspace(sessions),
    pickMode: inSession((session) => pickers.pickValue(session, "mode")),
    pickGuestOption: inSession(pickGuestOption),
    rewind: inSession(pickers.pickTurnToRewind),
    reviewCode: inSession(pickers.pickCodeToReview),
    publish: inSession(pickers.publish),
    rename: inSession(pickers.rename),
    export: inSession((session) => session.command("/export")),
    sendNotes: inSession((session) => session.command("/notes")),
    stop: inSession((session) => session.stop()),
    pickEnvironment: inSession(pickers.pickEnvironment),
    pickModel: () => models.pick(),
    setUpModel: () => models.setUp(),
    forgetKeys: () => models.forgetKeys(),
    locateProgram,
    restart: () => sessions.start(),
  };
}

export function chatCommands(sessions: Sessions, chat: ChatView): Commands {
  return {
    newSession: () => sessions.create().then(() => chat.focus("composer")),
    focusChat: () => chat.focus("composer"),
    focusQuestion: () => chat.focus("question"),
    addSelection: () => chat.attach(selectionAttachment()),
    addFile: (clicked?: vscode.Uri) => {
      const uri = clicked ?? vscode.window.activeTextEditor?.document.uri;
      return chat.attach(uri && fileAttachment(uri));
    },
  };
}

export function register(commands: Commands): vscode.Disposable[] {
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`galley.${name}`, async (...args: never[]) => {
      try {
        await run(...args);
      } catch (error) {
        showError(error);
      }
    }),
  );
}
