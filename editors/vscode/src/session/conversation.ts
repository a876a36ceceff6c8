import type * as acp from "@agentclientprotocol/sdk";
import type { Option, Usage, UserItem } from "../chat/messages";
import type { ChunkMeta, UsageMeta } from "../server/protocol";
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
function storedMessage(stored: string): UserItem {
  const attachments: string[] = [];
  const text = stored.replace(
    / <(?:file|galley[\w-]*):[^<>\n]*?([^/<>\n]+)>/g,
    (_, name: string) => {
      attachments.push(name);
      return "";
    },
  );
  return { kind: "user", text: text.trimEnd(), attachments };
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
        if (update.content.type === "text") this.transcript.add(storedMessage(update.content.text));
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
        this.transcript.endStream();
        this.usage = {
          ...(update._meta?.galley as UsageMeta),
          used: update.used,
          size: update.size,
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

  #addChunk(kind: "reply" | "thought", { content, _meta }: acp.ContentChunk): void {
    if (content.type !== "text") return;
    const voice = (_meta?.galley as ChunkMeta | undefined)?.voice;
    if (voice || this.isReplaying) this.transcript.add({ kind: voice ?? kind, text: content.text });
    else this.transcript.stream(kind, content.text);
  }
}
