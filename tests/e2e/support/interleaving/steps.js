// What the user and the agent's commands do, chosen at random.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

export const NAMES = ["a", "b", "src/a", "src/c", "lib/a", "lib/d"];

export class Chooser {
  #lines = 0;

  constructor(random) {
    this.below = random;
  }

  pick(values) {
    return values[this.below(values.length)];
  }

  line(author) {
    return `${author} ${++this.#lines}`;
  }

  text() {
    return Array.from({ length: 9 }, () => `${this.line("user")}\n`).join("");
  }

  /** Favours the file that the other side has chosen last, so that the two meet. */
  name() {
    if (!this.last || this.below(2)) this.last = this.pick(NAMES);
    return this.last;
  }
}

function edited(world, choose, name) {
  if (!world.exists(name)) return choose.text();
  const lines = world.read(name).split(/(?<=\n)/);
  const added = choose.below(5) ? [`${choose.line("user")}\n`] : [];
  lines.splice(choose.below(lines.length + 1), added.length ? choose.below(2) : 1, ...added);
  return lines.join("");
}

function move(world, from, to) {
  if (!world.exists(from) || world.exists(to)) return;
  fs.mkdirSync(path.dirname(world.path(to)), { recursive: true });
  fs.renameSync(world.path(from), world.path(to));
}

function checkOut(world) {
  const git = (...args) => execFileSync("git", args, { cwd: world.project, env: world.env });
  git("add", "-A");
  git("commit", "-q", "--allow-empty", "-m", "work");
  git("checkout", "-q", world.read(".git/HEAD").includes("main") ? "other" : "main");
}

/** Does one thing as the user, and returns what that was. */
export function actAsUser(world, choose) {
  const name = choose.name();
  const other = choose.pick(NAMES);
  const steps = {
    [`save ${name}`]: () => world.save(name, edited(world, choose, name)),
    [`write ${name}`]: () => world.write(name, edited(world, choose, name)),
    [`delete ${name}`]: () => fs.rmSync(world.path(name), { force: true }),
    [`move ${name} to ${other}`]: () => move(world, name, other),
    "swap src and lib": () => {
      move(world, "src", "swapped");
      move(world, "lib", "src");
      move(world, "swapped", "lib");
    },
    "delete lib": () => fs.rmSync(world.path("lib"), { force: true, recursive: true }),
    "check out the other branch": () => checkOut(world),
  };
  const chosen = Object.keys(steps)[choose.pick([0, 0, 0, 1, 1, 1, 2, 3, 4, 5, 6])];
  steps[chosen]();
  return chosen;
}

/**
 * Returns a script with `pause` at some point in it. It reports the lines that it has read and will
 * remove to the file `$REMOVED`, and its new line to `$WRITTEN`.
 */
export function commandOfAgent(choose, pause) {
  const name = choose.name();
  const other = choose.pick(NAMES.filter((each) => each !== name));
  const line = choose.line("agent");
  const at = 1 + choose.below(8);
  const read = `text=$(<${name}) || exit`;
  const report = `echo "${line}" >> $WRITTEN`;
  const inserted = `$(sed "${at}i ${line}" <<< "$text")`;
  const ifInserted = `[[ $text == *"${line}"* ]] && ${report}`;
  const remove = (file) => `cat ${file} >> $REMOVED`;
  const phases = choose.pick([
    [`${read}; text=${inserted}`, `echo "$text" > ${name} && ${ifInserted}`],
    [
      `${read}; text=${inserted}`,
      `echo "$text" > tmp && mv tmp ${name} && ${ifInserted}; rm -f tmp`,
    ],
    [
      `${read}; sed -n ${at}p <<< "$text" >> $REMOVED; text=$(sed "${at}c ${line}" <<< "$text")`,
      `echo "$text" > ${name} && ${ifInserted}`,
    ],
    [":", `echo "${line}" >> ${name} && ${report}`],
    [`${remove(name)} || exit`, `rm ${name}`],
    [`${remove(other)}; ${remove(name)} || exit`, `mv ${name} ${other}`],
    [remove("src/*"), "rm -r src"],
    [remove(name), `mkdir -p ${path.dirname(name)}; echo "${line}" > ${name} && ${report}`],
  ]);
  // A command that removes a file means what that held at its start too.
  const atStart = phases[0].startsWith("cat ") ? [phases[0].replace(" || exit", "")] : [];
  phases.splice(choose.below(3), 0, pause);
  return [...atStart, ...phases].join("\n");
}
