import * as vscode from "vscode";
import { DisposableOwner } from "../ui/disposable-owner";

/** The longest gap of a double click, by the default of most desktops. */
const REPEAT_MS = 500;

/**
 * Makes a double click, or a held key, decide only once. For a moment after a decision, the same
 * command on the same thing is dropped, and the views put off moving anything under the pointer.
 */
export class RepeatGuard extends DisposableOwner {
  #lastAction = "";
  #timer: NodeJS.Timeout | undefined;
  readonly #ended = this.own(new vscode.EventEmitter<void>());

  constructor() {
    super();
    this.own({ dispose: () => clearTimeout(this.#timer) });
  }

  /** Starts the moment anew. Returns false if `action` only repeats the one before. */
  admit(action: string): boolean {
    const isRepeat = this.#timer !== undefined && action === this.#lastAction;
    this.#lastAction = action;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#ended.fire();
    }, REPEAT_MS);
    return !isRepeat;
  }

  /** Resolves once no second click can be on its way. */
  async whenOver(): Promise<void> {
    if (this.#timer === undefined) return;
    await new Promise<void>((resolve) => {
      const listener = this.#ended.event(() => {
        listener.dispose();
        resolve();
      });
    });
  }
}
