// The sandbox's proxy behind a proxy of the user's own.
import assert from "node:assert/strict";
import { allowHosts, online, PUBLIC } from "../support/network.js";
import { assertStatuses, inSandbox, talkToProxy } from "../support/proxy-clients.js";

online(
  "the proxy chains to the user's own, which gets only what is allowed",
  async (world, internet) => {
    await internet.serveTls();
    const asked = await internet.serveProxy(3128);
    world.env.http_proxy = world.env.HTTPS_PROXY = "http://me:p%40ss@127.0.0.1:3128";
    world.env.NO_PROXY = "elsewhere.test, .b.site.test";
    world.configure(allowHosts("site.test", "*.site.test"));
    const smuggled =
      "GET http://site.test/2 HTTP/1.1\\r\\n\\r\\nGET http://other.test/ HTTP/1.1\\r\\n\\r\\n";
    const { stdout } = await inSandbox(
      world,
      `curl -s -d body http://unknown.site.test/1; echo
    curl -s https://site.test http://a.b.site.test https://banned.site.test https://other.test
    env | grep -c p%40ss; ${talkToProxy(smuggled)}`,
    );
    assert.match(
      stdout,
      /^by way of the user's proxy\nbody\nhello from site\.test\nhello from a\.b\.site\.test\n0\n/,
    );
    const expected = [
      "POST http://unknown.site.test/1",
      "CONNECT site.test:443",
      "CONNECT banned.site.test:443",
      "GET http://site.test/2",
    ];
    assert.deepEqual(
      asked,
      expected.map((line) => `${line} Basic ${btoa("me:p@ss")}`),
    );
    assert.deepEqual(internet.lookups, []);
  },
);

online(
  'under "public", the user\'s proxy is given the address that was judged',
  async (world, internet) => {
    const asked = await internet.serveProxy(3128);
    Object.assign(world.env, { ALL_PROXY: "127.0.0.1:3128" });
    world.configure('[sandbox]\nnetwork = "public"\n');
    await assertStatuses(world, { "http://mixed.test": 200, "http://intranet.test": 403 });
    assert.deepEqual(asked, [`CONNECT ${PUBLIC}:80`]);
  },
);

online(
  "a proxy of the user's that cannot be used is named, and never bypassed",
  async (world, internet) => {
    for (const [proxy, message] of [
      ["socks5://127.0.0.1:1080", /not an http:\/\/ one/],
      ["http://127.0.0.1:3128", /cannot connect to the user's own proxy, 127\.0\.0\.1:3128/],
    ]) {
      world.env.ALL_PROXY = proxy;
      const { stdout } = await inSandbox(
        world,
        "curl -s http://site.test",
        "--allow-host",
        "site.test",
      );
      assert.match(stdout, message);
    }
    assert.deepEqual(internet.visits, []);
  },
);
