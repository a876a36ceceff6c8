import assert from "node:assert/strict";
import path from "node:path";
import { Editor } from "../support/editor.js";
import { MACHINES } from "../support/machines.js";
import { AUTO, WAIT, answerTo, listening, use } from "../support/mcp.js";
import { GuardedServer, LOGINS, addressIn, logIn, loginFile } from "../support/oauth.js";
import { redirectFrom, standInBrowser, tryLogin } from "../support/oauth.js";
import { Terminal } from "../support/terminal.js";
import { CHECKOUT, read, scenario, sh, snapshot, until } from "../support/world.js";

const READ = use("far", "read");
const NEEDS_LOGIN = /needs a login\. Use \/mcp login far, or galley mcp login far/;
const lastOf = async (editor, ...replies) => (await editor.run(replies)).at(-1);

scenario("a login to the SDK's example server reaches a session that is open", async (world) => {
  const args = [path.join(CHECKOUT, "tests/mcp/sdk-oauth-example.js")];
  const far = await listening(world, "far", { args });
  world.configure((AUTO + far.table + far.allowed).replaceAll("127.0.0.1", "localhost"));
  const opened = standInBrowser(world);
  const editor = await Editor.open(world);
  assert.match(await lastOf(editor, WAIT), NEEDS_LOGIN);
  assert.match(editor.text(), /far is not connected: it needs a login/);
  assert.doesNotMatch(editor.text(), /mcp restart/);

  const login = world.galley("mcp", "login", "far");
  const address = await opened();
  assert.match(await (await fetch(address)).text(), /Galley is logged in to far/);
  const { stdout } = await login;
  assert.equal(addressIn(stdout), address);
  assert.match(stdout, /for mcp:tools[^]*address here\.\nLogged in to far\.\n$/);
  const greet = use("far", "greet", { name: "Ada" });
  assert.equal(await lastOf(editor, WAIT, greet), "Hello, Ada!");

  assert.match(
    (await world.galley("mcp", "logout", "far")).stdout,
    /deleted here, but not revoked/,
  );
  assert.match(await lastOf(editor, greet), NEEDS_LOGIN);
});

scenario("/mcp login waits for the browser, asks for more scopes, and logs out", async (world) => {
  const far = await GuardedServer.start(world);
  const opened = standInBrowser(world);
  const editor = await Editor.open(world);
  const logInHere = async () => {
    const answer = answerTo(editor, "/mcp login far");
    const address = await opened();
    await fetch(address);
    assert.equal(addressIn(await answer), address);
    assert.match(await answer, /Logged in\.\s+far: ready, with 3 tools/);
  };
  await logInHere();
  assert.equal(far.sentTo("/register")[0].application_type, "native");
  const write = use("far", "write");
  assert.match(await lastOf(editor, write), /needs a login that allows more \(write\)/);
  assert.equal(await lastOf(editor, READ), "done");
  far.challenge = "Bearer";
  await logInHere();
  const scopes = far.sentTo("/authorize").map(({ scope }) => scope);
  assert.deepEqual(scopes, ["read", "read write"]);
  assert.equal(await lastOf(editor, write), "done");

  assert.match(await answerTo(editor, "/mcp logout far"), /Logged out of far\.\s*$/);
  const revoked = far.sentTo("/revoke").map(({ token }) => token);
  assert.deepEqual(revoked, far.issued.slice(-2).reverse());
  assert.equal(loginFile(world), undefined);
  assert.match(await lastOf(editor, WAIT), NEEDS_LOGIN);
});

scenario("without a browser, the address that it ends at can be pasted", async (world) => {
  await GuardedServer.start(world);
  Object.assign(world.env, { SSH_CONNECTION: "set", DISPLAY: ":99" });
  const terminal = new Terminal(world, "mcp", "login", "far");
  const shown = await terminal.answer("address here.", "a slip\n");
  assert.match(shown, /Open it in any browser/);
  await terminal.answer("That is not the address", `${await redirectFrom(addressIn(shown))}\n`);
  await terminal.expect("Logged in to far.");
  assert.equal(await terminal.exit(), 0);

  await world.galley("mcp", "logout", "far");
  const editor = await Editor.open(world);
  const redirect = await redirectFrom(addressIn(await answerTo(editor, "/mcp login far")));
  assert.match(await answerTo(editor, `/mcp login far ${redirect}`), /far: ready/);
  // The port may be forwarded after all, and then nothing needs to be pasted.
  await editor.prompt("/mcp logout far");
  assert.match(await lastOf(editor, WAIT), NEEDS_LOGIN);
  await fetch(addressIn(await answerTo(editor, "/mcp login far")));
  assert.equal(await lastOf(editor, WAIT, READ), "done");
});

