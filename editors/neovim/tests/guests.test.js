// Another agent in the draft.
import assert from "node:assert/strict";
import { guestSettings, script } from "../../../tests/e2e/support/fake-guest.js";
import { journey, numbered } from "./support/neovim.js";

const TEXT = numbered(30);

journey("a guest is picked, asks, and hears the note on a rejected hunk", async (world, start) => {
  world.commit({ f: TEXT });
  world.configure(`${guestSettings("fake")}title = "Fake Agent"\n`);
  const nvim = await start({ columns: 140, lines: 40 });
  await nvim.command("Galley");
  await nvim.command("Galley model");
  await nvim.pick("Fake Agent");
  await nvim.sees(/ask +Fake Agent/);
  await nvim.has("getcompletion('Galley agent mode ', 'cmdline')", ["careful", "bold"]);
  await nvim.command("Galley agent");
  await nvim.pick("effort");
  await nvim.pick("high");
  await nvim.sees("effort is now high");

  const entries = [{ content: "Tidy f", priority: "high", status: "in_progress" }];
  const edit = { sh: "sed -i 's/^line 2$/two/; /^line 20$/d' f", ask: true };
  await nvim.command(`Galley ask ${script({ update: { sessionUpdate: "plan", entries } }, edit)}`);
  await nvim.answer("<Tab> goes to the question", "<CR>");
  await nvim.has("g:turns", 1);
  assert.equal(world.read("f"), TEXT);

  await nvim.review("hunk 1/2");
  await nvim.keys("]cxkeep 20<CR>");
  await nvim.sees("hunk 1/1");
  await nvim.keys("a");
  await nvim.lands("f", TEXT.replace("line 2\n", "two\n"));
  await nvim.reads(/Heard: [^]*-line 20[^]*keep 20/);
  assert.equal(world.model.requests.length, 0);
});

journey("a guest that needs a login gets a terminal", async (world, start) => {
  const settings = guestSettings("fake", { flags: ["--start=login"] });
  world.configure(`${settings}terminal_command = ["/bin/echo", "Its own login"]\n`);
  const nvim = await start({ columns: 140 });
  await nvim.command("Galley model agent:fake");
  await nvim.sees("model is now agent:fake");
  await nvim.command("Galley ask hello");
  await nvim.reads(":Galley login opens a terminal");
  await nvim.command("Galley login");
  await nvim.sees(/Its own login[^]*Process exited 0/);
});
