import * as vscode from "vscode";
import { saveIfOpen } from "../editor/buffers";
import { editorUri } from "../editor/folders";
import type { Change, Decision, Failure, RepeatedEdit } from "../server/protocol";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { choose, confirm, offer, showError } from "../ui/dialogs";
import { countOf, withoutIcons, withoutLinks } from "../ui/text";
import type { CurrentDraft } from "./current-draft";
import type { Edits } from "./edits";
import { type Target, type Targets, isWhole } from "./targets";

const SUMMARY_MS = 5000;
const LISTED_FAILURES = 3;
const DROP_COMMITS = "Drop the Commits";
const REDO_COMMITS = "Have the Agent Redo the Commits";
const REDO_NOTE = "Redo the commits, from the files as they are now.";

function nameOf({ kind, name, title }: Change): string {
  return kind === "git" ? `"${title}"` : name;
}

function decisionOn({ change, hunk, lines }: Target, verdict: Decision["verdict"], note?: string) {
  const hunks = hunk === undefined ? undefined : [hunk];
  return { id: change.id, revision: change.revision, verdict, hunks, ...lines, note };
}

function describe(failures: Failure[], targets: Target[]): string {
  const lines = failures.slice(0, LISTED_FAILURES).map(({ id, reason }) => {
    const failed = targets.find(({ change }) => change.id === id)?.change;
    const name = failed ? nameOf(failed) : "A change";
    return `${name} is still pending: ${reason.replace(/\.$/, "")}.`;
  });
  const more = failures.length - lines.length;
  if (more > 0) lines.push(`So are ${more} more.`);
  return lines.join(" ");
}

/** A second line holds something that the user must not miss, and the status bar has only one. */
function showSummary(summary: string): void {
  if (summary.includes("\n")) void vscode.window.showInformationMessage(withoutLinks(summary));
  else vscode.window.setStatusBarMessage(withoutIcons(summary), SUMMARY_MS);
}

async function offerToSave(summary: string, files: string[]): Promise<void> {
  if (!(await offer(summary, "Save"))) return;
  for (const file of files) await saveIfOpen(editorUri(file).fsPath);
}

function partOf({ hunk, lines }: Target): string {
  if (lines) return "the selected lines of ";
  return hunk === undefined ? "" : `hunk ${hunk + 1} of `;
}

/** Asks before a change destroys files of the user's that no diff shows. */
async function confirmWarnings(changes: Change[]): Promise<boolean> {
  const warned = changes.filter(({ warning }) => warning);
  if (warned.length === 0) return true;
  const names = warned.map(({ name }) => name).join(", ");
  const detail = warned.map(({ warning = "" }) => `It ${warning}.`).join("\n");
  return confirm(`Accept ${names}?`, detail, "Accept");
}

