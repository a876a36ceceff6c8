// Puts an archive into a store of images that all tests can read. Usage: import-image.js TAR STORE
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { DEBIAN_IMAGE, engine, withPodman } from "../e2e/support/runtimes.js";

const [archive, store] = process.argv.slice(2);
const top = fs.mkdtempSync(`${os.tmpdir()}/galley-image-`);
const world = { top, env: { PATH: process.env.PATH, HOME: top }, cleanups: [] };
withPodman(world, { store });
try {
  engine(world, "import", "--quiet", "--change=ENV=PATH=/usr/bin:/bin", archive, DEBIAN_IMAGE);
} finally {
  for (const cleanup of world.cleanups) cleanup();
  execFileSync("chmod", ["-R", "u+rwX", top]);
  fs.rmSync(top, { recursive: true });
}
