// What the user does with a guest, which is another coding agent that Galley runs in the draft.
import os from "node:os";
import * as vscode from "vscode";
import { guestOptionsIn } from "../chat/options";
import { workspaceRoots } from "../editor/folders";
import { withoutIcons } from "../ui/text";
import { pickValue } from "./pickers";
import type { Session } from "./session";
import type { Sessions } from "./sessions";

/** A terminal closes with its program, which would take an error message with it. */
const RUN_AND_KEEP_ERROR = '"$@" || { printf "\\nPress Enter to close this. "; read -r line; }';

export async function pickGuestOption(session: Session): Promise<void> {
  const known = () => guestOptionsIn(session.conversation.options);
  // A guest tells its options once it runs. This command starts it, or says why it cannot.
  if (known().length === 0) await session.command("/agent");
  if (known().length === 0) return;
  const items = known().map(({ id, name, value, choices }) => ({
    id,
    label: withoutIcons(name),
    description: withoutIcons(choices.find((choice) => choice.value === value)?.name ?? value),
  }));
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "Choose an option" });
  if (picked) await pickValue(session, picked.id);
}

/** Opens the guest's own terminal interface, in which it runs its login. */
export async function openGuestTerminal(sessions: Sessions, name: string): Promise<void> {
  const { program } = await sessions.launch();
  const terminal = vscode.window.createTerminal({
    name: `galley guest ${name}`,
    shellPath: "/bin/sh",
    shellArgs: ["-c", RUN_AND_KEEP_ERROR, "sh", program, "guest", "--login", name],
    cwd: sessions.current?.scratchFolder ?? workspaceRoots()[0] ?? os.homedir(),
    isTransient: true,
  });
  terminal.show();
}
