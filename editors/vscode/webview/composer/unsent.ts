// The message that is being written. It survives a reload of the window.
import { computed, effect, signal } from "@preact/signals";
import type { Attachment, Prompt, Question } from "../../src/chat/messages";
import { host, listen } from "../host";
import { state } from "../store";

const saved = host.getState();
// A card does not outlast a reload, so its note joins the message.
export const text = signal(joined(saved?.text, saved?.note));
export const cardNote = signal("");
export const attachments = signal(saved?.attachments ?? []);
export const sharesOpenFile = signal(saved?.sharesOpenFile ?? true);
let lastSent: Prompt | undefined;
/** The question that was showing when the user began to type. */
const questionAtStart = signal<number | undefined>(undefined);

/** The question that sending would answer. Text that was begun before it came is not meant for it. */
export const answeredQuestion = computed((): Question | undefined => {
  const question = state.value.session?.question;
  if (!question?.takesNote || question.id !== questionAtStart.value) return undefined;
  if (/^\s*(!|\/[\w:-]+(\s|$))/.test(text.value)) return undefined;
  // A sub-agent can ask at any time, while the composer is for the main agent.
  const isForCard = question.taskId === undefined && attachments.value.length === 0;
  return question.kind === "model" || isForCard ? question : undefined;
});

effect(() => {
  if (isEmpty()) questionAtStart.value = state.value.session?.question?.id;
});

effect(() => {
  // The state is saved at each keystroke, and images are too large for that.
  const small = attachments.value.filter(({ kind }) => kind !== "image");
  host.setState({
    text: text.value,
    attachments: small,
    sharesOpenFile: sharesOpenFile.value,
    note: cardNote.value,
  });
});

listen("attach", ({ attachment }) => attach(attachment));
listen("recall", recall);
listen("giveBack", ({ prompt }) => {
  restore(prompt);
  host.postMessage({ type: "tookBack", id: prompt.id });
});

function joined(...parts: (string | undefined)[]): string {
  return parts.filter((part) => part?.trim()).join("\n\n");
}

/** Puts a message in the composer, after whatever is there. */
export function restore(prompt: Prompt): void {
  text.value = joined(text.value, prompt.text);
  prompt.attachments.forEach(attach);
}

export function isEmpty(): boolean {
  return text.value.trim() === "" && attachments.value.length === 0;
}

export function attach(added: Attachment): void {
  const isOther = ({ block }: Attachment) => JSON.stringify(block) !== JSON.stringify(added.block);
  attachments.value = [...attachments.value.filter(isOther), added];
}

export function detach(removed: Attachment): void {
  attachments.value = attachments.value.filter((attachment) => attachment !== removed);
}

export function send(): void {
  if (isEmpty()) return;
  lastSent = { text: text.value, attachments: attachments.value };
  host.postMessage({
    type: "send",
    prompt: lastSent,
    sharesOpenFile: sharesOpenFile.value,
    answers: answeredQuestion.value?.id,
  });
  text.value = "";
  attachments.value = [];
}

/** Restores the last sent message, unless the composer already has content. */
export function recall(): void {
  if (!lastSent || !isEmpty()) return;
  text.value = lastSent.text;
  attachments.value = lastSent.attachments;
}
