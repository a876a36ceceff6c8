// Installing the plugin, and its command, help and events.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { CHECKOUT, GALLEY, NVIM, PLUGIN, journey, scenario, write } from "./support/neovim.js";

const INSTALLS = {
  "a runtimepath line": (url) => `
    vim.system({ "git", "clone", "${url}", vim.env.HOME .. "/clone" }):wait()
    vim.opt.runtimepath:append("~/clone")`,
  "vim.pack": (url) => `vim.pack.add({ "${url}" }, { confirm = false })`,
};

// It came with Neovim 0.12.
if (execFileSync(NVIM, ["--version"]).includes("NVIM v0.11")) delete INSTALLS["vim.pack"];

for (const [way, install] of Object.entries(INSTALLS)) {
  scenario(`it installs from a git URL with ${way}`, async (world) => {
    world.sh(`cd '${CHECKOUT}'; cp -RP --parents doc lua plugin editors/neovim ~/w/app`);
    world.commit();
    world.write("~/init.lua", `${install(`file://${world.project}`)}\nrequire("galley").setup({})`);
    const probe = [
      "+help galley",
      "+echo getline(1) getcompletion('Galley rew', 'cmdline')",
      "+qa",
    ];
    const child = world.spawn(NVIM, ["--headless", "-u", world.path("~/init.lua"), ...probe]);
    const { stderr } = await world.finish(child);
    assert.match(stderr, /\*galley\.txt\*.* \['rewind'\]/);
    assert.doesNotMatch(stderr, /\bE\d+:/);
  });
}

journey("the program is found where the plugin's checkout has built it", async (world, start) => {
  fs.mkdirSync(world.path("~/clone/build"), { recursive: true });
  fs.symlinkSync(GALLEY, world.path("~/clone/build/galley"));
  const nvim = await start({ init: 'vim.g.galley = nil vim.opt.runtimepath:append("~/clone")' });
  assert.deepEqual(await nvim.run([write("f", "x\n")]), ["Created f."]);
});

journey("the program is found in ~/.local/bin, off the path", async (world, start) => {
  fs.mkdirSync(world.path("~/.local/bin"), { recursive: true });
  fs.symlinkSync(GALLEY, world.path("~/.local/bin/galley"));
  const nvim = await start({ init: "vim.g.galley = nil" });
  assert.deepEqual(await nvim.run([write("f", "x\n")]), ["Created f."]);
});

journey("start-up loads no module, and takes no global key", async (world, start) => {
  const nvim = await start();
  const modules = await nvim.lua("return vim.tbl_keys(package.loaded)");
  assert.deepEqual(
    modules.filter((name) => name.startsWith("galley")),
    [],
  );
  const globalKeys = "maplist()->filter('!v:val.buffer')->map('v:val.lhs')";
  const before = await nvim.eval(globalKeys);
  await nvim.keys(":nmap <lt>buffer> Q <lt>Plug>(galley-chat)<CR>Q");
  await nvim.run([write("f", "x\n")]);
  await nvim.review("Create f");
  assert.deepEqual(await nvim.eval(globalKeys), before);
});

journey("the command completes, and bad input is named", async (world, start) => {
  const nvim = await start();
  await nvim.run([write("my file", "x\n")]);
  const complete = (line) => nvim.eval(`getcompletion('Galley ${line}', 'cmdline')`);
  assert.deepEqual(await complete("ch"), ["changes", "chat", "check"]);
  assert.deepEqual(await complete("accept m"), ["my file"]);
  assert.deepEqual(await complete("permissions shell a"), ["ask", "auto"]);
  for (const [line, message] of Object.entries({
    "Galley nope": "There is no :Galley nope",
    "Galley stop it": "takes no argument",
    "%Galley undo": "takes no range",
    "Galley mode fast": "There is no mode fast",
    "Galley accept other": "No change to other is pending",
    "Galley answer": "No question is pending",
    "Galley fix": "No finding is under the cursor",
    "let g:galley = #{ widht: 1 } | Galley changes": "has no option widht",
  })) {
    await nvim.command(line);
    await nvim.sees(message);
  }
});

journey("events tell of a turn and a landing", async (world, start) => {
  const nvim = await start();
  await nvim.command("let g:seen = [] | au User Galley* call add(g:seen, expand('<amatch>'))");
  await nvim.run([write("f", "x\n")]);
  await nvim.command("Galley accept");
  await nvim.sees("Landed");
  const seen = (await nvim.eval("g:seen")).filter((name) => name !== "GalleyStatus");
  const order = ["Session", "TurnStart", "Changes", "TurnEnd", "Landed", "Changes"];
  assert.deepEqual(
    seen,
    order.map((name) => `Galley${name}`),
  );
});

journey("the help has its tags, and names every subcommand", async (world, start) => {
  world.write("doc/galley.txt", fs.readFileSync(`${PLUGIN}/doc/galley.txt`));
  const nvim = await start();
  await nvim.command("helptags doc");
  await nvim.lands("doc/tags", fs.readFileSync(`${PLUGIN}/doc/tags`));
  for (const name of await nvim.eval("getcompletion('Galley ', 'cmdline')")) {
    assert.ok(world.read("doc/tags").includes(`:Galley-${name}\t`), name);
  }
});

journey("the settings open in the user's window, and say what reads them", async (world, start) => {
  const nvim = await start({ files: ["left"], columns: 120, init: "vim.o.hidden = false" });
  await nvim.run([]);
  await nvim.keys(":rightbelow vsplit right<CR>iunsaved<Esc>");
  await nvim.command("Galley config");
  await nvim.has("[winnr(), expand('%:~')]", [2, "~/.config/galley/config.toml"]);
  await nvim.keys('i[sandbox]<CR>mode = "off"<Esc>:w<CR>');
  await nvim.sees("Only new sessions read this. :Galley new starts one.");
  assert.equal(await nvim.isBlocked(), false);
  await nvim.command("Galley new");
  await nvim.sees("NO SANDBOX");
});
