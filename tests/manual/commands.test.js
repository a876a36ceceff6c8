// Compares the manual, the manual page and the completions with the program's own help.
import assert from "node:assert/strict";
import { scenario } from "../e2e/support/world.js";
import { PAGES, assertSame, between, codeSpans, found, rows, section, text } from "./support.js";

const PAGE = "docs/command-line.md";
const flagsIn = (words) => found(words, /(?<![\w-])(--?[a-z][a-z-]*)/g);

/** Maps each command, as in "galley mcp login", to its flags and the choices of their values. */
async function readHelp(world, words = []) {
  const { stdout } = await world.galley(...words, "--help");
  const options = found(stdout, /^ {2}(-\S+(?: \S+\|\S+)?)/gm);
  const flags = options.flatMap(flagsIn).filter((flag) => flag !== "-h" && flag !== "--help");
  const choices = options.filter((option) => option.includes("|"));
  const commands = new Map([[["galley", ...words].join(" "), { flags, choices }]]);
  const list = stdout.split("\nCommands:\n")[1]?.split("\n\n")[0] ?? "";
  for (const name of found(list, /^ {2}(\S+)/gm)) {
    for (const entry of await readHelp(world, [...words, name])) commands.set(...entry);
  }
  return commands;
}

let help;
const commandsOf = (world) => (help ??= readHelp(world));

const pairsOf = (commands) =>
  [...commands].flatMap(([name, { flags }]) => flags.map((flag) => `${name} ${flag}`));

/** The rows of the tables of options, once for each command that the row is for. */
function documentedOptions() {
  return rows(text(PAGE), "Option").flatMap(([option, names, meaning]) =>
    codeSpans(names).map((name) => ({
      command: name === "galley" ? name : `galley ${name}`,
      flags: flagsIn(option),
      meaning,
    })),
  );
}

scenario("the manual has exactly the program's commands", async (world) => {
  const usages = rows(section(PAGE, "Commands"), "Command").flatMap(([usage]) => codeSpans(usage));
  const documented = usages.map((usage) => usage.match(/^galley( [a-z][a-z-]*)*/)[0]);
  // This command does nothing without one of its own commands.
  assertSame(PAGE, [...documented, "galley mcp"], [...(await commandsOf(world)).keys()]);
});

scenario("the manual has exactly the options of each command", async (world) => {
  const commands = await commandsOf(world);
  const local = codeSpans(between(PAGE, "Every command but", "takes"));
  const remote = [...commands.keys()].filter((name) => !local.includes(name.split(" ")[1]));
  const documented = [
    ...documentedOptions().flatMap(({ command, flags }) => flags.map((f) => `${command} ${f}`)),
    ...remote.map((name) => `${name} --remote`),
  ];
  assertSame(PAGE, documented, pairsOf(commands));
});

scenario("the manual names each choice of an option's value", async (world) => {
  const options = documentedOptions();
  for (const [command, { choices }] of await commandsOf(world)) {
    for (const [flag, values] of choices.map((choice) => choice.split(" "))) {
      const row = options.find((each) => each.command === command && each.flags.includes(flag));
      const named = codeSpans(row?.meaning ?? "").filter((span) => /^[a-z]+$/.test(span));
      assertSame(`${PAGE}, at ${command} ${flag},`, named, values.split("|"));
    }
  }
});

/** What is wrong with a command line. The words after a guest's name or `--` are not Galley's. */
function faultsOf(example, commands) {
  const words = example.replace(/"[^"]*"|'[^']*'/g, "TEXT").split(/\s+/);
  let command = words.shift();
  while (commands.has(`${command} ${words[0]}`)) command += ` ${words.shift()}`;
  if (command === "galley" && /^[a-z][a-z-]*$/.test(words[0] ?? "")) return [words[0]];
  const end = command === "galley guest" ? /(?:^| )(?:--|[a-z]+)(?: |$)/ : /(?:^| )(?:--|[|#&;])+ /;
  const known = [...commands.get(command).flags, "-h", "--help"];
  return flagsIn(words.join(" ").split(end)[0]).filter((flag) => !known.includes(flag));
}

scenario("each command line in the manual uses commands and options that exist", async (world) => {
  const commands = await commandsOf(world);
  const faults = PAGES.flatMap((page) => {
    const scripts = found(text(page), /^ *```sh\n([^]*?)```/gm).join("");
    const examples = [
      ...found(text(page), /`(galley\s[^`]+)`/g),
      ...found(scripts, /(?:^ *|[|&;] )(galley .*)/gm),
    ];
    return examples.flatMap((example) =>
      faultsOf(example, commands).map((word) => `${page}: ${word} in ${example}`),
    );
  });
  assert.deepEqual(faults, []);
});

scenario("the completions offer exactly the commands and their long options", async (world) => {
  const commands = await commandsOf(world);
  const offered = ["galley"];
  for (const command of commands.keys()) {
    for (const begun of ["", "--"]) {
      const { stdout } = await world.attempt("__complete", ...command.split(" ").slice(1), begun);
      const words = found(stdout, /^(?!--help)(\S+)/gm);
      offered.push(...words.map((word) => `${command} ${word}`));
    }
  }
  const longOptions = pairsOf(commands).filter((pair) => pair.includes(" --"));
  assertSame("The completion", offered, [...commands.keys(), ...longOptions]);
});

scenario("the manual page has exactly the commands and their options", async (world) => {
  const commands = await commandsOf(world);
  const { stdout } = await world.galley("__manual");
  const roff = stdout.replace(/\\&?/g, "").replace(".SH OPTIONS", ".SS galley");
  const documented = found(roff, /^\.SS ([^]*?)(?=^\.S)/gm).flatMap((part) => {
    const [command] = part.split("\n");
    const flags = found(part, /^fB(-.*)fR$/gm).flatMap(flagsIn);
    return [command, ...flags.map((flag) => `${command} ${flag}`)];
  });
  assertSame("man galley", documented, [...commands.keys(), ...pairsOf(commands)]);
});

scenario("the manual page has the manual's exit statuses and variables", async (world) => {
  const { stdout } = await world.galley("__manual");
  const section = (name) => stdout.split(`.SH ${name}\n`)[1].split("\n.SH ")[0];
  const statuses = rows(text(PAGE), "Status").map(([status]) => status);
  assertSame("man galley", found(section("EXIT STATUS"), /^\.B (\d+)$/gm), statuses);
  const variables = rows(text("docs/configuration.md"), "Variable").flatMap(([v]) => codeSpans(v));
  assertSame("man galley", found(section("ENVIRONMENT"), /(GALLEY_\w+)/g), variables);
});

scenario("the usage lines show where a command goes", async (world) => {
  assert.match((await world.galley("sandbox", "--help")).stdout, /^Usage: .* -- CMD$/m);
  assert.match((await world.galley("guest", "--help")).stdout, /^Usage: .*NAME.* -- CMD\]$/m);
});
