// The mark on a file that runs by itself once it has landed.
import { journey, write } from "./support/neovim.js";

journey("the list and the diff say that a file runs by itself", async (world, start) => {
  const nvim = await start();
  await nvim.run([write(".envrc", "export A=1\n"), write("plain", "x\n")]);
  await nvim.review("Create .envrc");
  await nvim.sees(/A \.envrc +\+1 runs by itself in your shell[^]*A plain +\+1 *\n/);
  await nvim.sees(/^runs by itself in your shell/m);
  await nvim.confirm("A");
  await nvim.lands(".envrc", "export A=1\n");
});
