import { openFile } from "../editor/open-file";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import type { Prompt, SharedFile } from "./messages";

/** A selection that the user has attached is not sent a second time. */
function fileToShare(session: Session, { attachments }: Prompt): SharedFile | undefined {
  const shared = openFile(session);
  return attachments.some(({ label }) => label === shared?.label) ? undefined : shared;
}

/** Returns whether the message was the whole answer to a question of the model's. */
function answerModel({ questions }: Session, { text, attachments }: Prompt): boolean {
  const question = questions.first;
  if (question?.kind !== "model" || /^\s*(!|\/[\w:-]+(\s|$))/.test(text)) return false;
  // An answer is only text, so attachments go in a message that steers the turn.
  const isWhole = attachments.length === 0;
  questions.answer(question.id, { choice: "once", note: isWhole ? text : "See my next message." });
  return isWhole;
}

/** Acts on what the user has typed. Resolves to false if that has failed. */
export async function sendTyped(
  sessions: Sessions,
  prompt: Prompt,
  sharesOpenFile: boolean,
): Promise<boolean> {
  if (prompt.text.trim() === "/new") {
    await sessions.create();
    return true;
  }
  const session = await sessions.ready();
  if (/^\s*\/new\s/.test(prompt.text)) {
    session.addMessage("notice", "/new takes no argument.");
    return false;
  }
  if (answerModel(session, prompt)) return true;
  const shared = sharesOpenFile ? fileToShare(session, prompt) : undefined;
  return session.send({ ...prompt, shared });
}
