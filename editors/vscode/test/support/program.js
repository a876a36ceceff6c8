// Puts a script in place of the program that came in the package.
import fs from "node:fs";
import { until } from "../../../../tests/e2e/support/world.js";

async function restart(window) {
  const old = window.server.galleyProcesses();
  await window.command("Galley: Restart");
  await until(() => !window.server.galleyProcesses().some((pid) => old.includes(pid)));
}

/** Runs `body` with `script` as the program. The script finds the real one at `~/galley`. */
export async function withProgram(window, script, body) {
  const bundled = window.server.bundledProgram;
  const real = window.world.path("~/galley");
  fs.renameSync(bundled, real);
  try {
    fs.writeFileSync(bundled, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    await restart(window);
    await body();
  } finally {
    fs.renameSync(real, bundled);
    await restart(window);
    await window.place.getByText(/^sandbox · overlay$/).waitFor();
  }
}

/** A script that runs galley on one of the machines of tests/e2e/support/machines.js. */
export function scriptFor(machine) {
  const world = { launcher: [] };
  machine(world);
  const words = world.launcher.map((word) => `'${word.replaceAll("'", "'\\''")}'`);
  return `exec ${words.join(" ")} ~/galley "$@"`;
}
