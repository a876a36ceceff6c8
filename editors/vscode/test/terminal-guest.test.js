// Reviewing a guest that runs in a terminal of its own.
import { ShellGuest } from "../../../tests/e2e/support/shell-guest.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

scenario("a running guest's changes are reviewed from the history", async (window, world) => {
  world.write("guest.txt", "old\n");
  const guest = await ShellGuest.start(world);
  await window.command("Galley: Session History");
  await window.pick("bash --norc");
  await window.says("bash runs in a terminal");
  await guest.run("echo new > guest.txt");
  await window.openChange("guest.txt");
  await window.lens("1 of 1", "Accept");
  await becomes(() => world.read("guest.txt"), "new\n");
  await becomes(() => window.rowLabels(), []);

  await guest.run("echo unwanted > guest.txt");
  await window.rowAction("guest.txt", "Reject");
  await guest.sees("cat guest.txt", "new\n");
  await guest.exit();
});
