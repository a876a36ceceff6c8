// The parser of the command line must not read its own syntax into the user's words.
import assert from "node:assert/strict";
import { DONE, scenario } from "../support/world.js";

scenario("a task keeps its brackets, commas and pluses", async (world) => {
  world.commit();
  world.model.script = [DONE];
  await world.galley("run", "[a] and [b]", "[c,d]", "[]", "++", "[[ee]]");
  assert.ok(world.lastRequest().includes("[a] and [b] [c,d] [] ++ [[ee]]"));
});

scenario("paths, folders, settings and commands keep their brackets", async (world) => {
  world.commit();
  const create = ["touch", "[id]", "id"];
  await world.galley("sandbox", "--draft", "--set", 'sandbox.hide=["~/x","~/y"]', "--", ...create);
  await world.galley("land", "[id]");
  assert.deepEqual([world.exists("[id]"), world.exists("id")], [true, false]);
  const missing = await world.attempt("sandbox", "--add-dir", "[a,b]", "--", "true");
  assert.match(missing.stderr, /\[a,b\]/);
  assert.equal((await world.galley("guest", "--", "echo", "[a,b]", "++")).stdout, "[a,b] ++\n");
});
