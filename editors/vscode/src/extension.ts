import * as vscode from "vscode";
import { ChatView } from "./chat/chat-view";
import { Notifications } from "./chat/notifications";
import { Outbox } from "./chat/outbox";
import { Requests } from "./chat/requests";
import { chatCommands, register, sessionCommands } from "./commands";
import { Review } from "./review/review";
import { Doctor } from "./server/doctor";
import { ModelSettings } from "./server/model-settings";
import { followPicks } from "./session/attempts";
import { followEditor } from "./session/follow-editor";
import { ModelPicker } from "./session/model-picker";
import { Sessions } from "./session/sessions";
import { Status } from "./ui/status";

let running: Sessions | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Galley", { log: true });
  const models = new ModelSettings(context);
  const sessions = (running = new Sessions(context, models, log));
  const review = new Review(sessions, context.workspaceState);
  const outbox = new Outbox(context.globalStorageUri, log);
  const requests = new Requests(sessions, review.diffs, outbox);
  const chat = new ChatView(context.extensionUri, sessions, requests, outbox);
  const doctor = new Doctor(context.extensionPath, models);
  const commands = register({
    ...sessionCommands(sessions, new ModelPicker(sessions, models)),
    ...chatCommands(sessions, chat),
    ...review.commands,
    checkMachine: () => doctor.check(),
    showLog: () => log.show(true),
  });
  context.subscriptions.push(log, sessions, review, chat, doctor, ...commands);
  context.subscriptions.push(new Status(sessions), followEditor(sessions, models));
  context.subscriptions.push(new Notifications(sessions, chat), outbox, followPicks(sessions));
  void sessions.start();
}

/** VS Code awaits this, so the session is unlocked before the extension restarts. */
export async function deactivate(): Promise<void> {
  await running?.stop();
}
