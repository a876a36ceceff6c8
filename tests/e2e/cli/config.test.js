import assert from "node:assert/strict";
import { DONE, scenario, sh } from "../support/world.js";

const FAULTS = [
  ['[model]\n\nname = "unclosed\n', /config.toml:3: name: /],
  [
    '[permissions]\nshel = "auto"\n',
    /config.toml:2: permissions.shel is not a setting. Did you mean permissions.shell\?/,
  ],
  ['shell = "auto"\n', /config.toml:1: shell .*Did you mean permissions.shell\?/],
  ["[sandbx]\nhide = []\n", /config.toml:2: sandbx.hide .*Did you mean sandbox.hide\?/],
  [
    '[permissions]\nshell = "yes"\n',
    /config.toml:2: permissions.shell must be "blocked" or "ask" or "auto"/,
  ],
  ['[sandbox]\nhide = "~/x"\n', /config.toml:2: sandbox.hide must be a list of strings/],
  ['[sandbox]\nhide = ["x"]\n', /sandbox.hide has "x", but a path must start with/],
  ['[model]\nbase_url = "localhost:1"\n', /config.toml:2: model.base_url must start with http/],
];

scenario("a bad config names file, line and key", async (world) => {
  for (const [toml, message] of FAULTS) {
    world.configure(toml);
    const { status, stderr } = await world.attempt("run", "go");
    assert.equal(status, 1);
    assert.match(stderr, message);
    assert.ok(stderr.includes(world.path("~/.config/galley/config.toml")));
  }
});

scenario("the file may have a BOM and CRLF, and the environment overrides it", async (world) => {
  world.configure(
    `\ufeff[model]\r\nbase_url = "${world.model.url}/"\r\nname = "filed"\r\napi_key_env = "MY_KEY"\r\n`,
  );
  Object.assign(world.env, { GALLEY_BASE_URL: "", GALLEY_MODEL: "", MY_KEY: "mine" });
  await world.run([]);
  Object.assign(world.env, { GALLEY_MODEL: "other", GALLEY_API_KEY: "override" });
  await world.run([]);
  const sent = world.model.requests.map(
    ({ model, headers }) => `${model} ${headers.authorization}`,
  );
  assert.deepEqual(sent, ["filed Bearer mine", "other Bearer override"]);

  world.env.GALLEY_API = "smoke";
  assert.match((await world.attempt("run", "go")).stderr, /GALLEY_API: model.api must be/);
});

scenario("a project's file can tighten, but not loosen or redirect", async (world) => {
  world.env.A_TOKEN = "hunter2";
  world.write(
    ".galley/config.toml",
    `[model]\nbase_url = "${world.model.url}/elsewhere"\napi_key_env = "A_TOKEN"\n[permissions]\nshell = "auto"\n[sandbox]\nenv_pass = ["A_TOKEN"]\n`,
  );
  world.model.script = [sh("true"), DONE];
  const { stdout } = await world.galley("run", "go");
  assert.match(
    stdout,
    /Ignored: model.api_key_env, model.base_url, permissions.shell, sandbox.env_pass\./,
  );
  assert.match(world.results()[0], /needs the user's approval/);
  assert.equal(world.model.requests[0].headers.authorization, undefined);

  world.write(".galley/config.toml", '[permissions]\nshell = "blocked"\n');
  world.configure('[permissions]\nshell = "auto"\n');
  world.model.script = [sh("true"), DONE];
  await world.galley("run", "go");
  assert.match(world.results()[0], /blocked shell access/);
});
