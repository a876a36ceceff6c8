// Compares the manual with the help that a real terminal shows.
import { Terminal } from "../e2e/support/terminal.js";
import { scenario } from "../e2e/support/world.js";
import { assertSame, between, codeSpans, firstColumn, found, section } from "./support.js";

scenario("the manual has exactly the built-in slash commands", async (world) => {
  const page = "docs/command-line.md";
  const terminal = new Terminal(world);
  await terminal.answer("> ", "/help\r");
  const help = await terminal.expect("@FILE");
  await terminal.answer("> ", "/quit\r");
  await terminal.exit();
  const usages = [
    ...firstColumn(section(page, "Slash commands"), "Command"),
    ...codeSpans(between(page, "The terminal's conversation also has", "\n")),
  ];
  const documented = usages.map((usage) => usage.split(" ")[0]);
  assertSame(page, documented, found(help, /^ *(\/[a-z]+)/gm));
});

scenario("the manual has exactly the keys of the terminal's review", async (world) => {
  const page = "docs/review.md";
  await world.galley("sandbox", "--draft", "--", "sh", "-c", "echo text > file");
  const terminal = new Terminal(world, "land", "-p");
  await terminal.answer("+text", "?\nq\n");
  await terminal.exit();
  const keys = found(terminal.text, /(?:^| {3})([a-z]) [a-z]{2}/gm);
  assertSame(page, firstColumn(section(page, "Keys"), "Key"), [...keys, "?"]);
});
