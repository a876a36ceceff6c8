import type * as acp from "@agentclientprotocol/sdk";
import type { FailureItem, Prompt, TextItem, UserItem } from "../chat/messages";
import type { Channel } from "../server/channel";
import { modelFaultOf } from "../server/server";
import { messageOf } from "../ui/text";
import type { Transcript } from "./transcript";

export const RETRY = "/retry";

const STOP_NOTICES: Partial<Record<acp.StopReason, string>> = {
  cancelled: "Stopped.",
  max_tokens: "The model reached its limit of tokens.",
  refusal: "The model declined to go on.",
};

export interface TurnEnd {
  wasStopped: boolean;
  failure?: string;
  /** What the transcript should say about it. */
  remark?: TextItem | FailureItem;
}

/** One prompt, from its sending to its answer, and its place in the transcript. */
export class SentPrompt {
  readonly id = crypto.randomUUID();
  /** A queued prompt waits behind a turn, and is not in the transcript yet. */
  isQueued = true;
  isDelivered = false;
  #item: UserItem | undefined;

  constructor(
    readonly prompt: Prompt,
    private readonly transcript: Transcript,
    /** Says that the prompt need not go back to the composer. */
    readonly release: () => void,
  ) {}

  /** Whether the prompt has begun a turn, or goes on with one. */
  get hasTurn(): boolean {
    return this.#item?.turn !== undefined || this.#isRetry;
  }

  get #isRetry(): boolean {
    return this.prompt.text.trim() === RETRY;
  }

  show(): void {
    if (!this.isQueued) return;
    this.isQueued = false;
    if (this.#isRetry) return;
    const { text, attachments, shared } = this.prompt;
    // Most commands make no use of the open file.
    const openFile = /^[/!]/.test(text) ? undefined : shared?.label;
    this.transcript.add((this.#item = { kind: "user", text, attachments, openFile }));
  }

  markDelivered(turn?: number): void {
    this.isDelivered = true;
    this.release();
    this.show();
    const shown = this.#item;
    if (!shown || shown.turn !== undefined) return;
    this.transcript.replace(shown, (this.#item = { ...shown, turn }));
  }

  async exchange(channel: Channel): Promise<TurnEnd> {
    const end = await this.#request(channel).catch((error: unknown) => this.#failure(error));
    // The message goes back to the composer, so the conversation must not seem to have it.
    if (!this.isDelivered && this.#item) this.transcript.remove(this.#item);
    return end;
  }

  async #request(channel: Channel): Promise<TurnEnd> {
    const { text, attachments, shared } = this.prompt;
    const blocks = [{ type: "text" as const, text }, ...attachments.map(({ block }) => block)];
    const meta = { messageId: this.id, openFile: shared?.file };
    const { stopReason } = await channel.prompt(blocks, meta);
    const wasStopped = stopReason === "cancelled";
    if (!wasStopped) this.markDelivered();
    const notice = this.isQueued ? undefined : STOP_NOTICES[stopReason];
    const kind = wasStopped && this.hasTurn ? "unfinished" : "notice";
    return { wasStopped, remark: notice === undefined ? undefined : { kind, text: notice } };
  }

  #failure(error: unknown): TurnEnd {
    const fault = modelFaultOf(error);
    const text = fault?.cause ?? messageOf(error);
    // A retry that fails for no fault of the model's mostly has nothing to go on with.
    const canRetry = this.#isRetry ? fault !== undefined : this.hasTurn;
    const needsSetUp = fault?.needsSetUp ?? false;
    return {
      wasStopped: false,
      failure: text,
      remark: { kind: "error", text, needsSetUp, canRetry, logIn: fault?.logIn },
    };
  }
}
