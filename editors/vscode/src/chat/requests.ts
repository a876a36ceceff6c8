import path from "node:path";
import * as vscode from "vscode";
import { isWithin } from "../editor/folders";
import type { Diffs } from "../review/diffs";
import { openGuestTerminal } from "../session/guests";
import { pickValue } from "../session/pickers";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { confirm } from "../ui/dialogs";
import { answer, savePlan } from "./answers";
import type { Action, FromView } from "./messages";
import type { Outbox } from "./outbox";

type Request = Exclude<FromView, { type: "ready" | "findMentions" | "send" | "tookBack" }>;

function run(action: Action): Thenable<unknown> {
  const command = action === "trust" ? "workbench.trust.manage" : `galley.${action}`;
  return vscode.commands.executeCommand(command);
}

async function acceptAll({ draft }: Session, shownVersion: number): Promise<void> {
  if (draft.summary.version !== shownVersion) throw new Error("The draft has just changed.");
  await vscode.commands.executeCommand("galley.acceptAll");
}

/** Handles the user's actions in the chat's webview. */
export class Requests {
  constructor(
    private readonly sessions: Sessions,
    private readonly diffs: Diffs,
    private readonly outbox: Outbox,
  ) {}

  async handle(request: Request): Promise<unknown> {
    if (request.type === "run") return run(request.action);
    const session = await this.sessions.ready();
    switch (request.type) {
      case "retry":
        return savePlan(session).then(() => session.retry());
      case "withdraw":
        return session.withdraw(request.id, request.edits);
      case "rewindTo":
        return this.#rewindTo(session, request.turn, request.edits);
      case "answer":
        return answer(session, request.id, request.answer);
      case "setOption":
        return session.channel.setOption(request.id, request.value);
      case "pickValue":
        return pickValue(session, request.id);
      case "logIn":
        return openGuestTerminal(this.sessions, request.guest);
      case "stopTask":
        return session.channel.request("_galley/stopTask", { id: request.id });
      case "openPort":
        return session.openPort(request.port);
      case "acceptAll":
        return acceptAll(session, request.version);
      case "showTab":
      case "closeTab":
        return this.#useTab(request.type, request.id);
      case "openLocation":
        return this.diffs.openPath(request.location.path, request.location.line ?? undefined);
      case "openLink":
        return this.#openLink(session, request.href);
      case "copy":
        return vscode.env.clipboard.writeText(request.text);
    }
  }

  /** With `edits`, the turn's message goes to the composer, unless the user declines to rewind. */
  async #rewindTo(session: Session, turn: number, edits: boolean): Promise<void> {
    const { transcript } = session.conversation;
    const message = transcript.messageOfTurn(turn);
    await session.command(`/rewind ${turn}`);
    if (!edits || !message || transcript.messageOfTurn(turn)) return;
    this.outbox.giveBack(this.outbox.hold(message));
  }

  async #useTab(how: "showTab" | "closeTab", id: string): Promise<void> {
    const session = this.sessions.open.find((it) => it.id === id);
    if (!session) return;
    const mayStop = () => confirm("Close this session?", "That stops its work.", "Close");
    if (how === "showTab") this.sessions.show(session);
    else if (!session.isActive || (await mayStop())) await this.sessions.close(session);
  }

  /** The model wrote the link, so it may only lead to the web or to a file in the roots. */
  async #openLink(session: Session, href: string): Promise<unknown> {
    if (/^https?:\/\//i.test(href)) return vscode.env.openExternal(vscode.Uri.parse(href));
    const [, name = "", line] = /^(.*?)(?:(?:#L|:)(\d+).*)?$/.exec(decodeURI(href)) ?? [];
    const roots = session.status?.roots ?? [];
    const file = path.resolve(roots[0] ?? "/", name);
    if (/^[a-z][\w+.-]*:/i.test(name) || !roots.some((root) => isWithin(file, root))) {
      throw new Error(`${href} is neither a web page nor a file in the workspace.`);
    }
    return this.diffs.openPath(file, line ? Number(line) : undefined);
  }
}
