import * as vscode from "vscode";
import { workspaceRoots } from "../editor/folders";
import type { CheckModelRequest, CheckModelResponse } from "../server/protocol";
import { Connection } from "./connection";
import type { Sessions } from "./sessions";

/** `change` means that the user wants to correct what they have entered. */
export type Verdict = "use" | "change" | "cancel";

/** A server reads keys only at its start, so the check gets one of its own. */
async function askModel(
  sessions: Sessions,
  model: string,
  unsaved: NodeJS.ProcessEnv,
  token: vscode.CancellationToken,
): Promise<CheckModelResponse | undefined> {
  const { server } = await Connection.start(await sessions.launch(unsaved), () => undefined);
  token.onCancellationRequested(() => server.stop());
  try {
    const request: CheckModelRequest = { cwd: workspaceRoots()[0], model, ask: true };
    const response = await server.acp.request<CheckModelResponse>("_galley/checkModel", request);
    return token.isCancellationRequested ? undefined : response;
  } catch (error) {
    if (token.isCancellationRequested) return undefined;
    throw error;
  } finally {
    await server.stop();
  }
}

/** Tries a model with settings that are not saved yet. If it fails, the user says what to do. */
export async function checkModel(
  sessions: Sessions,
  model: string,
  unsaved: NodeJS.ProcessEnv = {},
): Promise<Verdict> {
  const location = vscode.ProgressLocation.Notification;
  const response = await vscode.window.withProgress(
    { location, title: "Galley is trying the model", cancellable: true },
    (_, token) => askModel(sessions, model, unsaved, token),
  );
  if (!response) return "cancel";
  if (response.ready) return "use";
  const choice = await vscode.window.showWarningMessage(
    "This model does not work.",
    { modal: true, detail: response.text },
    "Go Back",
    "Use It Anyway",
  );
  if (!choice) return "cancel";
  return choice === "Go Back" ? "change" : "use";
}
