import type * as vscode from "vscode";
import { workspaceRoots } from "../editor/folders";

/** Identifies a stored session, so that it can be loaded. */
export interface Bookmark {
  id: string;
  scratchFolder?: string;
}

/**
 * Remembers the session that was showing. It does so by folder, since VS Code restarts extensions
 * when folders change, and may then take the window for another workspace.
 */
export class Bookmarks {
  constructor(private readonly state: vscode.Memento) {}

  get last(): Bookmark | undefined {
    return keys()
      .map((key) => this.state.get<Bookmark>(key))
      .find(Boolean);
  }

  set({ id, scratchFolder }: Bookmark): void {
    for (const key of keys()) void this.state.update(key, { id, scratchFolder });
  }
}

function keys(): string[] {
  const roots = workspaceRoots();
  return roots.length > 0 ? roots.map((root) => `session:${root}`) : ["session"];
}
