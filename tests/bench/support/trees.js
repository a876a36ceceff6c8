// Repositories of many files.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CHECKOUT } from "../../e2e/support/world.js";

/** What scripts/bench has downloaded. */
export const INPUTS = path.join(CHECKOUT, "build/bench");

const FILES_PER_FOLDER = 50;
const FOLDERS_PER_PACKAGE = 20;

const sourceOf = (id) =>
  Array.from({ length: 25 }, (_, at) => `export const value${at} = oldName(${id});\n`).join("");

/**
 * Commits files of about 1 KB, three folders deep. Their text repeats after `distinct` files,
 * which spares git most of its work.
 */
export function commitFiles(world, count, distinct = count) {
  for (let id = 0; id < count; id++) {
    const folder = Math.floor(id / FILES_PER_FOLDER);
    const name = `src/package${Math.floor(folder / FOLDERS_PER_PACKAGE)}/part${folder}/file${id}.js`;
    world.write(name, sourceOf(id % distinct));
  }
  world.commit({ ".gitignore": "node_modules/\n", "src/rare.js": "const needle = 1;\n" });
  // Otherwise the first flush that is measured would write all of this too.
  world.sh("sync --file-system .");
}

/** Copies a repository of real code into each of the folders. */
export function copyInput(world, name, folders) {
  const input = path.join(INPUTS, name);
  assert.ok(fs.existsSync(input), `${input} is missing. scripts/bench downloads it.`);
  for (const folder of folders) {
    execFileSync("cp", ["--archive", `${input}/.`, folder]);
    // The index has the inodes of the original, so git would read every file each time.
    world.sh("git update-index -q --refresh", { cwd: folder });
  }
  world.sh("sync --file-system .");
}

const shared = new Map();

/** Makes the world's project a repository that is built once. Nothing may land in it. */
export function useTree(world, count) {
  const isBuilt = shared.has(count);
  if (!isBuilt) shared.set(count, fs.mkdtempSync(path.join(os.tmpdir(), "galley-bench-")));
  world.project = fs.realpathSync(shared.get(count));
  if (!isBuilt) commitFiles(world, count, 100);
}

/** Several at a time, since each removal may wait for the disk. The folders stay. */
export function removeFiles(folder) {
  spawnSync("sh", ["-c", 'find "$0" -type f -print0 | xargs -0 -P 32 -n 500 rm -f', folder]);
}

export function removeTrees() {
  for (const folder of shared.values()) {
    removeFiles(folder);
    fs.rmSync(folder, { recursive: true });
  }
}
