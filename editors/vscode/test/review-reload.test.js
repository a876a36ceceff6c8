// An edited proposal, across a save of the user's own file and a reload of the window.
import { edit, numbered, until } from "../../../tests/e2e/support/world.js";
import { selectLine } from "./support/proposal.js";
import { scenario } from "./support/rig.js";
import { becomes } from "./support/window.js";

const BACKUPS = "~/.vscode/data/User/Backups";

scenario(
  "an edited proposal merges with a saved line, after a reload too",
  async (window, world) => {
    const text = numbered(400);
    world.write("far.txt", text);
    await window.run([edit("far.txt", "line 2\n", "agent\n")]);
    await window.openChange("far.txt");
    await selectLine(window, "agent");
    await window.page.keyboard.type("edited");
    await window.openFile("far.txt");
    await window.page.keyboard.press("Control+End");
    await window.page.keyboard.type("saved");
    await window.page.keyboard.press("Control+s");
    await becomes(() => world.read("far.txt"), `${text}saved`);

    // The reload restores each backup, so the saved file's has to be gone.
    const isBackedUp = (line) => world.sh(`grep -rlx '${line}' ${BACKUPS} || true`) !== "";
    await until(() => isBackedUp("edited") && !isBackedUp("line 2"));
    await window.visit({ folder: world.project });
    await window.page.locator(".tab.dirty").first().waitFor();
    await window.openChange("far.txt");
    await window.lens("Reject", "Accept with Your Edits");
    await becomes(() => world.read("far.txt"), `${text.replace("line 2\n", "edited\n")}saved`);
    await becomes(() => window.page.locator(".tab", { hasText: "(Galley)" }).count(), 0);
  },
);
