// The message that is being written. It survives a reload of the window.
import { effect, signal } from "@preact/signals";
import type { Attachment, Prompt } from "../../src/chat/messages";
import { host, listen } from "../host";

const saved = host.getState();
export const text = signal(saved?.text ?? "");
export const attachments = signal(saved?.attachments ?? []);
export const sharesOpenFile = signal(saved?.sharesOpenFile ?? true);
let lastSent: Prompt | undefined;

effect(() => {
  // The state is saved at each keystroke, and images are too large for that.
  const small = attachments.value.filter(({ kind }) => kind !== "image");
  host.setState({ text: text.value, attachments: small, sharesOpenFile: sharesOpenFile.value });
});

listen("attach", ({ attachment }) => attach(attachment));
listen("recall", recall);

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
  host.postMessage({ type: "send", prompt: lastSent, sharesOpenFile: sharesOpenFile.value });
  text.value = "";
  attachments.value = [];
}

/** Restores the last sent message, unless the composer already has content. */
export function recall(): void {
  if (!lastSent || !isEmpty()) return;
  text.value = lastSent.text;
  attachments.value = lastSent.attachments;
}
