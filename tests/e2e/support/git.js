// What the tests of git's data share.
import { sh } from "./world.js";

export const subjects = (world, cwd) => world.sh("git log --format=%s", { cwd });

/** Runs the commands in one turn, and returns their results. What they change waits. */
export const inDraft = (world, ...commands) => world.run(commands.map((command) => sh(command)));

export const inBypass = (world, ...commands) =>
  world.run(
    commands.map((command) => sh(command)),
    "--mode",
    "bypass",
  );

/** All that a user could notice of a repository. It throws if that is damaged. */
export const gitState = (world) =>
  world.sh(`git fsck --no-dangling; git for-each-ref; git rev-parse --symbolic-full-name HEAD
    git ls-files -s; git status --short; git stash list`);

export const waitingKinds = (world) => world.waiting.map(({ kind, path }) => `${kind} ${path}`);
