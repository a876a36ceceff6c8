import type * as acp from "@agentclientprotocol/sdk";
import type { Attachment, Option, TextItem, Usage, UserItem } from "../chat/messages";
import type { ChunkMeta, UsageMeta, UserMeta } from "../server/protocol";
import { Transcript } from "./transcript";

function optionsIn(options: acp.SessionConfigOption[]): Option[] {
  return options
    .filter((option) => option.type === "select")
    .map(({ id, name, currentValue, options: choices }) => ({
      id,
      name,
      value: currentValue,
      choices: choices.flatMap((choice) => ("group" in choice ? choice.options : [choice])),
    }));
}

/** Parses a replayed message, to which the server has appended the URI of each attachment. */
function storedMessage(stored: string, meta?: UserMeta): UserItem {
  const attachments: Attachment[] = [];
  const text = stored.replace(
    / ?<((?:file|galley[\w-]*):[^<>\n]*?([^/<>\n]+))>/g,
    (_, uri: string, name: string) => {
      attachments.push({ kind: "file", label: name, block: { type: "resource_link", name, uri } });
      return "";
    },
  );
  return { kind: "user", text: text.trimEnd(), attachments, turn: meta?.turn };
}

/** The state that is built from a session's ACP updates. */
export class Conversation {
  readonly transcript = new Transcript();
  title = "";
  options: Option[] = [];
  commands: acp.AvailableCommand[] = [];
  todos: acp.PlanEntry[] = [];
  usage: Usage | undefined;
  /** During a replay each chunk is a whole message, so chunks are not joined. */
  isReplaying = false;

  option(id: string): Option | undefined {
    return this.options.find((option) => option.id === id);
  }

  setOptions(options: acp.SessionConfigOption[]): void {
    this.options = optionsIn(options);
  }

  startReplay(): void {
    this.transcript.reset();
    this.todos = [];
    this.usage = undefined;
    this.isReplaying = true;
  }

  apply(update: acp.SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "user_message_chunk":
        this.#addStoredMessage(update);
        break;
      case "agent_message_chunk":
        this.#addChunk("reply", update);
        break;
      case "agent_thought_chunk":
        this.#addChunk("thought", update);
        break;
      case "tool_call":
        this.transcript.startCall(update);
        break;
      case "tool_call_update":
        this.transcript.updateCall(update);
        break;
      case "plan":
        this.todos = update.entries;
        break;
      case "usage_update":
        // A usage update follows each of the model's replies, so it marks the end of one.
        this.transcript.endReply();
        this.usage = {
          ...(update._meta?.galley as UsageMeta),
          used: update.used,
          size: update.size,
          cost: update.cost?.amount,
        };
        break;
      case "config_option_update":
        this.setOptions(update.configOptions);
        break;
      case "available_commands_update":
        this.commands = update.availableCommands;
        break;
      case "session_info_update":
        this.title = update.title ?? this.title;
        break;
    }
  }

  #addStoredMessage({ content, _meta }: acp.ContentChunk): void {
    if (content.type !== "text") return;
    this.transcript.add(storedMessage(content.text, _meta?.galley as UserMeta | undefined));
  }

  #ownWords({ voice, unfinished }: ChunkMeta, text: string): TextItem {
    // A button takes the place of the command that the server's text names.
    if (unfinished) return { kind: "unfinished", text: "This turn did not finish." };
    const isHelp = voice === "listing" && this.transcript.lastMessage?.text.trim() === "/help";
    return { kind: isHelp ? "help" : voice, text };
  }

  #addChunk(kind: "reply" | "thought", { content, _meta }: acp.ContentChunk): void {
    if (content.type !== "text") return;
    const meta = _meta?.galley as ChunkMeta | undefined;
    if (meta?.discards) this.transcript.discardReply();
    else if (meta) this.transcript.add(this.#ownWords(meta, content.text));
    else if (this.isReplaying) this.transcript.add({ kind, text: content.text });
    else this.transcript.stream(kind, content.text);
  }
}
