// Files that Neovim has open in an encoding such as Latin-1.
import assert from "node:assert/strict";
import { held } from "../../../tests/e2e/support/replies.js";
import { DONE, edit, journey, numbered, read } from "./support/neovim.js";

const latin1 = (text) => Buffer.from(text, "latin1");
const MENU = `café\nnext\n${numbered(20)}`;

journey("a file is written in its buffer's encoding, through a link too", async (world, start) => {
  world.write("f", latin1(MENU));
  world.sh("ln -s f link");
  const nvim = await start();
  await nvim.command("edit ++enc=cp1252 link");
  await nvim.run([edit("f", "next", "thé, 5 €")]);
  await nvim.command("Galley accept");
  await nvim.lands("f", latin1(MENU.replace("next", "thé, 5 \x80")));
  await nvim.has("getline(2)", "thé, 5 €");
});

journey("the encoding is told while Neovim waits for a key", async (world, start) => {
  world.write("f", latin1(MENU));
  const nvim = await start({ files: ["f"] });
  const reply = held(edit("f", "next", "thé"));
  await nvim.turn([reply, DONE], async () => {
    await nvim.command("Galley ask go");
    await nvim.until(() => world.model.requests.length > 0);
    await nvim.command('echo "a\\nb"');
    await nvim.until(() => nvim.isBlocked());
    reply.release();
    await nvim.until(() => world.model.script.length === 0);
    await nvim.keys("<CR>");
  });
  await nvim.command("Galley accept");
  await nvim.lands("f", latin1(MENU.replace("next", "thé")));
});

journey("unsaved Latin-1 takes an edit next to é, and its undo", async (world, start) => {
  world.write("f", latin1(MENU));
  const nvim = await start({ files: ["f"] });
  await nvim.keys("Godéjà<Esc>");
  const [seen] = await nvim.run([read("f"), edit("f", "next", "thé")]);
  assert.match(seen, /^1\tcafé\n[^]*\tdéjà\n$/);
  await nvim.command("Galley accept");
  await nvim.has("getline(2)", "thé");
  assert.deepEqual(world.read("f", null), latin1(MENU));
  await nvim.command("silent write");
  await nvim.lands("f", latin1(`${MENU.replace("next", "thé")}déjà\n`));
  await nvim.command("Galley undo");
  await nvim.lands("f", latin1(`${MENU}déjà\n`));
});
