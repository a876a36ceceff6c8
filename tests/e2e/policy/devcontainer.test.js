// What is refused in a devcontainer.json, before any container engine is needed.
import assert from "node:assert/strict";
import { scenario } from "../support/world.js";

const FILE = ".devcontainer/devcontainer.json";

scenario("a devcontainer needs trust, and its build stays within the project", async (world) => {
  world.commit({ ".devcontainer/Dockerfile": "FROM scratch\n", "private/key": "key" });
  world.configure(`[sandbox]\nruntime = "container"\nhide = ["${world.path("private")}"]`);
  world.sh("ln -s ../.. .devcontainer/up");
  const refusal = async () => {
    const { status, stderr } = await world.attempt("sandbox", "--", "true");
    assert.notEqual(status, 0);
    return stderr;
  };
  const trusted = async (text) => {
    world.write(FILE, text);
    await world.galley("trust", "--yes");
    return refusal();
  };
  const build = (more) => JSON.stringify({ build: { dockerfile: "Dockerfile", ...more } });

  world.write(FILE, build());
  assert.match(await refusal(), /devcontainer.json is not trusted/);
  assert.match(await trusted(build({ context: "../.." })), /the context lies outside the project/);
  assert.match(await trusted(build({ context: "up" })), /the context lies outside the project/);
  assert.match(await trusted(build({ dockerfile: "up/x" })), /Dockerfile lies outside the project/);
  assert.match(await trusted(build({ context: ".." })), /private, which is hidden/);
  world.write(".devcontainer/Dockerfile", "FROM other\n");
  assert.match(await refusal(), /Dockerfile is not trusted/);

  const step = (line) => {
    world.write(".devcontainer/Dockerfile", `FROM scratch\r\n${line}\r\n`);
    return trusted(build());
  };
  const open = "run --mount=type=tmpfs,target=/a \\\r\n# a\r\n  --network=host true";
  assert.match(await step(open), /has RUN --network=host, and a build may reach only/);
  for (const line of [
    'RUN --mount=type=tmpfs,target="/a b" --network=host true',
    'RUN --"network"=host true',
    "RUN `\n  --network=host true",
  ]) {
    assert.match(await step(line), /has RUN --network=host/);
  }

  const commented = '\uFEFF// "a"\r\n{ /* , */ "image": "dir://x", "runArgs": ["a",], // b\r\n}';
  assert.match(await trusted(commented), /"dir:\/\/x" is not the name of an image/);
  assert.match(await trusted('{"image": "--privileged"}'), /not the name of an image/);
  assert.match(await trusted('{"dockerComposeFile": "a.yml"}'), /Docker Compose/);
  assert.match(await trusted('/*\n*/ {"image" 1}'), /line 2/);
});
