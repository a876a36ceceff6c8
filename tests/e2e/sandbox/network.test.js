// Which hosts a command reaches through the sandbox's proxy.
import assert from "node:assert/strict";
import { createHash, randomBytes, X509Certificate } from "node:crypto";
import fs from "node:fs";
import net from "node:net";
import { Editor } from "../support/editor.js";
import {
  allowHosts,
  online,
  PRIVATE,
  PUBLIC,
  serveWheel,
  storedRefusals,
} from "../support/network.js";
import {
  assertStatuses,
  get,
  HELLO,
  inSandbox,
  openEditor,
  talkToProxy,
  turn,
} from "../support/proxy-clients.js";
import { Terminal } from "../support/terminal.js";
import { after, call, DONE, sh, until } from "../support/world.js";

function serveFolder(world, internet, folder) {
  for (const name of world.sh("find . -type f", { cwd: world.path(folder) }).split("\n")) {
    if (name) internet.page(name.slice(1), fs.readFileSync(world.path(`${folder}/${name}`)), "");
  }
}

/** `fetchFrom` gives a command that prints "fetched" once it has what a host serves. */
async function assertFetchesOnlyAllowed(world, internet, fetchFrom) {
  const refused = await inSandbox(world, fetchFrom("other.test"), "--allow-host", "site.test");
  assert.notEqual(refused.status, 0);
  assert.match(refused.stderr, /network: other\.test refused\n.*--allow-host HOST/);
  assert.deepEqual(internet.visits, []);
  const allowed = await inSandbox(world, fetchFrom("site.test"), "--allow-host", "site.test");
  assert.equal(allowed.stdout, "fetched\n", allowed.stderr);
  assert.doesNotMatch(allowed.stderr, /refused|--allow-host/);
}

online("curl fetches from an allowed host, and from no other", async (world, internet) => {
  internet.page("/file", "fetched\n");
  await assertFetchesOnlyAllowed(world, internet, (host) => `curl -fsS http://${host}/file`);
});

online("git clones from an allowed host, and from no other", async (world, internet) => {
  world.write("~/source/file", "fetched\n");
  world.sh(
    "git init -q; git add .; git commit -qm one; git clone -q --bare . ~/www/r.git; " +
      "git -C ~/www/r.git update-server-info",
    { cwd: world.path("~/source") },
  );
  serveFolder(world, internet, "~/www");
  world.env.GIT_SSL_CAINFO = await internet.serveTls();
  await assertFetchesOnlyAllowed(
    world,
    internet,
    (host) => `git clone -q https://${host}/r.git /tmp/r && cat /tmp/r/file`,
  );
});

online("npm installs from an allowed host, and from no other", async (world, internet) => {
  const manifest = { name: "tiny", version: "1.0.0" };
  world.write("~/package/package.json", JSON.stringify(manifest));
  world.write("~/package/index.js", 'console.log("fetched")');
  world.sh("tar -C ~ -czf ~/tiny.tgz package");
  internet.page("/tiny.tgz", world.read("~/tiny.tgz", null), "");
  const versions = { "1.0.0": { ...manifest, dist: { tarball: "https://site.test/tiny.tgz" } } };
  internet.page("/tiny", JSON.stringify({ name: "tiny", versions }), "application/json");
  const options = `--silent --no-audit --no-update-notifier --fetch-retries 0 --cafile ${await internet.serveTls()}`;
  world.write("package.json", "{}");
  world.env.PATH += `:${process.execPath.replace(/\/[^/]*$/, "")}`;
  await assertFetchesOnlyAllowed(
    world,
    internet,
    (host) => `npm install ${options} --registry https://${host} tiny && node -r tiny -e ''`,
  );
});

online("pip installs from an allowed host, and from no other", async (world, internet) => {
  const wheel = serveWheel(world, internet);
  internet.page("/tiny/", `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`);
  const options = `-q --isolated --disable-pip-version-check --retries 0 --cert ${await internet.serveTls()}`;
  await assertFetchesOnlyAllowed(
    world,
    internet,
    (host) =>
      `python3 -m pip install ${options} -i https://${host} -t lib tiny && python3 lib/tiny.py`,
  );
});

