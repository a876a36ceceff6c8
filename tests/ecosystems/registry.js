// A company's registry for every ecosystem, over HTTPS with the company's own certificate authority.
// It serves the packages that scripts/test-ecosystems downloaded.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import os from "node:os";
import path from "node:path";
// Importing this moves the suite into a network namespace that has no route out.
import { PRIVATE } from "../e2e/support/network.js";
import { CHECKOUT } from "../e2e/support/world.js";

export const HOST = "intranet.test";
export const REGISTRY = `https://${HOST}`;
/** Is in the settings of every case. Only the paths below /private need it. */
export const PASSWORD = "c0mpany-passw0rd-7f3a9d";
const PACKAGES = path.join(CHECKOUT, "build/ecosystems/registry");

// Java reads a JKS store's certificates without its password.
const MAKE_CERTIFICATES = `
new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
$new -subj /CN=Company -addext keyUsage=keyCertSign -keyout company.key -out company.pem
$new -subj /CN=${HOST} -CA company.pem -CAkey company.key -keyout server.key -out server.pem \
  -addext subjectAltName=DNS:${HOST} -addext basicConstraints=CA:FALSE
keytool -importcert -noprompt -file company.pem -keystore company.jks -storetype JKS -storepass changeit
`;

const filesOf = (ecosystem) => fs.readdirSync(path.join(PACKAGES, ecosystem));

function digest(file, algorithm, encoding = "hex") {
  const bytes = fs.readFileSync(path.join(PACKAGES, file));
  return createHash(algorithm).update(bytes).digest(encoding);
}

const asJson = (value) => ({ type: "application/json", body: JSON.stringify(value) });

/** The simple repository API, with one version of each package. */
function pythonIndex() {
  return filesOf("pypi").map((file) => {
    const name = file.split("-")[0].toLowerCase().replaceAll("_", "-");
    const link = `<a href="/pypi/${file}#sha256=${digest(`pypi/${file}`, "sha256")}">${file}</a>`;
    return [`/pypi/simple/${name}/`, { type: "text/html", body: `<!DOCTYPE html>${link}` }];
  });
}

function npmIndex() {
  return filesOf("npm").map((file) => {
    const archive = path.join(PACKAGES, "npm", file);
    const manifest = JSON.parse(execFileSync("tar", ["-xOf", archive, "package/package.json"]));
    const { name, version } = manifest;
    const dist = {
      tarball: `${REGISTRY}/npm/${file}`,
      integrity: `sha512-${digest(`npm/${file}`, "sha512", "base64")}`,
    };
    const versions = { [version]: { ...manifest, dist } };
    return [`/npm/${name}`, asJson({ name, "dist-tags": { latest: version }, versions })];
  });
}

/** Cargo's sparse index, for crates that have no dependencies and four letters or more. */
function cargoIndex() {
  const crates = filesOf("crates").map((file) => {
    const [, name, vers] = file.match(/^(.+)-([\d.]+)\.crate$/);
    const cksum = digest(`crates/${file}`, "sha256");
    const entry = asJson({ name, vers, cksum, deps: [], features: {}, yanked: false });
    return [`/crates/${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`, entry];
  });
  const config = asJson({ dl: `${REGISTRY}/crates/{crate}-{version}.crate` });
  return [["/crates/config.json", config], ...crates];
}

export class Registry {
  /** The path of each package file that has been sent. Index pages are not among them. */
  downloads = [];
  /** Holds company.pem and company.jks, which make clients trust the registry. */
  certificates = fs.mkdtempSync(path.join(os.tmpdir(), "galley-certificates-"));
  #index = new Map([...pythonIndex(), ...npmIndex(), ...cargoIndex()]);
  #server;

  async start() {
    execFileSync("sh", ["-ec", MAKE_CERTIFICATES], { cwd: this.certificates, stdio: "pipe" });
    const read = (name) => fs.readFileSync(path.join(this.certificates, name));
    const identity = { key: read("server.key"), cert: read("server.pem") };
    this.#server = https.createServer(identity, this.#answer);
    await once(this.#server.listen(443, PRIVATE), "listening");
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
    fs.rmSync(this.certificates, { recursive: true });
  }

  #answer = (request, response) => {
    const asked = path.normalize(decodeURIComponent(new URL(request.url, REGISTRY).pathname));
    const name = asked.replace(/^\/private\//, "/");
    if (name !== asked && request.headers.authorization !== `Bearer ${PASSWORD}`) {
      return response.writeHead(401).end();
    }

    const page = this.#index.get(name);
    if (page) return response.writeHead(200, { "content-type": page.type }).end(page.body);

    const file = path.join(PACKAGES, name);
    const stat = fs.statSync(file, { throwIfNoEntry: false });
    if (!stat?.isFile()) return response.writeHead(404).end();
    if (request.method === "GET") this.downloads.push(name);
    response.writeHead(200, {
      "content-type": "application/octet-stream",
      "content-length": stat.size,
      "cache-control": "public, max-age=31536000, immutable",
    });
    response.end(fs.readFileSync(file));
  };
}
