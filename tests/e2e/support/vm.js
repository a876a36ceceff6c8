// The VM runtime, on a system that scripts/test-runtimes has built.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const SYSTEM =
  process.env.GALLEY_TEST_VM_SYSTEM ?? fileURLToPath(new URL("../../../build/vm", import.meta.url));
export const VM_FOLDER = "~/.local/state/galley/vm";

/** Gives a world the system that `galley build-vm` would. */
export function installVmSystem(world) {
  fs.mkdirSync(world.path(VM_FOLDER), { recursive: true, mode: 0o700 });
  for (const name of ["kernel", "initramfs", "root.squashfs"]) {
    const [from, to] = [path.join(SYSTEM, name), world.path(`${VM_FOLDER}/${name}`)];
    try {
      fs.linkSync(from, to);
    } catch {
      fs.copyFileSync(from, to);
    }
  }
}
