import * as vscode from "vscode";
import { resolveLinks } from "../editor/folders";
import type { Change, Sign } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import type { CurrentDraft } from "./current-draft";
import { labelOf, previewOf } from "./sign-preview";

const TYPING_PAUSE_MS = 200;

/** A gutter icon cannot take a theme's colour. These show on light and dark backgrounds. */
const STYLES = {
  replace: { colour: "#a371f7", shape: '<rect x="9" width="4" height="16"/>' },
  insert: { colour: "#a371f7", shape: '<path d="M9 4h3v4h4v3h-4v4H9v-4H5V8h4z"/>' },
  overlap: { colour: "#e4676b", shape: '<rect x="9" width="4" height="16"/>' },
};
type StyleName = keyof typeof STYLES;

/** The signs of one document, and the change at the revision that they belong to. */
export interface PlacedSigns {
  change: Change;
  signs: Sign[];
  version: number;
}

function markerType(name: StyleName): vscode.TextEditorDecorationType {
  const { colour, shape } = STYLES[name];
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="${colour}">${shape}</svg>`;
  return vscode.window.createTextEditorDecorationType({
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${btoa(svg)}`),
    gutterIconSize: "contain",
    isWholeLine: true,
    overviewRulerColor: colour,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
}

function styleOf({ overlaps, lines }: Sign): StyleName {
  if (overlaps) return "overlap";
  return lines === 0 ? "insert" : "replace";
}

/** The lines that a sign marks. An insertion marks the line that it would follow. */
export function rangeOf({ start, lines }: Sign, document: vscode.TextDocument): vscode.Range {
  const first = Math.max(lines === 0 ? start - 2 : start - 1, 0);
  const last = first + Math.max(lines, 1) - 1;
  return document.validateRange(new vscode.Range(first, 0, last, Number.MAX_SAFE_INTEGER));
}

export function signAt({ document, selection }: vscode.TextEditor, signs: Sign[]) {
  return signs.find((sign) => rangeOf(sign, document).contains(selection.active));
}

function labelFor(document: vscode.TextDocument, sign: Sign): vscode.DecorationOptions {
  const { end } = document.lineAt(rangeOf(sign, document).start).range;
  const renderOptions = { after: { contentText: labelOf(document, sign) } };
  return { range: new vscode.Range(end, end), renderOptions };
}

/** Marks the hunks that wait in the user's own files, each with a preview on hover. */
export class Signs extends DisposableOwner {
  readonly #markers = (Object.keys(STYLES) as StyleName[]).map((name) => ({
    name,
    type: this.own(markerType(name)),
  }));
  readonly #label = this.own(
    vscode.window.createTextEditorDecorationType({
      after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 3em" },
    }),
  );
  readonly #placed = new WeakMap<vscode.TextDocument, PlacedSigns>();
  #typingTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
  ) {
    super();
    const { window, workspace } = vscode;
    this.own(draft.onDidChange(() => this.#updateAll()));
    this.own(window.onDidChangeVisibleTextEditors(() => this.#updateAll()));
    this.own(window.onDidChangeActiveTextEditor(() => this.#updateContext()));
    this.own(workspace.onDidChangeTextDocument(({ document }) => this.#onEdit(document)));
    this.own(workspace.onDidChangeConfiguration(() => this.#updateAll()));
    this.own({ dispose: () => clearTimeout(this.#typingTimer) });
  }

  /** The signs that the document shows, brought up to date with what the user has typed. */
  async of(document: vscode.TextDocument): Promise<PlacedSigns | undefined> {
    if (this.#placed.get(document)?.version !== document.version) await this.#update(document);
    const placed = this.#placed.get(document);
    return placed?.version === document.version ? placed : undefined;
  }

  #changeOf({ uri }: vscode.TextDocument): Change | undefined {
    if (uri.scheme !== "file") return undefined;
    if (!vscode.workspace.getConfiguration("galley").get("signs")) return undefined;
    const change = this.draft.ofUserFile(resolveLinks(uri.fsPath));
    return change?.hasText ? change : undefined;
  }

  #onEdit(document: vscode.TextDocument): void {
    if (!this.#changeOf(document)) return;
    clearTimeout(this.#typingTimer);
    this.#typingTimer = setTimeout(() => this.#updateAll(), TYPING_PAUSE_MS);
  }

  #updateAll(): void {
    const documents = new Set(vscode.window.visibleTextEditors.map(({ document }) => document));
    for (const document of documents) void this.#update(document);
  }

  async #update(document: vscode.TextDocument): Promise<void> {
    const change = this.#changeOf(document);
    if (!change && !this.#placed.has(document)) return;
    const { version } = document;
    const placed = change && (await this.#fetch(document, change));
    // Another update follows when the typing pauses.
    if (change && document.version !== version) return;
    if (this.#changeOf(document) !== change) return this.#update(document);
    if (placed) this.#placed.set(document, placed);
    else this.#placed.delete(document);
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document === document) this.#draw(editor, placed);
    }
    this.#updateContext();
  }

  async #fetch(document: vscode.TextDocument, change: Change): Promise<PlacedSigns | undefined> {
    const { version } = document;
    const request = { id: change.id, text: document.isDirty ? document.getText() : undefined };
    // The request fails if the change or the server has just gone, and then no signs should show.
    const response = await this.sessions.current?.channel
      .request("_galley/signs", request)
      .catch(() => undefined);
    if (!response) return undefined;
    return { change: { ...change, revision: response.revision }, signs: response.signs, version };
  }

  #draw(editor: vscode.TextEditor, placed: PlacedSigns | undefined): void {
    const { document } = editor;
    const signs = placed?.signs ?? [];
    const markerFor = (sign: Sign) => ({
      range: rangeOf(sign, document),
      hoverMessage: placed && previewOf(document, placed.change, sign),
    });
    for (const { name, type } of this.#markers) {
      editor.setDecorations(type, signs.filter((sign) => styleOf(sign) === name).map(markerFor));
    }
    const labels = signs.map((sign) => labelFor(document, sign));
    editor.setDecorations(this.#label, labels);
  }

  /** The keys and menus for hunks apply in a file of the user's only while it has signs. */
  #updateContext(): void {
    const document = vscode.window.activeTextEditor?.document;
    const hasSigns = Boolean(document && this.#placed.get(document)?.signs.length);
    void vscode.commands.executeCommand("setContext", "galley.hasSigns", hasSigns);
  }
}
