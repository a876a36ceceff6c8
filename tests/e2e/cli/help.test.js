import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { CHECKOUT, GALLEY, scenario, until } from "../support/world.js";

const COMPLETIONS = path.join(CHECKOUT, "packaging/completions");

async function completions(world, ...words) {
  const { stdout } = await world.galley("__complete", ...words);
  return stdout.split("\n").flatMap((line) => (line ? [line.split("\t")[0]] : []));
}

async function checkHelp(world, ...command) {
  const { stdout: help } = await world.galley(...command, "--help");
  const name = command.join(" ");
  assert.ok(help.includes(`galley ${name}`), help);
  assert.doesNotMatch(help, /Excludes|REQUIRED|.{101}/, name);
  assert.doesNotMatch(help, /^ {2}\w+ +$/m, `an argument of ${name} has no description`);
  const options = await completions(world, ...command, "--");
  const listed = [...help.matchAll(/^ +(?:-\w, *)?(--[a-z-]+)(?= )/gm)].map((match) => match[1]);
  assert.deepEqual(options, listed, name);
  return options;
}

scenario("every command has help, whose options are those that complete", async (world) => {
  const commands = await completions(world, "");
  assert.ok(commands.includes("run") && commands.includes("acp"));
  assert.deepEqual((await checkHelp(world)).slice(0, 3), ["--help", "--version", "--mode"]);
  for (const command of commands) await checkHelp(world, command);
  for (const command of await completions(world, "sessions", ""))
    await checkHelp(world, "sessions", command);
  assert.match((await world.galley("--version")).stdout, /^galley \d+\.\d+\.\d+\n$/);
});

scenario(
  "completion tells a value from a command, and offers nothing for free text",
  async (world) => {
    assert.deepEqual(await completions(world, "sessions", "--json", "fo"), ["fork"]);
    assert.deepEqual(await completions(world, "run", "--model", "--"), []);
    assert.deepEqual(await completions(world, "run", "--model", "x", "--ap"), ["--approve"]);
    assert.deepEqual(await completions(world, "run", "review", ""), []);
    assert.deepEqual(await completions(world, "run", "--nothing="), []);
  },
);

scenario("the manual page has each command, with its options and arguments", async (world) => {
  const { stdout: page } = await world.galley("__manual");
  for (const command of await completions(world, ""))
    assert.ok(page.includes(`\n.SS galley ${command}\n`), command);
  const text = page.replace(/\\(&|f[BR])?/g, "");
  assert.match(text, /\.SS galley run\n.*\n\.TP\ntask\n[^]*?\n--mode plan\|ask\|draft/);
  assert.match(text, /\.SS galley sessions rename\n/);
});

/** What is typed before Tab, and the arguments that galley then gets. */
const TYPED = {
  pub: "publish",
  "sessions ren": "sessions rename",
  "run --app": "run --approve",
  "run --mode by": "run --mode bypass",
  "review --format=sa": "review --format=sarif",
  "land not": "land notes.txt",
  "run --image not": "run --image notes.txt",
  "run --image=not": "run --image=notes.txt",
  "sandbox -- cat not": "sandbox -- cat notes.txt",
  "run not": "run not",
};

const SHELLS = {
  "bash --norc": `source ${COMPLETIONS}/galley.bash`,
  "zsh -f": `fpath=(${COMPLETIONS} $fpath); autoload compinit; compinit -u -D`,
  "fish --no-config": `source ${COMPLETIONS}/galley.fish`,
};

for (const [shell, setup] of Object.entries(SHELLS)) {
  scenario(`Tab completes commands, options, choices and paths in ${shell}`, async (world) => {
    world.write("notes.txt", "");
    world.write("~/ran", "");
    const recorder = `[ "$1" = __complete ] && exec ${GALLEY} "$@"\necho "$*" >>~/ran`;
    world.write("~/bin/galley", `#!/bin/sh\n${recorder}\n`);
    fs.chmodSync(world.path("~/bin/galley"), 0o755);
    world.env.PATH += `:${world.path("~/bin")}`;
    // Newer versions of fish wait for any other terminal to answer their queries.
    world.env.TERM = "dumb";

    const terminal = world.spawn("script", ["--quiet", "--command", shell, "/dev/null"]);
    terminal.stdout.resume();
    terminal.stdin.write(`${setup}\n`);
    for (const typed of Object.keys(TYPED)) terminal.stdin.write(`galley ${typed}\t\n`);
    terminal.stdin.write("exit\n");

    await until(() => terminal.exitCode !== null, `${shell} to exit`);
    assert.deepEqual(world.read("~/ran").trimEnd().split("\n"), Object.values(TYPED));
  });
}

scenario(
  "a word that is no command gets the nearest one, or is taken for a task",
  async (world) => {
    const typo = await world.attempt("lnad");
    assert.deepEqual(
      [typo.status, typo.stderr],
      [2, 'galley: "lnad" is not a command. Did you mean galley land?\n'],
    );
    assert.match((await world.attempt("fix", "the", "test")).stderr, /For a task, use galley run/);
  },
);
