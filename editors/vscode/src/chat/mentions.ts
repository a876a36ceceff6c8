import path from "node:path";
import * as vscode from "vscode";
import { fileAttachment, problemsAttachment, selectionAttachment } from "./attachments";
import type { Attachment, Mention } from "./messages";

const FILE_LIMIT = 50_000;
const SHOWN_FILES = 20;
const FILE_CACHE_MS = 3000;

interface File {
  uri: vscode.Uri;
  name: string;
}

/** The patterns that Quick Open leaves out too. */
function excludedPatterns(): string {
  const settings = vscode.workspace.getConfiguration();
  const patterns = {
    ...settings.get<object>("files.exclude"),
    ...settings.get<object>("search.exclude"),
  };
  const active = Object.entries(patterns).filter(([, value]) => value === true);
  return `{${active.map(([pattern]) => pattern).join(",")}}`;
}

async function listFiles(): Promise<File[]> {
  const uris = await vscode.workspace.findFiles("**/*", excludedPatterns(), FILE_LIMIT);
  return uris.map((uri) => ({ uri, name: vscode.workspace.asRelativePath(uri) }));
}

/** The file being edited comes first, then those whose own name matches, then the shortest. */
function bestMatches(files: File[], query: string): File[] {
  const active = vscode.window.activeTextEditor?.document.uri.path;
  const rank = ({ uri, name }: File) => {
    if (uri.path === active) return 0;
    return path.basename(name).toLowerCase().startsWith(query) ? 1 : 2;
  };
  return files
    .filter(({ name }) => name.toLowerCase().includes(query))
    .map((file) => ({ ...file, rank: rank(file) }))
    .sort((a, b) => a.rank - b.rank || a.name.length - b.name.length)
    .slice(0, SHOWN_FILES);
}

function special(name: string, query: string, attach: () => Attachment | undefined): Mention[] {
  const attachment = name.startsWith(query) ? attach() : undefined;
  return attachment ? [{ name, detail: attachment.label, attachment }] : [];
}

/** Finds the completions of an `@` mention. */
export class Mentions {
  #files: Promise<File[]> | undefined;
  #lastUse = 0;

  async find(typed: string): Promise<Mention[]> {
    // The file list is cached while the user keeps typing.
    if (!this.#files || Date.now() - this.#lastUse > FILE_CACHE_MS) this.#files = listFiles();
    this.#lastUse = Date.now();
    const query = typed.toLowerCase();
    const files = bestMatches(await this.#files, query);
    return [
      ...special("selection", query, selectionAttachment),
      ...special("problems", query, problemsAttachment),
      ...files.map(({ uri, name }) => ({ name, detail: "", attachment: fileAttachment(uri) })),
    ];
  }
}
