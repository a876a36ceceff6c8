import type * as acp from "@agentclientprotocol/sdk";
import type { Item, TextItem, ToolItem, UserItem } from "../chat/messages";
import type { ToolMeta } from "../server/protocol";

function textOf(content: acp.ToolCallContent[]): string {
  const blocks = content.flatMap((part) => (part.type === "content" ? [part.content] : []));
  return blocks.map((block) => (block.type === "text" ? block.text : "")).join("\n");
}

function updated(item: ToolItem, update: acp.ToolCallUpdate): ToolItem {
  return {
    kind: "tool",
    tool: update.kind ?? item.tool,
    title: update.title ?? item.title,
    status: update.status ?? item.status,
    summary: (update._meta?.galley as ToolMeta | undefined)?.summary ?? item.summary,
    output: update.content ? textOf(update.content) : item.output,
    location: update.locations?.[0] ?? item.location,
  };
}

const NEW_CALL: ToolItem = {
  kind: "tool",
  tool: "other",
  title: "",
  status: "pending",
  summary: "",
  output: "",
};

/** The server reports the progress of a copy or a download in ordinary notices. */
function isProgress(item: Item | undefined): boolean {
  return item?.kind === "notice" && /^(Copied|Downloaded) \d+%/.test(item.text);
}

/** The chat's items. They are replaced and never mutated, so updates are found by identity. */
export class Transcript {
  #items: Item[] = [];
  readonly #calls = new Map<string, number>();
  /** The index of the streaming item. A message sent during a reply can come after it. */
  #streaming: number | undefined;
  /** The index of the first item of the model's reply, until that has ended. */
  #replyStart: number | undefined;

  get items(): readonly Item[] {
    return this.#items;
  }

  reset(items: readonly Item[] = []): void {
    this.#items = [...items];
    this.#calls.clear();
    this.endReply();
  }

  /** Returns the item's index. A progress notice is replaced by the next item. */
  add(item: Item): number {
    if (item.kind !== "user") this.#streaming = undefined;
    if (isProgress(this.#items.at(-1))) this.#items.pop();
    return this.#items.push(item) - 1;
  }

  /** Does nothing if the item has gone, as it does in a rewind. */
  replace(old: Item, item: Item): void {
    const index = this.#items.lastIndexOf(old);
    if (index >= 0) this.#items[index] = item;
  }

  /** Call it only while no call runs and no reply streams, since those are found by their index. */
  remove(item: Item): void {
    this.#items = this.#items.filter((other) => other !== item);
  }

  messageOfTurn(turn: number): UserItem | undefined {
    return this.#items.find((item): item is UserItem => item.kind === "user" && item.turn === turn);
  }

  get lastMessage(): UserItem | undefined {
    return this.#items.findLast((item) => item.kind === "user");
  }

  stream(kind: TextItem["kind"], text: string): void {
    const index = this.#streaming ?? -1;
    const open = this.#items[index];
    if (open?.kind === kind) this.#items[index] = { kind, text: open.text + text };
    else this.#streaming = this.add({ kind, text });
    this.#replyStart ??= this.#streaming;
  }

  endReply(): void {
    this.#streaming = undefined;
    this.#replyStart = undefined;
  }

  /** Removes the text and the thoughts of a reply that broke off. No call runs meanwhile. */
  discardReply(): void {
    const start = this.#replyStart ?? this.#items.length;
    this.#items = this.#items.filter(
      ({ kind }, index) => index < start || (kind !== "reply" && kind !== "thought"),
    );
    this.endReply();
  }

  startCall(call: acp.ToolCall): void {
    this.#calls.set(call.toolCallId, this.add(updated(NEW_CALL, call)));
  }

  updateCall(update: acp.ToolCallUpdate): void {
    const index = this.#calls.get(update.toolCallId) ?? -1;
    const item = this.#items[index];
    if (item?.kind === "tool") this.#items[index] = updated(item, update);
  }
}
