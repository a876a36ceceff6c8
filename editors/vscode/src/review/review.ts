import * as vscode from "vscode";
import { editorUri } from "../editor/folders";
import type { Sessions } from "../session/sessions";
import { DisposableOwner } from "../ui/disposable-owner";
import { ChangesView } from "./changes-view";
import { CurrentDraft } from "./current-draft";
import { Decisions } from "./decisions";
import { Decorations } from "./decorations";
import { Diffs } from "./diffs";
import { Documents } from "./documents";
import { Findings } from "./findings";
import { Lenses } from "./lenses";
import { type Argument, type Target, Targets } from "./targets";

/** Owns the views of the draft, and the commands that act on it. */
export class Review extends DisposableOwner {
  readonly diffs: Diffs;
  readonly #targets: Targets;
  readonly #decisions: Decisions;
  readonly #findings: Findings;

  constructor(sessions: Sessions) {
    super();
    const draft = this.own(new CurrentDraft(sessions));
    this.own(new Documents(sessions, draft));
    this.own(new ChangesView(draft));
    this.own(new Decorations(draft));
    this.own(new Lenses(draft));
    this.diffs = this.own(new Diffs(draft));
    this.#targets = new Targets(draft);
    this.#decisions = new Decisions(sessions, draft, this.#targets);
    this.#findings = this.own(new Findings(sessions));
  }

  get commands() {
    const decisions = this.#decisions;
    const on = (scope: "file" | "hunk", act: (target: Target) => Thenable<unknown>) => {
      return async (argument: Argument) => act(await this.#targets[scope](argument));
    };
    return {
      openChange: on("file", ({ change }) => this.diffs.open(change)),
      openFile: on("file", ({ change }) =>
        vscode.commands.executeCommand("vscode.open", editorUri(change.path)),
      ),
      openAll: () => this.diffs.openAll(),
      nextHunk: () => this.diffs.step(1),
      previousHunk: () => this.diffs.step(-1),
      acceptHunk: on("hunk", (target) => decisions.accept(target)),
      rejectHunk: on("hunk", (target) => decisions.reject(target)),
      rejectHunkWithNote: on("hunk", (target) => decisions.withNote(target, "reject")),
      commentOnHunk: on("hunk", (target) => decisions.withNote(target, "wait")),
      acceptFile: on("file", (target) => decisions.accept(target)),
      rejectFile: on("file", (target) => decisions.reject(target)),
      rejectFileWithNote: on("file", (target) => decisions.withNote(target, "reject")),
      acceptCommits: on("file", (target) => decisions.accept(target)),
      dropCommits: on("file", (target) => decisions.reject(target)),
      redoCommits: on("file", (target) => decisions.redoCommits(target)),
      acceptAll: () => decisions.acceptAll(),
      rejectAll: () => decisions.rejectAll(),
      undo: () => decisions.undoOrRedo("_galley/undo"),
      redo: () => decisions.undoOrRedo("_galley/redo"),
      restore: () => decisions.restore(),
      fixFinding: (thread: vscode.CommentThread) => this.#findings.fix(thread),
      dismissFinding: (thread: vscode.CommentThread) => this.#findings.dismiss(thread),
    };
  }
}
