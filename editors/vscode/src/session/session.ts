import type * as acp from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import type {
  Activity,
  FailureItem,
  Prompt,
  Resources,
  SessionState,
  TextItem,
} from "../chat/messages";
import { workspaceRoots } from "../editor/folders";
import type { Channel } from "../server/channel";
import type {
  ChunkMeta,
  DecideResponse,
  Decision,
  DeliveredNotification,
  ListeningNotification,
  StatusNotification,
} from "../server/protocol";
import { Conversation } from "./conversation";
import { Draft } from "./draft";
import { Questions } from "./questions";
import { RETRY, SentPrompt, type TurnEnd } from "./sent-prompt";

/** One open session: its state, and the actions that the user can take in it. */
export class Session {
  readonly conversation = new Conversation();
  readonly draft: Draft;
  readonly questions: Questions;
  status: StatusNotification | undefined;
  resources: Resources | undefined;
  isSideChat = false;
  /** The id of the session that `/pick` has chosen, until that is shown. */
  pickedAttempt: string | undefined;
  /** Why the first message would find no model. */
  modelProblem: string | undefined;
  /** A new object each time that a turn ends. */
  lastTurn: TurnEnd | undefined;
  readonly openedPorts: ListeningNotification[] = [];
  readonly #inFlight = new Map<SentPrompt, Promise<TurnEnd>>();
  #busySince = 0;
  #waiting: { text: string; since: number } | undefined;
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
    return this.#inFlight.size > 0;
  }

  get queued(): SessionState["queued"] {
    const queued = [...this.#inFlight.keys()].filter(({ isQueued }) => isQueued);
    return queued.map(({ id, prompt: { text, attachments } }) => ({
      id,
      text: text || attachments.map(({ label }) => label).join(", "),
    }));
  }

  get activity(): Activity | undefined {
    if (!this.isBusy) return undefined;
    const now = Date.now();
    return {
      elapsedMs: now - this.#busySince,
      canRetry: [...this.#inFlight.keys()].some((sent) => sent.hasTurn && !sent.isQueued),
      waiting: this.#waiting && { text: this.#waiting.text, silentMs: now - this.#waiting.since },
    };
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
    if (update.sessionUpdate === "agent_message_chunk") {
      this.pickedAttempt ??= (update._meta?.galley as ChunkMeta | undefined)?.opens;
    }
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
    this.#addOnce({ kind, text });
    this.onChange();
  }

  markDelivered({ messageId, turn }: DeliveredNotification): void {
    this.conversation.isReplaying = false;
    const sent = [...this.#inFlight.keys()].find(({ id }) => id === messageId);
    sent?.markDelivered(turn);
  }

  setWaiting(text: string): void {
    this.#waiting = text ? { text, since: Date.now() } : undefined;
  }

  /**
   * Pass only what the user wrote: the server runs a plain `!command` outside the sandbox. `release`
   * is called if the server takes the prompt or the user drops it. Resolves to false for a slash
   * command that has failed before any turn.
   */
  async send(prompt: Prompt, release: () => void = () => undefined): Promise<boolean> {
    const sent = new SentPrompt(prompt, this.conversation.transcript, release);
    if (!this.isBusy) {
      this.#busySince = Date.now();
      sent.show();
    }
    const exchange = sent.exchange(this.channel);
    this.#inFlight.set(sent, exchange);
    this.onChange();
    const end = await exchange;
    this.#finish(sent, end);
    const isCommand = sent.isDelivered && !sent.hasTurn && /^\s*\//.test(prompt.text);
    return !isCommand || end.failure === undefined;
  }

  async command(text: `/${string}`): Promise<void> {
    await this.send({ text, attachments: [] });
  }

  /** Takes a queued prompt back, which returns to the composer if the user `edits` it. */
  async withdraw(messageId: string, edits: boolean): Promise<void> {
    const sent = [...this.#inFlight.keys()].find(({ id }) => id === messageId);
    // The prompt's own answer comes before that of the withdrawal.
    if (!edits) sent?.release();
    const { withdrawn } = await this.channel.request("_galley/withdraw", { messageId });
    if (!withdrawn) throw new Error("The agent already has that message.");
  }

  /** Goes on with the last turn, which is stopped first if it still runs. */
  async retry(): Promise<void> {
    if (this.isBusy) this.stop();
    await Promise.all(this.#inFlight.values());
    const { transcript } = this.conversation;
    const last = transcript.items.at(-1);
    if (last?.kind === "error" || last?.kind === "unfinished") transcript.remove(last);
    // A code review holds the session in review mode, so it can only be started again.
    const text = transcript.lastMessage?.text ?? "";
    await this.send({ text: /^\s*\/review(\s|$)/.test(text) ? text : RETRY, attachments: [] });
  }

  /** Looks for the session's model without sending it anything, and sets `modelProblem`. */
  async lookForModel(): Promise<void> {
    const model = this.conversation.option("model")?.value;
    const cwd = this.scratchFolder ?? workspaceRoots()[0];
    // If the check itself fails, the first message reports whatever is wrong.
    const found = await this.channel
      .request("_galley/checkModel", { cwd, model })
      .catch(() => undefined);
    this.modelProblem = found?.ready === false ? found.text : undefined;
    this.onChange();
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

  /** With `checked`, it fails unless the checks have passed on exactly these. */
  async decide(decisions: Decision[], checked?: boolean): Promise<DecideResponse> {
    const response = await this.channel.request("_galley/decide", { decisions, checked });
    this.#notesMayBeDue = true;
    this.#sendNotesIfDue();
    return response;
  }

  /** Every prompt that has steered a turn gets the same response, so repeats are dropped. */
  #addOnce(item: TextItem | FailureItem): void {
    const { transcript } = this.conversation;
    const last = transcript.items.at(-1);
    if (!last || last.kind === "tool" || last.text !== item.text) transcript.add(item);
  }

  #finish(sent: SentPrompt, end: TurnEnd): void {
    this.#inFlight.delete(sent);
    if (end.remark) this.#addOnce(end.remark);
    // A prompt that has never left the queue says nothing about the running turn.
    if (!sent.isQueued) {
      this.lastTurn = end;
      this.#waiting = undefined;
      this.conversation.isReplaying = false;
      this.conversation.transcript.endReply();
      this.questions.expire(({ taskId }) => taskId === undefined);
    }
    this.onChange();
    this.#sendNotesIfDue();
  }

  #sendNotesIfDue(): void {
    if (!this.#notesMayBeDue || this.isBusy || this.draft.reviewable.length > 0) return;
    this.#notesMayBeDue = false;
    if (this.status?.unsentNotes) void this.command("/notes");
  }
}
