import * as vscode from "vscode";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";
import type { Edits } from "./edits";
import { shows, textOf } from "./texts";
import { SCHEME, parseUri } from "./uris";

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("Only a proposed text can be edited in the draft.");
}

/** Serves both sides of each change as files. Saving the proposed side updates the draft. */
export class Documents extends DisposableOwner implements vscode.FileSystemProvider {
  readonly #changed = this.own(new vscode.EventEmitter<vscode.FileChangeEvent[]>());
  readonly onDidChangeFile = this.#changed.event;
  #time = Date.now();

  constructor(
    private readonly draft: CurrentDraft,
    private readonly edits: Edits,
  ) {
    super();
    const { workspace } = vscode;
    this.own(workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true }));
    this.own(workspace.onDidOpenTextDocument((document) => this.#onOpen(document)));
    this.own(workspace.onDidSaveTextDocument((document) => this.#reloadIfStale(document)));
    this.own(draft.onDidChange((ids) => this.#reload(ids)));
    this.own(edits.onDidChange((id) => this.#reload(new Set([id]))));
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    if (!uri.query) return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
    const { id, side } = parseUri(uri);
    const content = side === "after" ? await this.draft.content(id) : undefined;
    // An edit can outlast its change, and VS Code would refuse to save it to a read-only file.
    const isEditable =
      side === "after" && (!content || content.editable || this.edits.isEdited(id));
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    // A constant size turns off VS Code's save-conflict check, since the server merges instead.
    return { type: vscode.FileType.File, ctime: 0, mtime: ++this.#time, size: 0, permissions };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const { id, side } = parseUri(uri);
    const content = await this.draft.content(id);
    return Buffer.from(side === "after" ? this.edits.read(id, content) : textOf(content, side));
  }

  async writeFile(uri: vscode.Uri, bytes: Uint8Array): Promise<void> {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    await this.edits.write(parseUri(uri).id, text);
  }

  watch = () => vscode.Disposable.from();
  readDirectory = () => [];
  createDirectory = refuse;
  delete = refuse;
  rename = refuse;

  async #onOpen(document: vscode.TextDocument): Promise<void> {
    const { uri, encoding } = document;
    if (uri.scheme !== SCHEME) return;
    // VS Code decoded the document with `files.encoding`, but these bytes are always UTF-8.
    if (encoding !== "utf8") await vscode.workspace.openTextDocument(uri, { encoding: "utf8" });
    await this.#reloadIfStale(document);
  }

  /** VS Code ignores the news of an update while it opens a document, or while that is dirty. */
  async #reloadIfStale(document: vscode.TextDocument): Promise<void> {
    if (document.uri.scheme !== SCHEME) return;
    const { id } = parseUri(document.uri);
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
