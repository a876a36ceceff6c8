import assert from "node:assert/strict";
import path from "node:path";
import { GALLEY, scenario } from "../support/world.js";

scenario("the sandbox library's example sorts its file, and cannot see /home", async (world) => {
  const example = path.join(path.dirname(GALLEY), "galley_box_example");
  const { status, stdout, stderr } = await world.finish(world.spawn(example, []));
  assert.equal(status, 0, stderr);
  assert.match(stdout, /^status 2: ls: .*\/home.*No such file or directory\napple\npear\n$/);
});
