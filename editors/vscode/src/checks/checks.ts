import * as vscode from "vscode";
import type { CurrentDraft } from "../review/current-draft";
import type { Edits } from "../review/edits";
import type { Argument, Target, Targets } from "../review/targets";
import type { Change, ChecksResponse } from "../server/protocol";
import type { Sessions } from "../session/sessions";
import { choose, confirm, offer, showError } from "../ui/dialogs";
import { DisposableOwner } from "../ui/disposable-owner";
import { withoutLinks } from "../ui/text";
import { CheckState } from "./check-state";
import { ChecksView } from "./checks-view";
import { MarkLenses } from "./mark-lenses";
import { acceptanceOf } from "./marks";

const SEND = "Send to Agent";
const OUTPUT = "Show Output";

function warningOf({ name, protected: isProtected, warning }: Change): string[] {
  if (isProtected) return [`${name} can make programs run later.`];
  return warning ? [`${name} ${warning}.`] : [];
}

/** Owns the views of the checks, and the commands that mark changes, check them and land them. */
export class Checks extends DisposableOwner {
  readonly #state: CheckState;
  #output: vscode.OutputChannel | undefined;
  /** Set while a run that was started here goes on. */
  #awaitsEnd = false;

  constructor(
    private readonly sessions: Sessions,
    private readonly draft: CurrentDraft,
    private readonly edits: Edits,
    private readonly targets: Targets,
  ) {
    super();
    this.#state = this.own(new CheckState(sessions, draft));
    this.own(new ChecksView(this.#state));
    this.own(new MarkLenses(this.#state, draft, edits));
    this.own(this.#state.onDidChange(() => this.#noticeEnd()));
  }

  get commands() {
    const mark = (scope: "file" | "hunk" | "lines") => async (argument: Argument) =>
      this.#state.toggleMark(await this.targets[scope](argument));
    return {
      markFile: mark("file"),
      markHunk: mark("hunk"),
      markLines: mark("lines"),
      clearMarks: () => this.#state.clearMarks(),
      runChecks: () => this.#run(),
      cancelChecks: () => this.#state.ask("cancel"),
      landChecked: () => this.#land(),
      sendCheckFailure: () => this.#send(),
      showCheckOutput: () => this.#showOutput(),
    };
  }

  /** Throws if the editor shows other text than the draft has, which is what would be checked. */
  #chosen(): Target[] {
    const marked = this.#state.marks.targets;
    const routine = this.draft.changes.filter((change) => change.routine);
    const chosen = marked.length > 0 ? marked : routine.map((change) => ({ change }));
    const edited = chosen.find(({ change }) => this.edits.isEdited(change.id));
    if (edited) throw new Error(`Save your edit of ${edited.change.name} to the draft first.`);
    return chosen;
  }

  async #run(): Promise<void> {
    this.#chosen();
    const { advice, suggestions } = await this.#state.ask("show");
    if (advice && suggestions.length === 0) throw new Error(advice);
    if (advice) {
      const lines = suggestions.map(({ name, command }) => `${name} = "${command}"`).join("\n");
      const question = "No checks are configured. Save these in .galley/config.toml?";
      if (!(await confirm(question, lines, "Save and Run"))) return;
      await this.#state.ask("save");
    }
    await this.#state.ask("run");
    this.#awaitsEnd = true;
    this.#noticeEnd();
  }

  #noticeEnd(): void {
    const { latest } = this.#state;
    if (!this.#awaitsEnd || latest?.running) return;
    this.#awaitsEnd = false;
    if (latest) this.#offerNextStep(latest).catch(showError);
  }

  async #offerNextStep({ results, subject }: ChecksResponse): Promise<void> {
    const failed = results.filter(({ state }) => state === "failed");
    if (failed.length > 0) {
      const lines = failed.map(({ name, detail }) => `${name} ${detail}.`);
      const action = await choose(lines.join(" "), SEND, OUTPUT);
      if (action === SEND) await this.#send();
      else if (action === OUTPUT) this.#showOutput();
    } else if (results.every(({ state }) => state === "passed")) {
      if (await offer(`The checks have passed on ${subject}.`, "Land")) await this.#land();
    }
  }

  async #land(): Promise<void> {
    const chosen = this.#chosen();
    const warnings = new Set(chosen.flatMap(({ change }) => warningOf(change)));
    if (warnings.size > 0 && !(await confirm("Land?", [...warnings].join("\n"), "Land"))) return;
    const session = await this.sessions.ready();
    const { summary, failures } = await session.decide(chosen.map(acceptanceOf), true);
    if (summary) void vscode.window.showInformationMessage(withoutLinks(summary));
    for (const { id, reason } of failures) {
      showError(`${this.draft.get(id)?.name ?? "A change"} is still pending: ${reason}.`);
    }
  }

  async #send(): Promise<void> {
    await this.#state.ask("send");
    const session = await this.sessions.ready();
    // A turn that is running hears of the note by itself.
    if (!session.isBusy) await session.command("/notes");
  }

  #showOutput(): void {
    this.#output ??= this.own(vscode.window.createOutputChannel("Galley Checks"));
    const parts = (this.#state.latest?.results ?? []).map(
      ({ name, detail, command, output }) => `${name}: ${detail}\n$ ${command}\n${output}`,
    );
    this.#output.replace(parts.join("\n"));
    this.#output.show(true);
  }
}
