import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";

/** Serves an archive with the package `greeter`, whose installation runs `script`. Returns the host. */
export async function serveArchive(world, script) {
  const control =
    "Package: greeter\nVersion: 1\nArchitecture: all\nMaintainer: a\nDescription: a\n";
  world.write("~/package/DEBIAN/control", control);
  world.write("~/package/DEBIAN/postinst", `#!/bin/sh -e\n${script}\n`);
  world.write("~/package/usr/bin/greeter", "#!/bin/sh\necho hello\n");
  world.sh("chmod -R 755 ~/package; dpkg-deb --root-owner-group --build ~/package ~/greeter.deb");
  const deb = fs.readFileSync(world.path("~/greeter.deb"));
  const hash = createHash("sha256").update(deb).digest("hex");
  const index = `${control}Filename: greeter.deb\nSize: ${deb.length}\nSHA256: ${hash}\n`;
  const files = { Packages: index, "greeter.deb": deb };
  const server = http.createServer((request, response) => {
    const body = files[request.url.split("/").at(-1)];
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close().closeAllConnections());
  return `localhost:${server.address().port}`;
}
