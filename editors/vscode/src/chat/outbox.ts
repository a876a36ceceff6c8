import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { workspaceRoots } from "../editor/folders";
import { messageOf } from "../ui/text";
import type { HeldPrompt, Prompt } from "./messages";

/**
 * Keeps each message from when it leaves the composer until the server has stored it or the
 * composer has it again. Each is a file meanwhile, because VS Code saves its own state only every
 * few seconds, and a reload can come sooner.
 */
export class Outbox implements vscode.Disposable {
  readonly #folder: string;
  readonly #held = new Map<string, HeldPrompt>();
  readonly #returning = new Set<string>();
  readonly #returned = new vscode.EventEmitter<HeldPrompt>();
  readonly onDidReturn = this.#returned.event;

  constructor(
    storage: vscode.Uri,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const workspace = createHash("sha256")
      .update(workspaceRoots()[0] ?? "")
      .digest("hex");
    this.#folder = path.join(storage.fsPath, "outbox", workspace);
    this.#attempt(() => {
      fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      for (const id of fs.readdirSync(this.#folder).sort()) this.#attempt(() => this.#load(id));
    });
  }

  /** The messages that the composer has yet to take back. */
  get returning(): HeldPrompt[] {
    return [...this.#held.values()].filter(({ id }) => this.#returning.has(id));
  }

  hold({ text, attachments }: Prompt): string {
    const id = `${Date.now()}-${crypto.randomUUID()}`;
    this.#held.set(id, { id, text, attachments });
    this.#attempt(() => fs.writeFileSync(this.#fileOf(id), JSON.stringify({ text, attachments })));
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
    if (this.#held.delete(id)) this.#attempt(() => fs.rmSync(this.#fileOf(id), { force: true }));
  }

  dispose(): void {
    this.#returned.dispose();
  }

  #fileOf(id: string): string {
    return path.join(this.#folder, id);
  }

  #load(id: string): void {
    const prompt = JSON.parse(fs.readFileSync(this.#fileOf(id), "utf8")) as Prompt;
    this.#held.set(id, { ...prompt, id });
    this.#returning.add(id);
  }

  /** The files are only a safeguard, so a full disk must not keep a message from being sent. */
  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.log.warn(`Unsent messages may not outlast a reload: ${messageOf(error)}`);
    }
  }
}
