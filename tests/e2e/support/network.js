// A small internet of the tests' own. It is all on the loopback of a private network namespace,
// which has no route out, so even its "public" addresses are only this process.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import os from "node:os";
import { scenario } from "./world.js";

export const PUBLIC = "11.22.33.44";
export const PRIVATE = "10.1.2.3";

const HOSTS = `
127.0.0.1 localhost home.test home.site.test
${PUBLIC} site.test www.site.test a.b.site.test other.test notsite.test
${PUBLIC} pypi.org files.pythonhosted.org
${PRIVATE} intranet.test intranet.site.test
127.0.0.1 mixed.test
${PUBLIC} mixed.test
`;

// Names are looked up in files and on loopback only: a daemon's socket would lead outside.
const SET_UP = `
ip() { PATH=$PATH:/usr/sbin:/sbin command ip "$@"; }
ip link set lo up
ip address add ${PUBLIC}/32 dev lo
ip address add ${PRIVATE}/32 dev lo
echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start
replace() {
  [ -e "$1" ] || return 0
  echo "$2" > "$folder/$(basename "$1")"
  mount --bind "$folder/$(basename "$1")" "$1"
}
folder=$1
shift
replace /etc/hosts "${HOSTS}"
replace /etc/host.conf "multi on"
replace /etc/nsswitch.conf "hosts: files dns"
replace /etc/resolv.conf "nameserver 127.0.0.1"
[ ! -d /run/nscd ] || mount -t tmpfs none /run/nscd
exec setpriv --ambient-caps=-all --inh-caps=-all "$@"
`;

/** Runs the calling test file again inside the namespace, as the same user, and exits as it does. */
function moveInside() {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/galley-network-`);
  const namespaces = ["--map-current-user", "--keep-caps", "--net", "--mount"];
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status } = spawnSync(
    "unshare",
    [...namespaces, "sh", "-ec", SET_UP, "sh", folder, ...again],
    {
      stdio: "inherit",
      env: { ...process.env, GALLEY_TEST_NETWORK: "private" },
    },
  );
  fs.rmSync(folder, { recursive: true });
  process.exit(status ?? 1);
}

if (!process.env.GALLEY_TEST_NETWORK) moveInside();
assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"]);
assert.ok(os.networkInterfaces().lo.some(({ address }) => address === PUBLIC));

class Internet {
  /** Each request that a server has had, with the `address` that it came to. */
  requests = [];
  /** The names that were sought in DNS. None exists there, and `slow.*` gets no answer. */
  lookups = [];
  /** Handlers by path. Any other path gets a greeting. */
  pages = {};
  #servers = [];
  #sockets = [];

  constructor(world) {
    this.world = world;
  }

  /** `host/path` of each request. */
  get visits() {
    return this.requests.map(({ headers, url }) => headers.host + url);
  }

  page(path, body, type = "text/html", status = 200) {
    this.pages[path] = (_, response) =>
      response.writeHead(status, type ? { "content-type": type } : {}).end(body);
  }

  redirect(path, location) {
    this.pages[path] = (_, response) => response.writeHead(302, { location }).end();
  }

  async listen(server, ...where) {
    this.#servers.push(server);
    server.on("connection", (socket) => this.#sockets.push(socket.on("error", () => {})));
    await once(server.listen(...where), "listening");
    return server;
  }

  #answer = (request, response) => {
    const { url, headers, socket } = request;
    this.requests.push({ url, headers, address: socket.localAddress });
    const page = this.pages[url.split("?")[0]];
    if (page) page(request, response);
    else response.end(`hello from ${headers.host}\n`);
  };

  /** On every address. */
  serve(port) {
    return this.listen(http.createServer(this.#answer), port, "0.0.0.0");
  }

  /** Returns the file of the server's own certificate, which galley and curl then trust. */
  async serveTls() {
    const names = ["site.test", "other.test", "pypi.org", "files.pythonhosted.org"];
    this.world.sh(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test " +
        `-addext subjectAltName=${names.map((name) => `DNS:${name}`)} ` +
        "-keyout ~/tls.key -out ~/tls.crt",
    );
    const identity = { key: this.world.read("~/tls.key"), cert: this.world.read("~/tls.crt") };
    await this.listen(https.createServer(identity, this.#answer), 443, "0.0.0.0");
    return (this.world.env.SSL_CERT_FILE = this.world.env.CURL_CA_BUNDLE =
      this.world.path("~/tls.crt"));
  }

  /** Starts the user's own proxy, which alone knows every name. Returns what it is asked. */
  async serveProxy(port) {
    const asked = [];
    const note = ({ method, url, headers }) =>
      asked.push([method, url, headers["proxy-authorization"]].filter(Boolean).join(" "));
    const server = http.createServer((request, response) => {
      note(request);
      response.write("by way of the user's proxy\n");
      request.pipe(response);
    });
    server.on("connect", (request, client) => {
      note(request);
      if (request.url.startsWith("banned.")) return client.end("HTTP/1.1 403 Not here\r\n\r\n");
      const target = net.connect(Number(request.url.split(":")[1]), PUBLIC);
      this.#sockets.push(target.on("error", () => client.destroy()));
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(target).pipe(client);
    });
    await this.listen(server, port, "127.0.0.1");
    return asked;
  }

  async serveNames() {
    const server = dgram.createSocket("udp4", (query, { port, address }) => {
      const labels = [];
      for (let at = 12; query[at]; at += query[at] + 1) {
        labels.push(query.toString("latin1", at + 1, at + 1 + query[at]));
      }
      this.lookups.push(labels.join("."));
      if (labels[0] === "slow") return;
      const noSuchName = 0x8183;
      query.writeUInt16BE(noSuchName, 2);
      server.send(query, port, address);
    });
    this.#servers.push(server);
    await once(server.bind(53, "127.0.0.1"), "listening");
  }

  async close() {
    const closed = this.#servers.map((server) => new Promise((done) => server.close(done)));
    for (const socket of this.#sockets) socket.destroy();
    await Promise.all(closed);
  }
}

/** A scenario with a web server on port 80, whose body also gets the internet. */
export function online(name, body) {
  scenario(name, async (world) => {
    const internet = new Internet(world);
    try {
      await Promise.all([internet.serve(80), internet.serveNames()]);
      await body(world, internet);
    } finally {
      await internet.close();
    }
  });
}

/** Serves a wheel whose module prints "fetched", and returns its name. */
export function serveWheel(world, internet) {
  const wheel = "tiny-1-py3-none-any.whl";
  world.write("~/w/tiny.py", 'print("fetched")');
  world.write("~/w/tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n");
  world.write("~/w/tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n");
  world.write("~/w/tiny-1.dist-info/RECORD", "");
  world.sh(`cd ~/w; python3 -m zipfile -c ~/${wheel} tiny.py tiny-1.dist-info`);
  internet.page(`/${wheel}`, world.read(`~/${wheel}`, null), "");
  return wheel;
}

export const allowHosts = (...hosts) => `[sandbox]\nallow_hosts = ${JSON.stringify(hosts)}\n`;

/** The destinations of the stored `network_refused` events. */
export function storedRefusals(world) {
  return world.query(
    "SELECT data ->> 'destination' FROM events WHERE kind = 'network_refused' ORDER BY id",
  );
}
