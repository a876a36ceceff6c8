// The commands that ask the user one thing about the session, and then do it.
import * as vscode from "vscode";
import { workspaceRoots } from "../editor/folders";
import type { OpenMeta } from "../server/protocol";
import { isNotFound } from "../server/server";
import { withoutIcons } from "../ui/text";
import type { Session } from "./session";
import type { Sessions } from "./sessions";

/** Lets the user choose a value for one of the session's config options. */
export async function pickValue(session: Session, id: string): Promise<void> {
  const option = session.conversation.option(id);
  if (!option) return;
  const items = option.choices.map(({ value, name, description }) => ({
    value,
    label: withoutIcons(name),
    description: value === option.value ? "current" : undefined,
    detail: description ? withoutIcons(description) : undefined,
  }));
  const placeHolder = id === "mode" ? "Choose a mode" : option.name;
  const picked = await vscode.window.showQuickPick(items, { placeHolder });
  if (picked) await session.channel.setOption(id, picked.value);
}

/** Without any environment, the slash command says how to add one. */
export async function pickEnvironment(session: Session): Promise<void> {
  if (session.conversation.option("environment")) await pickValue(session, "environment");
  else await session.command("/environment");
}

export async function pickWorkspace(sessions: Sessions): Promise<void> {
  const roots = workspaceRoots();
  const workspace = { scratch: false, label: "$(root-folder) Workspace", detail: roots.join(", ") };
  const scratch = {
    scratch: true,
    label: "$(beaker) Scratch folder",
    detail: "A new, empty folder below ~/agent-workspace, which is kept afterwards",
  };
  const picked = await vscode.window.showQuickPick(
    roots.length > 0 ? [workspace, scratch] : [scratch],
    { placeHolder: "Where should a new session work?" },
  );
  if (picked) await sessions.create(picked.scratch);
}

export async function pickTurnToRewind(session: Session): Promise<void> {
  const { turns } = await session.channel.request("_galley/turns", {});
  if (turns.length === 0) throw new Error("There is no turn to rewind yet.");
  const items = turns.toReversed().map(({ number, text }) => ({
    number,
    label: withoutIcons(text),
    description: `turn ${number}`,
  }));
  const placeHolder = "Go back to before which message? You will see what that changes first.";
  const picked = await vscode.window.showQuickPick(items, { placeHolder });
  if (picked) await session.command(`/rewind ${picked.number}`);
}

export async function pickCodeToReview(session: Session): Promise<void> {
  const subjects = [
    { word: "uncommitted", label: "Uncommitted work" },
    { word: "draft", label: "Pending changes" },
    { word: "base", label: "This branch…", ask: { title: "Its base", value: "main" } },
    { word: "commit", label: "One commit…", ask: { title: "The commit", value: "HEAD" } },
  ];
  const picked = await vscode.window.showQuickPick(subjects, { placeHolder: "What to review" });
  if (!picked) return;
  const ref = picked.ask ? await vscode.window.showInputBox(picked.ask) : "";
  if (ref !== undefined) await session.command(`/review ${`${picked.word} ${ref}`.trim()}`);
}

export async function publish(session: Session): Promise<void> {
  const ways = [
    { flag: "--dry-run", label: "Check only", detail: "Shows a preview, and pushes nothing" },
    { flag: "", label: "Publish", detail: "Pushes to a draft pull request" },
    { flag: "--watch", label: "Publish, and watch the checks" },
    { flag: "--merge", label: "Publish, and merge", detail: "If the checks and the branch allow" },
  ];
  const picked = await vscode.window.showQuickPick(ways, { placeHolder: "The accepted changes" });
  if (!picked) return;
  const ask = { title: "Title", prompt: "The commit's title. Leave it empty for the default" };
  const title = picked.flag === "--dry-run" ? "" : await vscode.window.showInputBox(ask);
  if (title === undefined) return;
  const quoted = title && `--title "${title.replace(/["\\]/g, "\\$&")}"`;
  await session.command(`/${["publish", picked.flag, quoted].filter(Boolean).join(" ")}`);
}

export async function rename(session: Session): Promise<void> {
  const title = await vscode.window.showInputBox({ title: "Rename Session", value: session.title });
  if (title) await session.command(`/rename ${title}`);
}

export async function fork(sessions: Sessions, meta: OpenMeta): Promise<void> {
  const parent = await sessions.ready();
  const session = await sessions.connection.fork(parent, meta).catch((error: unknown) => {
    throw isNotFound(error) ? new Error("There is no conversation to fork yet.") : error;
  });
  const draft = meta.ownDraft ? "has its own copy of the draft" : "shares its draft";
  const kind = meta.sideChat ? "A side chat, which can only read. It knows" : "A fork of";
  session.addMessage("notice", `${kind} "${parent.title}", and ${draft}.`);
  sessions.show(session);
}
