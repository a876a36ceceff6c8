import { createHash } from "node:crypto";
import { RequestError } from "@agentclientprotocol/sdk";
import * as vscode from "vscode";
import type { Change, ChangeResponse } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { confirm } from "../ui/dialogs";
import { DisposableOwner } from "../ui/disposable-owner";
import { messageOf, withoutLinks } from "../ui/text";
import type { CurrentDraft } from "./current-draft";
import { isSameText } from "./texts";
import { findProposal, proposalIdOf } from "./uris";

const OVERLAP = -32010;
const USE_MINE = "Use My Lines";

/** The revision whose text a document was filled with. The server merges edits from it. */
interface Base {
  revision: string;
  /** Tells a change that the agent has updated from one whose file the user has edited. */
  fingerprint: string;
}

/** An edit that was saved, but that the draft refused, for example for its conflict markers. */
export interface KeptEdit {
  text: string;
  reason: string;
}

/** A hash of what the change does, without the lines that it leaves alone. */
function fingerprintOf({ before, after, hunks }: ChangeResponse): string {
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const changed = hunks.map((hunk) => [
    oldLines.slice(hunk.oldStart - 1, hunk.oldStart - 1 + hunk.oldLines),
    newLines.slice(hunk.newStart - 1, hunk.newStart - 1 + hunk.newLines),
  ]);
  const described = hunks.length > 0 ? JSON.stringify(changed) : after;
  return createHash("sha256").update(described).digest("hex");
}

function confirmOverlap({ name }: Change): Promise<boolean> {
  const question = `Lines that you edited in ${name} have changed since you began.`;
  const detail = "Your version would replace the newer one in those lines, and only there.";
  return confirm(question, detail, USE_MINE);
}

/**
 * Takes the user's edits of proposed texts to the draft. Bases and refused edits are stored in the
 * workspace's state, since VS Code restores unsaved text after a reload without reading it again.
 */
