// A change that takes ignored output with it.
import assert from "node:assert/strict";
import { AUTO, journey, numbered, sh } from "./support/neovim.js";

const INSTALL = "mkdir node_modules; echo pad > node_modules/pad.js; echo pad >> package.json";

for (const [layout, columns] of Object.entries({ inline: 80, diff: 130 })) {
  journey(`a manifest says what it needs, and lands with it: ${layout}`, async (world, start) => {
    world.commit({ ".gitignore": "node_modules/\n", "package.json": numbered(100) });
    world.configure(AUTO);
    const nvim = await start({ columns });
    await nvim.run([sh(INSTALL)]);
    await nvim.review("hunk 1/1");
    await nvim.sees(/M package.json +\+1 needs node_modules[^]*^needs node_modules[^]*101 pad/m);
    assert.ok(!world.exists("node_modules"));
    await nvim.keys("a");
    await nvim.lands("package.json", `${numbered(100)}pad\n`);
    await nvim.lands("node_modules/pad.js", "pad\n");
  });
}
