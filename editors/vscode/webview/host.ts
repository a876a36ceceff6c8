import type { Action, FromView, Prompt, ToView } from "../src/chat/messages";

interface Saved extends Prompt {
  sharesOpenFile?: boolean;
  /** What has been typed on a question's card. */
  note?: string;
}

declare function acquireVsCodeApi(): {
  postMessage(message: FromView): void;
  getState(): Saved | undefined;
  setState(unsent: Saved): void;
};

export const host = acquireVsCodeApi();

export function run(action: Action): void {
  host.postMessage({ type: "run", action });
}

/** Returns a function that stops listening. */
export function listen<T extends ToView["type"]>(
  type: T,
  handle: (message: Extract<ToView, { type: T }>) => void,
): () => void {
  const listener = ({ data }: MessageEvent<ToView>) => {
    if (data.type === type) handle(data as Extract<ToView, { type: T }>);
  };
  addEventListener("message", listener);
  return () => removeEventListener("message", listener);
}
