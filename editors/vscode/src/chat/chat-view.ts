import * as vscode from "vscode";
import type { Sessions } from "../session/sessions";
import { offer, showError } from "../ui/dialogs";
import { DisposableOwner } from "../ui/disposable-owner";
import { Mentions } from "./mentions";
import type { Attachment, FromView, Item, ToView } from "./messages";
import { pageFor } from "./page";
import type { Requests } from "./requests";
import { stateOf } from "./state";

const VIEW_ID = "galley.chat";

/** Hosts the chat's webview, and keeps it up to date with the session that is showing. */
export class ChatView extends DisposableOwner implements vscode.WebviewViewProvider {
  readonly #mentions = new Mentions();
  #view: vscode.WebviewView | undefined;
  /** What has been sent to the webview. It is undefined until the webview has loaded. */
  #sent: { sessionId?: string; items: readonly Item[] } | undefined;
  readonly #untilLoaded: ToView[] = [];
  #lastQuestion: number | undefined;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly sessions: Sessions,
    private readonly requests: Requests,
  ) {
    super();
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    this.own(vscode.window.registerWebviewViewProvider(VIEW_ID, this, options));
    this.own(sessions.onDidChange(() => this.#update()));
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const folder = vscode.Uri.joinPath(this.extensionUri, "dist");
    this.#view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [folder] };
    view.webview.html = pageFor(view.webview, folder);
    view.webview.onDidReceiveMessage((it: FromView) => this.#receive(it).catch(showError));
    view.onDidDispose(() => (this.#view = this.#sent = undefined));
  }

  /** Takes the focus, so call it only in response to a user's action. */
  async focus(target: "composer" | "question"): Promise<void> {
    const { asking } = this.sessions;
    if (target === "question" && asking) this.sessions.show(asking);
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    this.#update();
    this.#post({ type: "focus", target });
  }

  async attach(attachment: Attachment | undefined): Promise<void> {
    if (attachment) this.#post({ type: "attach", attachment });
    await this.focus("composer");
  }

  async #receive(message: FromView): Promise<void> {
    if (message.type === "ready") {
      this.#sent = { items: [] };
      this.#update();
      for (const waiting of this.#untilLoaded.splice(0)) this.#post(waiting);
    } else if (message.type === "findMentions") {
      const { query } = message;
      this.#post({ type: "mentions", query, mentions: await this.#mentions.find(query) });
    } else {
      await this.requests.handle(message);
    }
  }

  #post(message: ToView): void {
    if (this.#sent) void this.#view?.webview.postMessage(message);
    else this.#untilLoaded.push(message);
  }

  #update(): void {
    void this.#announceQuestion();
    if (!this.#sent) return;
    const session = this.sessions.current;
    const all = session?.conversation.transcript.items ?? [];
    const isFresh = session?.id !== this.#sent.sessionId || all.length < this.#sent.items.length;
    const known = isFresh ? [] : this.#sent.items;
    const items = [...all.entries()].filter(([index, item]) => item !== known[index]);
    this.#sent = { sessionId: session?.id, items: [...all] };
    this.#post({ type: "update", state: stateOf(this.sessions), isFresh, items });
  }

  /** If the chat is hidden, announces a new question in a notification, which takes no focus. */
  async #announceQuestion(): Promise<void> {
    const question = this.sessions.asking?.questions.first;
    if (!question || question.id === this.#lastQuestion) return;
    this.#lastQuestion = question.id;
    if (this.#view?.visible) return;
    if (await offer(`Galley asks: ${question.title}`, "Show")) await this.focus("question");
  }
}
