import * as vscode from "vscode";
import { hasFilePath } from "../editor/buffers";
import { resolveLinks } from "../editor/folders";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";

const TYPING_PAUSE_MS = 400;

/** Has the server look at the unsaved files again when an edit or a discard can alter the draft. */
export class UnsavedFiles extends DisposableOwner {
  readonly #dirty = new WeakSet(vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty));
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
  ) {
    super();
    const { workspace } = vscode;
    this.own(workspace.onDidOpenTextDocument((document) => this.#follow(document)));
    this.own(workspace.onDidChangeTextDocument(({ document }) => this.#follow(document)));
    this.own(workspace.onDidCloseTextDocument((document) => this.#follow(document)));
    this.own({ dispose: () => clearTimeout(this.#timer) });
  }

  #follow(document: vscode.TextDocument): void {
    if (!hasFilePath(document)) return;
    if (!document.isDirty || document.isClosed) {
      if (this.#dirty.delete(document)) this.#refreshAfter(0);
      return;
    }
    this.#dirty.add(document);
    const hasChange = this.draft.ofUserFile(resolveLinks(document.uri.fsPath)) !== undefined;
    if (hasChange) this.#refreshAfter(TYPING_PAUSE_MS);
  }

  #refreshAfter(delay: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.sessions.current?.channel.notify("_galley/refresh"), delay);
  }
}