for (const [machine, prepare] of Object.entries({ default: () => {}, ...MACHINES })) {
  scenario(`tokens reach no command, tool, model or store (${machine})`, async (world) => {
    if (!process.env.GALLEY_TEST_MACHINE) prepare(world);
    const far = await GuardedServer.start(world);
    await logIn(world);
    const file = world.path(loginFile(world));
    assert.deepEqual([world.mode(LOGINS), world.mode(file)], [0o700, 0o600]);
    world.write("~/.local/state/open.txt", "open\n");
    const open = world.path("~/.local/state/open.txt");
    const peek = [sh(`cat ${open}; wc -c <${file} || echo closed`), read(file)];
    for (const more of [[], ["--set", 'sandbox.readable=["~/.local/state"]']]) {
      far.access.clear();
      const results = await world.run([WAIT, use("far", "leak"), ...peek], ...more);
      assert.match(results[1], /^\[secret:MCP_LOGIN/);
      assert.match(results[2], more.length ? /^open\n[^]*^closed$/m : /^closed$/m);
      assert.doesNotMatch(results[3], /issuer/);
      // Each process knows the tokens from its own start on.
      const tokens = far.issued.splice(0, far.issued.length - 2).concat(far.issued);
      const state = snapshot(world.path("~/.local/state"));
      delete state[path.relative(world.path("~/.local/state"), file)];
      const everything = JSON.stringify([world.model.requests, world.events, state]);
      for (const token of tokens) assert.ok(!everything.includes(token));
    }
  });
}

scenario("a token goes only to the address that it was issued for", async (world) => {
  const far = await GuardedServer.start(world);
  await logIn(world);
  far.routes["/other"] = () => ({ status: 307, headers: { location: far.url } });
  world.configure(far.settings.replace("/mcp", "/other"));
  far.requests = [];
  assert.match((await world.run([WAIT]))[0], /redirects to/);
  assert.deepEqual(
    new Set(far.requests.map((each) => `${each.path} ${each.headers.authorization}`)),
    new Set(["/other undefined"]),
  );
});

scenario("two processes renew a rotating token once", async (world) => {
  const far = await GuardedServer.start(world);
  await logIn(world);
  far.access.clear();
  far.requests = [];
  const token = far.routes["/token"];
  far.routes["/token"] = async (request) => {
    await until(() => far.sentTo("/mcp").length >= 2, "both to be refused");
    return token(request);
  };
  const editors = await Promise.all([Editor.open(world), Editor.open(world)]);
  for (const editor of editors) assert.equal(await lastOf(editor, WAIT, READ), "done");
  assert.equal(far.renewals, 1);
});

scenario("a renewal comes early, survives an outage, and ends with the grant", async (world) => {
  const far = await GuardedServer.start(world);
  far.lifetime = "1";
  await logIn(world);
  far.lifetime = 3600;
  const editor = await Editor.open(world);
  assert.equal(await lastOf(editor, WAIT, READ), "done");
  assert.equal(far.renewals, 1);

  const token = far.routes["/token"];
  far.routes["/token"] = ({ fields }) => ({
    status: 503,
    body: { error: "busy", error_description: fields.refresh_token },
  });
  far.access.clear();
  assert.match(await lastOf(editor, READ), /gave no token: busy \(\[secret:MCP_LOGIN/);
  far.routes["/token"] = token;
  assert.equal(await lastOf(editor, READ), "done");

  far.access.clear();
  far.refresh.clear();
  assert.match(await lastOf(editor, READ), NEEDS_LOGIN);
  const { renewals } = far;
  assert.match(await lastOf(editor, READ), NEEDS_LOGIN);
  assert.equal(far.renewals, renewals);
});

scenario("a client from the settings is used, and only with its own issuer", async (world) => {
  const more = 'oauth = { client_id = "mine", client_secret_env = "FAR_WORD", scopes = ["own"] }';
  const far = await GuardedServer.start(world, more);
  assert.match((await tryLogin(world)).stderr, /FAR_WORD, which oauth.client_secret_env names/);
  far.client = { id: "mine", secret: (world.env.FAR_WORD = "the-clients-own-word") };
  far.metadata.scopes_supported = ["offline_access"];
  await logIn(world);
  assert.deepEqual(far.sentTo("/register"), []);
  assert.equal(far.sentTo("/authorize")[0].scope, "offline_access own");
  assert.match((await world.run([sh("echo [$FAR_WORD]")]))[0], /^\[\]/);

  far.resource.authorization_servers = [(far.metadata.issuer = far.origin)];
  far.routes["/.well-known/oauth-authorization-server"] = () => ({
    status: 200,
    body: far.metadata,
  });
  assert.match((await tryLogin(world)).stderr, /client_id belongs to \S+tenant, but/);
});

scenario("a client metadata document takes the place of registering", async (world) => {
  // Neither Galley nor this server fetches it.
  const id = "https://client.invalid/galley.json";
  const far = await GuardedServer.start(world, `oauth.client_metadata_url = "${id}"`);
  await logIn(world);
  far.client = { id };
  far.metadata.client_id_metadata_document_supported = true;
  await logIn(world);
  assert.equal(far.sentTo("/register").length, 1);
});

scenario("the redirect goes to the port that the settings name", async (world) => {
  const far = await GuardedServer.start(world);
  const configure = (url) =>
    world.configure(far.settings.replace("[sandbox]", `oauth.redirect_url = "${url}"\n[sandbox]`));
  configure(`${far.origin}/back`);
  assert.match((await tryLogin(world)).stderr, RegExp(`port ${new URL(far.url).port}: Address`));
  configure("https://client.invalid/back");
  assert.match((await tryLogin(world)).stderr, /redirect_url must be on 127.0.0.1 or localhost/);
});

scenario("bad metadata ends a login before the browser opens", async (world) => {
  const far = await GuardedServer.start(world);
  for (const [document, change, complaint] of [
    ["resource", { resource: `${far.origin}/mc` }, /which is not its own address/],
    ["resource", { authorization_servers: [`${far.origin}/none`] }, /publishes no metadata/],
    ["resource", { authorization_servers: [] }, /far offers no OAuth login/],
    ["metadata", { issuer: `${far.origin}/\x1b[2J` }, /calls itself [ -~]+, so it is not used/],
    ["metadata", { code_challenge_methods_supported: ["plain"] }, /does not offer PKCE/],
    ["metadata", { authorization_endpoint: "file:///none" }, /is not an http or https URL/],
    ["metadata", { token_endpoint: undefined }, /names no token_endpoint/],
    ["metadata", { registration_endpoint: undefined }, /set mcp.far.oauth.client_id/],
  ]) {
    const good = far[document];
    far[document] = { ...good, ...change };
    const { status, stdout, stderr } = await tryLogin(world);
    assert.match(stderr, complaint);
    assert.deepEqual([status, stdout], [1, ""]);
    far[document] = good;
  }
  assert.match((await world.attempt("mcp", "login", "fra")).stderr, /no MCP server fra. Use one/);
});

scenario("a code is used only with the right state and issuer", async (world) => {
  const far = await GuardedServer.start(world);
  far.metadata.authorization_endpoint += "?odd=$(id);'x'";
  const returnWith = (change) => async (address) => {
    assert.match(address, /^[\w:/?&=%.~-]+$/);
    const redirect = new URL(await redirectFrom(address));
    change(redirect.searchParams);
    assert.equal((await fetch(redirect)).status, 400);
  };
  for (const [change, complaint] of [
    [(query) => query.set("iss", far.origin), /does not come from/],
    [(query) => query.delete("iss"), /does not come from/],
    [(query) => query.set("error", "access_denied"), /The login was refused: access_denied/],
  ]) {
    assert.match((await tryLogin(world, returnWith(change))).stderr, complaint);
  }
  assert.deepEqual(far.sentTo("/token"), []);
  const { status } = await tryLogin(world, async (address) => {
    await returnWith((query) => query.set("state", "other"))(address);
    await fetch(address);
  });
  assert.deepEqual([status, far.sentTo("/token").length], [0, 1]);
});

scenario("a Bearer challenge counts when another header follows it", async (world) => {
  const far = await GuardedServer.start(world);
  far.challenge = [far.challenge, 'Basic realm="other"'];
  assert.match((await world.run([WAIT]))[0], NEEDS_LOGIN);
  await logIn(world);
  assert.equal(far.sentTo("/authorize")[0].scope, "read");
});

scenario("the oauth object of .mcp.json names the client, scopes and port", async (world) => {
  const far = await GuardedServer.start(world);
  world.configure("");
  const loginWith = async (oauth) => {
    world.write(".mcp.json", JSON.stringify({ mcpServers: { far: { url: far.url, oauth } } }));
    await world.galley("trust", "--yes");
    return tryLogin(world);
  };
  far.client = { id: "mine" };
  assert.equal((await loginWith({ clientId: "mine", scopes: "a  b" })).status, 0);
  assert.deepEqual([far.sentTo("/register"), far.sentTo("/authorize")[0].scope], [[], "a b"]);
  const taken = Number(new URL(far.url).port);
  assert.match((await loginWith({ callbackPort: taken })).stderr, RegExp(`port ${taken}: Address`));
  assert.match((await loginWith({ callbackPort: "x" })).stderr, /65535 for oauth.callbackPort/);
});
