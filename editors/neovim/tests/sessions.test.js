// Sessions, folders, and a server that is missing or dies.
import assert from "node:assert/strict";
import fs from "node:fs";
import { held } from "../../../tests/e2e/support/replies.js";
import { DONE, GALLEY, call, journey, read, sh, write, writeScript } from "./support/neovim.js";

const LANGUAGE_SERVER = `
  local root, file = ...
  vim.lsp.start({ name = "test", root_dir = root, cmd = function(client)
    local at = { line = 0, character = 0 }
    local problem = { range = { start = at, ["end"] = at }, message = "unused name", severity = 2 }
    return {
      request = function(_, _, reply) reply(nil, { capabilities = {} }) return true, 1 end,
      notify = function()
        local params = { uri = vim.uri_from_fname(file), diagnostics = { problem } }
        client.notification("textDocument/publishDiagnostics", params)
        return true
      end,
      is_closing = function() return false end,
      terminate = function() end,
    }
  end })`;

journey(
  "a language server's folder is added and removed, and its problems read",
  async (world, start) => {
    const file = world.path("~/w/lib/a");
    world.write(file, "old\n");
    const nvim = await start({ files: [file], columns: 110 });
    await nvim.lua(LANGUAGE_SERVER, world.path("~/w/lib"), file);
    assert.match((await nvim.run([read(file)]))[0], /outside/);
    await nvim.command("Galley add");
    await nvim.pick("~/w/lib");
    await nvim.sees("app +1 · sandboxed");
    const [problems] = await nvim.run([
      call("editor_diagnostics", {}),
      read(file),
      write(file, "new\n"),
    ]);
    assert.match(problems, /saved file[^]*unused name/);
    await nvim.command("Galley remove ~/w/lib");
    await nvim.sees("app · sandboxed");
    assert.match((await nvim.run([read(file)]))[0], /outside/);
    await nvim.review(/outside the folders[^]*hunk 1\/1/);
    await nvim.confirm("A");
    await nvim.lands(file, "new\n");
  },
);

journey("the agent follows :cd, and never into the home folder", async (world, start) => {
  world.write("~/w/lib/a", "in lib\n");
  const nvim = await start({ columns: 250 });
  await nvim.run([]);
  await nvim.command("Galley add ~");
  await nvim.sees(/it is your home folder or holds it\. *$/m);
  await nvim.command("cd ../lib");
  await nvim.sees("lib · sandboxed");
  assert.deepEqual(await nvim.run([read("a")]), ["1\tin lib\n"]);
  await nvim.command("cd ~");
  await nvim.sees("The session stays in ~/w/lib.");
  await nvim.command("cd w/app");
  assert.match((await nvim.run([read("../lib/a")]))[0], /outside/);
});

journey("in the home folder it explains, and offers a scratch folder", async (world, start) => {
  const nvim = await start({ cwd: world.home });
  await nvim.command("Galley ask go");
  await nvim.answer(/home folder[^]*new scratch folder/, "<CR>");
  await nvim.sees("scratch · sandboxed");
  await nvim.turn([write("f", "x\n"), DONE], () => nvim.keys(":Galley<CR><CR>"));
  await nvim.command("Galley accept");
  const [folder] = fs.readdirSync(world.path("~/agent-workspace"));
  await nvim.lands(`~/agent-workspace/${folder}/f`, "x\n");
});

journey("a missing server gives one message, and the prompt is kept", async (world, start) => {
  const nvim = await start({ init: 'vim.g.galley = { program = "/no/galley" }' });
  await nvim.command("Galley ask precious words");
  await nvim.sees("Cannot run /no/galley");
  assert.equal(
    (await nvim.messages()).trim(),
    "Galley: Cannot run /no/galley. See :help galley-install.",
  );
  await nvim.lua("vim.g.galley = { program = ... }", GALLEY);
  await nvim.turn([DONE], () => nvim.keys(":Galley<CR><CR>"));
  assert.match(world.lastMessage(), /precious words$/);
});

