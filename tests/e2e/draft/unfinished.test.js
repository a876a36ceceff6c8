// A decision in the middle of a command makes the draft list what that has written so far.
import assert from "node:assert/strict";
import { during, gate, openGate, openWith, waitForOutput } from "../support/gates.js";
import { scenario, sh, write } from "../support/world.js";

scenario(
  "an editor cannot accept a file that a running command has half written",
  async (world) => {
    const adapter = await openWith(world, { a: "old\n" });
    const command = `echo half > a; ${gate()}; echo rest >> a`;
    const turn = adapter.run([write("one", "1\n"), write("two", "2\n"), sh(command)]);
    await waitForOutput(adapter, "at gate");
    await adapter.decide("one", "accept");
    await adapter.refresh();
    const answer = await adapter.decide("a", "accept");
    assert.equal(world.read("a"), "old\n");
    assert.match(JSON.stringify(answer), /a running command has changed it/);
    await adapter.decide("two", "accept");
    assert.equal(world.read("two"), "2\n");
    openGate(world);
    await turn;

    await during(adapter, gate("later"), () => adapter.decide("a", "accept"), "later");
    assert.equal(world.read("a"), "half\nrest\n");
  },
);
