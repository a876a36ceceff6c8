import { execFile } from "node:child_process";
import * as vscode from "vscode";

const APPLE_SCRIPT = [
  "on run argv",
  'display notification (item 1 of argv) with title "Galley"',
  "end run",
];

/**
 * VS Code's own notifications show only inside its window, and it has no API for the system's.
 * Where the system has no program for them, nothing happens.
 */
export function notifyDesktop(message: string): void {
  // Over SSH, this machine's desktop is not the one at which the user sits.
  if (vscode.env.remoteName === "ssh-remote") return;
  const ignoreFailure = () => undefined;
  if (process.platform === "darwin") {
    const script = APPLE_SCRIPT.flatMap((line) => ["-e", line]);
    execFile("/usr/bin/osascript", [...script, "--", message], ignoreFailure);
  } else {
    execFile("notify-send", ["--app-name=Galley", "--", message], ignoreFailure);
  }
}