journey("a server that fails at once is not started again and again", async (world, start) => {
  writeScript(world, "~/broken", "echo started >> ~/starts; exit 3");
  const nvim = await start({ init: 'vim.g.galley = { program = "~/broken" }' });
  await nvim.command("Galley");
  await nvim.sees("stopped with status 3. See :checkhealth galley.");
  assert.equal((await nvim.messages()).match(/Galley/g).length, 1);
  assert.equal(world.read("~/starts"), "started\n");
});

journey("after a crash the session resumes, with its draft", async (world, start) => {
  const nvim = await start();
  world.model.script = [write("f", "x\n"), sh("ls")];
  await nvim.command("Galley ask remember me");
  await nvim.sees("Run this command?");
  await nvim.review("Create f");
  process.kill(Number((await nvim.servers())[0]), "SIGKILL");
  await nvim.sees("stopped with signal 9. Resuming");
  await nvim.has("bufexists('galley://question')", 0);
  assert.equal((await nvim.messages()).match(/Galley/g).length, 1);
  await nvim.command("Galley accept f");
  await nvim.lands("f", "x\n");
  await nvim.run([]);
  assert.match(world.lastRequest(), /remember me/);
  await nvim.reads(/^> remember me\n\n✓ Write f[^]*> go\n\nDone.$/);
});

journey("a session that was never stored is started again after a crash", async (world, start) => {
  const nvim = await start();
  await nvim.command("Galley");
  await nvim.sees("sandboxed");
  process.kill(Number((await nvim.servers())[0]), "SIGKILL");
  await nvim.sees("stopped with signal 9");
  assert.deepEqual(await nvim.run([write("f", "x\n")]), ["Created f."]);
});

journey(
  "sessions come back, and are renamed, rewound, exported and deleted",
  async (world, start) => {
    const first = await start();
    await first.run([write("f", "x\n")]);
    await first.run([write("g", "y\n")]);
    await first.turn([], () => first.command("Galley rename Two files"));
    await first.kill();

    const nvim = await start();
    await nvim.command("Galley");
    await nvim.sees(/Write g[^]*2 changes/);
    await nvim.command("Galley new");
    await nvim.sees("Nothing reaches your files");
    await nvim.command("Galley sessions");
    await nvim.pick("Two files, 2 changes");
    await nvim.sees("Write g");
    await nvim.command("Galley rewind");
    await nvim.pick("go(?![^]*\\d: go)");
    await nvim.answer("Keep it all", "<CR>");
    await nvim.sees("ask · 1 change");
    await nvim.reads(/^> go\n\n✓ Write f(?![^]*Write g)/);
    await nvim.command("Galley export");
    await nvim.reads(/\.md/);
    await nvim.command("Galley delete");
    await nvim.pick("Two files");
    await nvim.sees("Delete it");
    await nvim.keys("y<CR>");
    await nvim.sees("Deleted the session");
    assert.deepEqual(await world.sessions(), []);
  },
);

journey("a side chat works during a turn, and a fork goes its own way", async (world, start) => {
  const nvim = await start();
  const main = held({ text: "Main answer." });
  world.model.script = [write("f", "x\n"), main, read("f"), { text: "Side answer." }];
  await nvim.command("Galley ask go");
  await nvim.until(() => world.model.requests.length === 2);
  await nvim.command("Galley side");
  await nvim.sees("side chat in app");
  await nvim.keys("what is f?<CR>");
  await nvim.has("g:turns", 1);
  await nvim.reads("Side answer.");
  main.release();
  await nvim.command("Galley side");
  await nvim.reads(/^(?![^]*Side answer)[^]*Main answer/);
  await nvim.has("g:turns", 2);
  await nvim.command("Galley fork");
  await nvim.run([]);
  assert.match(world.lastRequest(), /Main answer/);
  assert.equal((await world.sessions()).length, 3);
  await nvim.command("Galley delete");
  await nvim.pick("\\(now\\)");
  await nvim.sees("The pending changes stay with its fork or parent");
  await nvim.keys("<Esc>");
});

journey("a rewind to the start leaves only its own notice", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("f", "x\n")]);
  await nvim.command("Galley rewind 1");
  await nvim.answer("Rewind to before turn 1", "<CR>");
  await nvim.reads(/^Rewound to before turn 1.*$/);
});