export class Edits extends DisposableOwner {
  readonly #changed = this.own(new vscode.EventEmitter<string>());
  /** Fires with the id of a change whose kept edit has come or gone. */
  readonly onDidChange = this.#changed.event;
  /** By change id, the last text that was exchanged with the server. */
  readonly #known = new Map<string, { text: string; base: Base }>();
  readonly #discarding = new Set<string>();

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
    private readonly state: vscode.Memento,
  ) {
    super();
    const { workspace } = vscode;
    this.own(workspace.onDidOpenTextDocument((document) => this.#noteBase(document)));
    this.own(workspace.onDidChangeTextDocument(({ document }) => this.#noteBase(document)));
    this.own(workspace.onDidCloseTextDocument((document) => this.#onClose(document)));
    this.own(draft.onDidChange((ids) => ids.forEach((id) => this.#forgetIfOver(id))));
  }

  kept(id: string): KeptEdit | undefined {
    return this.state.get(this.#keyOfKept(id));
  }

  /** Whether the user's version of a proposal has yet to reach the draft. */
  isEdited(id: string): boolean {
    return findProposal(id)?.isDirty === true || this.kept(id) !== undefined;
  }

  /** The text for a proposal's document. */
  read(id: string, content: ChangeResponse | undefined): string {
    const kept = this.kept(id);
    if (kept || !content) return kept?.text ?? "";
    const base = { revision: content.change.revision, fingerprint: fingerprintOf(content) };
    this.#known.set(id, { text: content.after, base });
    const document = findProposal(id);
    if (document) this.#noteBase(document);
    return content.after;
  }

  /** Never fails, since VS Code would show the reason only inside a raw error of its own. */
  async write(id: string, text: string): Promise<void> {
    if (this.#discarding.has(id)) return;
    try {
      await this.#propose(id, text, false);
    } catch (error) {
      this.#keep(id, text, error);
    }
  }

  /**
   * Sends the user's version to the draft, and asks what to do about an overlap. Returns whether
   * the result has changes of the agent's that the user has not been shown.
   */
  async submit(id: string): Promise<boolean> {
    const text = this.#editOf(id);
    if (text === undefined) return false;
    const content = await this.draft.content(id);
    const wasUpdated = content && fingerprintOf(content) !== this.#baseOf(id)?.fingerprint;
    await this.#propose(id, text, true);
    const document = findProposal(id);
    if (document?.isDirty) await document.save();
    const result = await this.draft.content(id);
    return wasUpdated === true && result !== undefined && !isSameText(result.after, text);
  }

  /** Sends the user's version to the draft, if that takes it as it is. */
  async submitIfPossible(id: string): Promise<void> {
    const text = this.#editOf(id);
    if (text !== undefined) await this.#propose(id, text, false).catch(() => undefined);
  }

  /** Drops what has not reached the draft. The API can revert only the editor with the focus. */
  async discard(id: string): Promise<void> {
    const document = findProposal(id);
    this.#discarding.add(id);
    try {
      if (document?.isDirty) await document.save();
    } finally {
      this.#discarding.delete(id);
    }
    this.#setKept(id, undefined);
  }

  #editOf(id: string): string | undefined {
    const document = findProposal(id);
    return document?.isDirty ? document.getText() : this.kept(id)?.text;
  }

  async #propose(id: string, text: string, mayAsk: boolean): Promise<void> {
    const known = this.#known.get(id);
    if (!known || !isSameText(known.text, text)) await this.#send(id, text, mayAsk);
    this.#setBase(id, this.#known.get(id)?.base);
    if (this.kept(id)) this.#setKept(id, undefined);
  }

  async #send(id: string, text: string, mayAsk: boolean): Promise<void> {
    const { channel, draft } = await this.sessions.ready();
    const change = draft.get(id);
    if (!change) throw new Error("That change is no longer pending.");
    const base = this.#baseOf(id);
    // Sending the latest revision instead would silently take back all that has changed since.
    if (!base) throw new Error("The version that this edit began on is not known.");
    const request = { id, revision: base.revision, text };
    const response = await channel
      .request("_galley/propose", request)
      .catch(async (error: unknown) => {
        const isOverlap = error instanceof RequestError && error.code === OVERLAP;
        if (!isOverlap || !mayAsk || !(await confirmOverlap(change))) throw error;
        return channel.request("_galley/propose", { ...request, overwrite: true });
      });
    const { revision = base.revision, merged = false } = response;
    const content = merged ? undefined : await draft.content(id);
    const fingerprint = content ? fingerprintOf(content) : base.fingerprint;
    this.#known.set(id, { text, base: { revision, fingerprint } });
  }

  #keep(id: string, text: string, error: unknown): void {
    const reason = messageOf(error);
    // With auto-save, the same refusal comes after every pause in typing.
    if (reason !== this.kept(id)?.reason) {
      const message = `${reason} Your edit is kept, but is not in the draft yet.`;
      void vscode.window.showWarningMessage(withoutLinks(message));
    }
    this.#setKept(id, { text, reason });
  }

  /** A text that was read counts only once the document has it, since typing cancels a reload. */
  #noteBase(document: vscode.TextDocument): void {
    const id = proposalIdOf(document.uri);
    const known = id && this.#known.get(id);
    if (known && isSameText(known.text, document.getText())) this.#setBase(id, known.base);
  }

  #onClose({ uri, isClosed }: vscode.TextDocument): void {
    const id = proposalIdOf(uri);
    // A change of language is reported as a close too.
    if (!id || !isClosed || findProposal(id)) return;
    this.#known.delete(id);
    if (this.kept(id)) this.#forgetIfOver(id);
    else this.#setBase(id, undefined);
  }

  #forgetIfOver(id: string): void {
    const { current } = this.sessions;
    if (!current?.status || !this.kept(id)) return;
    if (current.draft.get(id) || findProposal(id)) return;
    this.#setKept(id, undefined);
    this.#setBase(id, undefined);
  }

  #baseOf(id: string): Base | undefined {
    return this.state.get(`editBase:${id}`);
  }

  #setBase(id: string, base: Base | undefined): void {
    void this.state.update(`editBase:${id}`, base);
  }

  /** A change's id depends only on its path, so it recurs in other sessions. */
  #keyOfKept(id: string): string {
    return `keptEdit:${this.sessions.current?.id ?? ""}:${id}`;
  }

  #setKept(id: string, kept: KeptEdit | undefined): void {
    void this.state.update(this.#keyOfKept(id), kept);
    this.#changed.fire(id);
  }
}
