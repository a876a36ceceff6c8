import * as vscode from "vscode";
import type { TurnEnd } from "../session/sent-prompt";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { notifyDesktop } from "../ui/desktop";
import { offer, showError } from "../ui/dialogs";
import { DisposableOwner } from "../ui/disposable-owner";
import { countOf, oneLine } from "../ui/text";
import type { ChatView } from "./chat-view";
import type { Question } from "./messages";

function areEnabled(): boolean {
  return vscode.workspace.getConfiguration("galley").get("notifications", true);
}

function describeQuestion({ kind, title, detail }: Question): string {
  return `Galley asks: ${kind === "model" ? oneLine(detail, 120) : title}`;
}

function describeEnd({ failure }: TurnEnd, { draft }: Session): string {
  if (failure !== undefined) return `Galley has failed: ${oneLine(failure, 120)}`;
  const count = draft.reviewable.length;
  return `Galley is done${count > 0 ? `, with ${countOf(count, "change")} to review` : ""}.`;
}

/** Tells a user who is elsewhere of questions and ended turns, and offers to open new ports. */
export class Notifications extends DisposableOwner {
  readonly #seen = new WeakSet<object>();

  constructor(
    private readonly sessions: Sessions,
    private readonly chat: ChatView,
  ) {
    super();
    this.own(sessions.onDidChange(() => sessions.open.forEach((it) => this.#look(it))));
  }

  #isNew<T extends object>(event: T | undefined): event is T {
    if (!event || this.#seen.has(event)) return false;
    this.#seen.add(event);
    return areEnabled();
  }

  #look(session: Session): void {
    const { lastTurn } = session;
    const question = session.questions.first;
    if (this.#isNew(question)) {
      this.#call(session, describeQuestion(question), "question").catch(showError);
    }
    if (this.#isNew(lastTurn) && !lastTurn.wasStopped && !session.isBusy) {
      this.#call(session, describeEnd(lastTurn, session), "composer").catch(showError);
    }
    for (const { port, command } of session.openedPorts.filter((it) => this.#isNew(it))) {
      this.#offerPort(session, port, command).catch(showError);
    }
  }

  async #call(session: Session, text: string, target: "composer" | "question"): Promise<void> {
    const isCurrent = session === this.sessions.current;
    const { focused } = vscode.window.state;
    if (focused && isCurrent && this.chat.isVisible) return;
    const message = isCurrent ? text : `${text} (in "${oneLine(session.title, 40)}")`;
    if (!focused) notifyDesktop(message);
    if (!(await offer(message, "Show")) || !this.sessions.open.includes(session)) return;
    this.sessions.show(session);
    await this.chat.focus(target);
  }

  async #offerPort(session: Session, port: number, command: string): Promise<void> {
    const message = `Port ${port} is open in Galley's sandbox: ${command}`;
    if (await offer(message, "Open in Browser")) await session.openPort(port);
  }
}
