import * as vscode from "vscode";
import { saveIfOpen } from "../editor/buffers";
import type { AskResponse } from "../server/protocol";
import type { Session } from "../session/session";

/** The server reads a plan from its file, so call this before each answer and each prompt. */
export async function savePlan({ id }: Session): Promise<void> {
  const files = vscode.workspace.textDocuments.map(({ uri }) => uri.fsPath);
  const plan = files.find((file) => file.endsWith(`/${id}/plan.md`));
  if (plan) await saveIfOpen(plan);
}

/** Returns false if the question no longer waits. */
export async function answer(
  session: Session,
  id: number,
  response: AskResponse,
): Promise<boolean> {
  await savePlan(session);
  const question = session.questions.first;
  if (question?.id !== id) return false;
  // The card of a call shows a refusal's note and the answer to the model's question by itself.
  const isShown =
    question.kind === "model" || (question.toolCallId && response.choice === "refuse");
  if (response.note && !isShown) {
    session.conversation.transcript.add({ kind: "user", text: response.note, attachments: [] });
  }
  session.questions.answer(id, response);
  return true;
}
