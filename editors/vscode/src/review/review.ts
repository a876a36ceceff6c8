import * as vscode from "vscode";
import { Checks } from "../checks/checks";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import { withoutLinks } from "../ui/text";
import { ChangesView, type Group } from "./changes-view";
import { CurrentDraft } from "./current-draft";
import { Decisions } from "./decisions";
import { Decorations } from "./decorations";
import { Diffs } from "./diffs";
import { Documents } from "./documents";
import { Edits } from "./edits";
import { Findings } from "./findings";
import { Language } from "./language";
import { Lenses } from "./lenses";
import { RepeatGuard } from "./repeats";
import { SeenMarks } from "./seen-marks";
import { Signs } from "./signs";
import { type Argument, type Target, Targets, identityOf } from "./targets";
import { UnsavedFiles } from "./unsaved-files";
import { Warnings } from "./warnings";

type Handler = (...args: Argument[]) => unknown;

/** Owns the views of the draft, and the commands that act on it. */
export class Review extends DisposableOwner {
  readonly diffs: Diffs;
  readonly #guard = this.own(new RepeatGuard());
  readonly #edits: Edits;
  readonly #targets: Targets;
  readonly #decisions: Decisions;
  readonly #findings: Findings;
  readonly #draft: CurrentDraft;
  readonly #seen: SeenMarks;
  readonly #checks: Checks;

  constructor(sessions: Sessions, state: vscode.Memento) {
    super();
    const draft = (this.#draft = this.own(new CurrentDraft(sessions)));
    const edits = (this.#edits = this.own(new Edits(sessions, draft, state)));
    const signs = this.own(new Signs(sessions, draft));
    this.own(new Documents(draft, edits));
    this.own(new ChangesView(draft, this.#guard));
    this.own(new Decorations(draft));
    this.own(new Warnings(draft));
    this.own(new Lenses(draft, edits, this.#guard));
    this.own(new Language(sessions, draft));
    this.own(new UnsavedFiles(sessions, draft));
    this.diffs = this.own(new Diffs(draft, edits, signs, this.#guard));
    this.#targets = new Targets(draft, edits, signs);
    this.#decisions = new Decisions(sessions, draft, edits, this.#targets);
    this.#seen = this.own(new SeenMarks(sessions, draft));
    this.#checks = this.own(new Checks(sessions, draft, edits, this.#targets));
    this.#findings = this.own(new Findings(sessions, this.#guard));
  }

  get commands() {
    return {
      ...this.#guarded(this.#decisionCommands),
      ...this.#checks.commands,
      openChange: this.#on("file", ({ change, line }) => this.diffs.open(change, line)),
      openFile: this.#on("file", ({ change }) => this.diffs.openUserFile(change)),
      acceptRepeat: (group?: Group) => this.#decideRepeat(group, "accept"),
      rejectRepeat: (group?: Group) => this.#decideRepeat(group, "reject"),
      toggleSeen: this.#on("file", ({ change }) => this.#seen.toggle(change)),
      showOrigin: this.#on("hunk", (target) => this.#showOrigin(target)),
      openAll: () => this.diffs.openAll(),
      nextHunk: () => this.diffs.step(1),
      previousHunk: () => this.diffs.step(-1),
      discardEdit: (id: string) => this.#edits.discard(id),
      fixFinding: (thread: vscode.CommentThread) => this.#findings.fix(thread),
      dismissFinding: (thread: vscode.CommentThread) => this.#findings.dismiss(thread),
    };
  }

  get #decisionCommands(): Record<string, Handler> {
    const decisions = this.#decisions;
    const accept = (target: Target) => decisions.accept(target);
    const reject = (target: Target) => decisions.reject(target);
    const rejectWithNote = (target: Target) => decisions.withNote(target, "reject");
    return {
      acceptLines: this.#on("lines", accept),
      rejectLines: this.#on("lines", reject),
      rejectLinesWithNote: this.#on("lines", rejectWithNote),
      acceptHunk: this.#on("hunk", accept),
      rejectHunk: this.#on("hunk", reject),
      rejectHunkWithNote: this.#on("hunk", rejectWithNote),
      commentOnHunk: this.#on("hunk", (target) => decisions.withNote(target, "wait")),
      acceptFile: this.#on("file", accept),
      rejectFile: this.#on("file", reject),
      rejectFileWithNote: this.#on("file", rejectWithNote),
      acceptCommits: this.#on("file", accept),
      dropCommits: this.#on("file", reject),
      redoCommits: this.#on("file", (target) => decisions.redoCommits(target)),
      acceptAll: () => decisions.acceptAll(),
      rejectAll: () => decisions.rejectAll(),
      undo: () => decisions.undoOrRedo("_galley/undo"),
      redo: () => decisions.undoOrRedo("_galley/redo"),
      restore: () => decisions.restore(),
    };
  }

  async #decideRepeat(group: Group | undefined, verdict: "accept" | "reject"): Promise<void> {
    if (group?.repeat && this.#guard.admit(`${verdict} ${group.name}`))
      await this.#decisions.decideRepeat(group.repeat, verdict);
  }

  async #showOrigin({ change, hunk = 0 }: Target): Promise<void> {
    const origin = (await this.#draft.content(change.id))?.origins?.[hunk];
    if (origin) void vscode.window.showInformationMessage(withoutLinks(origin));
  }

  #on(scope: "file" | "hunk" | "lines", act: (target: Target) => Thenable<unknown>): Handler {
    return async (...args) => {
      // VS Code passes an undefined for a row that has gone. That does not mean the active editor.
      if (args.length > 0 && !args[0]) return;
      await act(await this.#targets[scope](args[0]));
    };
  }

  #guarded(commands: Record<string, Handler>): Record<string, Handler> {
    const guard = (name: string, run: Handler): Handler => {
      return (...args) => this.#guard.admit(`${name} ${identityOf(args[0])}`) && run(...args);
    };
    const entries = Object.entries(commands);
    return Object.fromEntries(entries.map(([name, run]) => [name, guard(name, run)]));
  }
}
