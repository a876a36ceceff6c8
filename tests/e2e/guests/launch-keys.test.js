import assert from "node:assert/strict";
import { scenario } from "../support/world.js";
import { asGuest, homeOf, install, provider, startGuest } from "./launch-support.js";

const KEY = "made-up-key-0123456789";
const ask = (path, options = "") =>
  `curl -sN --path-as-is -H "Authorization: Bearer $ANTHROPIC_AUTH_TOKEN" ${options} "$ANTHROPIC_BASE_URL${path}"`;
const STATUS = "-o /dev/null -w '%{http_code} '";

async function withClaude(world, answer) {
  install(world, "claude");
  const server = await provider(world, answer);
  Object.assign(world.env, { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: `${server.url}/base/` });
  return server;
}

scenario("the key is added outside the sandbox, and the answer streams", async (world) => {
  let finish;
  const server = await withClaude(world, (request, response) => {
    response.write("first\n");
    finish = () => response.end("last\n");
  });
  world.env.ANTHROPIC_CUSTOM_HEADERS = "X-Team: blue";
  const send = ask("/v1/messages?beta=true", "-H 'X-Own: 1' --data-binary @-");
  const guest = startGuest(world, "claude", `env; head -c 2000000 /dev/zero | ${send}`);
  await guest.printed("first\n");
  finish();
  await guest.printed("last\n");
  assert.doesNotMatch(guest.output(), new RegExp(`${KEY}|X-Team`));
  const [{ url, headers, body }] = server.requests;
  assert.deepEqual(
    [url, headers["x-api-key"], headers.authorization, headers["x-own"], headers["x-team"]],
    ["/base/v1/messages?beta=true", KEY, undefined, "1", "blue"],
  );
  assert.equal(body.length, 2_000_000);
});

scenario("the proxy needs its token, and keeps to the base URL", async (world) => {
  const elsewhere = await provider(world);
  const server = await withClaude(world, (request, response) => {
    if (request.url === "/base/moved") response.writeHead(307, { location: elsewhere.url }).end();
    else if (request.url === "/base/cut") response.write("half", () => response.destroy());
    else response.writeHead(429, { "retry-after": "7" }).end(`no more for ${KEY}`);
  });
  const refused = [
    `curl -s ${STATUS} -H 'x-api-key: guess' -d x "$ANTHROPIC_BASE_URL/v1"`,
    ask("/../admin", STATUS),
    ask("/%2e%2E/admin", STATUS),
    ask("/v1", `${STATUS} -X TRACE`),
    ask("/moved", `${STATUS} -L`),
    `${ask("/cut")}; echo " $?"`,
    ask("/busy", "-i"),
  ];
  const { stdout } = await asGuest(world, "claude", refused.join("\n"));
  assert.match(stdout, /^401 400 400 405 502 half 18\n.*429[^]*retry-after: 7[^]*for galley-/);
  assert.deepEqual(
    [server.requests.map(({ url }) => url), elsewhere.requests],
    [["/base/moved", "/base/cut", "/base/busy"], []],
  );
});

scenario("a saved key counts, a login is mentioned, and use_key turns it off", async (world) => {
  const server = await withClaude(world);
  delete world.env.ANTHROPIC_API_KEY;
  world.write("~/.local/state/galley/keys/ANTHROPIC_API_KEY", `${KEY}\n`);
  world.write(`${homeOf("claude")}/.credentials.json`, "{}");
  const { stderr } = await asGuest(world, "claude", ask("/a"));
  assert.match(stderr, /has a login[^]*ANTHROPIC_API_KEY[^]*use_key/);

  world.configure("[agents.claude]\nuse_key = false\n");
  const direct = await asGuest(world, "claude", ask("/b"));
  assert.doesNotMatch(direct.stderr, /has a login/);
  assert.deepEqual(
    server.requests.map(({ url, headers }) => [url, headers["x-api-key"]]),
    [
      ["/base/a", KEY],
      ["/base/b", undefined],
    ],
  );
});

scenario("a subscription's token is never passed on", async (world) => {
  const server = await withClaude(world);
  delete world.env.ANTHROPIC_API_KEY;
  world.env.ANTHROPIC_AUTH_TOKEN = world.env.CLAUDE_CODE_OAUTH_TOKEN = "sk-ant-oat01-made-up";
  const { stdout, stderr } = await asGuest(world, "claude", `env; ${ask("/a")}`);
  assert.match(stderr, /subscription's\s+token/);
  assert.equal(server.requests.length, 1);
  assert.doesNotMatch(stdout + JSON.stringify(server.requests), /sk-ant-oat/);
});

scenario("a gateway in the guest's own settings gets its own key, and no other", async (world) => {
  install(world, "codex");
  const server = await provider(world);
  Object.assign(world.env, { OPENAI_API_KEY: "for-openai-alone", CORP_KEY: KEY });
  const settings = `model_provider = "corp"\n[model_providers.corp]\nbase_url = "${server.url}/v1"\n`;
  world.write("~/.codex/config.toml", `${settings}env_key = "CORP_KEY"\n`);
  const script = `url=$(grep -o 'http://[0-9.:]*' <<< "$CODEX_CONFIG")
    curl -s -H "Authorization: Bearer $GALLEY_PROXY_TOKEN" "$url/responses"`;
  await asGuest(world, "codex", script);
  assert.deepEqual(
    server.requests.map(({ url, headers }) => [url, headers.authorization]),
    [["/v1/responses", `Bearer ${KEY}`]],
  );

  world.write("~/.codex/config.toml", settings);
  const keyless = await asGuest(world, "codex", `echo "[$CODEX_CONFIG]"; curl -s ${server.url}`);
  assert.equal(keyless.stdout, "[]\nanswer");
});

scenario("any other agent gets its state, its hosts and its key", async (world) => {
  install(world, "mine");
  const [server, allowed, other] = await Promise.all([1, 2, 3].map(() => provider(world)));
  world.env.MINE_AUTH = KEY;
  world.configure(`[agents.mine]
    terminal_command = ["mine"]
    state = ["MINE_HOME"]
    hosts = ["${allowed.host}"]
    key_env = "MINE_AUTH"
    base_url_env = "MINE_URL"
    base_url = "${server.url}/api?version=2"`);
  const script = `touch "$MINE_HOME/saved"
    curl -s ${STATUS} -H "api-key: $MINE_AUTH" "$MINE_URL/chat"
    curl -s ${STATUS} ${allowed.url}
    curl -s ${STATUS} ${other.url}
    curl -s ${STATUS} -x "http://\${http_proxy#*@}" ${allowed.url}`;
  // The last request uses the proxy as the other commands of the workspace do.
  assert.equal((await asGuest(world, "mine", script)).stdout, "200 200 403 403 ");
  assert.deepEqual(
    [server.requests[0].url, server.requests[0].headers["api-key"]],
    ["/api/chat?version=2", KEY],
  );
  assert.equal(allowed.requests[0].headers["proxy-authorization"], undefined);
  assert.ok(world.exists(`${homeOf("mine")}/saved`));
  assert.doesNotMatch((await world.galley("sandbox", "--", "env")).stdout, /MINE_AUTH/);
});