/** Collects the user's decisions on changes, and sends them to the server. */
export class Decisions {
  /** The note of a failed decision, kept to prefill the next input box. */
  #unsentNote = "";

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
    private readonly edits: Edits,
    private readonly targets: Targets,
  ) {}

  async accept(target: Target): Promise<void> {
    const { id, title } = target.change;
    if (target.change.protected) {
      const warning = (await this.draft.content(id))?.description.split("\n")[0] ?? "";
      if (!(await confirm(`${title}?`, warning, "Accept"))) return;
    }
    await this.#accept([target]);
  }

  async reject(target: Target): Promise<void> {
    await this.#decide([target], "reject");
  }

  async withNote(target: Target, verdict: "reject" | "wait"): Promise<void> {
    const part = partOf(target);
    const note = await vscode.window.showInputBox({
      title: `${verdict === "reject" ? "Reject" : "Comment on"} ${part}${nameOf(target.change)}`,
      placeHolder: "What should the agent know?",
      prompt: "Your notes go to the agent together.",
      value: this.#unsentNote,
      ignoreFocusOut: true,
    });
    if (note === undefined) return;
    this.#unsentNote = note;
    if (await this.#decide([target], verdict, note)) this.#unsentNote = "";
  }

  async redoCommits(target: Target): Promise<void> {
    if (!(await this.#decide([target], "reject", REDO_NOTE))) return;
    const session = await this.sessions.ready();
    // A turn that is running hears of the note by itself.
    if (!session.isBusy && session.status?.unsentNotes) await session.command("/notes");
  }

  /** Decides the hunks at the revisions that the row was drawn for, as one landing. */
  async decideRepeat({ sites }: RepeatedEdit, verdict: "accept" | "reject"): Promise<void> {
    const targets = sites.flatMap(({ id, revision, hunks }) => {
      const change = this.draft.get(id);
      return change ? hunks.map((hunk) => ({ change: { ...change, revision }, hunk })) : [];
    });
    if (verdict === "accept") await this.#accept(targets);
    else await this.#decide(targets, verdict);
  }

  async acceptAll(): Promise<void> {
    const targets = this.draft.changes
      .filter(({ routine }) => routine)
      .map((change) => ({ change }));
    if (targets.length === 0) throw new Error("Each change that is left needs its own decision.");
    await this.#accept(targets);
  }

  async rejectAll(): Promise<void> {
    const targets = this.draft.changes.map((change) => ({ change }));
    const question = `Reject ${countOf(targets.length, "change")}?`;
    const detail = "They are dropped from the draft. Restore Last Rejection brings them back.";
    if (await confirm(question, detail, "Reject All")) await this.#decide(targets, "reject");
  }

  async undoOrRedo(method: "_galley/undo" | "_galley/redo", skip = false): Promise<void> {
    const { channel } = await this.sessions.ready();
    const { summary, conflicts } = await channel.request(method, { skip });
    if (conflicts === 0 || skip) showSummary(summary);
    else if (await offer(summary, "Skip Those Files")) await this.undoOrRedo(method, true);
  }

  async restore(): Promise<void> {
    const { channel } = await this.sessions.ready();
    const { summary, conflicts } = await channel.request("_galley/restore", {});
    if (conflicts === 0) showSummary(summary);
    else showError(summary);
  }

  async #accept(targets: Target[]): Promise<void> {
    if (!(await confirmWarnings(targets.map(({ change }) => change)))) return;
    const edited: Target[] = [];
    for (const target of targets) {
      const withEdits = await this.targets.withEdits(target);
      if (withEdits) edited.push(withEdits);
    }
    if (edited.length > 0) await this.#decide(edited, "accept");
  }

  /** A proposal that is rejected whole takes its edits along, or they would stay in a dirty tab. */
  async #discardEdits(targets: Target[], failures: Failure[]): Promise<void> {
    const ids = targets.filter(isWhole).map(({ change }) => change.id);
    for (const id of ids.filter((it) => this.edits.isEdited(it))) {
      if (!failures.some((failure) => failure.id === id)) await this.edits.discard(id);
    }
  }

  /** Returns whether every decision succeeded. */
  async #decide(targets: Target[], verdict: Decision["verdict"], note?: string): Promise<boolean> {
    const session = await this.sessions.ready();
    const decisions: Decision[] = [];
    for (const target of targets) {
      const decided = verdict === "reject" ? await this.targets.forRejection(target) : target;
      decisions.push(decisionOn(decided, verdict, note));
    }
    const { summary, failures, unsaved = [] } = await session.decide(decisions);
    if (verdict === "reject") await this.#discardEdits(targets, failures);
    if (unsaved.length > 0) offerToSave(summary, unsaved).catch(showError);
    else if (summary) showSummary(summary);
    if (failures.length > 0) showError(describe(failures, targets));
    const wasOnFiles = targets.every(({ change }) => change.kind !== "git");
    if (wasOnFiles) this.#askAboutBlockedCommits(session).catch(showError);
    return failures.length === 0;
  }

  /** Once the files have been decided on, commits that cannot land are all that is left to do. */
  async #askAboutBlockedCommits({ draft }: Session): Promise<void> {
    const [change] = draft.reviewable;
    if (change?.kind !== "git" || !change.conflict) return;
    const problem = `${nameOf(change)} cannot land: ${change.conflict}.`;
    const message = `${problem} What you accepted is in your files, uncommitted.`;
    const action = await choose(message, DROP_COMMITS, REDO_COMMITS);
    if (action === DROP_COMMITS) await this.reject({ change });
    else if (action === REDO_COMMITS) await this.redoCommits({ change });
  }
}
