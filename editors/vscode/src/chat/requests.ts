import path from "node:path";
import * as vscode from "vscode";
import { saveIfOpen } from "../editor/buffers";
import { isWithin } from "../editor/folders";
import type { Diffs } from "../review/diffs";
import type { AskResponse } from "../server/protocol";
import type { Session } from "../session/session";
import type { Sessions } from "../session/sessions";
import { confirm } from "../ui/dialogs";
import type { Action, FromView } from "./messages";

type Request = Exclude<FromView, { type: "ready" | "findMentions" | "send" }>;

function run(action: Action): Thenable<unknown> {
  const command = action === "trust" ? "workbench.trust.manage" : `galley.${action}`;
  return vscode.commands.executeCommand(command);
}

async function answer({ questions }: Session, id: number, response: AskResponse): Promise<void> {
  // The server reads a plan from its file, so save the user's edits first.
  const plan = questions.first?.document;
  if (plan) await saveIfOpen(plan);
  questions.answer(id, response);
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
  ) {}

  async handle(request: Request): Promise<unknown> {
    if (request.type === "run") return run(request.action);
    const session = await this.sessions.ready();
    switch (request.type) {
      case "retry":
        return session.retry();
      case "answer":
        return answer(session, request.id, request.answer);
      case "setOption":
        return session.channel.setOption(request.id, request.value);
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
