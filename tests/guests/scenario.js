// Runs a test for each guest that scripts/test-guests was given, on each kind of draft.
import assert from "node:assert/strict";
import { test } from "node:test";
import { withMirror } from "../e2e/support/machines.js";
import { World } from "../e2e/support/world.js";
import { GuestModel } from "../model/guest-model.js";
import { GUESTS, KEY, setUpGuest } from "./guests.js";

const BACKENDS = { overlay: () => {}, mirror: withMirror };

function assertKeyWasAdded({ requests }) {
  for (const { headers } of requests) {
    const key = headers["x-api-key"] ?? headers["x-goog-api-key"] ?? headers.authorization;
    assert.equal(key.replace("Bearer ", ""), KEY);
  }
}

async function inNewWorld(name, backend, body) {
  const world = new World(await GuestModel.start());
  try {
    setUpGuest(world, name);
    BACKENDS[backend](world);
    await body(world, { name, backend, ...GUESTS[name] });
    assert.deepEqual(world.model.faults, []);
    assertKeyWasAdded(world.model);
    for (const check of world.checks) check();
  } finally {
    await world.dispose();
  }
}

export function guestScenario(title, body) {
  for (const name of process.env.GALLEY_GUESTS.split(" ")) {
    for (const backend of Object.keys(BACKENDS)) {
      test(`${name}, ${backend}: ${title}`, { timeout: 240_000 }, () =>
        inNewWorld(name, backend, body),
      );
    }
  }
}
