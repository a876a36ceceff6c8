// An instance's repository at its base commit, and the patch of what has changed in it.
import { isUtf8 } from "node:buffer";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { writeFiles } from "../galley.js";

const FETCH_LIMIT_MS = 15 * 60 * 1000;
/** The patch must be between the bytes of the commit and those on the disk. */
const NO_CONVERSION = "* -text -filter -ident -working-tree-encoding\n";
/** The user's settings could change the form of a diff, or leave files out of it. */
const NO_SETTINGS = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
};

function git(cwd, args, options = { env: NO_SETTINGS }) {
  const { status, stdout, stderr, error } = spawnSync("git", args, {
    cwd,
    maxBuffer: Infinity,
    ...options,
  });
  if (status !== 0) throw new Error(`git failed: ${error?.message ?? stderr.toString().trim()}`);
  return stdout;
}

function sourceOf(repo, clones) {
  if (!clones) return `https://github.com/${repo}.git`;
  const names = [repo.replace("/", "__"), repo, path.basename(repo)];
  const isClone = (folder) =>
    [".git", "HEAD"].some((name) => fs.existsSync(path.join(folder, name)));
  const found = names
    .flatMap((name) => [name, `${name}.git`])
    .map((name) => path.resolve(clones, name))
    .find(isClone);
  if (!found) throw new Error(`${clones} has no clone named ${names.join(" or ")}.`);
  return found;
}

export class Checkout {
  /** Fetches the one commit, so that no later one, no tag and no remote is there to find. */
  constructor(top, { repo, base_commit: commit }, clones) {
    this.commit = commit;
    this.folder = path.join(top, "work", path.basename(repo));
    // The agent can commit, reset or break its own repository, so the patch is made in this one.
    this.base = path.join(top, "base.git");
    const fetch = ["fetch", "-q", "--depth=1", "--no-tags", "--no-write-fetch-head"];
    git(top, ["init", "-q", "--bare", this.base]);
    git(top, ["--git-dir", this.base, ...fetch, sourceOf(repo, clones), commit], {
      env: { ...process.env, GIT_TERMINAL_PROMPT: "0" },
      timeout: FETCH_LIMIT_MS,
    });
    git(top, ["init", "-q", this.folder]);
    writeFiles(this.base, { "info/attributes": NO_CONVERSION });
    writeFiles(this.folder, { ".git/info/attributes": NO_CONVERSION });
    git(this.folder, [...fetch, this.base, commit]);
    git(this.folder, ["checkout", "-q", "-b", "main", commit]);
  }

  /** Has all that differs from the base commit, but for new files that git ignores. */
  patch() {
    const inBase = (...args) =>
      git(this.folder, ["--git-dir", this.base, "--work-tree", this.folder, ...args]);
    inBase("read-tree", this.commit);
    inBase("add", "--all");
    const diff = () => inBase("diff", "--cached", "--binary", "--no-renames", this.commit);
    const patch = diff();
    if (isUtf8(patch)) return patch.toString();
    // JSON cannot hold text in another encoding, but it can hold git's form for binary files.
    writeFiles(this.base, { "info/attributes": `${NO_CONVERSION}* -diff\n` });
    return diff().toString();
  }
}
