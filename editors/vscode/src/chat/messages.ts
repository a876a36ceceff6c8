// The messages between the extension, which holds the state, and the webview, which draws it.
import type * as acp from "@agentclientprotocol/sdk";
import type {
  AskRequest,
  AskResponse,
  OpenFile,
  ResourcesNotification,
  SessionMeta,
  Task,
  UsageMeta,
} from "../server/protocol";

export interface UserItem {
  kind: "user";
  text: string;
  attachments: Attachment[];
  /** Names the open file that went with the message. */
  openFile?: string;
  /** The turn that the message began, from 1. */
  turn?: number;
}

/**
 * A `reply` and a `thought` are the model's Markdown. The others are Galley's plain text, of which
 * `unfinished` marks a turn that can be continued.
 */
export interface TextItem {
  kind: "reply" | "thought" | "notice" | "listing" | "help" | "unfinished";
  text: string;
}

export interface FailureItem {
  kind: "error";
  text: string;
  needsSetUp: boolean;
  canRetry: boolean;
  /** The name of the guest that needs a login. */
  logIn?: string;
}

export interface ToolItem {
  kind: "tool";
  tool: acp.ToolKind;
  title: string;
  status: acp.ToolCallStatus;
  summary: string;
  output: string;
  location?: acp.ToolCallLocation;
}

export type Item = UserItem | TextItem | FailureItem | ToolItem;

export interface Attachment {
  kind: "file" | "selection" | "problems" | "image";
  label: string;
  block: acp.ContentBlock;
}

/** The file that the user is looking at, and its name in the chat. */
export interface SharedFile {
  label: string;
  file: OpenFile;
}

export interface Prompt {
  text: string;
  attachments: Attachment[];
  shared?: SharedFile;
}

/** A prompt that has left the composer, and that the server has not stored. */
export interface HeldPrompt extends Prompt {
  id: string;
}

/** Times are ages, since the extension's clock may be on another machine than the view's. */
export interface Activity {
  elapsedMs: number;
  canRetry: boolean;
  /** Set while a request to the model is under way. */
  waiting?: { text: string; silentMs: number };
}

export interface Mention {
  /** The text that is inserted after the `@`. */
  name: string;
  detail: string;
  attachment: Attachment;
}

export interface Question extends AskRequest {
  id: number;
}

export interface Option {
  id: string;
  name: string;
  value: string;
  choices: acp.SessionConfigSelectOption[];
}

export interface Usage extends UsageMeta {
  used: number;
  size: number;
  /** In US dollars. Unset if no price is known. */
  cost?: number;
}

export interface DraftSummary {
  version: number;
  files: number;
  routine: number;
  added: number;
  removed: number;
}

export type Resources = Omit<ResourcesNotification, "sessionId">;

export interface SessionState {
  id: string;
  isBusy: boolean;
  activity?: Activity;
  queued: { id: string; text: string }[];
  /** Why the first message would find no model. */
  modelProblem?: string;
  isScratch: boolean;
  workspace?: SessionMeta;
  options: Option[];
  commands: acp.AvailableCommand[];
  todos: acp.PlanEntry[];
  usage?: Usage;
  question?: Question;
  tasks: Task[];
  resources?: Resources;
  unsentNotes: number;
  draft: DraftSummary;
  /** Names the open file and selection that would go with a message. */
  openFile?: string;
}

export interface Tab {
  id: string;
  title: string;
  state: "idle" | "busy" | "asking";
}

/** Why there is no session. */
export interface Problem {
  kind: "untrusted" | "noProgram" | "noServer" | "noSession";
  message: string;
}

export interface State {
  problem?: Problem;
  session?: SessionState;
  tabs: Tab[];
}

export type ToView =
  | { type: "update"; state: State; isFresh: boolean; items: [index: number, item: Item][] }
  | { type: "mentions"; query: string; mentions: Mention[] }
  | { type: "attach"; attachment: Attachment }
  | { type: "recall" }
  | { type: "giveBack"; prompt: HeldPrompt }
  | { type: "focus"; target: "composer" | "question" };

/** Galley's commands that the view has buttons for, and VS Code's own for workspace trust. */
export type Action =
  | "checkMachine"
  | "locateProgram"
  | "openAll"
  | "pickGuestOption"
  | "pickMode"
  | "pickModel"
  | "pickEnvironment"
  | "pickPlace"
  | "restart"
  | "rewind"
  | "sendNotes"
  | "setUpModel"
  | "showLog"
  | "stop"
  | "trust";

export type FromView =
  | { type: "ready" }
  | { type: "run"; action: Action }
  | { type: "send"; prompt: Prompt; sharesOpenFile: boolean; answers?: number }
  | { type: "tookBack"; id: string }
  | { type: "withdraw"; id: string; edits: boolean }
  | { type: "rewindTo"; turn: number; edits: boolean }
  | { type: "retry" }
  | { type: "answer"; id: number; answer: AskResponse }
  | { type: "setOption"; id: string; value: string }
  | { type: "pickValue"; id: string }
  | { type: "logIn"; guest: string }
  | { type: "stopTask"; id: string }
  | { type: "openPort"; port: number }
  | { type: "acceptAll"; version: number }
  | { type: "showTab" | "closeTab"; id: string }
  | { type: "findMentions"; query: string }
  | { type: "openLocation"; location: acp.ToolCallLocation }
  | { type: "openLink"; href: string }
  | { type: "copy"; text: string };
