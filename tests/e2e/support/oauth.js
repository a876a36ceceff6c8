// An MCP server that is its own strict authorization server, and a stand-in for the browser.
import assert from "node:assert/strict";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { text } from "node:stream/consumers";
import { AUTO } from "./mcp.js";
import { GALLEY, until } from "./world.js";

export const LOGINS = "~/.local/state/galley/mcp-logins";
const json = (body, status = 200) => ({ status, body });

export class GuardedServer {
  requests = [];
  /** Every token that was ever given out. */
  issued = [];
  /** The scopes of each token that is valid. */
  access = new Map();
  refresh = new Map();
  codes = new Map();
  /** Tests may change these, and the `routes`, `resource` and `metadata`. */
  lifetime = 3600;
  challenge = 'Bearer realm="a, b", scope="read"';
  client = { id: "registered" };

  /** Starts one, and configures it as `far`. */
  static async start(world, more = "") {
    const guarded = new GuardedServer();
    const server = http.createServer((request, response) => {
      guarded.#serve(request, response).catch((fault) => {
        world.checks.push(() => assert.fail(fault));
        response.writeHead(500).end();
      });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    world.cleanups.push(() => server.close().closeAllConnections());
    guarded.#describe(`127.0.0.1:${server.address().port}`);
    guarded.settings = `${AUTO}[mcp.far]\nurl = "${guarded.url}"\n${more}\n`;
    guarded.settings += `[sandbox]\nallow_hosts = ["${guarded.host}"]\n`;
    world.configure(guarded.settings);
    return guarded;
  }

  #describe(host) {
    const origin = `http://${host}`;
    Object.assign(this, { host, origin, url: `${origin}/mcp` });
    this.resource = { resource: this.url, authorization_servers: [`${origin}/tenant`] };
    this.metadata = {
      issuer: `${origin}/tenant`,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      registration_endpoint: `${origin}/register`,
      revocation_endpoint: `${origin}/revoke`,
      code_challenge_methods_supported: ["S256"],
      authorization_response_iss_parameter_supported: true,
    };
    // The metadata is at the last of the places that a client must try.
    this.routes = {
      "/.well-known/oauth-protected-resource": () => json(this.resource),
      "/tenant/.well-known/openid-configuration": () => json(this.metadata),
      "/register": () => json({ client_id: this.client.id }, 201),
      "/authorize": (request) => this.#authorize(request),
      "/token": (request) => this.#token(request),
      "/revoke": ({ fields }) => json(this.access.delete(fields.token)),
      "/mcp": (request) => this.#mcp(request),
    };
  }

  async #serve(incoming, response) {
    const { pathname, search } = new URL(incoming.url, this.origin);
    const body = await text(incoming);
    const fields = body.startsWith("{")
      ? JSON.parse(body)
      : Object.fromEntries(new URLSearchParams(body || search));
    const request = { path: pathname, method: incoming.method, headers: incoming.headers, fields };
    this.requests.push(request);
    const reply = (await this.routes[pathname]?.(request)) ?? { status: 404 };
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(reply.raw ?? JSON.stringify(reply.body));
  }

  sentTo(path) {
    return this.requests.filter((request) => request.path === path).map(({ fields }) => fields);
  }

  get renewals() {
    return this.sentTo("/token").filter((fields) => fields.grant_type === "refresh_token").length;
  }

  #authorize({ fields }) {
    assert.equal(fields.client_id, this.client.id);
    assert.equal(fields.code_challenge_method, "S256");
    assert.equal(fields.resource, this.url);
    const code = randomUUID();
    this.codes.set(code, fields);
    const query = new URLSearchParams({ code, state: fields.state, iss: this.metadata.issuer });
    return { status: 302, headers: { location: `${fields.redirect_uri}?${query}` } };
  }

  #token({ fields, headers }) {
    const { id, secret } = this.client;
    if (secret) assert.equal(headers.authorization, `Basic ${btoa(`${id}:${secret}`)}`);
    else assert.equal(fields.client_id, id);
    assert.equal(fields.resource, this.url);
    let scope = this.refresh.get(fields.refresh_token);
    if (fields.grant_type === "authorization_code") {
      const asked = this.codes.get(fields.code);
      const digest = createHash("sha256").update(fields.code_verifier).digest("base64url");
      assert.deepEqual([digest, fields.redirect_uri], [asked.code_challenge, asked.redirect_uri]);
      this.codes.delete(fields.code);
      scope = asked.scope ?? "";
    } else if (!this.refresh.delete(fields.refresh_token)) {
      this.refresh.clear();
      return json({ error: "invalid_grant" }, 400);
    }
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    this.issued.push(access_token, refresh_token);
    this.access.set(access_token, scope);
    this.refresh.set(refresh_token, scope);
    return json({ access_token, refresh_token, token_type: "Bearer", expires_in: this.lifetime });
  }

  #mcp({ method, headers, fields }) {
    const scope = this.access.get(headers.authorization?.replace("Bearer ", ""));
    const refuse = (status, challenge) => ({ status, headers: { "www-authenticate": challenge } });
    if (scope === undefined) return refuse(401, this.challenge);
    if (method !== "POST") return { status: 405 };
    if (fields.params?.name === "write" && !scope.includes("write"))
      return refuse(403, 'Bearer error="insufficient_scope", scope="write"');
    const said = fields.params?.name === "leak" ? this.issued.join(" ") : "done";
    return answerAsServer(fields, said);
  }
}

/** The reply of a server whose tools all return `said`. */
export function answerAsServer({ id, method }, said) {
  if (id === undefined) return { status: 202 };
  const inputSchema = { type: "object" };
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} } },
    "tools/list": { tools: ["read", "write", "leak"].map((name) => ({ name, inputSchema })) },
    "tools/call": { content: [{ type: "text", text: said }] },
  }[method];
  return result ? json({ jsonrpc: "2.0", id, result }) : { status: 400 };
}

/** Sets BROWSER. The function that it returns waits for the next address that is opened. */
export function standInBrowser(world) {
  world.env.BROWSER = world.path("~/my browser");
  const script = '#!/bin/sh\nprintf "%s\\n" "$1" >>"$HOME/opened"\n';
  fs.writeFileSync(world.env.BROWSER, script, { mode: 0o755 });
  world.write("~/opened", "");
  let count = 0;
  return async () => {
    const opened = () => world.read("~/opened").split("\n").slice(0, -1);
    await until(() => opened().length > count);
    return opened()[count++];
  };
}

export const addressIn = (shown) => shown.match(/^http:\S+authorize\S+$/m)?.[0];

/** Where the authorization server sends a browser that opens `address`. */
export async function redirectFrom(address) {
  return (await fetch(address, { redirect: "manual" })).headers.get("location");
}

/** Runs `galley mcp login far`, with `browse` as the user. */
export async function tryLogin(world, browse = fetch) {
  const child = world.spawn(GALLEY, ["mcp", "login", "far"]);
  const finished = world.finish(child);
  let shown = "";
  child.stdout.on("data", (chunk) => (shown += chunk));
  await until(() => shown.includes("address here.") || child.exitCode !== null);
  if (addressIn(shown)) await browse(addressIn(shown));
  return finished;
}

export async function logIn(world) {
  const { status, stdout, stderr } = await tryLogin(world);
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

export function loginFile(world) {
  const name = fs.readdirSync(world.path(LOGINS)).find((each) => each.endsWith(".json"));
  return name && `${LOGINS}/${name}`;
}
