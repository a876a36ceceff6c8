import * as vscode from "vscode";
import type { ChangeResponse } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { confirm } from "../ui/dialogs";
import { DisposableOwner } from "../ui/disposable-owner";
import { messageOf, withoutLinks } from "../ui/text";
import type { CurrentDraft } from "./current-draft";
import { SCHEME, type Side, parseUri } from "./uris";

function textOf(content: ChangeResponse | undefined, side: Side): string {
  if (!content) return "";
  if (side !== "summary") return content[side];
  return `${content.change.title}\n\n${content.description}\n`;
}

/** Whether the document holds this content, ignoring line endings, which VS Code normalizes. */
export function shows(document: vscode.TextDocument, content: ChangeResponse): boolean {
  const normal = (text: string) => text.replace(/\r\n?/g, "\n");
  return normal(document.getText()) === normal(textOf(content, parseUri(document.uri).side));
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("Only a proposed text can be edited in the draft.");
}

/** Serves both sides of each change as files. Saving the proposed side updates the draft. */
export class Documents extends DisposableOwner implements vscode.FileSystemProvider {
  readonly #changed = this.own(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  readonly onDidChangeFile = this.#changed.event;
  /** For each document URI, the text that the user's edits started from. */
  readonly #bases = new Map<string, string>();
  #time = Date.now();

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
  ) {
    super();
    const { workspace } = vscode;
    this.own(workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true }));
    this.own(workspace.onDidCloseTextDocument(({ uri }) => this.#bases.delete(uri.toString())));
    this.own(workspace.onDidOpenTextDocument((document) => this.#onOpen(document)));
    this.own(draft.onDidChange((ids) => this.#reload(ids)));
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    if (!uri.query) return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
    const { id, side } = parseUri(uri);
    const isEditable = side === "after" && (await this.draft.content(id))?.editable;
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    // A constant size turns off VS Code's save-conflict check. writeFile does an exact one.
    return { type: vscode.FileType.File, ctime: 0, mtime: ++this.#time, size: 0, permissions };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const { id, side } = parseUri(uri);
    const text = textOf(await this.draft.content(id), side);
    if (side === "after") this.#bases.set(uri.toString(), text);
    return Buffer.from(text);
  }

  async writeFile(uri: vscode.Uri, bytes: Uint8Array): Promise<void> {
    try {
      await this.#propose(uri, new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    } catch (error) {
      throw new vscode.FileSystemError(withoutLinks(messageOf(error)));
    }
  }

  watch = () => vscode.Disposable.from();
  readDirectory = () => [];
  createDirectory = refuse;
  delete = refuse;
  rename = refuse;

  async #propose(uri: vscode.Uri, text: string): Promise<void> {
    const { channel, draft } = await this.sessions.ready();
    const content = await draft.content(parseUri(uri).id);
    if (!content) throw new Error("That change is no longer pending.");
    const { id, revision, name } = content.change;
    if (content.after !== this.#bases.get(uri.toString())) {
      const question = `The proposal for ${name} has changed since you began to edit it.`;
      const detail = "Your version can replace the newer one. Revert File shows that instead.";
      if (!(await confirm(question, detail, "Replace"))) throw new Error(question);
    }
    await channel.request("_galley/propose", { id, revision, text });
    this.#bases.set(uri.toString(), text);
  }

  async #onOpen(document: vscode.TextDocument): Promise<void> {
    const { uri, encoding } = document;
    if (uri.scheme !== SCHEME) return;
    // VS Code decoded the document with `files.encoding`, but these bytes are always UTF-8.
    if (encoding !== "utf8") await vscode.workspace.openTextDocument(uri, { encoding: "utf8" });
    // The change may have been updated while VS Code was opening the document.
    const { id } = parseUri(uri);
    const content = await this.draft.content(id);
    if (content && !document.isClosed && !shows(document, content)) this.#reload(new Set([id]));
  }

  #reload(ids: Set<string>): void {
    const events = vscode.workspace.textDocuments
      .filter(({ uri }) => uri.scheme === SCHEME && ids.has(parseUri(uri).id))
      .map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri }));
    if (events.length > 0) this.#changed.fire(events);
  }
}
