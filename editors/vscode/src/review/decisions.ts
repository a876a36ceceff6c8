import * as vscode from "vscode";
import type { Change, Decision, Failure } from "../server/protocol";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { choose, confirm, offer, showError } from "../ui/dialogs";
import { countOf, withoutIcons, withoutLinks } from "../ui/text";
import type { CurrentDraft } from "./current-draft";
import type { Target, Targets } from "./targets";

const SUMMARY_MS = 5000;
const LISTED_FAILURES = 3;
const DROP_COMMITS = "Drop the Commits";
const REDO_COMMITS = "Have the Agent Redo the Commits";
const REDO_NOTE = "Redo the commits without what I rejected.";

function nameOf({ kind, name, title }: Change): string {
  return kind === "git" ? `"${title}"` : name;
}

function decisionOn({ change, hunk }: Target, verdict: Decision["verdict"], note?: string) {
  const hunks = hunk === undefined ? undefined : [hunk];
  return { id: change.id, revision: change.revision, verdict, hunks, note };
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

/** Collects the user's decisions on changes, and sends them to the server. */
export class Decisions {
  /** The note of a failed decision, kept to prefill the next input box. */
  #unsentNote = "";

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
    private readonly targets: Targets,
  ) {}

  async accept(target: Target): Promise<void> {
    const { id, title } = target.change;
    if (target.change.protected) {
      const warning = (await this.draft.content(id))?.description.split("\n")[0] ?? "";
      if (!(await confirm(`${title}?`, warning, "Accept"))) return;
    }
    await this.#decide([await this.targets.withEdits(target)], "accept");
  }

  async reject(target: Target): Promise<void> {
    await this.#decide([target], "reject");
  }

  async withNote(target: Target, verdict: "reject" | "wait"): Promise<void> {
    const part = target.hunk === undefined ? "" : `hunk ${target.hunk + 1} of `;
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

  async acceptAll(): Promise<void> {
    const { changes } = this.draft;
    const targets: Target[] = [];
    for (const change of changes.filter(({ routine }) => routine)) {
      targets.push(await this.targets.withEdits({ change }));
    }
    if (targets.length === 0) throw new Error("Each change that is left needs its own decision.");
    await this.#decide(targets, "accept");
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

  /** Returns whether every decision succeeded. */
  async #decide(targets: Target[], verdict: Decision["verdict"], note?: string): Promise<boolean> {
    const session = await this.sessions.ready();
    const decisions = targets.map((target) => decisionOn(target, verdict, note));
    const { summary, failures } = await session.decide(decisions);
    if (summary) showSummary(summary);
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
