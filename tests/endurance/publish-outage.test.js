// This takes over five minutes, so no suite runs it: node --test tests/endurance/*.test.js
import assert from "node:assert/strict";
import { test } from "node:test";
import { GitHub } from "../e2e/support/github.js";
import { World, write } from "../e2e/support/world.js";
import { ScriptedModel } from "../model/server.js";

test("watching gives up after a long outage, and can go on later", async (context) => {
  const world = new World(await ScriptedModel.start());
  context.after(() => world.dispose());
  const github = await GitHub.start(world, { old: "0\n" });
  await world.run([write("one", "1\n")], "--mode", "bypass");
  github.checkRuns = [{ name: "build", status: "completed", conclusion: "success" }];
  github.fault = (route) =>
    route.endsWith("check-runs") ? [502, { message: "Bad Gateway" }] : undefined;
  const { status, stderr } = await world.attempt("publish", "--watch");
  assert.equal(status, 1);
  assert.match(stderr, /Gave up after 5 minutes.*Bad Gateway/s);

  github.fault = () => {};
  assert.match((await world.galley("publish", "--watch")).stdout, /1 check passed/);
  assert.equal(github.pulls.length, 1);
});
