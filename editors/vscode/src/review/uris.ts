import path from "node:path";
import * as vscode from "vscode";
import type { Change } from "../server/protocol";

export const SCHEME = "galley-draft";

/** A change with no text diff has a `summary` in place of its `after`. */
export type Side = "before" | "after" | "summary";

function documentName({ kind, name, path: file, hasText }: Change): string {
  if (kind === "git") return `Commits in ${path.basename(file.replace(/\/\.git$/, ""))}`;
  return hasText ? name : `${name} (summary)`;
}

/** The query says what the document holds. The path only gives it a name and a language. */
export function uriOf(change: Change, side: Side): vscode.Uri {
  const shown = path.posix.join("/", documentName(change));
  // The manifest's menus tell the document of commits by its fragment.
  const fragment = change.kind === "git" ? "git" : "";
  return vscode.Uri.from({ scheme: SCHEME, path: shown, query: `${side}-${change.id}`, fragment });
}

/** The document in which a change is decided on. */
export function mainUriOf(change: Change): vscode.Uri {
  return uriOf(change, change.hasText ? "after" : "summary");
}

/** A tree row needs its own URI, or an open read-only document would put a lock on its badge. */
export function rowUriOf(change: Change): vscode.Uri {
  return uriOf(change, "after").with({ path: change.path, fragment: "row" });
}

export function parseUri({ query }: vscode.Uri): { side: Side; id: string } {
  const dash = query.indexOf("-");
  return { side: query.slice(0, dash) as Side, id: query.slice(dash + 1) };
}

/** The id of the change, if the URI is that of a proposed text. */
export function proposalIdOf(uri: vscode.Uri): string | undefined {
  const { side, id } = parseUri(uri);
  return uri.scheme === SCHEME && side === "after" ? id : undefined;
}

export function findProposal(id: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ uri }) => proposalIdOf(uri) === id);
}

export function findDocument({ query }: vscode.Uri): vscode.TextDocument | undefined {
  const documents = vscode.workspace.textDocuments;
  return documents.find(({ uri }) => uri.scheme === SCHEME && uri.query === query);
}
