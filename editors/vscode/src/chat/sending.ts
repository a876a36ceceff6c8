import { openFile } from "../editor/open-file";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { answer, savePlan } from "./answers";
import type { FromView, Prompt, SharedFile } from "./messages";

type Typed = Extract<FromView, { type: "send" }>;

/** A selection that the user has attached is not sent a second time. */
function fileToShare(session: Session, { attachments }: Prompt): SharedFile | undefined {
  const shared = openFile(session);
  return attachments.some(({ label }) => label === shared?.label) ? undefined : shared;
}

/** Returns whether the message was the whole answer to the question. */
async function answerWith(session: Session, id: number, prompt: Prompt): Promise<boolean> {
  const choice = session.questions.first?.kind === "model" ? "once" : "refuse";
  // An answer is only text, so attachments go in a message that steers the turn.
  const isWhole = prompt.attachments.length === 0;
  const note = isWhole ? prompt.text : "See my next message.";
  return (await answer(session, id, { choice, note })) && isWhole;
}

/**
 * Acts on what the user has typed, and calls `release` once that can no longer be lost or is no
 * longer wanted. Resolves to false for a command that has failed.
 */
export async function sendTyped(
  sessions: Sessions,
  { prompt, sharesOpenFile, answers }: Typed,
  release: () => void,
): Promise<boolean> {
  if (prompt.text.trim() === "/new") {
    release();
    await sessions.create();
    return true;
  }
  const session = await sessions.ready();
  if (/^\s*\/new\s/.test(prompt.text)) {
    session.addMessage("notice", "/new takes no argument.");
  } else if (answers !== undefined && (await answerWith(session, answers, prompt))) {
    release();
  } else {
    const shared = sharesOpenFile ? fileToShare(session, prompt) : undefined;
    await savePlan(session);
    return session.send({ ...prompt, shared }, release);
  }
  return true;
}
