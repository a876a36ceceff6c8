// Runs the official SDK's example server with OAuth. That must know its two ports before it listens,
// so this opens free ones on the loopback and hands them over.
import { once } from "node:events";
import net from "node:net";

const opened = new Map();
for (const variable of ["MCP_PORT", "MCP_AUTH_PORT"]) {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  process.env[variable] = server.address().port;
  opened.set(process.env[variable], server);
}

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (port) {
  return listen.call(this, opened.get(String(port)));
};
process.argv.push("--oauth", "--oauth-strict");
await import("@modelcontextprotocol/sdk/examples/server/simpleStreamableHttp.js");
console.log(`port ${process.env.MCP_PORT}`);
