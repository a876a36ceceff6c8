// The health check, and what the chat says on a weaker machine.
import * as machines from "../../../tests/e2e/support/machines.js";
import { journey, write, writeScript } from "./support/neovim.js";

const TALL = { columns: 140, lines: 60 };

journey("the health check shows what the doctor finds, with each fix", async (world, start) => {
  world.configure('[sandbox]\nmode = "off"\n');
  const nvim = await start(TALL);
  await nvim.command("checkhealth galley");
  await nvim.sees(/OK galley [\d.]+, at \/[^]*OK model: scripted/);
  await nvim.sees(/WARNING sandbox: none[^]*ADVICE:\s+- Remove the setting from/);
});

journey("a check that fails is not taken for a doctor that breaks off", async (world, start) => {
  world.configure("[nonsense\n");
  const nvim = await start(TALL);
  await nvim.command("checkhealth galley");
  await nvim.sees(/ERROR config: [^]*OK ripgrep(?![^]*did not finish)/);
});

const CHECK = JSON.stringify({ check: "config", status: "ok", found: "fine", limits: [], fix: "" });

for (const [ending, advice] of Object.entries({
  "echo broken >&2; exit 1": "It ended with status 1. broken",
  "kill -KILL $$": "It ended with signal 9.",
})) {
  journey(`the health check keeps what came before \`${ending}\``, async (world, start) => {
    const doctor = `echo '${CHECK}'; printf '{"check'; ${ending}`;
    writeScript(world, "~/galley", `[ "$1" = --version ] || { ${doctor}; }`);
    const nvim = await start({ ...TALL, init: 'vim.g.galley = { program = "~/galley" }' });
    await nvim.command("checkhealth galley");
    await nvim.sees(/OK config: fine[^]*ERROR galley doctor did not finish/);
    await nvim.sees(advice);
  });
}

journey("without user namespaces, the chat and the health check say so", async (world, start) => {
  machines.withoutUserNamespaces(world);
  const nvim = await start(TALL);
  await nvim.run([write("f", "x\n")]);
  await nvim.sees("sandboxed · mirror");
  await nvim.reads("The sandbox is Landlock");
  await nvim.command("checkhealth galley");
  await nvim.sees(/WARNING sandbox: landlock[^]*at another path[^]*ADVICE/);
});

journey("an empty chat promises only what holds", async (world, start) => {
  const nvim = await start();
  await nvim.command("Galley");
  await nvim.reads(/^Nothing reaches your files/);
  await nvim.command("Galley mode bypass");
  await nvim.reads(/^Changes land at once/);
  await nvim.command("Galley mode ask");
  await nvim.reads(/^Nothing reaches your files/);
  await nvim.command("Galley permissions filesystem auto");
  await nvim.reads(/^Changes land at once/);
});

journey("with no sandbox, the chat says so before the first prompt", async (world, start) => {
  machines.withoutAnySandbox(world);
  const nvim = await start();
  await nvim.command("Galley");
  await nvim.sees(/NO SANDBOX.*\n.*There is no sandbox/);
});

journey("a large mirror's copying is announced", async (world, start) => {
  machines.withMirror(world);
  world.sh("mkdir many; cd many; seq 2000 | xargs touch; yes | head -c 2M >big");
  const nvim = await start();
  await nvim.run([write("f", "x\n")]);
  await nvim.reads(/Copying \d+ files/);
});
