import type * as vscode from "vscode";

/** A base class that disposes of everything passed to `own`, in reverse order. */
export class DisposableOwner implements vscode.Disposable {
  readonly #owned: vscode.Disposable[] = [];

  protected own<T extends vscode.Disposable>(disposable: T): T {
    this.#owned.push(disposable);
    return disposable;
  }

  dispose(): void {
    for (const disposable of this.#owned.splice(0).reverse()) disposable.dispose();
  }
}
