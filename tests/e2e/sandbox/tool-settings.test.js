// The real npm, pip, Maven, Cargo and git, against a company registry that each test starts.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { Editor } from "../support/editor.js";
import { withoutAnySandbox, withoutUserNamespaces } from "../support/machines.js";
import { after, DONE, MACHINE, scenario, sh } from "../support/world.js";

const OK = "[exit status 0]";
const SECRET = "s3cret-0123456789abcdef";
const BASIC = `Basic ${Buffer.from(`me:${SECRET}`).toString("base64")}`;
/** Nothing may go here: each test's settings name the registry as the user's own proxy too. */
const wasProxied = (request) => !request.url.startsWith("/");

/** Serves `pages`. A path with "private" in it needs the secret. */
async function startRegistry(world, pages) {
  const requests = [];
  const server = http.createServer((request, response) => {
    const { authorization } = request.headers;
    requests.push({ url: request.url, authorization });
    const isKnown = [BASIC, `Bearer ${SECRET}`, SECRET].includes(authorization);
    if (request.url.includes("private") && !isKnown) {
      return response.writeHead(401, { "WWW-Authenticate": 'Basic realm="corp"' }).end();
    }
    const page = pages[request.url];
    response.writeHead(page === undefined ? 404 : 200, { "Content-Type": "text/html" }).end(page);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.cleanups.push(() => server.close().closeAllConnections());
  world.checks.push(() => assert.deepEqual(requests.filter(wasProxied), []));
  const { port } = server.address();
  const configure = (readable = []) =>
    world.configure(`[sandbox]\nlocal_ports = [${port}]\nreadable = ${JSON.stringify(readable)}\n`);
  configure();
  return { requests, port, host: `127.0.0.1:${port}`, configure };
}

/** The public command works with no secret, and the private one once `file` is opened. */
async function checkTool(world, registry, { file, open, works, closed }) {
  const [shown, first, refused] = await world.run([sh(`cat ${file}`), sh(open), sh(closed)]);
  assert.doesNotMatch(shown, /s3cret|masked|\[key\]/);
  assert.match(first, works);
  assert.ok(refused.includes(`allow_read for ${world.path(file)}.`), refused);
  assert.deepEqual(
    registry.requests.filter(({ authorization }) => authorization),
    [],
  );
  registry.configure([file]);
}

scenario("npm uses the company's registry, and its token once that is allowed", async (world) => {
  const about = (name) =>
    JSON.stringify({
      name,
      "dist-tags": { latest: "1.2.3" },
      versions: { "1.2.3": { name, version: "1.2.3" } },
    });
  const registry = await startRegistry(world, {
    "/open": about("open"),
    "/private": about("private"),
  });
  const settings = `registry=http://${registry.host}/\r\n//${registry.host}/:_authToken=${SECRET}\r\nupdate-notifier=false\r\n`;
  world.write("~/.npmrc", `${settings}proxy=http://${registry.host}\r\n`);
  const [open, closed] = ["npm view open version", "npm view private version"];
  await checkTool(world, registry, { file: "~/.npmrc", open, works: /^1\.2\.3\n/, closed });
  world.write("~/.npmrc", settings);
  assert.deepEqual(await world.run([sh(closed)]), [`1.2.3\n${OK}`]);
});

scenario("pip uses the company's index, and its password once that is allowed", async (world) => {
  const link = (name) =>
    `<a href="${name}-1.2.3-py3-none-any.whl">${name}-1.2.3-py3-none-any.whl</a>`;
  const registry = await startRegistry(world, {
    "/open/": link("open"),
    "/private/": link("private"),
  });
  const file = "~/.config/pip/pip.conf";
  world.write(
    file,
    `[global]\nindex-url = http://me:${SECRET}@${registry.host}/\ndisable-pip-version-check = yes\n`,
  );
  const [open, closed] = ["open", "private"].map((name) => `python3 -m pip index versions ${name}`);
  await checkTool(world, registry, { file, open, works: /open \(1\.2\.3\)/, closed });
  assert.match((await world.run([sh(closed)]))[0], /private \(1\.2\.3\)/);
});

scenario(
  "Maven uses the company's mirror, and its password once that is allowed",
  async (world) => {
    const name = (id) =>
      `<groupId>corp</groupId><artifactId>${id}</artifactId><version>1</version>`;
    const pom = (id, more = "") =>
      `<project><modelVersion>4.0.0</modelVersion>${more}${name(id)}<packaging>pom</packaging></project>`;
    const registry = await startRegistry(world, {
      "/corp/open/1/open-1.pom": pom("open"),
      "/corp/private/1/private-1.pom": pom("private"),
    });
    for (const id of ["open", "private"])
      world.write(`${id}.xml`, pom("app", `<parent>${name(id)}<relativePath/></parent>`));
    const file = "~/.m2/settings.xml";
    world.write(
      file,
      `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
      <servers><server><id>corp</id><username>me</username><password>${SECRET}</password></server></servers>
      <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>http://${registry.host}/</url></mirror></mirrors>
    </settings>`,
    );
    world.env.MAVEN_OPTS = "-XX:TieredStopAtLevel=1";
    const [open, closed] = ["open", "private"].map((id) => `mvn -B -U -f ${id}.xml validate`);
    await checkTool(world, registry, { file, open, works: /BUILD SUCCESS/, closed });
    assert.match((await world.run([sh(closed)]))[0], /BUILD SUCCESS/);
  },
);

scenario("Cargo uses the company's registry, and its token once that is allowed", async (world) => {
  const owners = JSON.stringify({ users: [{ id: 1, login: "owner" }] });
  const registry = await startRegistry(world, { "/private/api/v1/crates/b/owners": owners });
  // Debian 12's Cargo takes an index only from git.
  const api = `http://${registry.host}/private`;
  world.write("~/index/config.json", JSON.stringify({ dl: api, api }));
  world.sh("git init -q; git add -A; git commit -qm index", { cwd: world.path("~/index") });
  const index = `[registries.corp]\nindex = "file://${world.path("~/index")}"\n`;
  world.write("~/.cargo/config.toml", `${index}[http]\nproxy = "${registry.host}"\n`);
  const file = "~/.cargo/credentials.toml";
  world.write(file, `[registries.corp]\ntoken = "${SECRET}"\n`);
  registry.configure(["~/index"]);
  const list = sh("cargo owner --list b --registry corp");
  const [shown, refused] = await world.run([sh("cat ~/.cargo/c*.toml"), list]);
  assert.doesNotMatch(shown, /token|proxy/);
  assert.ok(refused.includes(`allow_read for ${world.path(file)}.`), refused);
  registry.configure(["~/index", file]);
  assert.match((await world.run([list]))[0], /^owner$/m);
});

scenario("git keeps the user's identity, aliases and ignore files, and no token", async (world) => {
  const registry = await startRegistry(world, { "/private/info/refs?service=git-upload-pack": "" });
  world.commit();
  world.write("~/dotfiles/ignored", "*.log\n");
  fs.symlinkSync("dotfiles/ignored", world.path("~/.gitignore"));
  world.write("~/.config/git/attributes", "*.c diff=cpp\n");
  world.write("~/work.inc", `[user]\nemail = work@example.invalid\n[github]\ntoken = ${SECRET}\n`);
  const settings = `[core]\nexcludesFile = ~/.gitignore\n[alias]\nwho = config user.email
    [includeIf "gitdir:~/w/"]\npath = work.inc\n[http "http://${registry.host}/"]\nextraHeader = Authorization: ${BASIC}\n`;
  world.write("~/.gitconfig", settings);
  const fetch = sh(`git ls-remote http://${registry.host}/private`);
  const change = () => world.write("~/.gitconfig", `${settings}[alias]\nlater = !echo later\n`);
  const [own, listed, refused, later] = await world.run([
    sh("git who; git check-ignore a.log; git check-attr diff a.c"),
    sh("git config -l; cat ~/.gitconfig ~/work.inc"),
    fetch,
    after(change, sh("git later")),
  ]);
  assert.equal(own, `work@example.invalid\na.log\na.c: diff: cpp\n${OK}`);
  assert.doesNotMatch(listed, /token|extraheader/i);
  assert.ok(refused.includes(`allow_read for ${world.path("~/.gitconfig")}.`), refused);
  assert.equal(later, `later\n${OK}`);
  registry.configure(["~/.gitconfig"]);
  assert.deepEqual(await world.run([fetch]), [OK]);
});

if (!MACHINE) {
  scenario("above a mirror, Yarn and pytest find no secret and no obstacle", async (world) => {
    withoutUserNamespaces(world);
    // Debian's Yarn has its modules there, where only Debian's Node looks.
    world.env.NODE_PATH = "/usr/share/nodejs";
    const npmrc = `//corp.example/:_authToken=${SECRET}\n@a:registry=http://a.example\n`;
    world.write("~/dotfiles/npmrc", npmrc);
    fs.symlinkSync("dotfiles/npmrc", world.path("~/.npmrc"));
    world.write("~/.yarnrc", 'proxy "http://proxy.example"\nregistry "http://corp.example"\n');
    world.write("~/.yarnrc.yml", `npmAuthToken: ${SECRET}\n`);
    world.write("~/package.json", `{"name": "${SECRET}"}`);
    world.write("~/pyproject.toml", `name = "${SECRET}"\n`);
    world.commit({ "package.json": '{"license": "MIT"}', "test_a.py": "def test_a(): pass\n" });
    const [installed, listed, tested, real] = await world.run([
      sh("yarnpkg install --offline"),
      sh("yarnpkg config list --offline"),
      sh("python3 -m pytest -q"),
      sh(`python3 -c 'print([open("${world.path("~/.npmrc")}").read()])'
        cat ${world.path("~/.npmrc")}`),
    ]);
    assert.ok(installed.endsWith(OK), installed);
    assert.match(listed, /http:\/\/corp\.example[^]*http:\/\/a\.example/);
    assert.match(tested, /1 passed/);
    assert.match(real, /^\[''\]\n.*Permission denied/);
    assert.doesNotMatch(listed, /s3cret|\[secret:|proxy\.example/);
  });

  scenario("with no sandbox, git's conditional includes still match in a mirror", async (world) => {
    withoutAnySandbox(world);
    world.commit();
    world.write("~/work.inc", "[user]\nemail = work@example.invalid\n");
    world.write("~/.gitconfig", '[includeIf "gitdir:~/w/"]\npath = work.inc\n');
    world.configure('[permissions]\nallow = ["bash(git config:*)"]\n');
    assert.deepEqual(await world.run([sh("git config user.email")]), [
      `work@example.invalid\n${OK}`,
    ]);
  });
}

scenario("the user is told of a file that cannot be parsed, and it stays closed", async (world) => {
  world.write("~/.cargo/config.toml", `[registry]\ntoken = ${SECRET}\n`);
  const [shown] = await world.run([sh("cat ~/.cargo/config.toml")]);
  assert.ok(shown.startsWith(OK), shown);
  assert.match(JSON.stringify(world.events), /config\.toml, since line 2 is not valid TOML/);
});

scenario(
  "a token of git's is masked from the first message on, however slow git is",
  async (world) => {
    const git = world.sh("command -v git").trim();
    world.sh(`git config --global github.token ${SECRET}`);
    world.write(
      "~/bin/git",
      `#!/bin/sh\ncase "$*" in *--no-includes*) sleep 0.3 ;; esac\nexec ${git} "$@"\n`,
    );
    world.sh("chmod +x ~/bin/git");
    world.env.PATH = `${world.path("~/bin")}:${world.env.PATH}`;
    const editor = await Editor.open(world);
    world.model.script = [DONE];
    await editor.prompt(`My token is ${SECRET}.`);
    const sent = JSON.stringify(world.model.requests);
    assert.match(sent, /My token is \[secret:TOOL_CREDENTIAL/);
    assert.ok(!sent.includes(SECRET));
  },
);