const JAVA_FETCH = `public class Fetch {
  public static void main(String[] urls) throws Exception {
    System.out.println(System.getProperty("own"));
    var local = java.net.URI.create("http://localhost:3000");
    System.out.println(java.net.ProxySelector.getDefault().select(local));
    for (String url : urls) {
      try (var body = new java.net.URL(url).openStream()) {
        body.transferTo(System.out);
      } catch (java.io.IOException failure) {
        System.out.println(failure.getMessage());
      }
    }
  }
}`;

online(
  "a JVM fetches from an allowed host, and keeps the user's options",
  async (world, internet) => {
    internet.page("/file", "fetched\n");
    world.write("Fetch.java", JAVA_FETCH);
    world.env.JAVA_TOOL_OPTIONS = "-Down=kept -Dhttp.nonProxyHosts=*.test";
    world.env._JAVA_OPTIONS = "-Dhttp.proxyHost=other.test";
    const script = "java Fetch.java http://site.test/file https://other.test";
    const { stdout, stderr } = await inSandbox(world, script, "--allow-host", "site.test");
    assert.match(stdout, /^kept\n\[DIRECT\]\nfetched\nUnable to tunnel.* 403 /, stderr);
    assert.deepEqual(storedRefusals(world), ["other.test:443"]);
  },
);

online("commands of a session share one proxy, in place of the user's", async (world) => {
  Object.assign(world.env, { FTP_PROXY: "http://me:pw@127.0.0.1:3128", no_proxy: "*" });
  const show = sh("echo $HTTP_PROXY $HTTPS_PROXY $ALL_PROXY $http_proxy $no_proxy $FTP_PROXY");
  const [first, second] = await world.run([show, show]);
  assert.match(first, /^(http:\/\/127\.0\.0\.1:\d+) \1 \1 \1 localhost,127\.0\.0\.1,::1\n/);
  assert.equal(second, first);
});

online(
  "HTTPS is tunnelled unread: the client meets the server's own key",
  async (world, internet) => {
    const { publicKey } = new X509Certificate(fs.readFileSync(await internet.serveTls()));
    const pin = createHash("sha256").update(publicKey.export({ type: "spki", format: "der" }));
    world.configure(allowHosts("site.test"));
    const { stdout, stderr } = await inSandbox(
      world,
      `curl -sS --pinnedpubkey sha256//${pin.digest("base64")} https://site.test https://other.test`,
    );
    assert.equal(stdout, "hello from site.test\n");
    assert.match(stderr, /403/);
    assert.deepEqual(storedRefusals(world), ["other.test:443"]);
  },
);

online("large bodies pass both ways intact, however they are framed", async (world, internet) => {
  await internet.serveTls();
  internet.pages["/echo"] = (request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => response.end(Buffer.concat(chunks)));
  };
  world.write("blob", randomBytes(5 << 20));
  const ways = ["http://", "https://", "-H Transfer-Encoding:chunked http://"];
  const script = ways.map(
    (way) => `curl -sS --data-binary @blob ${way}site.test/echo | cmp - blob`,
  );
  const result = await inSandbox(world, script.join(" && "), "--allow-host", "site.test");
  assert.equal(result.status, 0, result.stdout + result.stderr);
  assert.equal(internet.visits.length, 3);
});

online(
  "more connections than the proxy serves at once all get their turn",
  async (world, internet) => {
    const held = [];
    internet.pages["/held"] = (_, response) => {
      held.push(response);
      if (internet.requests.length >= 256) for (const waiting of held.splice(0)) waiting.end("x");
    };
    const script =
      "curl -s -Z --parallel-immediate --parallel-max 300 'http://site.test/held?[1-300]'";
    const { stdout } = await inSandbox(world, script, "--allow-host", "site.test");
    assert.equal(stdout, "x".repeat(300));
  },
);

