// Stand-ins for what is in front of a hosted model: its host name, and its checks of URL and key.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import tls from "node:tls";

/** Has `server` answer for these hosts, by way of a proxy with a certificate for them. */
export async function standInFor(world, hosts, server = world.model) {
  world.sh(
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test " +
      `-addext subjectAltName=${hosts.map((host) => `DNS:${host}`)} -keyout ~/key -out ~/cert`,
  );
  const identity = { key: world.read("~/key"), cert: world.read("~/cert") };
  const proxy = net.createServer(async (client) => {
    await once(client, "data");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    const secure = new tls.TLSSocket(client, { isServer: true, ...identity });
    const model = net.connect(new URL(server.url).port, "127.0.0.1");
    pipeline(secure, model, secure, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => proxy.close());
  world.env.https_proxy = `http://127.0.0.1:${proxy.address().port}`;
  world.env.SSL_CERT_FILE = world.path("~/cert");
}

/**
 * Starts a gateway to the world's model. `admit` gets each request's `url`, `headers` and `body`.
 * It returns a status to refuse it with, or the `path` and `body` to pass on if they differ.
 */
export async function gateway(world, admit) {
  const seen = [];
  const server = http.createServer(async (message, response) => {
    const { method, headers } = message;
    const request = { url: new URL(message.url, "http://gateway"), headers };
    request.body = await text(message);
    seen.push(request);
    const verdict = admit(request);
    if (typeof verdict === "number") {
      // Real gateways have been seen to quote what they refuse.
      const error = { message: `refused ${JSON.stringify(headers)} at ${message.url}` };
      return response.writeHead(verdict).end(JSON.stringify({ error }));
    }
    const { path = request.url.pathname, body = request.body } = verdict ?? {};
    const passed = { ...headers, "content-length": Buffer.byteLength(body) };
    const onward = http.request(new URL(path, world.model.url), { method, headers: passed });
    onward.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode)));
    onward.on("error", () => response.destroy()).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, seen };
}
