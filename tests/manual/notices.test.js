// Asks dpkg who owns each archive that is linked and each header that is included.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { CHECKOUT, scenario } from "../e2e/support/world.js";
import { between, filesIn, found, text, without } from "./support.js";

const run = (program, ...args) => execFileSync(program, args, { cwd: CHECKOUT, encoding: "utf8" });

/** These stay shared libraries. The kernel's headers only describe its calls. */
const NOT_BUNDLED = ["libcurl4-openssl-dev", "libseccomp-dev", "linux-libc-dev"];

function archives() {
  const listed = between("server/standalone/CMakeLists.txt", "foreach(name ", ")").split(/\s+/);
  return [...listed, "c", "gcc", "stdc++"].map((name) =>
    run("g++", `-print-file-name=lib${name}.a`).trim(),
  );
}

function headers() {
  const sources = ["protocol", "sandbox", "server"].flatMap(filesIn).map(text).join("\n");
  const names = new Set(found(sources, /^#include <(.+)>/gm));
  return [...names].flatMap((name) => [`/usr/include/${name}`, `/usr/include/libxml2/${name}`]);
}

async function checkNotices(world) {
  const files = [...archives(), ...headers()].filter((file) => fs.existsSync(file));
  const paths = files.map((file) => fs.realpathSync(file));
  const owners = found(run("dpkg-query", "--search", ...paths), /^([^:\s]+)/gm);
  const options = ["-DGALLEY_STANDALONE=ON", `-DNOTICES_FILE=${world.path("notices")}`];
  run("cmake", ...options, "-P", "packaging/notices.cmake");
  const notices = world.read("notices");
  const named = found(notices, /^(?:== Debian's|No notice of) (\S+)/gm);
  assert.deepEqual(without(owners, [...named, ...NOT_BUNDLED]), []);

  const licences = found(notices, /(\/usr\/share\/common-licenses\/[\w.-]*\w)/g);
  assert.deepEqual(without(licences, found(notices, /^== (\S+)$/gm)), []);
}

const NAME = "each library in the program has its notice, with the licences that it refers to";
const isDebian12 =
  fs.existsSync("/etc/debian_version") &&
  /^12\./.test(fs.readFileSync("/etc/debian_version", "utf8"));
if (isDebian12 && fs.existsSync("/usr/share/doc/libc6-dev/copyright")) scenario(NAME, checkNotices);
else test(NAME, { skip: "the packages are made on Debian 12, with /usr/share/doc" });
