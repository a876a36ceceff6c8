import * as vscode from "vscode";
import { openFileLabel } from "../editor/open-file";
import type { Sessions } from "../session/sessions";
import { showError } from "../ui/dialogs";
import { DisposableOwner } from "../ui/disposable-owner";
import { Mentions } from "./mentions";
import type { Attachment, FromView, Item, ToView } from "./messages";
import type { Outbox } from "./outbox";
import { pageFor } from "./page";
import type { Requests } from "./requests";
import { sendTyped } from "./sending";
import { stateOf } from "./state";

const VIEW_ID = "galley.chat";

/** Hosts the chat's webview, and keeps it up to date with the session that is showing. */
export class ChatView extends DisposableOwner implements vscode.WebviewViewProvider {
  readonly #mentions = new Mentions();
  #view: vscode.WebviewView | undefined;
  /** What has been sent to the webview. It is undefined until the webview has loaded. */
  #sent: { sessionId?: string; items: readonly Item[]; openFile?: string } | undefined;
  readonly #untilLoaded: ToView[] = [];

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly sessions: Sessions,
    private readonly requests: Requests,
    private readonly outbox: Outbox,
  ) {
    super();
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    this.own(vscode.window.registerWebviewViewProvider(VIEW_ID, this, options));
    this.own(
      outbox.onDidReturn((prompt) => {
        // A view that is still loading gets these once it is ready.
        if (this.#sent) this.#post({ type: "giveBack", prompt });
      }),
    );
    this.own(sessions.onDidChange(() => this.#update()));
    this.own(vscode.window.onDidChangeActiveTextEditor(() => this.#followEditor()));
    this.own(vscode.window.onDidChangeTextEditorSelection(() => this.#followEditor()));
  }

  get isVisible(): boolean {
    return this.#view?.visible ?? false;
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
      for (const prompt of this.outbox.returning) this.#post({ type: "giveBack", prompt });
    } else if (message.type === "findMentions") {
      const { query } = message;
      this.#post({ type: "mentions", query, mentions: await this.#mentions.find(query) });
    } else if (message.type === "send") {
      await this.#send(message);
    } else if (message.type === "tookBack") {
      this.outbox.release(message.id);
    } else {
      await this.requests.handle(message);
    }
  }

  async #send(typed: Extract<FromView, { type: "send" }>): Promise<void> {
    const id = this.outbox.hold(typed.prompt);
    try {
      const succeeded = await sendTyped(this.sessions, typed, () => this.outbox.release(id));
      // A command mostly fails for a typing mistake, which is easier to mend than to type again.
      if (!succeeded) this.#post({ type: "recall" });
    } finally {
      this.outbox.giveBack(id);
    }
  }

  #post(message: ToView): void {
    if (this.#sent) void this.#view?.webview.postMessage(message);
    else this.#untilLoaded.push(message);
  }

  /**
   * This method runs at each move of the cursor, so it sends nothing unless the label has changed.
   */
  #followEditor(): void {
    const { current } = this.sessions;
    if (current && openFileLabel(current) !== this.#sent?.openFile) this.#update();
  }

  #update(): void {
    if (!this.#sent) return;
    const session = this.sessions.current;
    const all = session?.conversation.transcript.items ?? [];
    const isFresh = session?.id !== this.#sent.sessionId || all.length < this.#sent.items.length;
    const known = isFresh ? [] : this.#sent.items;
    const items = [...all.entries()].filter(([index, item]) => item !== known[index]);
    const state = stateOf(this.sessions);
    this.#sent = { sessionId: session?.id, items: [...all], openFile: state.session?.openFile };
    this.#post({ type: "update", state, isFresh, items });
  }
}
