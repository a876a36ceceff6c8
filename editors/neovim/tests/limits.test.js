// The limits of commands, and what they use.
import { sh } from "../../../tests/e2e/support/world.js";
import { journey } from "./support/neovim.js";

const holding = (size) => `python3 -c 'import time; held = b"x" * (${size} << 20); time.sleep(60)'`;

journey("the chat's bar shows the limits and the use, and a stop is told", async (world, start) => {
  world.configure(
    '[permissions]\nshell = "auto"\n[sandbox]\nmemory_mb = 100\nprocesses = 50\ndisk_mb = 2048\n',
  );
  const nvim = await start({ columns: 160 });
  await nvim.run([sh(holding(40), { background: true })]);
  await nvim.sees(/mem 4\dM\/100M proc [1-3]\/50 disk 0M\/2.0G/);
  await nvim.run([sh(holding(80))]);
  await nvim.reads(/Stopped `python3[^]*100 MiB of memory[^]*sandbox\.memory_mb/);
  await nvim.lua("vim.api.nvim_win_set_width(vim.fn.bufwinid('galley://chat'), 45)");
  await nvim.sees(/overlay +mem 4\dM\/100M *$/m);
});
