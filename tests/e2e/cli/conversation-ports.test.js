// A dev server in a conversation.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { online } from "../support/network.js";
import { IDLE, Tmux } from "../support/tmux.js";
import { DONE, processesWith, sh, until, write } from "../support/world.js";

online(
  "a dev server is offered, serves the draft, and ends with the conversation",
  async (world) => {
    const marker = randomUUID();
    const browse = async () => (await fetch("http://localhost:3000/page")).text();
    world.commit({ page: "old\n" });
    const server = `python3 -X ${marker} -m http.server 3000 --bind 127.0.0.1`;
    world.model.script = [sh(server, { background: true }), DONE];
    const tmux = await Tmux.converse(world, "galley --mode draft");
    await tmux.send("serve it");
    await tmux.expect("Port 3000 is open in the sandbox", "Ctrl-O", "1 in the background", IDLE);
    await assert.rejects(browse(), "nothing is forwarded unasked");
    await tmux.press("C-o");
    await tmux.expect("is at http://localhost:3000");
    assert.equal(await browse(), "old\n");

    world.model.script = [sh("echo new >page"), write("other", ""), { text: "Changed." }];
    await tmux.send("change it");
    await tmux.expect("Changed.", IDLE);
    assert.deepEqual([await browse(), world.read("page")], ["new\n", "old\n"]);
    await tmux.leave();
    await until(() => processesWith(marker).length === 0);
  },
);