online("a name is that host alone, and a wildcard every host below it", async (world, internet) => {
  await internet.serve(8080);
  world.configure(allowHosts("site.test", "other.test:8080"));
  await assertStatuses(world, {
    "http://site.test": 200,
    "http://SITE.test.:8080": 200,
    "http://other.test:8080": 200,
    "http://other.test": 403,
    "http://www.site.test": 403,
    "http://notsite.test": 403,
    "http://site.test@notsite.test": 403,
    [`http://${PUBLIC}`]: 403,
  });
  world.configure(allowHosts("*.site.test"));
  await assertStatuses(world, {
    "http://www.site.test": 200,
    "http://a.b.site.test": 200,
    "http://site.test": 403,
    "http://notsite.test": 403,
  });
});

online(
  "a refusal lists the allowed hosts, is shown and stored, and looks nothing up",
  async (world, internet) => {
    world.configure(allowHosts("site.test", "*.gone.test"));
    const [refused] = await world.run([sh("curl -si http://secret.example:81/x")]);
    assert.match(refused, /^HTTP\/1\.1 403 /);
    assert.match(
      refused,
      /refused secret\.example:81\.\nAllowed hosts: site\.test, \*\.gone\.test\n/,
    );
    assert.match(refused, /call again with allow_host/);
    assert.ok(world.events.some(({ text }) => text === "network: secret.example:81 refused"));
    assert.deepEqual(storedRefusals(world), ["secret.example:81"]);
    assert.deepEqual(internet.lookups, []);

    const { stdout, stderr } = await inSandbox(
      world,
      "curl -s http://a.gone.test http://site.test:81",
    );
    assert.match(stdout, /cannot resolve a\.gone\.test.*\n.*cannot connect to site\.test:81/);
    assert.doesNotMatch(stderr, /refused/);
    assert.ok(internet.lookups.includes("a.gone.test"));
  },
);

online(
  "a refusal in `galley sandbox` does not hide the changes of an earlier session",
  async (world) => {
    await inSandbox(world, "echo one > file");
    await inSandbox(world, "curl -s http://site.test");
    assert.match((await world.galley("diff")).stdout, /\+one/);
  },
);

