import type * as acp from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import type { Prompt, Resources, TextItem } from "../chat/messages";
import type { Channel } from "../server/channel";
import type {
  DecideResponse,
  Decision,
  ListeningNotification,
  OpenFile,
  StatusNotification,
} from "../server/protocol";
import { messageOf } from "../ui/text";
import { Conversation } from "./conversation";
import { Draft } from "./draft";
import { Questions } from "./questions";

const STOP_NOTICES: Partial<Record<acp.StopReason, string>> = {
  cancelled: "Stopped.",
  max_tokens: "The model reached its limit of tokens.",
  refusal: "The model declined to go on.",
};

export interface TurnEnd {
  wasStopped: boolean;
  failure?: string;
}

/** One open session: its state, and the actions that the user can take in it. */
export class Session {
  readonly conversation = new Conversation();
  readonly draft: Draft;
  readonly questions: Questions;
  status: StatusNotification | undefined;
  resources: Resources | undefined;
  isSideChat = false;
  /** A new object each time that a turn ends. */
  lastTurn: TurnEnd | undefined;
  readonly openedPorts: ListeningNotification[] = [];
  #promptsInFlight = 0;
  #lastPrompt: Prompt | undefined;
  /** Set by a decision and cleared on sending, so that a failed send is not retried forever. */
  #notesMayBeDue = false;

  constructor(
    readonly channel: Channel,
    /** The scratch folder, if the session works in one. */
    readonly scratchFolder: string | undefined,
    private readonly onChange: () => void,
  ) {
    this.draft = new Draft(channel);
    this.questions = new Questions(onChange);
  }

  get id(): string {
    return this.channel.sessionId;
  }

  get isBusy(): boolean {
    return this.#promptsInFlight > 0;
  }

  /** Whether a turn or a background task is running. */
  get isActive(): boolean {
    return this.isBusy || (this.status?.tasks.length ?? 0) > 0;
  }

  get title(): string {
    if (this.isSideChat) return "Side chat";
    const first = this.conversation.transcript.items.find((item) => item.kind === "user");
    return this.conversation.title || (first?.text ?? "New session");
  }

  apply(update: acp.SessionUpdate): void {
    this.conversation.apply(update);
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    if (update.status === "completed" || update.status === "failed") {
      this.questions.expire(({ toolCallId }) => toolCallId === update.toolCallId);
    }
  }

  updateStatus(status: StatusNotification): void {
    this.status = status;
    const running = new Set(status.tasks.map(({ id }) => id));
    this.questions.expire(({ taskId }) => taskId !== undefined && !running.has(taskId));
  }

  addMessage(kind: TextItem["kind"], text: string): void {
    const { transcript } = this.conversation;
    const last = transcript.items.at(-1);
    // Every prompt sent during a turn gets the same response, so repeats are dropped.
    if (last?.kind !== kind || last.text !== text) transcript.add({ kind, text });
    this.onChange();
  }

  /**
   * Pass only what the user wrote: the server runs a plain `!command` outside the sandbox. Resolves
   * to false if the prompt has failed.
   */
  send(prompt: Prompt): Promise<boolean> {
    const { text, attachments, shared } = (this.#lastPrompt = prompt);
    const labels = attachments.map(({ label }) => label);
    // Most commands make no use of the open file.
    if (shared && !/^[/!]/.test(text)) labels.push(shared.label);
    this.conversation.transcript.add({ kind: "user", text, attachments: labels });
    const blocks = attachments.map(({ block }) => block);
    return this.#prompt([{ type: "text", text }, ...blocks], shared?.file);
  }

  async command(text: `/${string}`): Promise<void> {
    await this.send({ text, attachments: [] });
  }

  async retry(): Promise<void> {
    if (this.#lastPrompt) await this.send(this.#lastPrompt);
  }

  stop(): void {
    this.#notesMayBeDue = false;
    this.channel.notify("session/cancel");
  }

  /** Forwards a port of the sandbox, if it needs that, and opens it in the user's browser. */
  async openPort(port: number): Promise<void> {
    const { url } = await this.channel.request("_galley/forward", { port });
    this.addMessage("notice", `The sandbox's port ${port} is at ${url}`);
    await vscode.env.openExternal(vscode.Uri.parse(url));
  }

  async decide(decisions: Decision[]): Promise<DecideResponse> {
    const response = await this.channel.request("_galley/decide", { decisions });
    this.#notesMayBeDue = true;
    this.#sendNotesIfDue();
    return response;
  }

  async #exchange(blocks: acp.ContentBlock[], openFile?: OpenFile): Promise<TurnEnd> {
    try {
      const { stopReason } = await this.channel.prompt(blocks, openFile);
      const ending = STOP_NOTICES[stopReason];
      if (ending) this.addMessage("notice", ending);
      return { wasStopped: stopReason === "cancelled" };
    } catch (error) {
      this.addMessage("error", messageOf(error));
      return { wasStopped: false, failure: messageOf(error) };
    }
  }

  async #prompt(blocks: acp.ContentBlock[], openFile?: OpenFile): Promise<boolean> {
    this.#promptsInFlight++;
    this.onChange();
    const end = (this.lastTurn = await this.#exchange(blocks, openFile));
    this.#promptsInFlight--;
    this.conversation.isReplaying = false;
    this.conversation.transcript.endStream();
    this.questions.expire(({ taskId }) => taskId === undefined);
    this.onChange();
    this.#sendNotesIfDue();
    return end.failure === undefined;
  }

  #sendNotesIfDue(): void {
    if (!this.#notesMayBeDue || this.isBusy || this.draft.reviewable.length > 0) return;
    this.#notesMayBeDue = false;
    if (this.status?.unsentNotes) void this.command("/notes");
  }
}
