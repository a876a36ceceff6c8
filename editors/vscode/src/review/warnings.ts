import * as vscode from "vscode";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";
import { SCHEME, parseUri } from "./uris";

/** In the list of a folder's files, highlights those of the user's that it would destroy. */
export class Warnings extends DisposableOwner {
  readonly #highlight = this.own(
    vscode.window.createTextEditorDecorationType({
      backgroundColor: new vscode.ThemeColor("diffEditor.removedLineBackground"),
      fontWeight: "bold",
      isWholeLine: true,
    }),
  );

  constructor(private readonly draft: CurrentDraft) {
    super();
    this.own(vscode.window.onDidChangeVisibleTextEditors(() => this.#update()));
    this.own(
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === SCHEME) this.#update();
      }),
    );
  }

  #update(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { uri } = editor.document;
      if (uri.scheme === SCHEME && parseUri(uri).side === "summary") void this.#draw(editor);
    }
  }

  async #draw(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const files = (await this.draft.content(parseUri(document.uri).id))?.files ?? [];
    const names = files.filter(({ action }) => action !== "create").map(({ name }) => name);
    const lines = Array.from({ length: document.lineCount }, (_, at) => document.lineAt(at));
    const marked = lines.filter(({ text }) => names.some((name) => text.endsWith(` ${name}`)));
    const ranges = marked.map(({ range }) => range);
    editor.setDecorations(this.#highlight, ranges);
  }
}