online("a request goes only to the host that was judged", async (world, internet) => {
  world.configure(allowHosts("site.test"));
  await inSandbox(world, "curl -s -H 'Host: other.test' -U me:pw http://site.test/1");
  assert.equal(internet.requests[0].headers["proxy-authorization"], undefined);
  // Java offers this upgrade with every request, and then uses the connection again.
  const upgrade = "-H 'Connection: Upgrade' -H 'Upgrade: h2c'";
  for (const options of ["", upgrade]) {
    const { stdout } = await inSandbox(
      world,
      `curl -s ${options} http://site.test/2 http://other.test/3`,
    );
    assert.match(stdout, /^hello from site\.test\nGalley's sandbox refused other\.test/);
  }
  assert.deepEqual(internet.visits, ["site.test/1", "site.test/2", "site.test/2"]);
});

online(
  "a WebSocket upgrade passes, and a malformed request is told so",
  async (world, internet) => {
    const server = await internet.serve(8080);
    server.on("upgrade", (_, socket) => socket.end("HTTP/1.1 101 Switching\r\n\r\nframes"));
    const heads = [
      "GET http://site.test:8080/ HTTP/1.1\\r\\nUpgrade: WebSocket",
      "nonsense",
      "GET / HTTP/1.1",
      "CONNECT site.test HTTP/1.1",
      "GET http://site.test/ HTTP/1.1\\r\\nContent-Length: 1\\r\\nContent-Length: 2",
      "GET http://site.test/ HTTP/1.1\\r\\nLong: %070000d",
    ];
    const script = heads.map((head) => `(${talkToProxy(`${head}\\r\\n\\r\\n`)})`).join("\n");
    const { stdout } = await inSandbox(world, script, "--allow-host", "site.test");
    assert.deepEqual(
      stdout.match(/(?<=HTTP\/1\.1 )\d+/g).map(Number),
      [101, 400, 400, 400, 400, 400],
    );
    assert.match(stdout, /frames/);
  },
);

online("a slow lookup holds up neither another nor the end", async (world, internet) => {
  world.configure(allowHosts("*.site.test", "site.test"));
  world.env.RES_OPTIONS = "timeout:30 attempts:5";
  const results = await world.run([
    sh("curl -s http://slow.site.test", { background: true }),
    after(() => until(() => internet.lookups.length > 0), get("--max-time 20 http://site.test")),
  ]);
  assert.match(results[1], HELLO);
  // It was not asked again, so Galley did not wait for the first attempt to time out.
  assert.ok(internet.lookups.length <= 2, internet.lookups.join());
});

online(
  "a program that ignores the variables has no network, and the model hears why",
  async (world, internet) => {
    world.configure(allowHosts("site.test", "unlisted.test", PUBLIC));
    const direct = ["site.test", "unlisted.test", PUBLIC, "127.0.0.1"].map((host) =>
      sh(`python3 -c 'import socket; socket.create_connection(("${host}", 80))'`),
    );
    const results = await world.run([...direct, get("http://site.test")]);
    for (const result of results.slice(0, 3)) assert.match(result, /only through the proxy/);
    assert.match(results[3], /call again with allow_port/);
    assert.deepEqual([internet.visits, internet.lookups], [["site.test/"], []]);
  },
);

online("/allow lets a refused host through, for this session only", async (world) => {
  const editor = await openEditor(world);
  editor.answer = () => "reject_once";
  assert.match((await turn(editor, [get("http://site.test")]))[0], /403/);
  assert.match(editor.text(), /network: site\.test refused/);
  await editor.prompt("/allow site.test");
  const results = await turn(editor, [get("http://site.test"), get("http://other.test")]);
  assert.match(results[0], HELLO);
  assert.match(results[1], /403/);
  for (const wrong of ["http://site.test/", "*", "3000"]) {
    await assert.rejects(editor.prompt(`/allow ${wrong}`), /is not a host/);
  }
  editor.sessionId = (await editor.newSession()).sessionId;
  assert.match((await turn(editor, [get("http://site.test")]))[0], /403/);
});

for (const [name, url, more, listed] of [
  ["allow_host", "http://site.test", { allow_host: "site.test" }, /allow_hosts = \["site\.test"\]/],
  ["allow_port", "http://localhost:5432", { allow_port: 5432 }, /local_ports = \[5432\]/],
]) {
  online(
    `${name} asks in bypass too, and lasts for one command or the session`,
    async (world, internet) => {
      await internet.serve(5432);
      const editor = await Editor.open(world, { mode: "bypass" });
      const answers = ["reject_once", "allow_once", "allow_always"];
      const isForCall = ({ kind }) => kind === "execute";
      editor.answer = (question) => (isForCall(question) ? answers.shift() : "reject_once");
      const [asks, plain] = [get(url, more), get(url)];
      const results = await editor.run([asks, plain, asks, plain, asks, plain, asks]);
      assert.deepEqual(
        results.map((result) => HELLO.test(result)),
        [false, false, true, false, true, true, true],
      );
      assert.equal(editor.asked.filter(isForCall).length, 3);
      assert.ok(!world.exists(".galley"));
    },
  );

  online(
    `${name} is refused unattended, and can be written to the project`,
    async (world, internet) => {
      await internet.serve(5432);
      assert.match((await world.run([get(url, more)]))[0], /nobody is there to ask/);
      assert.deepEqual(internet.visits, []);
      world.model.script = [get(url, more), DONE];
      const terminal = new Terminal(world, "run", "go");
      assert.match(await terminal.answer("Run it? ", "p\r"), /wants to reach.*"a test"/);
      assert.equal(await terminal.exit(), 0);
      assert.match(world.read(".galley/config.toml"), listed);
      assert.match((await world.run([get(url)]))[0], HELLO);
    },
  );
}

online("no single yes opens every port of this machine", async (world, internet) => {
  await internet.serve(8080);
  const editor = await openEditor(world);
  const answers = ["allow_always"];
  editor.answer = () => answers.shift() ?? "reject_once";
  const results = await editor.run([
    get("http://localhost:8080", { allow_host: "localhost" }),
    get("http://*.site.test", { allow_host: "*.site.test" }),
    call("web_fetch", { url: "http://localhost/" }),
    call("web_fetch", { url: "http://localhost:8080/" }),
  ]);
  assert.match(results[0], /ask for its port with allow_port/);
  assert.match(results[1], /takes one host name/);
  assert.match(results[3], /The user refused/);
  assert.deepEqual(internet.visits, ["localhost/"]);
});

online("only a name that the user lists exactly may lead to this machine", async (world) => {
  world.configure(allowHosts("home.test", "*.site.test"));
  const { stderr } = await assertStatuses(world, {
    "http://home.test": 200,
    "http://intranet.site.test": 200,
    "http://home.site.test": 403,
  });
  assert.match(stderr, /network: home\.site\.test refused: its address 127\.0\.0\.1/);

  const editor = await openEditor(world);
  const [requested] = await turn(editor, [get("http://home.test", { allow_host: "home.test" })]);
  assert.match(requested, /403[^]*its address 127\.0\.0\.1/);
});

online(
  'network = "public" is the web ports of public addresses, under any name',
  async (world, internet) => {
    await Promise.all([internet.serve(8080), internet.serveTls()]);
    world.configure('[sandbox]\nnetwork = "public"\n');
    const refused = [
      "site.test:8080",
      "intranet.test",
      "home.test",
      "localhost",
      PRIVATE,
      "127.0.0.1",
    ];
    refused.push("127.9", "0.0.0.0", "[::1]", `[::ffff:${PRIVATE}]`, "[::ffff:127.0.0.1]");
    const { stderr } = await assertStatuses(world, {
      "http://site.test": 200,
      "https://other.test": 200,
      "http://mixed.test": 200,
      [`http://${PUBLIC}`]: 200,
      ...Object.fromEntries(refused.map((host) => [`http://${host}`, 403])),
    });
    assert.match(
      stderr,
      /network: intranet\.test refused: its address 10\.1\.2\.3 is not a public/,
    );
    const tunnels = ["intranet.test:443", "2130706433:80", "0xa010203:80"].map(
      (target) => `(${talkToProxy(`CONNECT ${target} HTTP/1.1\\r\\n\\r\\n`)})`,
    );
    const { stdout } = await inSandbox(world, tunnels.join("\n"));
    assert.equal(stdout.match(/403 Forbidden/g).length, 3);
    assert.match(stdout, /Allowed hosts: ports 80 and 443 of public addresses/);
    assert.deepEqual(
      internet.requests.map(({ address }) => address),
      Array(4).fill(PUBLIC),
    );
  },
);

online("an address that the user lists is allowed", async (world, internet) => {
  await internet.serve(8080);
  world.configure(allowHosts(PRIVATE, "127.0.0.1:8080"));
  await assertStatuses(world, {
    [`http://${PRIVATE}:8080`]: 200,
    "http://127.0.0.1": 403,
    "http://intranet.test": 403,
  });
  assert.match((await inSandbox(world, "curl -s http://127.0.0.1:8080")).stdout, HELLO);
  const expected = { "http://intranet.test": 200, "http://home.test": 403 };
  await assertStatuses(world, expected, "--set", "sandbox.network=public");
});

online(
  "network = true shares this machine's network, abstract sockets included",
  async (world, internet) => {
    const abstract = "\0galley-test".padEnd(108, "x");
    await internet.listen(
      net.createServer((socket) => socket.end("abstract")),
      abstract,
    );
    const script = `echo "[$HTTP_PROXY]"; curl -s http://intranet.test http://localhost
    python3 -c 'import socket; s = socket.socket(socket.AF_UNIX)
s.connect("\\0${abstract.slice(1)}"); print(s.recv(9).decode())'`;
    const { stdout } = await inSandbox(world, script, "--set", "sandbox.network=true");
    assert.equal(stdout, "[]\nhello from intranet.test\nhello from localhost\nabstract\n");
    assert.doesNotMatch((await inSandbox(world, script)).stdout, /hello|abstract/);
  },
);
