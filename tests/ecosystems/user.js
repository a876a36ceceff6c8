// An ordinary user with a scratch home folder, who has a case's toolchain, settings and project.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { allowHosts } from "../e2e/support/network.js";
import { CHECKOUT, World, edit, sh } from "../e2e/support/world.js";
import { ScriptedModel } from "../model/server.js";
import { HOST } from "./registry.js";

const TOOLS = path.join(CHECKOUT, "build/ecosystems/tools");
const PROJECTS = path.join(CHECKOUT, "tests/ecosystems/projects");
const GALLEY_STATE = ".local/state";
const COMMAND_TIMEOUT_S = 900;

/** A step is a command's text, or this one, which corrects the project's source. */
export const EDIT = "(edit the source)";

export class User {
  settingsFiles = [];

  static async create(subject, registry) {
    return new User(new World(await ScriptedModel.start()), subject, registry);
  }

  constructor(world, subject, registry) {
    Object.assign(this, { world, subject, registry, env: world.env });
    this.#createAccount();
    this.certificate = this.#copyCertificate("company.pem");
    this.trustStore = this.#copyCertificate("company.jks");
    const readable = subject.readable ? `readable = ${JSON.stringify(subject.readable)}\n` : "";
    world.configure(allowHosts(HOST) + readable);
    fs.mkdirSync(world.path(`~/${GALLEY_STATE}`), { recursive: true });
    subject.setUp(this);
    this.otherProject = world.path("~/w/other");
    for (const folder of [world.project, this.otherProject]) {
      fs.cpSync(path.join(PROJECTS, subject.project), folder, { recursive: true });
      world.sh("git init -q; git add -A; git commit -q -m start", { cwd: folder });
    }
  }

  /** Java takes the home folder from /etc/passwd, so the user's programs get one that agrees. */
  #createAccount() {
    const { world } = this;
    const passwd = path.join(world.top, "passwd");
    fs.writeFileSync(
      passwd,
      `ada:x:${process.getuid()}:${process.getgid()}::${world.home}:/bin/bash\n`,
    );
    const script =
      'mount --bind "$0" /etc/passwd && exec setpriv --ambient-caps=-all --inh-caps=-all "$@"';
    this.login = [
      "unshare",
      "--map-current-user",
      "--keep-caps",
      "--mount",
      "sh",
      "-c",
      script,
      passwd,
    ];
    world.launcher.push(...this.login);
  }

  #copyCertificate(name) {
    this.world.write(
      `~/certs/${name}`,
      fs.readFileSync(path.join(this.registry.certificates, name)),
    );
    return this.world.path(`~/certs/${name}`);
  }

  /** Puts a toolchain in the home folder, and its programs on the PATH. */
  install(tool, where, { bin = "bin" } = {}) {
    const folder = this.world.path(where);
    fs.mkdirSync(path.dirname(folder), { recursive: true });
    execFileSync("cp", ["-al", path.join(TOOLS, tool), folder]);
    this.env.PATH = `${path.join(folder, bin)}:${this.env.PATH}`;
  }

  settings(name, text) {
    this.world.write(name, text);
    this.settingsFiles.push(name);
  }

  /** A line for each path in the home folder, which any write to that path changes. */
  listHome() {
    const words = [".", "-path", `./${GALLEY_STATE}`, "-prune", "-o", "-printf", "%p %M %s %T@\n"];
    const options = { cwd: this.world.home, encoding: "utf8", maxBuffer: Infinity };
    return execFileSync("find", words, options).split("\n");
  }

  /** The project's changes since its commit, lock files included. */
  changes() {
    return this.world.sh("git add -A; git diff --cached; git reset -q");
  }

  /** Leaves the project as a fresh clone would be. */
  resetProject() {
    this.world.sh("git clean -qxdf; git checkout -q .");
  }

  /** Takes the steps without Galley. Returns each one's `status` and `output`, and the `downloads`. */
  async directly(steps, cwd = this.world.project) {
    const start = this.registry.downloads.length;
    const results = [];
    for (const step of steps) {
      const command = step === EDIT ? `sed -i s/Goodbye/Hello/ ${this.subject.source}` : step;
      const [program, ...words] = [...this.login, "bash", "-c", `exec 2>&1; ${command}`];
      const child = this.world.spawn(program, words, { cwd, timeout: COMMAND_TIMEOUT_S * 1000 });
      const { status, stdout } = await this.world.finish(child);
      results.push({ step, status, output: stdout });
    }
    return { results, downloads: this.registry.downloads.slice(start) };
  }

  /** The same, while Galley's state is moved away, on which nothing that has landed may depend. */
  async withoutGalleyState(steps) {
    const state = this.world.path(`~/${GALLEY_STATE}/galley`);
    fs.renameSync(state, `${state}-away`);
    return this.directly(steps).finally(() => fs.renameSync(`${state}-away`, state));
  }

  /** The same, as the model's calls in a new session, whose `id` is returned too. Nothing lands. */
  async inDraft(steps, cwd = this.world.project) {
    const { world } = this;
    const start = this.registry.downloads.length;
    const calls = steps.map((step) =>
      step === EDIT
        ? edit(this.subject.source, "Goodbye", "Hello")
        : sh(step, { timeout_s: COMMAND_TIMEOUT_S }),
    );
    const own = world.project;
    world.project = cwd;
    const outputs = await world.run(calls).finally(() => (world.project = own));
    const results = steps.map((step, at) => ({
      step,
      status: step === EDIT ? 0 : Number(outputs[at].match(/\[exit status (\d+)\]/)?.[1]),
      output: outputs[at],
    }));
    return { results, downloads: this.registry.downloads.slice(start), id: world.sessionId };
  }

  async dispose() {
    if (this.subject.tearDown) await this.directly([this.subject.tearDown]);
    await this.world.dispose();
  }
}
