import * as vscode from "vscode";
import type { Change, ChangeResponse, Hunk } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";
import { activeDraftEditor, startOf } from "./targets";
import { shows } from "./texts";
import { SCHEME, parseUri } from "./uris";

/** What only passes by on the screen has not been looked at. */
const DWELL_MS = 700;

/** The lines of one revision that have been on the screen, and the hunks that are marked for it. */
interface Progress {
  lines: Set<number>;
  sent: Set<number>;
}

function endsOf(hunk: Hunk, document: vscode.TextDocument): number[] {
  const first = startOf(hunk, document);
  return [first, Math.min(first + Math.max(hunk.newLines - 1, 0), document.lineCount - 1)];
}

/** Tells the server which hunks the user has looked at, and labels those in the proposed text. */
export class SeenMarks extends DisposableOwner {
  readonly #progress = new WeakMap<ChangeResponse, Progress>();
  readonly #label = this.own(
    vscode.window.createTextEditorDecorationType({
      after: {
        contentText: "✓ seen",
        margin: "0 0 0 2em",
        color: new vscode.ThemeColor("editorCodeLens.foreground"),
      },
    }),
  );
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
  ) {
    super();
    const { window, workspace } = vscode;
    this.own({ dispose: () => clearTimeout(this.#timer) });
    this.own(window.onDidChangeActiveTextEditor(() => this.#update()));
    this.own(window.onDidChangeTextEditorVisibleRanges(() => this.#update()));
    this.own(workspace.onDidChangeTextDocument(() => this.#update()));
    this.own(draft.onDidSee(() => this.#update()));
  }

  async toggle(change: Change): Promise<void> {
    await this.#mark(change, undefined, !this.draft.seen.get(change.id)?.whole);
  }

  async #mark({ id, revision }: Change, hunks: number[] | undefined, seen: boolean) {
    const { channel } = await this.sessions.ready();
    await channel.request("_galley/markSeen", { id, revision, hunks, seen });
  }

  /** The user has asked for neither of these, so a failure is not worth a message. */
  #update(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      this.#drawLabels(editor).catch(() => undefined);
    }
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#noteView().catch(() => undefined), DWELL_MS);
  }

  async #contentIn({ document }: vscode.TextEditor): Promise<ChangeResponse | undefined> {
    const { id, side } = parseUri(document.uri);
    if (document.uri.scheme !== SCHEME || side === "before" || !this.draft.get(id)) return;
    const content = await this.draft.content(id);
    return content && shows(document, content) ? content : undefined;
  }

  async #drawLabels(editor: vscode.TextEditor): Promise<void> {
    if (editor.document.uri.scheme !== SCHEME) return;
    const content = await this.#contentIn(editor);
    const seen = content && this.draft.seen.get(content.change.id)?.hunks;
    const hunks = content?.hunks.filter((_, index) => seen?.includes(index)) ?? [];
    const { document } = editor;
    const ranges = hunks.map((hunk) => document.lineAt(startOf(hunk, document)).range);
    editor.setDecorations(this.#label, ranges);
  }

  /** Marks each hunk whose first and last line have been on the screen. */
  async #noteView(): Promise<void> {
    const editor = activeDraftEditor();
    const content = editor && (await this.#contentIn(editor));
    if (!editor || !content) return;
    const progress = this.#progress.get(content) ?? { lines: new Set(), sent: new Set() };
    this.#progress.set(content, progress);
    for (const { start, end } of editor.visibleRanges) {
      for (let line = start.line; line <= end.line; line++) progress.lines.add(line);
    }
    const { document } = editor;
    const hasHunks = content.hunks.length > 0;
    const parts = hasHunks
      ? content.hunks.map((hunk) => endsOf(hunk, document))
      : [[0, Math.max(document.lineCount - 2, 0)]];
    const fresh = [...parts.keys()].filter(
      (index) => !progress.sent.has(index) && parts[index]?.every((it) => progress.lines.has(it)),
    );
    if (fresh.length === 0) return;
    for (const index of fresh) progress.sent.add(index);
    await this.#mark(content.change, hasHunks ? fresh : undefined, true);
  }
}
