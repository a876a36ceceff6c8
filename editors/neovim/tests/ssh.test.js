// Turning an SSH server on and off.
import { knowStaging, STAGING } from "../../../tests/e2e/support/ssh-settings.js";
import { DONE, sh } from "../../../tests/e2e/support/world.js";
import { journey } from "./support/neovim.js";

journey(
  "a server is turned on among the permissions, and cards then warn",
  async (world, start) => {
    knowStaging(world);
    world.configure(STAGING);
    const nvim = await start({ columns: 160, lines: 40 });
    await nvim.command("Galley");
    await nvim.command("Galley permissions");
    await nvim.pick("ssh.staging");
    await nvim.pick("Commands can log in");
    await nvim.sees("ssh.staging is now on");
    world.model.script = [sh("true"), DONE];
    await nvim.command("Galley ask go");
    await nvim.sees(/It can log in to staging[^]*no\s+undo/);
  },
);
