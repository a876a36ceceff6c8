import * as vscode from "vscode";
import { messageOf, withoutLinks } from "./text";

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
}

/** Shows a modal dialog. It takes the focus, so use it only in response to a user's action. */
export async function confirm(question: string, detail: string, action: string): Promise<boolean> {
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, action);
  return answer === action;
}

/** A notification with several buttons. Resolves to the one that was clicked, if any. */
export async function choose<T extends string>(message: string, ...actions: T[]) {
  return vscode.window.showWarningMessage(withoutLinks(message), ...actions);
}

/** A notification with one button. It leaves the focus where it is. */
export async function offer(message: string, action: string): Promise<boolean> {
  return (await vscode.window.showInformationMessage(withoutLinks(message), action)) === action;
}
