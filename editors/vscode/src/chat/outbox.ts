import * as vscode from "vscode";
import type { HeldPrompt, Prompt } from "./messages";

const KEY = "outbox";

/**
 * Keeps each message from when it leaves the composer until the server has stored it or the
 * composer has it again. It is saved, so a reload of the window loses none.
 */
export class Outbox implements vscode.Disposable {
  readonly #held = new Map<string, HeldPrompt>();
  readonly #returning = new Set<string>();
  readonly #returned = new vscode.EventEmitter<HeldPrompt>();
  readonly onDidReturn = this.#returned.event;

  constructor(private readonly state: vscode.Memento) {
    for (const prompt of state.get<HeldPrompt[]>(KEY, [])) {
      this.#held.set(prompt.id, prompt);
      this.#returning.add(prompt.id);
    }
  }

  /** The messages that the composer has yet to take back. */
  get returning(): HeldPrompt[] {
    return [...this.#held.values()].filter(({ id }) => this.#returning.has(id));
  }

  hold({ text, attachments }: Prompt): string {
    const id = crypto.randomUUID();
    this.#held.set(id, { id, text, attachments });
    this.#save();
    return id;
  }

  /** Does nothing if the message has been released. */
  giveBack(id: string): void {
    const prompt = this.#held.get(id);
    if (!prompt) return;
    this.#returning.add(id);
    this.#returned.fire(prompt);
  }

  release(id: string): void {
    this.#returning.delete(id);
    if (this.#held.delete(id)) this.#save();
  }

  dispose(): void {
    this.#returned.dispose();
  }

  #save(): void {
    // Images are too large for VS Code's state.
    const small = [...this.#held.values()].map((prompt) => ({
      ...prompt,
      attachments: prompt.attachments.filter(({ kind }) => kind !== "image"),
    }));
    void this.state.update(KEY, small);
  }
}
